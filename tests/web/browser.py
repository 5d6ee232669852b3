"""The workbench in headless Chromium."""

import os
from contextlib import contextmanager
from urllib.parse import urlencode

from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

PATIENCE = 30
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,860
    --disable-site-isolation-trials --disable-smooth-scrolling --disable-features={}"""
# Each of these starts further processes, which took a third of the tests' time.
UNUSED_FEATURES = """RenderDocument ProactivelySwapBrowsingInstance SpareRendererForSitePerProcess
    PreloadTopChromeWebUI WebUIOmniboxPopup WebUIOmniboxAimPopup InitialWebUI"""
SHOWN = ".view:not([hidden])"


def chromium(program, driver, downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS.format(",".join(UNUSED_FEATURES.split())).split():
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    """The workbench in a browser. Selectors look in the view that is shown, and wait for what they seek."""

    def __init__(self, driver, server):
        self.driver, self.server = driver, server

    def open(self, view, wait=True, **values):
        """The page drops the token from its address, so this always loads it anew."""
        self.driver.get(f"{self.server.address}#{view}?{urlencode(values)}")
        if wait:
            self.settle()

    def reload(self):
        self.driver.refresh()
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    @contextmanager
    def offline(self, route=""):
        """Requests to the server, or to one of its routes, fail meanwhile."""
        self.driver.execute_cdp_cmd("Network.enable", {})
        self.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": [f"*/api/{route}*"]})
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})

    @contextmanager
    def width(self, pixels):
        metrics = {"width": pixels, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def until(self, condition):
        ignored = (NoSuchElementException, StaleElementReferenceException)
        try:
            return WebDriverWait(self.driver, PATIENCE, 0.03, ignored).until(lambda _: condition())
        except TimeoutException:
            shown = self.run("return document.body.innerText")[:1500]
            raise AssertionError(f"{self.driver.current_url} still shows:\n{shown}") from None

    def settle(self):
        """Wait until nothing is being fetched."""
        self.until(
            lambda: self.driver.execute_async_script(
                """setTimeout(() => arguments[0](
                    document.querySelector('.view') && !document.querySelector('[aria-busy]')), 20)"""
            )
        )

    def find(self, selector, text=None):
        script = """const [selector, text] = arguments;
            return [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility())
                .find((each) => text === null || each.innerText.trim() === text)"""
        return self.until(lambda: self.run(script, f"{SHOWN} {selector}", text))

    def click(self, selector, text=None):
        self.find(selector, text).click()
        self.settle()

    def tab(self, name):
        self.driver.find_element(By.LINK_TEXT, name).click()
        self.settle()

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)
        self.settle()

    def texts(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((each) => each.checkVisibility()).map((each) => each.innerText.trim())"""
        return self.run(script, f"{SHOWN} {selector}")

    def rows(self):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map((row) => [...row.querySelectorAll('td:not(.tools)')].map((cell) => cell.innerText))"""
        return self.run(script, f"{SHOWN} .grid tbody tr")

    def is_on_screen(self, element):
        script = """const own = arguments[0].getBoundingClientRect();
            const pane = arguments[0].closest('.scroll').getBoundingClientRect();
            return own.top >= pane.top && own.top < pane.bottom"""
        return self.run(script, element)

    def scroll_by(self, pixels):
        """Scroll the document, and wait until the address has followed."""
        before = self.driver.current_url
        self.run("arguments[0].scrollBy(0, arguments[1])", self.find(".reading"), pixels)
        self.until(lambda: self.driver.current_url != before)
        self.settle()

    def headings_on_screen(self):
        script = """const pane = arguments[0].getBoundingClientRect();
            const isOnScreen = ({ top }) => top >= pane.top && top < pane.bottom;
            return [...arguments[0].querySelectorAll('h1, h2, h3')]
                .filter((each) => isOnScreen(each.getBoundingClientRect())).map((each) => each.innerText)"""
        return self.run(script, self.find(".reading"))

    @property
    def query(self):
        return self.find("textarea").get_property("value")

    def name_value(self, selector, text, field):
        self.click(f".sheet {selector}", text)
        self.press(field, "\n")

    def add_value(self, selector, text, field, how="Add to"):
        self.click(f".sheet {selector}", text)
        self.click(f".picker [aria-label='{how}'] .chip", field)

    def forget(self):
        """Drop the drafts and the history that a test has left."""
        if self.driver.current_url.startswith(self.server.bare_address):
            self.run("sessionStorage.clear(); localStorage.clear()")

    def complaints(self):
        """Script errors and violations of the page's policy. A refused request is neither."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
