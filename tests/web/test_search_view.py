"""The Search view and the reader, in Chromium."""

from selenium.webdriver import Keys

from tests.web.samples import SECTIONS


def sections_shown(page):
    return [int(title.split()[1]) for title in page.texts(".sheet h1")]


def test_a_hit_has_a_title_and_a_snippet_and_opens_at_its_element(page):
    page.open("search", within="sect1")
    page.press("solvents", Keys.ENTER)
    assert page.texts(".hit h2") == ["Cleaning"]
    assert set(page.texts(".snippet mark")) == {"solvent"}
    page.find(".hit h2 a").send_keys(Keys.ENTER)
    assert page.is_on_screen(page.find(".target > h3", "Cleaning"))
    assert set(page.texts(".sheet mark")) == {"solvent"}
    page.click("button", "Back")
    assert page.driver.switch_to.active_element.text == "Cleaning"


def test_hits_are_paged_and_a_wrong_name_is_explained(page):
    page.open("search", words="paragraph", within="section")
    first = page.texts(".hit h2")
    page.click(".pager button", "Next")
    assert len({*first, *page.texts(".hit h2")}) == 20
    page.find(".units input").send_keys(Keys.CONTROL, "a", Keys.NULL, "sectoin", Keys.ENTER)
    assert "did you mean section" in page.find(".problem").text
    assert page.texts(".pager") == []


def test_a_long_document_opens_in_a_window_that_moves_both_ways(page):
    page.open("search", words="marker700", within="section")
    page.click(".hit h2 a")
    assert page.is_on_screen(page.find(".target > h1", "Section 700"))
    opening = sections_shown(page)
    assert len(opening) < SECTIONS / 5

    for edge, end in ((Keys.END, -1), (Keys.HOME, 0)):
        last = sections_shown(page)[end]
        page.press(edge)
        page.until(lambda: sections_shown(page)[end] != last)  # noqa: B023
        page.settle()
    shown = sections_shown(page)
    assert shown == list(range(shown[0], shown[-1] + 1))
    assert shown[0] < opening[0] and shown[-1] > opening[-1]
    assert page.is_on_screen(page.find(".sheet h1", f"Section {opening[0]}"))


def test_a_hit_on_a_whole_document_opens_at_what_was_found(page):
    page.open("search", words="marker1400")
    page.click(".hit h2 a")
    assert page.is_on_screen(page.find(".sheet mark", "marker1400"))


def test_a_very_deep_element_opens(page, roots):
    page.open("document", at=roots["deep.xml"] + 399)
    assert page.texts(".target") == ["bottom"]


def test_an_element_that_is_gone_is_reported(page):
    page.open("document", at=10**12)
    assert "no stored element has the id" in page.find(".problem").text
