"""Column mapping, the column ruler, batch checks and nested findings on the web page."""

from playwright.sync_api import expect

pytest_plugins = ["chromium"]


def save_draft(session, *confirmations):
    session.click_buttons("Save the draft", "Save", *confirmations)
    expect(session.page.get_by_role("link", name="History")).to_be_visible()


def test_matched_columns_are_saved_as_aliases(session):
    schema = """columns:
      - {name: id, type: int64}
      - {name: quantity, type: int32, required: true}
      - {name: city, type: string, required: true, aliases: [town]}
      - {name: email, type: string, sensitive: true}"""
    session.validate_text(schema, "ID;Qty;<b>Ort;E-Mail;Remark\n1;5;Oslo;ann@example.com;a\n2;7;Rome;;b\n")
    session.click_buttons("Match the columns")
    dialog = session.dialog
    expect(dialog.get_by_label("Column of the file for quantity")).to_have_value("Qty")
    expect(dialog.get_by_label("Column of the file for email")).to_have_value("E-Mail")
    session.click_buttons("Add the aliases")
    expect(dialog.get_by_role("alert")).to_contain_text('the required "city"')
    dialog.get_by_label("Column of the file for city").select_option("<b>Ort")
    expect(dialog.get_by_role("listitem")).to_have_text(["5", "7", "Oslo", "Rome"])
    session.click_buttons("Add the aliases")
    expect(session.get_region("Result summary")).to_contain_text("Every row was accepted")
    save_draft(session, "Save the new version")
    columns = session.fetch_schema("rows").json()["schema"]["columns"]
    assert [column.get("aliases") for column in columns] == [None, ["Qty"], ["town", "<b>Ort"], ["E-Mail"]]


def test_the_ruler_creates_a_fixed_width_schema(session):
    session.open_page()
    session.drop_file("ledger.txt", "A1    1250Oslo\nB22   4000Rome\nC333  7125<b>\n")
    session.click_buttons("Mark fixed-width columns")
    dialog = session.dialog
    dialog.get_by_title("Position 11", exact=True).first.click()
    for number, name in enumerate(["account", "amount", "city"], 1):
        dialog.get_by_label(f"Name of field {number}").fill(name)
    expect(dialog.get_by_role("row").last.get_by_role("listitem")).to_have_text(["Oslo", "Rome", "<b>"])
    session.click_buttons("Use this layout")
    expect(session.get_region("Result summary")).to_contain_text("Every row was accepted")
    save_draft(session)
    columns = session.fetch_schema("ledger").json()["schema"]["columns"]
    assert [(column["name"], column["type"], column["width"]) for column in columns] == [
        ("account", "string", 6),
        ("amount", "int64", 4),
        ("city", "string", "*"),
    ]


def test_the_ruler_shows_and_corrects_a_shifted_column(session):
    schema = """fixed_width: {}
columns: [{name: code, type: string, width: 2}, {name: amount, type: int32, width: 4, max: 500}]"""
    session.validate_text(schema, "AB 123\nABC456\n", "rows.txt")
    expect(session.get_region("Layout").locator(".error")).to_have_text(list("C456"))
    session.click_buttons("Adjust the columns")
    for position in [3, 4]:
        session.dialog.get_by_title(f"Position {position}", exact=True).first.click()
    session.dialog.get_by_label("Name of field 2").fill("amount")
    session.click_buttons("Use this layout")
    expect(session.get_region("Result summary")).to_contain_text("Every row was accepted")
    save_draft(session, "Save with breaking changes")
    assert session.fetch_schema("rows").json()["schema"]["columns"] == [
        {"name": "code", "type": "string", "width": 3},
        {"name": "amount", "type": "int32", "width": 3, "max": 500},
    ]


def test_checks_show_both_sides_and_nested_findings_their_path(session):
    schema = """
columns:
  - {name: amount, type: decimal}
  - {name: salary, type: int32, sensitive: true}
  - name: lines
    type: list
    items: {type: struct, fields: [{name: qty, type: int32, min: 1}, {name: price, type: int32, min: 0}]}
checks:
  - {name: complete, check: "COUNT(*) = 2 AND SUM(amount) = 199.3"}
  - {name: payroll, check: "SUM(salary) < 100", severity: warning}"""
    rows = """{"amount": 90, "salary": 7001, "lines": [{"qty": 1}, {"qty": -4}]}
{"amount": 9.3, "salary": 7002, "lines": [{"qty": 1, "price": -1}]}"""
    session.validate_text(schema, rows, "rows.ndjson")
    expect(session.get_region("Checks").locator("td:nth-last-child(-n+2)")).to_have_text(
        ["2", "2", "99.3", "199.3", "hidden", "hidden"]
    )
    expect(session.rows).to_have_count(2)
    session.get_region("Errors by column").get_by_role("button", name="/lines/*/qty").click()
    expect(session.rows).to_have_count(1)
    expect(session.rows).to_contain_text("/lines/1/qty: expected at least 1, got -4")
