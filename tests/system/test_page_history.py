"""The run history on the web page."""

import datetime
import random

import requests
from playwright.sync_api import expect

pytest_plugins = ["chromium"]

SCHEMA = 'columns: [{name: id, type: int64}, {name: "<b>amount", type: decimal, min: 0}]\ndrift: {}'


def record_run(session, day_index, scale=1, bad_row_count=0):
    """Records the run `nightly-DATE`, `day_index` days after Monday 2 March 2026."""
    generator = random.Random(day_index)
    amounts = [generator.randint(50, 150) * scale for _ in range(generator.randint(290, 310))]
    rows = "".join(f"{index},{amount}\n" for index, amount in enumerate(amounts + [-90] * bad_row_count))
    date = datetime.date(2026, 3, 2) + datetime.timedelta(day_index)
    requests.post(
        f"{session.url}/v1/schemas/orders/validate",
        params={"run": f"nightly-{date}", "run_date": str(date), "results": "none"},
        data=f"id,<b>amount\n{rows}",
    ).raise_for_status()


def test_a_day_is_two_clicks_from_the_schema_and_its_anomaly_can_be_accepted(session):
    session.store_schema("orders", SCHEMA)
    for day_index in range(25):
        record_run(session, day_index, 100 if day_index == 22 else 1, 1 if day_index == 15 else 0)
    page, details = session.page, session.get_region("Run details")
    session.open_page("#/schemas/orders")
    page.get_by_role("link", name="History").click()
    page.get_by_role("button", name="Tuesday 24 March 2026: 1 run, Anomalous").click()
    expect(details).to_contain_text('A typical value of column "<b>amount" has the magnitude')
    for title in ["Rows", "Reject share", "Typical magnitude in <b>amount"]:
        expect(session.get_region(title).get_by_role("img", name="expected")).to_be_visible()
    expect(page.locator("circle.anomaly")).to_have_count(1)

    run_url = f"{session.url}/v1/schemas/orders/runs/nightly-2026-03-24"
    session.click_buttons("Accept as normal")
    expect(details).to_contain_text("Accepted as normal")
    assert requests.get(run_url).json()["accepted_at"]
    page.reload()
    session.click_buttons("Withdraw the acceptance")
    expect(session.get_button("Accept as normal")).to_be_visible()
    assert "accepted_at" not in requests.get(run_url).json()

    page.get_by_role("button", name="Tuesday 17 March 2026: 1 run, Not passed").click()
    expect(details.get_by_role("row", name="<b>amount out of range 1")).to_be_visible()
    page.get_by_label("Another chart").select_option(label="Null share in id")
    expect(session.get_region("Null share in id").get_by_role("img")).to_be_visible()
    page.locator("circle.anomaly").click()
    expect(details).to_contain_text("nightly-2026-03-24")
    session.click_buttons("Earlier")
    expect(page.get_by_text("No run has this date.")).to_be_visible()


def test_a_refused_input_is_a_run(session):
    session.store_schema("orders", SCHEMA)
    session.open_page("#/schemas/orders/history")
    expect(session.page.get_by_text("No runs yet")).to_be_visible()
    requests.post(f"{session.url}/v1/schemas/orders/validate?run=a:b%2B1", data="other\nvalue\n")
    session.page.reload()
    expect(session.get_region("Run details")).to_contain_text("Its header did not match the schema.")
