"""Drafts, imports and the registry on the web page."""

import re

from playwright.sync_api import expect

pytest_plugins = ["chromium"]

SCHEMA_V1 = "columns: [{name: sku, type: string, max_length: 9}, {name: note, type: string, max_length: 5}]"
SCHEMA_V2 = SCHEMA_V1.replace("9", "8").replace("5", "50")
TALEND_XML = """<?xml version="1.0" encoding="ISO-8859-15"?>
<schema>
  <column label="id" talendType="id_Integer" key="false" nullable="false" length="-1" precision="-1"/>
  <column label="city" talendType="id_String" key="false" nullable="true" length="30" precision="-1"/>
</schema>"""


def test_a_dropped_talend_schema_becomes_a_draft(session):
    session.open_page()
    session.drop_file("customers.xml", TALEND_XML)
    expect(session.dialog.get_by_label("Language")).to_have_value("talend")
    session.click_buttons("Import")
    expect(session.page.get_by_label("Type of id")).to_have_value("int32")
    expect(session.get_region("Columns")).to_contain_text("max_length: 30")
    session.click_buttons("Save", "Save")
    expect(session.page.locator("h1")).to_contain_text("customers Version 1")


def test_pasted_ddl_is_imported_once_it_parses(session):
    session.open_page("#/schemas")
    session.click_buttons("Import")
    session.dialog.get_by_label("Language").select_option("sql")
    session.dialog.get_by_label("Dialect").select_option("postgres")
    session.dialog.get_by_label("Or paste it").fill("SELECT 1")
    session.click_buttons("Import")
    expect(session.dialog.get_by_role("alert")).to_be_visible()
    session.dialog.get_by_label("Or paste it").fill(
        'CREATE TABLE t ("<b>id" bigint NOT NULL, price numeric(10, 2))'
    )
    session.click_buttons("Import")
    expect(session.page.get_by_label("<b>id is required")).to_be_checked()
    expect(session.get_region("Columns")).to_contain_text("scale: 2")


def test_versions_their_changes_and_export(session):
    session.store_schema("items", SCHEMA_V1)
    session.store_schema("items", SCHEMA_V2)
    session.open_page("#/schemas")
    session.page.get_by_role("link", name="items").click()
    changes = session.get_region("Changes").get_by_role("listitem")
    expect(changes).to_have_text([re.compile("^Breaking.*9 to 8"), re.compile("^Compatible.*5 to 50")])

    session.page.get_by_role("link", name="Version 1").click()
    expect(session.get_region("Columns")).to_contain_text("max_length: 9")
    session.click_buttons("Export")
    session.dialog.get_by_label("Language").select_option("talend")
    name, content = session.download_file("Download")
    assert name == "items.xml"
    assert b'length="9"' in content

    session.click_buttons("Clone")
    expect(session.editor).to_contain_text("max_length: 9")
    session.click_buttons("Save", "Save")
    expect(session.page.locator("h1")).to_contain_text("items-copy Version 1")
    session.click_buttons("Retire", "Retire it")
    expect(session.page.locator("h1")).to_contain_text("Retired")
    assert session.fetch_schema("items-copy").status_code == 410
    session.click_buttons("Restore")
    expect(session.get_button("Edit")).to_be_visible()
    assert session.fetch_schema("items-copy").status_code == 200


def test_a_breaking_save_needs_confirmation_and_shows_a_conflict(session):
    session.store_schema("items", SCHEMA_V1)
    session.open_page("#/schemas/items")
    session.click_buttons("Edit")
    session.editor.fill(SCHEMA_V2)
    expect(session.get_region("Changes since version 1")).to_contain_text("Breaking")
    session.click_buttons("Save", "Save")
    expect(session.get_button("Save with breaking changes")).to_be_visible()
    session.store_schema("items", SCHEMA_V1.replace("9", "10"))
    session.click_buttons("Save with breaking changes")
    expect(session.dialog.get_by_role("group")).to_have_text(
        ["columns.sku.max_lengthYour draft: 8Version 2: 10"]
    )
    assert session.fetch_schema("items").json()["version"] == 2

    session.dialog.get_by_label("Version 2").check()
    session.click_buttons("Merge", "Save the new version")
    expect(session.page.locator("h1")).to_contain_text("Version 3")
    columns = session.fetch_schema("items").json()["schema"]["columns"]
    assert [column["max_length"] for column in columns] == [10, 50]


def test_the_editor_shows_schema_errors_and_preserves_edits(session):
    session.open_page("#/draft")
    session.click_buttons("Write one")
    session.editor.fill(SCHEMA_V1.replace("max_length: 9", "max_lenght: 9"))
    expect(session.page.get_by_role("alert")).to_contain_text("columns[0].max_lenght")
    session.editor.fill(SCHEMA_V1)
    session.page.reload()
    expect(session.editor).to_have_text(SCHEMA_V1)

    session.page.get_by_label("Type of sku").select_option("int64")
    expect(session.page.get_by_text("Removed max_length")).to_be_visible()
    expect(session.get_region("Columns")).not_to_contain_text("max_length: 9")
    session.click_buttons("Undo")
    expect(session.editor).to_have_text(SCHEMA_V1)
    session.click_buttons("Discard")
    expect(session.dialog).to_contain_text("is not saved")
    session.click_buttons("Cancel")
    expect(session.editor).to_have_text(SCHEMA_V1)


def test_an_unknown_schema_shows_an_error(session):
    session.open_page("#/schemas/nothing")
    expect(session.page.get_by_role("alert")).to_contain_text('"nothing"')
