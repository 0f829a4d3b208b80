"""Inference defaults, read options, input formats and uploads on the web page."""

import re
import subprocess
import zipfile

import fastavro
import pyarrow as pa
import pyarrow.feather
import requests
from playwright.sync_api import expect

pytest_plugins = ["chromium"]

NAME_SCHEMA = "columns: [{name: id, type: int64}, {name: name, type: string}]"


def expect_summary(session, text):
    expect(session.get_region("Result summary")).to_contain_text(text)


def test_the_draft_takes_the_type_of_nearly_all_values(session):
    rows = [[str(n), f"{n},50", f"{n + 5:02}/01/2024"] for n in range(20)]
    rows[3][0], rows[5][1], rows[7][2] = "abc", "twelve", "30/02/2024"
    session.open_page()
    session.drop_file("a.csv", "\n".join(["quantity;price;day", *map(";".join, rows)]))
    expect(session.get_region("Columns")).to_contain_text(re.compile('mark: ",".*format: "dd/MM/yyyy"'))
    session.click_buttons("Validate a.csv")
    expect_summary(session, "3 of 20 rows were rejected")

    session.page.get_by_role("link", name="the draft").click()
    session.click_buttons("Keep as text: day")
    expect(session.page.get_by_label("Type of day")).to_have_value("string")
    session.click_buttons("Validate a.csv")
    expect_summary(session, "2 of 20 rows were rejected")

    session.drop_file("other.csv", "quantity,city\n1,Oslo\n")
    expect(session.page.get_by_role("alert")).to_contain_text("Infer a schema from this file")
    session.drop_file("other.ndjson", '{"quantity": 1, "city": "Oslo"}\n')
    expect(session.page.get_by_text("checked against an existing draft")).to_be_visible()
    session.click_buttons("Infer a schema from this file", "Discard it")
    expect(session.page.get_by_label("Type of city")).to_be_visible()


def test_a_read_option_is_one_click_and_ends_with_its_file(session, tmp_path):
    (tmp_path / "old.csv").write_text("id,name\n1,Müller\n", encoding="windows-1252")
    session.store_schema("rows", NAME_SCHEMA)
    session.open_page("#/schemas/rows")
    session.choose_file(tmp_path / "old.csv")
    session.click_buttons("Read with “Encoding: windows-1252”")
    expect_summary(session, "Every row was accepted")

    session.drop_file("new.csv", "id,name\n2,Müller\n")
    expect_summary(session, "Read as UTF-8")
    expect(session.page.locator("summary")).to_have_text("Reading options")
    assert "2,Müller" in session.download_file("Download accepted", "CSV")[1].decode()


def test_an_inferred_encoding_does_not_garble_a_utf8_file(session, tmp_path):
    (tmp_path / "old.csv").write_text("id,name\n5,Müller\n6,Meier\n", encoding="windows-1252")
    session.open_page()
    session.choose_file(tmp_path / "old.csv", "Choose a file")
    session.click_buttons("Read with “Encoding: windows-1252”")
    expect(session.editor).to_contain_text("encoding: windows-1252")
    session.drop_file("new.csv", "id,name\n2,Müller\n")
    expect(session.page.get_by_text("this file is UTF-8")).to_be_visible()
    assert "2,Müller" in session.download_file("Download accepted", "CSV")[1].decode()


def test_saving_a_draft_stores_the_read_options_that_made_the_file_pass(session):
    session.open_page("#/draft")
    session.click_buttons("Write one")
    expect(session.editor).to_be_visible()
    session.drop_file("rows.csv", "1,Ann\n")
    session.click_buttons("Read with “Header row: No”", "Save the draft", "Save")
    expect(session.page.locator("h1")).to_contain_text("Version 1")
    assert session.fetch_schema("untitled").json()["schema"]["csv"] == {"header": False}


def test_a_change_of_schema_clears_the_result(session):
    session.store_schema("other", NAME_SCHEMA)
    session.validate_text(NAME_SCHEMA, "id,name\n1,Ann\n")
    expect_summary(session, "Passed")
    session.page.get_by_label("Schema", exact=True).select_option("other")
    expect(session.get_region("Result summary")).to_have_count(0)

    session.click_buttons("Validate")
    expect_summary(session, "other, version 1")
    session.store_schema("other", NAME_SCHEMA.replace("int64", "int32"))
    session.page.get_by_role("link", name="Schemas").click()
    session.page.get_by_role("link", name="Validate").click()
    expect(session.page.locator("h1")).to_have_text("Validate a file")
    expect(session.get_region("Result summary")).to_have_count(0)


def test_a_retired_schema_is_restored_with_one_click(session):
    session.validate_text(NAME_SCHEMA, "id,name\n1,Ann\n")
    expect_summary(session, "Passed")
    requests.delete(f"{session.url}/v1/schemas/rows").raise_for_status()
    session.click_buttons("Validate")
    expect(session.page.get_by_role("alert")).to_contain_text("was retired")
    expect(session.page.get_by_role("alert")).not_to_contain_text("/v1/")
    session.click_buttons("Restore rows")
    expect_summary(session, "Passed")


def test_a_data_column_may_be_named_error_code(session):
    schema = NAME_SCHEMA.replace("name: name", "name: errorCode")
    session.validate_text(schema, 'id;errorCode\nx;"E;1"\n2;E2\ny;E3\n4\n')
    expect(session.rows.locator(".value")).to_have_text(["x", "E;1", "y", "E3", "4"])
    session.drop_file("rows.ndjson", '{"id": "z", "errorCode": "E4"}\n')
    expect(session.rows.locator(".value")).to_have_text(["z", "E4"])


def test_paging_and_filtering_count_rows_and_send_no_request(session):
    urls = []
    session.page.on("request", lambda request: "/validate?" in request.url and urls.append(request.url))
    schema = "columns: [{name: id, type: int64}, {name: tags, type: list, items: {type: int32}}]"
    session.validate_text(
        schema, "".join(f'{{"id": {n}, "tags": ["a", "b"]}}\n' for n in range(16_010)), name="rows.ndjson"
    )
    session.page.get_by_label("Filter by error").select_option(index=1)
    session.click_buttons("Last")
    expect(session.get_region("Rejected rows")).to_contain_text("16,001 to 16,010 of 16,010")
    expect(session.rows.last.locator(".value")).to_have_text(["16009", '["a","b"]'])
    assert ["record=false" in url for url in urls] == [False, True]
    session.download_file("Download rejected", "CSV")
    runs = requests.get(f"{session.url}/v1/schemas/rows/runs").json()["runs"]
    assert [(run["rows"], run["requests"]) for run in runs] == [(16_010, 1)]


def test_a_download_continues_during_another_validation(session):
    session.validate_text(NAME_SCHEMA, "id,name\n1,Ann\n")
    with session.hold_request(re.compile("output=accepted")) as routes:
        session.click_buttons("Download accepted", "CSV")
    session.drop_file("next.csv", "id,name\nx,Bob\n")
    expect_summary(session, "Not passed")
    expect(session.page.get_by_role("progressbar", name="Preparing rows-accepted.csv")).to_be_visible()
    with session.page.expect_download() as download:
        routes[0].continue_()
    assert download.value.path().read_text().split() == ["id,name", "1,Ann"]


def test_fixed_width_text_fills_the_grid(session):
    schema = (
        "fixed_width: {}\ncolumns: [{name: id, type: int64, width: 3}, {name: name, type: string, width: 4}]"
    )
    session.validate_text(schema, "001Ann \n0x2Bobo\n", name="rows.txt")
    expect(session.rows.locator(".value")).to_have_text(["0x2", "Bobo"])
    expect_summary(session, "fixed-width text")


def test_binary_formats_and_archives_are_inferred_and_fill_the_grid(session, tmp_path):
    rows = [{"id": "7", "name": "Ann"}, {"id": "x", "name": "Bob"}]
    (tmp_path / "rows.csv").write_text("id,name\n7,Ann\nx,Bob\n")
    pyarrow.feather.write_feather(pa.Table.from_pylist(rows), tmp_path / "rows.arrow")
    avro_schema = {
        "type": "record",
        "name": "Row",
        "fields": [{"name": n, "type": "string"} for n in rows[0]],
    }
    with (tmp_path / "rows.avro").open("wb") as file:
        fastavro.writer(file, avro_schema, rows)
    with zipfile.ZipFile(tmp_path / "rows.zip", "w") as archive:
        archive.write(tmp_path / "rows.csv", "rows.csv")
    subprocess.run(["tar", "czf", "rows.tar.gz", "rows.csv"], cwd=tmp_path, check=True)
    profile_option = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    for extension in ["xls", "ods"]:
        command = ["soffice", profile_option, "--headless", "--convert-to", extension, "rows.csv"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    session.store_schema("rows", NAME_SCHEMA)
    session.open_page()
    for extension in ["arrow", "avro", "zip", "tar.gz", "xls", "ods"]:
        session.page.reload()
        session.choose_file(tmp_path / f"rows.{extension}", "Choose a file")
        expect(session.page.locator("h1")).to_have_text("Draft: rows")
        session.open_page("#/schemas/rows")
        session.click_buttons(f"Validate rows.{extension}")
        expect(session.rows.locator(".value")).to_have_text(["x", "Bob"])
