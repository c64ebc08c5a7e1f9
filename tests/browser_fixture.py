"""A real Chromium with no network, for the tests of every HTML page."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


@pytest.fixture(scope="module")
def browser():
    # Playwright runs an event loop in this thread while it is open, so it must not outlive the module.
    with sync_playwright() as playwright:
        found = next(filter(None, map(shutil.which, _NAMES)), None)
        chromium = playwright.chromium.launch(executable_path=found)
        yield chromium
        chromium.close()


@pytest.fixture
def browser_page(browser):
    """A page for `goto(path.as_uri())`. A script error, a dialog or a network request fails the test."""
    context = browser.new_context(viewport={"width": 1400, "height": 1000}, offline=True)
    page = context.new_page()
    faults = []

    def note_request(request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            faults.append(f"request for {request.url}")

    def note_dialog(dialog):
        faults.append(f"dialog {dialog.message}")
        dialog.dismiss()

    page.on("pageerror", lambda error: faults.append(f"script error {error}"))
    page.on("request", note_request)
    page.on("dialog", note_dialog)
    yield page
    context.close()
    assert not faults
