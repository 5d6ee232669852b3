"""The Search view, in Chromium."""

from selenium.webdriver import Keys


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
    assert page.texts(".pager span") == ["1–10 of 1,500"]
    first = page.texts(".hit h2")
    page.click(".pager button", "Next")
    assert len({*first, *page.texts(".hit h2")}) == 20
    page.find(".units input").send_keys(Keys.CONTROL, "a", Keys.NULL, "sectoin", Keys.ENTER)
    assert "did you mean section" in page.find(".problem").text
    assert page.texts(".pager") == []


def test_a_hit_on_a_whole_document_opens_at_what_was_found(page):
    page.open("search", words="marker1400")
    page.click(".hit h2 a")
    assert page.is_on_screen(page.find(".sheet mark", "marker1400"))


def test_a_title_opens_at_the_passage_each_time_and_the_next_match_follows(page):
    page.open("search", words='"zebra crossing"', within="chapter")
    page.click(".hit h2 a", "Far Away")
    assert page.is_on_screen(page.find("mark.current", "zebra crossing"))
    page.scroll_by(-3000)
    page.back()
    page.click(".hit h2 a", "Far Away")
    assert page.is_on_screen(page.find("mark.current"))

    page.click("button", "Next match")
    assert page.texts(".matches span") == ["No later match"]
    page.click("[aria-label='Previous match']")
    assert page.is_on_screen(page.find("mark.current", "zebra"))
    assert page.texts(".sheet mark")[:2] == ["zebra", "crossing"]  # the phrase runs through a tag
    page.press("n")
    assert page.is_on_screen(page.find("mark.current", "zebra crossing"))


def test_a_misspelt_word_gets_a_suggestion(page):
    page.open("search", words="solvnet")
    page.click(".suggestion a", "solvent")
    assert page.texts(".summary strong") == ["1 hit"]


def test_hits_are_filtered_and_counted_by_metadata_and_by_any_value(page):
    page.open("search", words="serves")
    assert page.texts(".summary strong") == ["2 hits"]
    page.click(".facet span", "starter")
    assert page.texts(".hit h2") == ["Soup"]
    page.click(".facet span", "starter")
    page.click("summary")
    page.find("[aria-label='Count by']").send_keys("h1")
    page.find("[aria-label='Where']").send_keys("li LIKE 'Beef%'", Keys.ENTER)
    page.until(lambda: page.texts(".hit h2") == ["Curry"])
    assert [text.split() for text in page.texts(".facet button")] == [["main", "1"], ["Curry", "1"]]


def test_a_line_of_the_concordance_opens_at_its_own_occurrence(page):
    page.open("search", words="zebra")
    page.click("button", "Concordance")
    assert [text.split()[-1] for text in page.texts(".concordance .left")] == ["A", "Another", "a"]
    page.click(".concordance tr:last-child a")
    mark = page.find("mark.current")
    assert page.is_on_screen(mark)
    assert page.run("return arguments[0].previousSibling.data", mark).endswith("and a ")
