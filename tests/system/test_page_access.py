"""The web page and the API browser with tokens, under a base path."""

import openpyxl
import pytest
import requests
from playwright.sync_api import expect

pytest_plugins = ["chromium"]

ADMIN_TOKEN, VALIDATOR_TOKEN = "admin-token-for-the-page-tests", "reader-token-for-the-page-tests"


@pytest.fixture
def authenticated_session(open_session, serve):
    server = serve(
        "--base-path",
        "/tools/rowgate",
        env={"ROWGATE_ADMIN_TOKEN": ADMIN_TOKEN, "ROWGATE_TOKEN": VALIDATOR_TOKEN},
    )
    return open_session(f"{server.url}/tools/rowgate")


def enter_token(session, expected_text, token):
    dialog = session.page.get_by_role("dialog", name="Enter a token")
    expect(dialog).to_contain_text(expected_text)
    dialog.get_by_label("Token").fill(token)
    dialog.get_by_role("button", name="Continue").click()


def test_the_page_asks_for_each_token_when_it_is_needed(authenticated_session):
    authenticated_session.page.goto(authenticated_session.url)
    enter_token(authenticated_session, "needs a token", "wrong")
    enter_token(authenticated_session, "did not accept", VALIDATOR_TOKEN)
    authenticated_session.click_buttons("Try an example")
    expect(authenticated_session.rows.first).to_contain_text("CHR-11302")

    authenticated_session.click_buttons("Copy as curl")
    expect(authenticated_session.dialog).to_contain_text(f"{authenticated_session.url}/v1/validate")
    expect(authenticated_session.dialog).to_contain_text("Bearer $ROWGATE_TOKEN")
    assert VALIDATOR_TOKEN not in authenticated_session.page.content()
    authenticated_session.click_buttons("Close")
    expect(authenticated_session.dialog).to_have_count(0)

    authenticated_session.click_buttons("Save the draft", "Save")
    enter_token(authenticated_session, "needs the admin token", ADMIN_TOKEN)
    expect(authenticated_session.page.locator("h1")).to_contain_text("example Version 1")
    authenticated_session.click_buttons("Forget the token")
    expect(authenticated_session.dialog).to_contain_text("needs a token")


def test_the_api_browser_calls_this_server_with_the_token(authenticated_session):
    authenticated_session.open_page()
    enter_token(authenticated_session, "needs a token", VALIDATOR_TOKEN)
    authenticated_session.page.get_by_role("link", name="API").click()
    authenticated_session.page.get_by_text("List schemas by name").click()
    authenticated_session.click_buttons("Try it out")
    with authenticated_session.page.expect_response(f"{authenticated_session.url}/v1/schemas") as response:
        authenticated_session.click_buttons("Execute")
    assert (response.value.status, response.value.json()["schemas"]) == (200, [])
    expect(authenticated_session.page.locator(".live-responses-table")).to_contain_text("200")


@pytest.mark.parametrize("path", ["/", "/docs", "/docs/", "/assets/main.js", "/assets/swagger-ui.css"])
def test_assets_need_no_token_and_have_a_content_security_policy(authenticated_session, path):
    response = requests.get(authenticated_session.url + path)
    policy = response.headers["Content-Security-Policy"]
    assert (response.status_code, response.headers["X-Content-Type-Options"]) == (200, "nosniff")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy


@pytest.mark.parametrize("path", ["nothing.js", "api/types.d.ts", "%FF"])
def test_an_unknown_asset_is_not_found(serve, path):
    assert requests.get(f"{serve().url}/assets/{path}").json()["code"] == "not_found"


def test_a_mistyped_admin_token_does_not_replace_the_working_token(authenticated_session):
    session = authenticated_session
    session.open_page("#/draft")
    session.click_buttons("Write one")
    enter_token(session, "needs a token", VALIDATOR_TOKEN)
    expect(session.get_region("Columns")).to_contain_text("max_length")
    session.click_buttons("Save", "Save")
    enter_token(session, "needs the admin token", "mistyped")
    expect(session.page.get_by_role("dialog", name="Enter a token")).to_contain_text("did not accept")
    session.page.reload()
    expect(session.get_region("Columns")).to_contain_text("max_length")
    expect(session.dialog).to_have_count(0)


def test_the_api_browser_uploads_a_workbook(session, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["id"], [7]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "rows.xlsx")
    session.page.goto(f"{session.url}/docs")
    session.page.locator('[data-path="/v1/infer"]').click()
    session.click_buttons("Try it out")
    session.page.get_by_label("Request content type").select_option("application/octet-stream")
    session.page.locator("input[type=file]").set_input_files(tmp_path / "rows.xlsx")
    session.click_buttons("Execute")
    expect(session.page.locator(".live-responses-table")).to_contain_text('"format": "xlsx"')
