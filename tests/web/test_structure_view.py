"""The Structure view, in Chromium."""

from selenium.webdriver import Keys

from sgmlstore import Store
from tests.manual import CHAPTERS
from tests.web.browser import Page, serving


def row_of(page, name):
    return page.driver.execute_script("return arguments[0].closest('.row')", page.find(".name", name))


def test_a_row_shows_its_count_attributes_and_sample_and_its_name_starts_a_query(page):
    page.open("structure")
    page.find("[aria-label='Find a name']").send_keys("title")
    page.settle()
    shown = [" ".join(text.split()) for text in page.texts(".row")]
    assert "/book/chapter/ title 4 Setting Up" in shown
    place = shown.index("/book/chapter/ title 4 Setting Up") + 1
    page.click(f".row:nth-child({place}) .name")
    assert page.until(page.rows) == [[title] for title in CHAPTERS]
    assert page.find("textarea").get_property("value") == "SELECT chapter/title FROM chapter"


def test_a_branch_is_fetched_when_it_opens_and_a_wide_one_in_parts(page):
    page.open("structure")
    assert "n0" not in page.texts(".name")
    row_of(page, "wide").send_keys(Keys.RIGHT)
    page.click(".more button", "70 more")
    page.click(".more button", "20 more")
    assert [name for name in page.texts(".name") if name[1:].isdigit()] == [f"n{n}" for n in range(120)]
    assert "leaf" not in page.texts(".name")


def test_the_tree_works_by_keyboard(page):
    page.open("structure")
    page.find("[aria-label='Find a name']").send_keys(Keys.TAB)
    page.press(Keys.RIGHT)
    assert page.texts(".name")[:3] == ["book", "bookinfo", "chapter"]
    page.press(Keys.DOWN)
    page.press(Keys.LEFT)
    page.press(Keys.LEFT)
    assert page.texts(".name")[:2] == ["book", "tome"]
    for key in (Keys.RIGHT, Keys.RIGHT, Keys.ENTER):
        page.press(key)
    page.until(lambda: page.rows() == [["handbook"]])
    assert page.find("textarea").get_property("value") == "SELECT book/@id FROM book"


def test_a_document_opens_from_the_list(page):
    page.open("structure")
    page.find("[aria-label='Filter the documents']").send_keys("SOUP")
    page.settle()
    assert page.texts(".documents strong") == ["soup.html"]
    page.click(".documents a")
    assert page.texts(".sheet h1") == ["Soup"]


def test_every_view_of_an_empty_store_says_how_to_fill_it(driver, tmp_path):
    with Store(tmp_path / "empty.db") as store:
        store.load(b"<a/>", name="gone")
        store.delete("gone")
    with serving(tmp_path / "empty.db") as address:
        page = Page(driver, address)
        page.open("structure")
        for name in ("Query", "Search", "Extract", "Structure"):
            page.tab(name)
            assert page.texts(".empty code") == ["sgmlstore load PATH"]
    assert page.complaints() == []


def test_no_view_is_wider_than_a_phone(page, roots):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        for view in ("structure", "query", "search", "extract"):
            page.open(view, dql="SELECT title, para FROM sect1", words="ink", at=roots["handbook"])
            shown = page.find(":is(.panel, .column)").find_element("xpath", "..")
            assert shown.get_property("scrollWidth") <= shown.get_property("clientWidth") <= 360, view
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
