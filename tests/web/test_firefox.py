"""A short run through every view in Firefox."""

from selenium.webdriver import Keys

from tests.cli.slow import SLOW
from tests.web.firefox import firefox, until
from tests.web.samples import SOUP


def test_every_view_works_in_firefox(require_tool, tmp_path, server, roots):
    with firefox(require_tool("firefox-esr"), tmp_path) as browser:

        def go(place):
            browser.run("location.hash = place", place=place)

        def first_heading():
            return int(until(lambda: browser.texts(".sheet h1"))[0].split()[1])

        browser.open(server.address)
        browser.click(".name", "wide")
        until(lambda: len(browser.texts(".grid td")) == 1)

        go(f"query?dql={SLOW}")
        browser.click(".running button", "Stop", while_busy=True)
        until(lambda: browser.texts(".results") == ["Stopped"])
        browser.run(
            "document.querySelector('textarea').select() ?? document.querySelector('textarea').focus()"
        )
        browser.type("SELECT h1 FROM htm")
        until(lambda: browser.texts(".completions span") == ["html"])
        browser.type(Keys.TAB)
        browser.click("button", "Run")
        until(lambda: "Soup" in browser.texts(".grid td"))

        go("search?within=section")
        until(lambda: browser.texts(".rules"))
        browser.type(f"marker700{Keys.ENTER}")
        browser.click(".hit h2 a", "Section 700")
        until(lambda: browser.texts("mark.current") == ["marker700"])
        opening = first_heading()
        browser.type(Keys.HOME)
        until(lambda: first_heading() < opening and "top=" in browser.run("location.hash"))

        go(f"extract?at={roots['soup.html']}")
        for selector, text, field in ((".link", "Miso", "name"), ("i", "2 spoons", "amount")):
            browser.click(f".sheet {selector}", text)
            browser.type(field + Keys.ENTER)
        until(lambda: browser.texts(".grid td a") == [value for record in SOUP for value in record])
        assert len(browser.texts(".lit")) == 6
        assert browser.errors == []
