"""Fixtures for the tests of pages."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test if the page asks the network for anything, raises an error or opens a dialog."""
    with browser.new_context(offline=True) as context:
        page, trouble = context.new_page(), []
        page.on(
            "request", lambda request: request.url.startswith(("file:", "blob:", "data:")) or trouble.append(request)
        )
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        yield page
    assert not trouble
