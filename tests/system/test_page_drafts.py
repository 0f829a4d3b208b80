"""The editor, concurrent saves, imports and reference lists on the web page."""

import re

import requests
from playwright.sync_api import expect

pytest_plugins = ["chromium"]

SCHEMA = """# Items of the shop
columns:
  - {name: sku, type: string, max_length: 9} # from the supplier
  - {name: note, type: string, max_length: 5}
"""
SQL_DUMP = """-- MySQL dump
CREATE TABLE `customers` (`id` int unsigned NOT NULL) ENGINE=InnoDB;
CREATE TABLE `orders` (`total` decimal(10,2)) ENGINE=InnoDB;
"""


def edit_schema(session, name="items"):
    session.open_page(f"#/schemas/{name}")
    session.click_buttons("Edit")
    expect(session.get_region("Changes since version 1")).to_be_visible()


def expect_heading(session, text):
    expect(session.page.locator("h1")).to_contain_text(text)


def test_controls_and_saving_keep_comments_and_settings(session):
    session.store_schema("items", SCHEMA)
    edit_schema(session)
    type_select = session.page.get_by_label("Type of sku")
    for key, expected in [("ArrowDown", "int8"), ("ArrowDown", "int16"), ("Home", "string")]:
        type_select.press(key)
        expect(session.editor).to_contain_text(f"sku, type: {expected}")
    session.page.get_by_label("note is required").check()
    session.click_buttons("Save", "Save", "Save with breaking changes")
    expect_heading(session, "Version 2")
    assert session.fetch_schema_text("items") == SCHEMA.replace("5}", "5, required: true}")


def test_the_editor_completes_keys_and_marks_the_line_of_an_error(session):
    session.store_schema("items", SCHEMA)
    edit_schema(session)
    expect(session.page.locator(".cm-lineNumbers")).to_contain_text("12345")
    session.editor.press("Control+End")
    session.editor.press_sequentially("primar")
    expect(session.page.locator(".cm-completionInfo")).to_contain_text("combined values are unique")
    session.page.get_by_role("option", name="primary_key").click()
    session.editor.press_sequentially("[missing")
    expect(session.page.get_by_role("alert")).to_contain_text("primary_key[0]")
    expect(session.page.locator(".cm-lintRange-error")).to_have_text("missing")


def test_keys_rules_and_gates_are_added_with_forms_and_shown_in_full(session):
    check = " AND ".join(f"note <> 'word {n}'" for n in range(15))
    session.store_schema("items", SCHEMA)
    edit_schema(session)
    constraints = session.get_region("Keys, rules and gates")
    session.click_buttons("Add a key")
    session.dialog.get_by_label("sku").check()
    session.click_buttons("Apply")
    expect(constraints).to_contain_text("Primary key")
    session.click_buttons("Add a rule")
    session.dialog.get_by_label("Name", exact=True).fill("wording")
    session.dialog.get_by_label("Condition").fill("nope > 1")
    session.click_buttons("Apply")
    expect(session.dialog.get_by_role("alert")).to_contain_text("unknown column")
    session.dialog.get_by_label("Condition").fill(check)
    session.click_buttons("Apply")
    expect(constraints).to_contain_text("wording")
    session.click_buttons("Set the gates")
    session.dialog.get_by_label("Fewest rows").fill("3")
    session.click_buttons("Apply")
    expect(constraints).to_contain_text("Fewest rows")
    session.click_buttons("Save", "Save", "Save with breaking changes")
    expect_heading(session, "Version 2")
    expect(constraints.get_by_role("listitem")).to_have_text(
        ["Primary keysku", f"Rulewording{check}", "GateFewest rows: 3"]
    )


def test_cancel_aborts_a_slow_save_and_keeps_later_typing(session):
    session.open_page("#/draft")
    session.click_buttons("Write one")
    for url_pattern in ["**/untitled/diff", "**/schemas/untitled"]:
        with session.hold_request(url_pattern) as routes:
            session.click_buttons("Save", "Save")
        with session.page.expect_event("requestfailed"):
            session.click_buttons("Cancel")
        routes[0].continue_()
        session.editor.fill(SCHEMA)
        expect(session.page.get_by_label("Type of sku")).to_be_visible()
        assert session.fetch_schema("untitled").status_code == 404


def test_two_tabs_edits_are_merged(session, open_session):
    session.store_schema("items", SCHEMA)
    other_session = open_session(session.url)
    for tab, text in [
        (session, SCHEMA.replace("9", "10")),
        (other_session, SCHEMA.replace("5}", "50} # free")),
    ]:
        edit_schema(tab)
        tab.editor.fill(text)
    session.click_buttons("Save", "Save", "Save the new version")
    expect_heading(session, "Version 2")
    other_session.click_buttons("Save", "Save")
    expect(other_session.dialog).to_contain_text("Its changes are merged with yours")
    other_session.click_buttons("Save the new version")
    expect_heading(other_session, "Version 3")
    assert session.fetch_schema_text("items") == SCHEMA.replace("9", "10").replace("5}", "50} # free")


def test_a_first_save_does_not_overwrite_another_first_save(session):
    session.open_page("#/draft")
    session.click_buttons("Write one")
    with session.hold_request("**/schemas/untitled") as routes:
        session.click_buttons("Save", "Save")
    session.store_schema("untitled", SCHEMA)
    routes[0].continue_()
    expect(session.page.get_by_text("already exists, and this draft is not based on it")).to_be_visible()
    assert session.fetch_schema_text("untitled") == SCHEMA


def test_a_dump_has_a_table_picker_and_its_import_is_not_replaced_silently(session):
    session.open_page()
    session.drop_file("dump.sql", SQL_DUMP)
    expect(session.dialog.get_by_label("Dialect")).to_have_value("mysql")
    session.dialog.get_by_label("Table").select_option("orders")
    session.click_buttons("Import")
    expect_heading(session, "Draft: orders")
    expect(session.page.get_by_label("Type of total")).to_have_value("decimal")

    session.open_page("#/schemas")
    session.click_buttons("Import")
    session.dialog.get_by_label("Or paste it").fill('{"fields": [{"name": "a", "type": "string"}]}')
    expect(session.dialog.get_by_label("Language")).to_have_value("tableschema")
    session.click_buttons("Import")
    expect(session.page.get_by_role("dialog", name="Discard the draft?")).to_contain_text("orders")


def test_a_missing_list_is_created_from_the_save_dialog_and_then_edited(session):
    session.open_page("#/draft")
    session.click_buttons("Write one")
    session.editor.fill("columns: [{name: country, type: string, references: countries}]")
    session.click_buttons("Save", "Save", "Create the list countries")
    session.page.get_by_label("Or enter the values").fill("DE\nFR")
    session.click_buttons("Save the list")
    expect_heading(session, "untitled Version 1")

    session.page.get_by_role("link", name="countries").click()
    values = session.page.get_by_role("list", name="Values").get_by_role("listitem")
    expect(values).to_have_text(["DE", "FR"])
    session.drop_file("new.csv", "code\nNO\nSE\n")
    session.click_buttons("Save the list")
    expect(values).to_have_text(["NO", "SE"])

    requests.put(f"{session.url}/v1/lists/countries", data="DK").raise_for_status()
    session.click_buttons("Edit", "Save the list")
    expect(session.dialog.get_by_role("alert")).to_contain_text("was saved after this page was loaded")
    session.click_buttons("Reload")
    expect(values).to_have_text(["DK"])
    session.page.get_by_role("link", name="Lists").click()
    expect(session.page.get_by_role("row").last).to_contain_text(re.compile("^countries13"))
