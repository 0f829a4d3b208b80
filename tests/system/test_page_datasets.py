"""Datasets, and several files under one schema, on the web page."""

import io
import zipfile

import openpyxl
import requests
from playwright.sync_api import expect

pytest_plugins = ["chromium"]

DATASET = """
tables:
  - name: customers
    schema: {columns: [{name: id, type: int64}, {name: age, type: int32}], primary_key: [id]}
  - name: orders
    schema:
      columns: [{name: id, type: int64}, {name: customer_id, type: int64}, {name: amount, type: decimal}]
      primary_key: [id]
    foreign_keys: [{columns: [customer_id], references: {table: customers}}]
  - name: order_lines
    schema: {columns: [{name: order_id, type: int64}, {name: qty, type: int32}]}
    foreign_keys: [{columns: [order_id], references: {table: orders}}]
checks: [{name: total, check: "SUM(orders.amount) = 13"}]
"""
# Customer 130 is the 30th rejected row, so it is on the second page.
FILES = {
    "customers.csv": "id,age\n1,30\n" + "".join(f"{number},<b>old\n" for number in range(101, 131)),
    "orders.csv": "id,customer_id,amount\n1,1,5\n2,130,7\n3,9,1\n",
    "order_lines.csv": "order_id,qty\n1,1\n2,1\n",
}
DROP_FILES_SCRIPT = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop_files(session, files):
    entries = [
        [name, list(content.encode() if isinstance(content, str) else content)]
        for name, content in files.items()
    ]
    session.page.evaluate(DROP_FILES_SCRIPT, entries)


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def test_a_rejected_row_leads_to_its_root_cause_and_the_workbook(session):
    page = session.page
    session.open_page("#/datasets")
    session.drop_file("shop.yaml", DATASET)
    expect(session.dialog.get_by_label("Name")).to_have_value("shop")
    session.click_buttons("Save")
    diagram = page.get_by_role("group", name="Diagram")
    expect(diagram).to_contain_text("customer_id → customers")

    drop_files(session, FILES)
    expect(diagram.get_by_role("button", name="orders 3 rows, 2 rejected")).to_contain_text(
        "1 missing, 1 rejected"
    )
    expect(session.get_region("Root causes").get_by_role("row").last).to_contain_text("2 other rows")
    diagram.get_by_role("button", name="order_lines").click()
    session.click_buttons("Go to the root cause")
    selected_row = page.locator("tr[aria-current]")
    expect(selected_row).to_contain_text("customers.csv, line 32")
    expect(selected_row).to_contain_text('got "<b>old"')
    session.click_buttons("Back to order_lines")
    expect(selected_row).to_contain_text("order_lines.csv, line 3")

    name, content = session.download_file("Download the supplier's workbook")
    workbook = openpyxl.load_workbook(io.BytesIO(content))
    assert name == "shop-rejected.xlsx"
    assert {sheet.title: sheet.max_row - 1 for sheet in workbook} == {
        "customers": 30,
        "orders": 2,
        "order_lines": 1,
    }
    session.click_buttons("Download accepted")
    with page.expect_download() as download:
        page.locator(":popover-open").get_by_role("button", name="CSV").click()
    assert zipfile.ZipFile(download.value.path()).read("accepted/orders.csv").split()[1:] == [b"1,1,5"]

    page.get_by_role("link", name="shop, version 1").click()
    page.get_by_role("link", name="History").click()
    expect(session.get_region("Run details").get_by_role("row", name="orders 3 1 2")).to_be_visible()
    assert [
        run["requests"] for run in requests.get(f"{session.url}/v1/datasets/shop/runs").json()["runs"]
    ] == [1]


def test_a_zip_that_fails_a_check_has_no_accepted_download(session):
    requests.put(f"{session.url}/v1/datasets/shop", data=DATASET.replace("= 13", "= 99")).raise_for_status()
    session.open_page()
    drop_files(session, {"feed.zip": create_zip(FILES)})
    session.page.get_by_label("Against").select_option(label="shop")
    session.click_buttons("Validate")
    expect(session.get_region("Checks").get_by_role("row").last.get_by_role("cell")).to_have_text(
        ["Failed", "SUM(orders.amount) = 99", "13", "99"]
    )
    expect(session.get_region("Result summary")).to_contain_text("accepted rows are withheld")
    expect(session.get_button("Download accepted")).to_have_count(0)


def test_several_files_and_their_archives_against_one_schema(session):
    session.store_schema("items", "columns: [{name: id, type: int64}]\nprimary_key: [id]")
    session.open_page("#/schemas/items")
    drop_files(session, {"part1.csv": "id\n1\n2\n", "part2.csv": "id\n3\n1\n"})
    expect(session.rows).to_have_count(1)
    expect(session.rows).to_contain_text("part2.csv, line 3")
    expect(session.get_region("Result summary")).to_contain_text("1 of 4 rows was rejected")
    drop_files(session, {"one.zip": create_zip({"part1.csv": "id\n1\nx\n"})})
    expect(session.rows).to_contain_text('got "x"')
    session.open_page("#/schemas/items")
    expect(session.page.get_by_role("link", name="History")).to_be_visible()
    drop_files(session, {"two.zip": create_zip({"a.csv": "id\n1\n", "b.csv": "id\ny\n"})})
    expect(session.rows).to_contain_text("b.csv, line 2")
