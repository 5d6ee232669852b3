"""The Structure view, in Chromium."""

from urllib.parse import urlencode

from selenium.webdriver import Keys

from sgmlstore import Store
from tests.manual import CHAPTERS
from tests.web.browser import Page
from tests.web.server import ThreadServer


def row_of(page, name):
    return page.driver.execute_script("return arguments[0].closest('.row')", page.find(".name", name))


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
    assert page.texts(".name")[:2] == ["book", "r"]
    for key in (Keys.RIGHT, Keys.RIGHT, Keys.ENTER):
        page.press(key)
    page.until(lambda: page.rows() == [["handbook"]])
    assert page.query == "SELECT book/@id FROM /book"


def test_a_document_opens_from_the_list(page):
    page.open("structure")
    page.find("[aria-label='Filter the documents']").send_keys("SOUP")
    page.settle()
    assert page.texts(".documents strong") == ["soup.html"]
    assert page.texts(".documents .meta") == ["course=starter"]
    page.click(".documents a")
    assert page.texts(".sheet h1") == ["Soup"]


def find(page, wanted):
    page.find("[aria-label='Find a name']").send_keys(Keys.CONTROL, "a", Keys.NULL, wanted or Keys.DELETE)
    page.settle()
    return [" ".join(text.split()) for text in page.texts(".row")]


def test_a_path_starts_a_query_with_as_many_rows_as_it_has_elements(page):
    page.open("structure")
    assert find(page, "book/chapter/title") == ["/book/chapter/ title 7 Setting Up"]
    page.click(".row .name")
    assert page.until(page.rows) == [[title] for title in (*CHAPTERS, "Starting", "Lists", "Far Away")]


def test_attributes_and_paths_are_found(page):
    page.open("structure")
    assert find(page, "linkend")[0].split()[1] == find(page, "@linke")[0].split()[1] == "@linkend"
    assert find(page, "/tei//head")[0] == "/TEI/text/body/div/ head 1 Act One"
    assert find(page, "ol/@start") == ["/html/body/ol/ @start 1"]
    page.click(".row .name")
    assert page.until(page.rows) == [["5"]]


def test_the_tree_keeps_its_open_branches_and_drops_a_stale_error(page):
    page.driver.get(page.server.address)
    page.settle()
    with page.offline():
        row_of(page, "wide").send_keys(Keys.RIGHT)
        page.find(".tree .problem")
    row_of(page, "wide").send_keys(Keys.RIGHT)
    page.find(".name", "n0")
    assert page.texts(".problem") == []
    page.tab("Search")
    page.tab("Structure")
    find(page, "title")
    find(page, "")
    assert "n0" in page.texts(".name")


def test_every_view_of_an_empty_store_gives_the_command_that_fills_it(driver, tmp_path):
    file = tmp_path / "my store.db"
    with Store(file) as store:
        store.load(b"<a/>", name="gone")
        store.delete("gone")
    with Store(file) as store, ThreadServer(store) as server:
        page = Page(driver, server)
        driver.get(server.bare_address)
        page.until(lambda: "with its token" in driver.find_element("css selector", ".problem").text)
        page.open("structure")
        assert "token" not in driver.current_url
        for name in ("Query", "Search", "Extract", "Structure"):
            page.tab(name)
            assert page.texts(".empty code") == [f"sgmlstore load --db '{file}' PATH"]
    assert page.complaints() == []


def test_no_view_is_wider_than_a_phone(page):
    values = urlencode({"dql": "SELECT title, para FROM sect1", "words": "ink", "at": page.roots["handbook"]})
    with page.width(360):
        page.open("structure")
        for view in ("structure", "query", "search", "extract", "document"):
            page.run("location.hash = arguments[0]", f"#{view}?{values}")
            page.settle()
            shown = page.find(":is(.panel, .column)").find_element("xpath", "..")
            assert shown.get_property("scrollWidth") <= shown.get_property("clientWidth") <= 360, view
