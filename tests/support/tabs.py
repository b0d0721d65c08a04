"""One way to work the labelling page, in Chromium through Playwright and in Firefox through Selenium.

Keys, clicks and taps are the browser's own. Only the clock on events is the test's, so that whether two clicks make a
double click does not depend on the machine's load.
"""

import time
from pathlib import Path

_PATIENCE_SECONDS = 60
_PREPARE = """
    window.errors = [];
    addEventListener("error", (event) => errors.push(event.message));
    addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
    window.clock = 0;
    Object.defineProperty(Event.prototype, "timeStamp", { get: () => clock });
"""


def eventually(read, holds=bool):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not holds(value := read()):
        assert time.monotonic() < deadline, f"still {value!r}"
        time.sleep(0.02)
    return value


class Tab:
    def open(self, place):
        assert not self.errors()
        self._visit(place.as_uri() if isinstance(place, Path) else place)
        self.run(_PREPARE)
        return self

    def reload(self):
        self.open(self.run("return location.href"))

    def errors(self):
        return self.run("return window.errors ?? []")

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector)

    def text(self, selector):
        """Empty where it is not shown."""
        return self.of(selector, "it?.checkVisibility() ? it.textContent : ''")

    def of(self, selector, expression):
        return self.run(f"const it = document.querySelector(arguments[0]); return {expression}", selector)

    def wait_for(self, selector, words):
        return eventually(lambda: self.text(selector), lambda text: words in text)

    def in_view(self, selector, whole=True):
        """Whether its top, and if whole its foot, is on the screen with nothing over it."""
        return self.run(
            """const it = document.querySelector(arguments[0]), box = it.getBoundingClientRect();
            const heights = [box.top + 2, arguments[1] ? box.bottom - 2 : box.top + 24];
            return heights.every((y) => it.contains(document.elementFromPoint(box.left + box.width / 2, y)));""",
            selector,
            whole,
        )

    def type(self, text):
        self.press(*("Enter" if each == "\n" else each for each in text))

    def click(self, selector, times=1):
        self._click(*self._after_a_pause(selector), times)

    def tap(self, selector, times=1):
        self._tap(*self._after_a_pause(selector), times)

    def _after_a_pause(self, selector):
        return self.run(
            """clock += 5000;
            const it = document.querySelector(arguments[0]);
            it.scrollIntoView({ block: "nearest" });
            const box = it.getBoundingClientRect();
            return [box.left + box.width / 2, box.top + box.height / 2].map(Math.round);""",
            selector,
        )

    def warns_before_leaving(self):
        return self.run("return !dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    @property
    def item(self):
        return int(self.wait_for("#place", "Item").split()[1])

    @property
    def answer(self):
        self.wait_for("#place", "Item")
        return self.text(".answer .body")


class ChromiumTab(Tab):
    def __init__(self, context, downloads):
        self.page, self.downloads = context.new_page(), downloads
        self.page.on("dialog", lambda dialog: dialog.accept())

    def another(self):
        return ChromiumTab(self.page.context, self.downloads)

    def run(self, script, *arguments):
        return self.page.evaluate(f"(given) => (function () {{ {script} }})(...given)", list(arguments))

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def press(self, *keys):
        for key in keys:
            (self.page.keyboard.press if key.isascii() else self.page.keyboard.type)(key)

    def download(self, start=None):
        with self.page.expect_download() as started:
            start() if start else self.press("d")
        started.value.save_as(path := self.downloads / started.value.suggested_filename)
        return path

    def _visit(self, address):
        self.page.goto(address)

    def _click(self, x, y, times):
        self.page.mouse.click(x, y, click_count=times)

    def _tap(self, x, y, times):
        for _ in range(times):
            self._until_clicked(lambda: self.page.touchscreen.tap(x, y))

    def _until_clicked(self, touch):
        """The browser makes a click of a touch in its own time."""
        self.run("window.clicked = false; addEventListener('click', () => (clicked = true), true)")
        touch()
        eventually(lambda: self.run("return clicked"))


class FirefoxTab(Tab):
    def __init__(self, driver, downloads):
        driver.switch_to.new_window("tab")
        self._driver, self.handle, self.downloads = driver, driver.current_window_handle, downloads

    @property
    def driver(self):
        if self._driver.current_window_handle != self.handle:
            self._driver.switch_to.window(self.handle)
        return self._driver

    def another(self):
        return FirefoxTab(self._driver, self.downloads)

    def run(self, script, *arguments):
        return self.driver.execute_script(f"with (window) {{ {script} }}", *arguments)

    def resize(self, width, height):
        # A window can't be made as narrow as a phone.
        self.driver.browsing_context.set_viewport(self.handle, {"width": width, "height": height})

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        named = {"ArrowLeft": Keys.LEFT, "ArrowRight": Keys.RIGHT, "ArrowDown": Keys.DOWN, "Enter": Keys.RETURN}
        typed = [key if len(key) == 1 else named.get(key) or getattr(Keys, key.upper()) for key in keys]
        ActionChains(self.driver).send_keys(*typed).perform()

    def download(self, start=None):
        for earlier in self.downloads.iterdir():
            earlier.unlink()
        start() if start else self.press("d")
        # The name is taken by an empty file until the whole is moved there.
        return eventually(lambda: [path for path in self.downloads.glob("*.csv") if _has_bytes(path)])[0]

    def _visit(self, address):
        self.driver.get(address)

    def _click(self, x, y, times):
        self._point("mouse", x, y, times)

    def _tap(self, x, y, times):
        self.run("window.clicks = 0; window.counting ??= addEventListener('click', () => clicks++, true) ?? true")
        self._point("touch", x, y, times)
        eventually(lambda: self.run("return clicks"), lambda clicks: clicks >= times)

    def _point(self, kind, x, y, times):
        from selenium.webdriver.common.actions.action_builder import ActionBuilder
        from selenium.webdriver.common.actions.pointer_input import PointerInput

        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to_location(x, y)
        for _ in range(times):
            actions.pointer_action.pointer_down().pointer_up()
        actions.perform()
        # Or the driver would count the next click as one more of these.
        actions.clear_actions()


def _has_bytes(path):
    try:
        return path.stat().st_size > 0
    except FileNotFoundError:
        return False
