"""Validating a file on the web page."""

import csv
import io
import json
import re
import subprocess

import openpyxl
import pytest
import requests
from playwright.sync_api import expect

pytest_plugins = ["chromium"]

MARKUP_NAME = "<img src=x onerror=alert(1)>"
MARKUP_VALUE = "<script>alert(2)</script>"
DISCOUNT_SCHEMA = "columns: [{name: id, type: int64}, {name: discount, type: decimal}]"


def test_a_dropped_file_is_inferred_saved_validated_and_downloaded(session):
    lines = [
        f"id,{MARKUP_NAME},note",
        *(f"{n},{n * 3},fine" for n in range(1, 60)),
        f"60,{MARKUP_VALUE},=1+1",
        "61,7,<b>ok</b>",
    ]
    session.open_page()
    session.drop_file("<i>orders.csv", "\n".join(lines))
    expect(session.get_region("Columns")).to_contain_text("but for 1 of 61 rows")
    expect(session.get_region("Columns")).to_contain_text(MARKUP_NAME)
    expect(session.get_region("Columns")).to_contain_text("1 to 61")
    session.page.get_by_label(f"Type of {MARKUP_NAME}").select_option("int32")
    expect(session.editor).to_contain_text("int32")

    session.click_buttons("Save")
    session.dialog.get_by_label("Name").fill("orders")
    session.click_buttons("Save")
    expect(session.page.locator("h1")).to_contain_text("orders Version 1")
    assert (
        session.fetch_schema("orders").json()["schema"]["columns"][1].items()
        >= {"name": MARKUP_NAME, "type": "int32"}.items()
    )

    session.click_buttons("Validate <i>orders.csv")
    expect(session.get_region("Result summary")).to_contain_text("1 of 61 rows was rejected")
    expect(session.get_region("Errors by column").get_by_role("button")).to_have_text(
        [f"{MARKUP_NAME} wrong type 1"]
    )
    expect(session.rows.locator("td .value")).to_have_text(["60", MARKUP_VALUE, "=1+1"])
    expect(session.rows.locator("td.error .value")).to_have_text([MARKUP_VALUE])
    expect(session.rows.locator("td.error .finding-message")).to_contain_text("expected")
    expect(session.page.locator("main :is(img, script)")).to_have_count(0)

    name, content = session.download_file("Download rejected", "CSV")
    assert name.endswith("orders-rejected.csv")
    header, row = csv.reader(io.StringIO(content.decode()))
    assert (header[:4], row[:4]) == (
        ["id", MARKUP_NAME, "note", "errorCode"],
        ["60", MARKUP_VALUE, "=1+1", "wrong_type"],
    )
    _, content = session.download_file("Download rejected", "Excel workbook")
    cells = {cell.value: cell for row in openpyxl.load_workbook(io.BytesIO(content)).active for cell in row}
    assert cells[MARKUP_VALUE].data_type == cells["=1+1"].data_type == "s"
    _, content = session.download_file("Download accepted", "JSON")
    assert [row["id"] for row in json.loads(content)] == [*range(1, 60), 61]


def test_inference_with_a_tolerance_rejects_outliers(session):
    session.open_page()
    session.page.get_by_label("Infer", exact=True).select_option(label="Types that fit 99% of rows")
    session.drop_file("ids.csv", "\n".join(["id", *map(str, range(30_000)), "oops"]))
    expect(session.page.get_by_label("Type of id")).to_have_value("int64")
    session.click_buttons("Validate ids.csv")
    expect(session.rows.locator("td.error .value")).to_have_text(["oops"])


def test_applying_a_hint_edits_a_draft_and_preserves_long_numbers(session):
    bound = "12345678901234567890123456789012345678"
    session.validate_text(
        DISCOUNT_SCHEMA.replace("decimal", f"decimal, max: {bound}, min: 0.10"), "id,discount\n1,19%\n2,0.5\n"
    )
    session.click_buttons("Apply the hint for discount")
    expect(session.get_region("Result summary")).to_contain_text("Every row was accepted")
    assert "percent" not in session.fetch_schema("rows").text

    session.click_buttons("Undo the last change")
    session.click_buttons("Apply the hint for discount")
    expect(session.get_region("Result summary")).to_contain_text("Every row was accepted")
    session.click_buttons("Save the draft", "Save")
    expect(session.dialog).to_contain_text("percent")
    session.dialog.get_by_role("button", name="Save").click()
    expect(session.page.locator("h1")).to_contain_text("Version 2")
    expect(session.get_region("Columns")).to_contain_text(f"max: {bound}")
    assert f'"max":{bound},"min":0.10,"percent":true' in session.fetch_schema("rows").text


def test_every_rejected_row_can_be_reached_and_filtered(session):
    extra_columns = "".join(f", {{name: c{n}, type: string}}" for n in range(148))
    lines = [f"{'x' if n == 2400 else n},{'1' if n % 5 == 0 else 'bad'}" for n in range(1, 2501)]
    session.validate_text(
        DISCOUNT_SCHEMA.replace("]", f"{extra_columns}]"), "\n".join(["id,discount", *lines])
    )
    expect(session.get_region("Rejected rows")).to_contain_text("1 to 25 of 2,001")
    session.click_buttons("Next")
    expect(session.rows.first.locator(".value")).to_have_text(["32", "bad"])
    session.click_buttons("Last")
    expect(session.rows.locator(".value")).to_have_text(["2499", "bad"])
    session.click_buttons("Previous")
    expect(session.rows.last.locator(".value")).to_have_text(["2498", "bad"])

    session.click_buttons("id wrong type 1")
    expect(session.rows.locator(".value")).to_have_text(["x", "1"])
    expect(session.rows.locator("th")).to_have_text("2,400 line 2,401")
    session.page.get_by_label("Filter by error").select_option(label="discount: wrong type (2,000)")
    expect(session.get_region("Rejected rows")).to_contain_text("1 to 25 of 2,000")
    expect(session.get_button("discount wrong type 2,000")).to_have_attribute("aria-pressed", "true")


def test_the_grid_shows_cell_and_row_findings(session):
    schema = """
    columns:
      - {name: order_id, type: int64}
      - {name: low, type: int32, aliases: [least], max: 5, severity: warning}
      - {name: high, type: int32}
    rules: [{name: ordered, check: low <= high}]
    """
    session.validate_text(schema, "Order ID;least;high;extra\n1;9;10;a\n2;3;1;b\n3;1\n4;1;`x`;d\n")
    expect(session.rows.nth(3).locator(".value")).to_have_text(["4", "1", "`x`", "d"])
    expect(session.rows.nth(3).locator(".finding-message")).to_contain_text('"`x`"')
    expect(session.rows.nth(0).locator("td.warning .value")).to_have_text("9")
    expect(session.rows.nth(0).locator("th")).to_contain_text("accepted")
    expect(session.rows.nth(1).locator("td.error")).to_contain_text("ordered")
    expect(session.rows.nth(1).locator(".value")).to_have_text(["2", "3", "1", "b"])
    expect(session.rows.nth(2).locator(".value")).to_have_text(["3;1"])
    session.page.get_by_label("Only columns with findings").check()
    expect(session.page.get_by_role("columnheader")).to_have_text(["Row", "Whole row", "low", "high"])


def test_a_column_name_may_be_a_yaml_number(session):
    session.validate_text("columns: [{name: id, type: int64}, {name: 2024, type: int64}]", "id,2024\n1,x\n")
    expect(session.rows.locator(".value")).to_have_text(["1", "x"])
    expect(session.rows.locator("td.error .value")).to_have_text(["x"])


def test_json_cells_keep_their_digits(session):
    rows = '{"id": 9007199254740993, "discount": NaN}\n{"id": 1.50, "discount": [1.10], "__proto__": "NaN"}\n'
    session.validate_text(DISCOUNT_SCHEMA, rows, name="lines.json")
    expect(session.rows.locator(".value")).to_have_text(["9007199254740993", "NaN", "1.50", "[1.10]", "NaN"])


@pytest.mark.parametrize("file_format", ["xlsx", "parquet"])
def test_typed_files_fill_the_grid(session, tmp_path, file_format):
    session.store_schema("loose", DISCOUNT_SCHEMA.replace("decimal", "decimal, precision: 2, scale: 1"))
    session.store_schema("rows", DISCOUNT_SCHEMA.replace("decimal", "int32"))
    url = f"{session.url}/v1/schemas/loose/validate?output=accepted&as={file_format}"
    (tmp_path / "rows").write_bytes(requests.post(url, data="id,discount\n1,2\n7,0.5\n").content)
    session.open_page("#/schemas/rows")
    session.choose_file(tmp_path / "rows")
    expect(session.rows.locator(".value")).to_have_text(["7", "0.5"])
    expect(session.get_region("Result summary")).to_contain_text(f"Read as {file_format}")


def test_sensitive_values_are_not_shown(session):
    schema = "columns: [{name: id, type: int64}, {name: pin, type: int32, sensitive: true}]"
    session.validate_text(schema, "id,pin,copy\nx,4711,4711\n2,secret,\n3,4711\n")
    expect(session.rows.nth(1).locator(".value")).to_have_text(["2"])
    expect(session.page.locator("body")).not_to_contain_text(re.compile("4711|secret"))


def test_a_request_error_is_shown_and_a_read_option_resolves_it(session):
    session.validate_text(DISCOUNT_SCHEMA.replace("]", "]\ngates: {max_rejected: 0}"), "1,0.5\n2,x\n")
    expect(session.page.get_by_role("alert")).to_contain_text("set “Header row: No”")
    session.page.get_by_text("Reading options").click()
    session.page.get_by_label("Header row", exact=True).select_option("No")
    session.click_buttons("Validate")
    expect(session.get_region("Result summary")).to_contain_text("The file fails max_rejected: 0")
    expect(session.get_region("Result summary")).to_contain_text("accepted rows are withheld")
    expect(session.get_button("Download rejected")).to_be_visible()
    expect(session.get_button("Download accepted")).to_have_count(0)


def test_a_file_that_changed_on_disk_must_be_chosen_again(session, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("id,discount\n1,0.5\n")
    session.store_schema("rows", DISCOUNT_SCHEMA)
    session.open_page("#/schemas/rows")
    session.choose_file(path)
    expect(session.get_region("Result summary")).to_contain_text("Passed")
    path.unlink()
    session.click_buttons("Validate")
    expect(session.page.get_by_role("alert")).to_contain_text("choose the file again")
    path.write_text("id,discount\nx,0.5\n")
    session.choose_file(path, "Choose the file again")
    expect(session.rows.locator(".value")).to_have_text(["x", "0.5"])


@pytest.mark.parametrize("is_draft", [False, True])
def test_the_curl_command_repeats_the_request(session, tmp_path, is_draft):
    name, rows = "it's $(touch ran) `touch ran`;type=a,\"b\\\x03.csv", "id,discount\nx,1\n"
    (tmp_path / name).write_text(rows)
    session.store_schema("rows", DISCOUNT_SCHEMA + "\ndescription: it's $(touch ran)")
    session.open_page("#/schemas/rows")
    if is_draft:
        session.click_buttons("Edit")
        expect(session.editor).to_be_visible()
    session.drop_file(name, rows)
    session.click_buttons("Copy as curl", "Copy")
    expect(session.dialog).to_contain_text("Copied")
    command = session.page.evaluate("navigator.clipboard.readText()")
    report = json.loads(
        subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, check=True).stdout
    )
    assert (report["results"][0]["errors"][0]["value"], "schema" in report) == ("x", not is_draft)
    assert "\x03" not in command
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_the_example_works_by_keyboard_on_a_narrow_screen(session):
    def activate_by_keyboard(name):
        for _ in range(40):
            session.page.keyboard.press("Tab")
            if session.get_button(name).and_(session.page.locator(":focus")).count():
                return session.page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {name}")

    session.page.set_viewport_size({"width": 360, "height": 700})
    session.open_page()
    activate_by_keyboard("Try an example")
    expect(session.page.get_by_role("heading", name="Not passed")).to_be_focused()
    activate_by_keyboard("ordered wrong type 2")
    expect(session.rows).to_have_count(2)
    assert session.page.evaluate("document.documentElement.scrollWidth") == 360
    activate_by_keyboard("Apply the hint for discount")
    expect(session.get_region("Result summary")).to_contain_text("4 of 16 rows were rejected")
