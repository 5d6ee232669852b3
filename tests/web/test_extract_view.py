"""The Extract view, in Chromium."""

import json

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from tests.web.samples import CURRY, SOUP, STOCK


def as_rows(*records):
    return [list(record) for record in records]


@pytest.fixture
def soup(page, roots):
    page.open("extract", at=roots["soup.html"])
    return page


def teach_a_record(page, name, amount):
    page.name_value(".link", name, "name")
    page.name_value("i", amount, "amount")


def test_two_clicks_light_every_like_value_above_the_records(soup):
    teach_a_record(soup, *SOUP[1])
    assert soup.rows() == as_rows(*SOUP)
    assert soup.texts(".lit[data-hue='0']") == [name for name, _ in SOUP]
    assert soup.texts(".lit[data-hue='1']") == [amount for _, amount in SOUP]
    soup.click("button", "Undo")
    assert soup.rows() == [[name] for name, _ in SOUP]
    soup.click("button", "Start over")
    assert soup.texts(".lit") == soup.rows() == []


def test_one_row_of_the_sample_manual_gives_its_table(page, roots):
    page.open("extract", at=roots["handbook"])
    page.name_value("td", "Roller", "part")
    page.name_value("td", "54.50", "price")
    assert [part for part, _ in page.rows()] == ["Chase", "Roller", "Ink disc", "Quoin", "Gauge pin"]
    assert page.texts(".lit[data-hue='1']") == ["38.00", "54.50", "72.00", "9.25", "1.80"]


def test_a_value_joins_the_record_that_it_stands_in_whatever_the_order_of_clicks(soup):
    soup.name_value(".link", "Tofu", "name")
    soup.name_value("i", "1 stalk", "amount")
    soup.name_value("h1", "Soup", "dish")
    assert soup.rows() == [[*record, "Soup"] for record in SOUP]


def test_a_record_is_rejected_and_clicked_back_in(page, roots):
    page.open("extract", at=roots["curry.html"])
    teach_a_record(page, "Saucepan", "on sale")
    page.name_value(".link", "Beef", "name")
    everything = as_rows(*CURRY, ("Saucepan", "on sale"))
    assert page.rows() == everything
    page.click(".sheet i", "on sale")
    page.click(".picker button", "Reject this record")
    assert page.rows() == as_rows(*CURRY)
    assert page.texts(".rejected") == ["Saucepan", "on sale"]
    page.click(".sheet .link", "Saucepan")
    page.click(".picker .chip", "name")
    assert page.rows() == everything


def test_an_attribute_and_a_part_of_a_text_are_picked(soup):
    soup.click(".sheet .link", "Miso")
    Select(soup.find(".picker select")).select_by_visible_text("@href")
    soup.find("[aria-label='Field name']").send_keys("address", Keys.ENTER)
    soup.settle()
    soup.click(".sheet i", "2 spoons")
    soup.find("[aria-label='Value']").send_keys(Keys.CONTROL, "a", Keys.NULL, "2")
    soup.find("[aria-label='Field name']").send_keys("number", Keys.ENTER)
    soup.settle()
    assert soup.rows() == [["/food/tofu", "150"], ["/food/miso", "2"], ["/food/leek", "1"]]
    lit = soup.driver.execute_script("return [...CSS.highlights.get('hue-1')].map(String)")
    assert lit == ["150", "2", "1"]


def test_a_selection_is_a_value_and_a_sibling_before_it_joins_its_record(page, roots):
    page.open("extract", at=roots["terms.html"])
    count = page.find(".sheet dd", "14 wedges")
    drag = ActionChains(page.driver).move_to_element_with_offset(count, 2 - count.size["width"] // 2, 0)
    drag.click_and_hold().move_by_offset(15, 0).release().perform()
    assert page.find("[aria-label='Value']").get_property("value") == "14"
    page.press("count", Keys.ENTER)
    page.name_value("dt", "Quoin", "part")
    assert page.rows() == [[count.split()[0], name] for name, count in STOCK]


def test_values_are_named_by_keyboard_alone(soup):
    soup.press(Keys.DOWN * 3, Keys.ENTER)  # past the title and the heading
    soup.press("name", Keys.ENTER)
    soup.press(Keys.DOWN, Keys.ENTER)
    soup.press("amount", Keys.ENTER)
    assert soup.rows() == as_rows(*SOUP)


def test_a_rule_is_refined_elsewhere_saved_run_on_all_and_downloaded(soup, served, download):
    teach_a_record(soup, *SOUP[0])
    assert download("CSV", "records.csv").splitlines() == ["name,amount", *map(",".join, SOUP)]
    soup.click("a", "Other document")
    soup.click(".documents strong", "curry.html")
    soup.click(".grid tbody tr:last-child button", "Reject")
    assert soup.rows() == as_rows(*CURRY)
    soup.find("[aria-label='Name of the rule']").send_keys("ingredients", Keys.ENTER)
    soup.find(".done")
    assert [tuple(record.values()) for record in served.extract("ingredients")] == CURRY + SOUP

    soup.open("extract")
    soup.click(".saved button", "ingredients")
    soup.click("button", "All documents")
    everything = [["curry.html", *each] for each in CURRY] + [["soup.html", *each] for each in SOUP]
    assert soup.rows() == everything
    records = json.loads(download("JSON", "records.json"))
    assert records == [dict(zip(("document", "name", "amount"), row, strict=True)) for row in everything]

    soup.find("[aria-label='Delete ingredients']").click()
    soup.driver.switch_to.alert.accept()
    soup.until(lambda: not soup.texts(".saved li"))
    assert served.rules.list() == []


def test_a_value_that_teaches_nothing_is_explained_and_changes_nothing(soup):
    teach_a_record(soup, *SOUP[0])
    soup.click(".sheet p")
    soup.find("[aria-label='Value']").send_keys(" And a dog.")
    soup.find("[aria-label='Field name']").send_keys("note", Keys.ENTER)
    assert "note" in soup.find(".problem").text
    assert soup.rows() == as_rows(*SOUP)
