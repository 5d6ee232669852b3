"""Reading a document, in Chromium."""

import pytest
from selenium.webdriver import Keys

from tests.web.samples import SECTIONS


@pytest.fixture
def open_at(page):
    """Open the first element that a query finds."""

    def open_at(path, within, text):
        [(element,)] = page.store.query(f"SELECT ID({path}) FROM {within} WHERE {path} = '{text}' LIMIT 1")
        page.open("document", at=element)

    return open_at


def sections_shown(page):
    return [int(title.split()[1]) for title in page.texts(".sheet h1")]


def style(page, selector, name):
    return page.find(f".sheet {selector}").value_of_css_property(name)


def test_a_cross_reference_shows_its_targets_title_and_leads_there_and_back(page):
    page.open("document", at=page.roots["guide.xml"])
    page.click(".sheet a", "Far Away")
    assert page.headings_on_screen()[0] == "Far Away"
    page.back()
    assert page.headings_on_screen() == ["Guide", "Starting"]
    page.click(".sheet a", "the tool")
    assert page.is_on_screen(page.find(".target summary strong", "pg_ctl"))


def test_links_lead_from_page_to_page_within_the_store(page):
    page.open("document", at=page.roots["/site/index.html"])
    assert page.texts(".sheet a") == ["Late part"]
    page.click(".sheet a")
    assert page.headings_on_screen() == ["Late"]
    page.click(".sheet a", "Top")
    assert page.headings_on_screen() == ["Home"]
    page.back()
    assert page.headings_on_screen() == ["Late"]


def test_the_address_the_path_and_the_title_follow_the_reader_and_the_place_is_kept(page, open_at):
    open_at("title", "section", "Section 700")
    page.scroll_by(6000)
    first = page.headings_on_screen()[0]
    number = int(first.split()[1])
    assert number > 720
    near = range(number - 1, number + 2)
    assert page.driver.title in [f"Section {n} · long.xml · sgmlstore" for n in near]
    assert page.texts(".trail a")[1] in [f"section[{n}]" for n in near]

    def is_kept():
        return int(page.headings_on_screen()[0].split()[1]) in near

    page.click("button", "Tags")
    assert is_kept()
    with page.width(500):
        page.settle()
        page.until(is_kept)
    page.until(is_kept)
    page.reload()
    assert is_kept()
    shared = page.driver.current_url
    page.driver.get("about:blank")
    page.driver.get(shared)
    page.settle()
    assert is_kept()


def test_a_long_document_slides_both_ways_without_scrollend(page, open_at):
    open_at("title", "section", "Section 700")
    page.run("addEventListener('scrollend', (event) => event.stopPropagation(), true)")
    opening = sections_shown(page)
    assert len(opening) < SECTIONS / 5
    for edge, end in ((Keys.END, -1), (Keys.HOME, 0)):
        last = sections_shown(page)[end]
        page.find(".reading").send_keys(edge)
        page.until(lambda: sections_shown(page)[end] != last)  # noqa: B023
        page.settle()
    shown = sections_shown(page)
    assert shown == list(range(shown[0], shown[-1] + 1))
    assert shown[0] < opening[0] and shown[-1] > opening[-1]


def test_a_failed_fetch_keeps_the_text_and_can_be_tried_again(page, open_at):
    open_at("title", "section", "Section 700")
    opening = sections_shown(page)
    with page.offline():
        page.scroll_by(10**6)
        page.find(".onward .problem")
    assert sections_shown(page) == opening
    on_screen = page.headings_on_screen()[-1]
    page.click("button", "Try again")
    assert sections_shown(page)[-1] > opening[-1]
    assert on_screen in page.headings_on_screen()
    assert page.texts(".problem") == []


def test_a_synopsis_has_its_spaces_and_brackets(page, open_at):
    open_at("command", "cmdsynopsis", "pg_ctl")
    assert page.texts("[data-name=cmdsynopsis]") == ["pg_ctl start [-w] [-t seconds] [fast | smart]"]
    assert page.texts("[data-name=synopsis]") == ["DROP [IF EXISTS] name"]


def test_notes_stand_out_and_the_outline_leads_to_each_heading(page):
    page.open("document", at=page.roots["guide.xml"])
    plain = style(page, "p", "background-color")
    assert plain not in (
        style(page, f"[data-name={name}]", "background-color") for name in ("note", "footnote")
    )
    assert page.texts("[data-name=quote]") == ["“safe”"]
    assert page.texts(".outline a") == ["Guide", "Starting", "pg_ctl", "Lists", "Far Away", "The End"]
    page.click(".outline a", "The End")
    assert page.headings_on_screen() == page.texts(".outline [aria-current]") == ["The End"]


def test_a_play_opens_on_its_text_with_stage_directions_and_stanzas_set_off(page):
    page.open("document", at=page.roots["play.xml"])
    assert page.headings_on_screen()[-1] == "Act One"
    assert style(page, ".stage", "font-style") != style(page, ".line", "font-style")
    one, two, three = (
        page.find(".line", text).rect["y"] for text in ("One line", "Two lines", "Three lines")
    )
    assert three - two > 1.3 * (two - one)
    assert page.texts("[data-name=persName]") == []
    page.click("summary")
    assert len(page.texts("[data-name=persName]")) == 300


def test_items_keep_their_numbers_however_the_list_is_entered(page, open_at):
    open_at("para", "listitem", "Step 150")
    script = """const items = [...arguments[0].closest('ol').children];
        return [items[0].value, items.indexOf(arguments[0].parentElement)]"""
    first, index = page.run(script, page.find(".target"))
    assert first > 1 and first + index == 150
    page.open("document", at=page.roots["/site/index.html"])
    assert (page.find(".sheet ol").get_property("start"), style(page, "ol", "list-style-type")) == (
        5,
        "lower-alpha",
    )


def test_a_hit_deep_in_a_table_has_its_column_headings(page):
    page.open("search", words="size170", within="row")
    page.click(".hit h2 a")
    assert "size0" not in page.texts(".sheet td")
    assert page.is_on_screen(page.find("mark.current")) and page.is_on_screen(page.find("td", "Remark"))


def test_a_very_deep_element_opens(page, roots):
    page.open("document", at=roots["deep.xml"] + 399)
    assert page.texts(".target") == ["bottom"]


def test_an_element_that_is_gone_is_reported(page):
    page.open("document", at=10**12)
    assert "no stored element has the id" in page.find(".problem").text
