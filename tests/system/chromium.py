"""Fixtures that drive the web page in headless Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
TIMEOUT_MILLISECONDS = 60_000
DROP_FILE_SCRIPT = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  for (const type of ["dragover", "drop"]) {
    document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
  }
}"""


class BrowserSession:
    """A browser tab for one server. It records script errors, CSP violations and external requests."""

    def __init__(self, page, url):
        self.page, self.url, self.errors = page, url, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on(
            "dialog", lambda dialog: (self.errors.append(f"a script opened {dialog.type}"), dialog.dismiss())
        )
        page.expose_function("recordViolation", self.errors.append)
        page.add_init_script(
            "addEventListener('securitypolicyviolation', (e) => recordViolation(e.violatedDirective))"
        )
        page.on("request", self.record_external_request)

    def record_external_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.errors.append(f"an external request was sent to {request.url}")

    def store_schema(self, name, document):
        requests.put(
            f"{self.url}/v1/schemas/{name}?allow_breaking=true", data=document.encode()
        ).raise_for_status()

    def fetch_schema(self, name):
        return requests.get(f"{self.url}/v1/schemas/{name}")

    def fetch_schema_text(self, name):
        return requests.get(f"{self.url}/v1/schemas/{name}?as=yaml").text

    @contextmanager
    def hold_request(self, url_pattern):
        """Holds the first matching request that the block sends, and yields a list that then has its route."""
        routes = []
        self.page.route(url_pattern, lambda route: routes.append(route), times=1)
        with self.page.expect_request(url_pattern):
            yield routes
        while not routes:
            self.page.wait_for_timeout(10)

    def open_page(self, fragment=""):
        self.page.goto(f"{self.url}/{fragment}")
        expect(self.page.locator("h1")).to_be_visible()

    def drop_file(self, name, text):
        self.page.evaluate(DROP_FILE_SCRIPT, [name, text])

    def choose_file(self, path, button_name="Validate a file"):
        with self.page.expect_file_chooser() as chooser:
            self.click_buttons(button_name)
        chooser.value.set_files(path)

    def validate_text(self, schema, text, name="rows.csv"):
        """Stores `schema`, opens its page and drops a file with the content `text` on it."""
        self.store_schema("rows", schema)
        self.open_page("#/schemas/rows")
        self.drop_file(name, text)

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click_buttons(self, *names):
        for name in names:
            # An open dialog comes last in the document.
            self.get_button(name).last.click()

    def download_file(self, *names):
        with self.page.expect_download() as download:
            self.click_buttons(*names)
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()

    def get_region(self, name):
        return self.page.get_by_role("region", name=name)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def editor(self):
        return self.page.get_by_label("Schema document")

    @property
    def rows(self):
        return self.page.get_by_role("table", name="Rows with findings").locator("tbody tr")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "the page's tests need chromium on PATH"
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def open_session(browser):
    """Returns a function that opens a session for a URL. The test fails if a session recorded an error."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(TIMEOUT_MILLISECONDS)
    sessions = []

    def create_session(url):
        sessions.append(BrowserSession(context.new_page(), url))
        return sessions[-1]

    yield create_session
    context.close()
    assert [error for session in sessions for error in session.errors] == []


@pytest.fixture
def session(open_session, serve):
    return open_session(serve().url)
