"""The Query view, in Chromium."""

import json

from selenium.webdriver import Keys

from tests.manual import CHAPTERS
from tests.web.samples import SECTIONS

RUN = Keys.CONTROL + Keys.ENTER


def test_a_query_is_completed_and_run_by_keyboard(page):
    page.open("query")
    page.press("SELECT chapter/ti")
    assert page.texts(".completions span") == ["title"]
    page.press(Keys.TAB)
    page.press(" FROM chap")
    page.press(Keys.TAB)
    page.press(RUN)
    assert page.rows() == [[title] for title in CHAPTERS]
    assert page.texts(".dql-keyword") == ["SELECT", "FROM"]


def test_a_mistake_is_marked_in_place_until_the_next_edit(page):
    page.open("query", dql="SELECT '𠮷𠮷',\n  titel FROM chapter")
    assert page.texts(".mistake") == ["titel"]
    assert "did you mean title?" in page.find(".problem").text
    page.press(" ")
    assert page.texts(".mistake") == []


def test_rows_are_paged_and_back_returns_to_the_page_before(page):
    page.open("query", dql="SELECT title FROM tome LIMIT 70")
    assert page.rows() == [[f"Section {n}"] for n in range(1, 51)]
    page.click(".pager button", "Next")
    assert page.rows() == [[f"Section {n}"] for n in range(51, 71)]
    assert page.texts(".pager span") == ["51–70 of 70"]
    page.driver.back()
    page.until(lambda: len(page.rows()) == 50)


def test_rows_show_as_markup_and_a_cell_opens_its_document(page):
    page.open("query", dql="SELECT para FROM note WHERE para LIKE 'Leave%'")
    page.click("button", "Markup")
    sentence = "Leave paper in the workshop for a day before printing, or it will curl."
    assert page.texts(".markup") == [f"<para>{sentence}</para>"]
    page.click("button", "Table")
    page.click(".grid a")
    assert page.texts(".target") == [sentence]
    assert page.is_on_screen(page.find(".target"))


def test_a_download_has_every_row(page, download):
    page.open("query", dql="SELECT title FROM tome")
    titles = [f"Section {n}" for n in range(1, SECTIONS + 1)]
    assert download("CSV", "rows.csv").splitlines() == ["title", *titles]
    assert json.loads(download("JSON", "rows.json")) == [{"title": title} for title in titles]


def test_the_tree_marks_where_the_names_met_beside_the_sql(page):
    page.open("query", dql="SELECT chapter/title FROM book WHERE warning LIKE '%lead%'")
    assert [text.split() for text in page.texts(".met .row")] == [
        ["book", "1", "FROM", "chapter"],
        ["chapter", "4", "warning"],
    ]
    assert "sgmlstore_tag" in page.find(".sql").text
    assert page.rows() == [["Setting Type"]]
