"""A real `sgmlstore serve`, and headless Chromium to drive it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

PATIENCE = 60
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,860"""
SHOWN = ".view:not([hidden])"


@contextmanager
def serving(database, *options):
    """Gives the page's address."""
    command = [sys.executable, "-m", "sgmlstore", "serve", "--db", str(database), "--port", "0", *options]
    settings = {**os.environ, "XDG_CONFIG_HOME": str(Path(database).parent)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=settings) as process:
        try:
            greeting = process.stderr.readline()
            address = re.search(r"http://\S+", greeting)
            assert address, greeting + process.stderr.read()
            yield address[0]
        finally:
            process.terminate()
        assert "Traceback" not in (said := process.stderr.read()), said


def chromium(program, driver, downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS.split():
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    """The workbench in a browser. Selectors look in the view that is shown, and wait for what they seek."""

    def __init__(self, driver, address):
        self.driver, self.address = driver, address

    def open(self, view, **values):
        self.driver.get("about:blank")
        self.driver.get(f"{self.address}#{view}?{urlencode(values)}")
        self.settle()

    def until(self, condition):
        ignored = (NoSuchElementException, StaleElementReferenceException)
        return WebDriverWait(self.driver, PATIENCE, 0.03, ignored).until(lambda _: condition())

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
        return self.until(lambda: self.driver.execute_script(script, f"{SHOWN} {selector}", text))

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
        return self.driver.execute_script(script, f"{SHOWN} {selector}")

    def rows(self):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map((row) => [...row.querySelectorAll('td:not(.tools)')].map((cell) => cell.innerText))"""
        return self.driver.execute_script(script, f"{SHOWN} .grid tbody tr")

    def is_on_screen(self, element):
        script = """const own = arguments[0].getBoundingClientRect();
            const pane = arguments[0].closest('.scroll').getBoundingClientRect();
            return own.top >= pane.top && own.top < pane.bottom"""
        return self.driver.execute_script(script, element)

    def name_value(self, selector, text, field):
        self.click(f".sheet {selector}", text)
        self.press(field, "\n")

    def complaints(self):
        """Script errors and violations of the page's policy. A refused request is neither."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
