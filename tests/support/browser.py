"""Fixtures for the tests of pages."""

import shutil

import pytest

from tests.support.tabs import ChromiumTab, FirefoxTab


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


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """The driver, and the folder that it downloads to."""
    program, driver_program = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver_program):
        pytest.skip("Firefox or geckodriver is not on PATH")
    from selenium import webdriver

    downloads = tmp_path_factory.mktemp("downloads")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    # As in a rater's Firefox. The driver would let all files share one store.
    options.set_preference("security.fileuri.strict_origin_policy", True)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    with pytest.MonkeyPatch.context() as patch:
        # Selenium would otherwise fetch drivers and report its use.
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        driver = webdriver.Firefox(options, webdriver.FirefoxService(driver_program))
    with driver:
        yield driver, downloads


@pytest.fixture
def chromium_tab(browser, tmp_path):
    with browser.new_context(has_touch=True) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield ChromiumTab(context, tmp_path)
    assert not errors


@pytest.fixture
def firefox_tab(firefox):
    driver, downloads = firefox
    home = driver.current_window_handle
    yield FirefoxTab(driver, downloads)
    errors = []
    for handle in set(driver.window_handles) - {home}:
        driver.switch_to.window(handle)
        errors += driver.execute_script("return window.errors ?? []")
        driver.close()
    driver.switch_to.window(home)
    assert not errors


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    """A tab of each browser. Fails the test if the page raises an error."""
    return request.getfixturevalue(f"{request.param}_tab")
