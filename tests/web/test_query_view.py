"""The Query view, in Chromium."""

import io
import json

import pyarrow.parquet
from selenium.webdriver import ActionChains, Keys

from tests.cli.slow import SLOW
from tests.manual import CHAPTERS
from tests.web.samples import on_both
from tests.web.server import ThreadServer

RUN = Keys.CONTROL + Keys.ENTER
MANY = "SELECT a FROM /r"


@on_both
def test_a_query_is_completed_and_run_by_keyboard(page):
    page.open("query")
    page.press("SELECT chapter/ti")
    assert page.texts(".completions span") == ["title"]
    page.press(Keys.TAB)
    page.press(" FROM chap")
    page.press(Keys.TAB)
    page.press(RUN)
    assert page.rows()[:4] == [[title] for title in CHAPTERS]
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


@on_both
def test_rows_show_as_markup_and_a_cell_opens_its_document(page):
    page.open("query", dql="SELECT para FROM note WHERE para LIKE 'Leave%'")
    page.click("button", "Markup")
    sentence = "Leave paper in the workshop for a day before printing, or it will curl."
    assert page.texts(".markup") == [f"<para>{sentence}</para>"]
    page.click("button", "Table")
    page.click(".grid a")
    assert page.texts(".target") == [sentence]
    assert page.is_on_screen(page.find(".target"))


def test_the_tree_marks_where_the_names_met_beside_the_plan_and_the_sql(page):
    page.open("query", dql="SELECT chapter/title FROM book WHERE warning LIKE '%lead%'")
    assert [text.split() for text in page.texts(".met .row")] == [
        ["book", "2", "FROM", "chapter"],
        ["chapter", "7", "warning"],
    ]
    assert "warning" in page.find(".plan").text
    page.click("button", "SQL")
    assert "sgmlstore_tag" in page.find(".sql").text
    assert page.rows() == [["Setting Type"]]


@on_both
def test_rows_have_a_total_and_a_download_has_them_all(page, download):
    page.open("query", dql=MANY)
    assert page.texts(".pager span") == ["1–50 of 2,000"]
    assert download("CSV", "rows.csv").decode("utf-8-sig").splitlines() == ["a", *["1"] * 2000]
    assert json.loads(download("JSON", "rows.json")) == [{"a": "1"}] * 2000
    assert pyarrow.parquet.read_table(io.BytesIO(download("Parquet", "rows.parquet"))).num_rows == 2000


def running_statements(store):
    with store.database.read() as session:
        sql = "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND datname = current_database()"
        return len(session.execute(sql)) - 1


@on_both
def test_a_slow_query_shows_that_it_runs_and_is_cancelled_when_stopped_or_abandoned(page):
    page.open("query", dql=MANY)
    page.find("textarea").send_keys(Keys.CONTROL, "a", Keys.NULL, SLOW)
    # More presses than the server has threads: were one left running for each, no query could follow.
    for _ in range(10):
        page.find("button", "Run").click()
    page.until(lambda: "Running…" in page.find(".running").text)
    assert page.texts(".downloads button") == []
    is_postgresql = page.store.database.backend == "postgresql"
    page.until(lambda: not is_postgresql or running_statements(page.store) == 1)
    page.click("button", "Stop")
    assert (page.texts(".results"), page.texts(".running")) == (["Stopped"], [])
    page.until(lambda: not is_postgresql or running_statements(page.store) == 0)
    page.back()
    assert len(page.until(page.rows)) == 50
    if is_postgresql:
        page.driver.forward()
        page.until(lambda: running_statements(page.store) == 1)
        page.driver.get("about:blank")
        page.until(lambda: running_statements(page.store) == 0)
        page.open("query")


@on_both
def test_a_query_and_a_download_say_when_they_reach_the_time_limit(page, downloads):
    with ThreadServer(page.store) as page.server:
        page.open("query", dql="SELECT a FROM /r LIMIT 1")
        # Lowered only now, because on a busy machine even that query can miss a short limit.
        page.server.store.timeout = 0.2
        # The download's query is made a slow one on its way.
        script = """const [slow, send] = [arguments[0], fetch];
            window.fetch = (url, options) => send(url, {...options, body: JSON.stringify({dql: slow})})"""
        page.run(script, SLOW)
        page.click(".downloads button", "CSV")
        assert "Nothing was saved: the query was stopped" in page.find(".downloads .problem").text
        page.open("query", dql=SLOW)
        assert "time limit of 0.2 s" in page.find(".problem").text
    assert list(downloads.iterdir()) == []


def test_typed_text_outlives_markup_a_reload_and_a_click_in_the_tree(page):
    page.open("query", dql="SELECT titel FROM chapter")
    page.press(Keys.END, " LIMIT 1")
    typed = page.query
    page.click("button", "Markup")
    assert page.query == typed
    page.reload()
    assert page.query == typed
    page.tab("Structure")
    page.click(".name", "wide")
    page.until(lambda: page.query == "SELECT wide FROM /wide")
    page.click("button", "Bring it back")
    assert page.query == typed

    page.run("sessionStorage.clear()")  # as in a new tab
    page.open("query")
    page.click("button", "History")
    assert page.texts(".history .plain") == ["SELECT wide FROM /wide", typed, "SELECT titel FROM chapter"]
    page.click(".history .plain", typed)
    assert page.query == typed


def test_a_completion_replaces_the_whole_word_and_is_never_accepted_unasked(page):
    page.open("query", dql="SELECT chapter/titel FROM chapter")
    page.press(Keys.HOME, Keys.RIGHT * len("SELECT chapter/tit"), Keys.CONTROL, " ")
    page.press(Keys.TAB)
    assert page.query == "SELECT chapter/title FROM chapter"
    page.press(Keys.END, Keys.ENTER, "WHERE ti")
    assert page.texts(".completions span")
    page.press(Keys.UP, Keys.ENTER)
    assert page.query.endswith("\nWHERE ti") and page.query.count("\n") == 2


def test_the_run_button_stays_legible_under_the_pointer(page):
    page.open("query")
    run = page.find("button", "Run")
    ActionChains(page.driver).move_to_element(run).perform()
    script = """const style = getComputedStyle(arguments[0]);
        const canvas = document.createElement('canvas').getContext('2d');
        return [style.color, style.backgroundColor].map((colour) => {
            canvas.fillStyle = colour;
            canvas.fillRect(0, 0, 1, 1);
            return canvas.getImageData(0, 0, 1, 1).data[1];
        })"""
    label, ground = page.run(script, run)
    assert abs(label - ground) > 100


def test_a_long_path_leaves_the_room_to_prose(page):
    page.open("query", dql="SELECT PATH(para) || PATH(para) || PATH(para) AS place, para FROM tome LIMIT 3")
    path, prose = (page.find(f".grid td:nth-child({n})").size["width"] for n in (1, 2))
    assert prose > 2 * path


def test_lists_and_markdown_keep_their_shape(page):
    page.open("query", dql="SELECT LIST(li), MARKDOWN(ol) FROM ol")
    assert page.texts(".grid .items li") == ["fifth", "sixth"]
    assert page.texts(".grid .formatted") == ["5. fifth\n6. sixth"]


def test_an_ambiguous_query_offers_each_reading(page):
    page.open("query", dql="SELECT sect1/title FROM chapter WHERE title = 'Printing'")
    assert len(page.texts(".messages .suggestions a")) == 2
    page.click(".messages .suggestions a")
    assert "/title = 'Printing'" in page.query
    assert page.texts(".problem") == []
