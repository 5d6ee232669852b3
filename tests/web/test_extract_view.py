"""The Extract view, in Chromium."""

import json

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from tests.web.samples import CURRY, SOUP, STOCK, on_both
from tests.web.server import Server


def as_rows(*records):
    return [list(record) for record in records]


@pytest.fixture
def soup(page):
    page.open("extract", at=page.roots["soup.html"])
    return page


def teach_a_record(page, name, amount):
    page.name_value(".link", name, "name")
    page.name_value("i", amount, "amount")


@on_both
def test_two_clicks_light_every_like_value_above_the_records(soup):
    teach_a_record(soup, *SOUP[1])
    assert soup.rows() == as_rows(*SOUP)
    assert soup.texts(".lit[data-hue='0']") == [name for name, _ in SOUP]
    assert soup.texts(".lit[data-hue='1']") == [amount for _, amount in SOUP]
    soup.click("button", "Undo")
    assert soup.rows() == [[name] for name, _ in SOUP]
    soup.click("button", "Start over")
    assert soup.texts(".lit") == soup.rows() == []


def test_one_row_of_the_sample_manual_gives_its_table(page):
    page.open("extract", at=page.roots["handbook"])
    page.name_value("td", "Roller", "part")
    page.name_value("td", "54.50", "price")
    assert [part for part, _ in page.rows()] == ["Chase", "Roller", "Ink disc", "Quoin", "Gauge pin"]
    assert page.texts(".lit[data-hue='1']") == ["38.00", "54.50", "72.00", "9.25", "1.80"]


def test_a_value_joins_the_record_that_it_stands_in_whatever_the_order_of_clicks(soup):
    soup.name_value(".link", "Tofu", "name")
    soup.name_value("i", "1 stalk", "amount")
    soup.name_value("h1", "Soup", "dish")
    assert soup.rows() == [[*record, "Soup"] for record in SOUP]


@on_both
def test_a_record_is_rejected_and_clicked_back_in(page):
    page.open("extract", at=page.roots["curry.html"])
    teach_a_record(page, "Saucepan", "on sale")
    page.name_value(".link", "Beef", "name")
    everything = as_rows(*CURRY, ("Saucepan", "on sale"))
    assert page.rows() == everything
    page.click(".sheet i", "on sale")
    page.click(".picker button", "Reject this record")
    assert page.rows() == as_rows(*CURRY)
    assert page.texts(".rejected") == ["Saucepan", "on sale"]
    page.add_value(".link", "Saucepan", "name")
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
    lit = soup.run("return [...CSS.highlights.get('hue-1')].map(String)")
    assert lit == ["150", "2", "1"]


def test_a_selection_is_a_value_and_a_sibling_before_it_joins_its_record(page):
    page.open("extract", at=page.roots["terms.html"])
    count = page.find(".sheet dd", "14 wedges")
    drag = ActionChains(page.driver).move_to_element_with_offset(count, 2 - count.size["width"] // 2, 0)
    drag.click_and_hold().move_by_offset(15, 0).release().perform()
    assert page.find("[aria-label='Value']").get_property("value") == "14"
    page.press("count", Keys.ENTER)
    page.name_value("dt", "Quoin", "part")
    assert page.rows() == [[count.split()[0], name] for name, count in STOCK]


def test_values_are_named_by_keyboard_alone(soup):
    soup.press(Keys.DOWN * 2, Keys.ENTER)  # past the heading
    soup.press("name", Keys.ENTER)
    soup.press(Keys.DOWN, Keys.ENTER)
    soup.press("amount", Keys.ENTER)
    assert soup.rows() == as_rows(*SOUP)


@on_both
def test_a_rule_is_refined_elsewhere_saved_run_on_all_and_downloaded(soup, download):
    teach_a_record(soup, *SOUP[0])
    assert download("CSV", "records.csv").decode("utf-8-sig").splitlines() == [
        "name,amount",
        *map(",".join, SOUP),
    ]
    soup.click("a", "Other document")
    soup.click(".documents strong", "curry.html")
    soup.click(".grid tbody tr:last-child button", "Reject")
    assert soup.rows() == as_rows(*CURRY)
    soup.find("[aria-label='Name of the rule']").send_keys("ingredients", Keys.ENTER)
    soup.find(".done")
    assert [tuple(record.values()) for record in soup.store.extract("ingredients")] == CURRY + SOUP

    soup.forget()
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
    assert soup.store.rules.list() == []


def test_a_value_that_teaches_nothing_is_explained_and_changes_nothing(soup):
    teach_a_record(soup, *SOUP[0])
    soup.click(".sheet p")
    soup.find("[aria-label='Value']").send_keys(" And a dog.")
    soup.find("[aria-label='Field name']").send_keys("note", Keys.ENTER)
    assert "note" in soup.find(".problem").text
    assert soup.rows() == as_rows(*SOUP)


def save_as(page, name):
    page.find("[aria-label='Name of the rule']").send_keys(name, Keys.ENTER)
    page.find(".done")


@on_both
def test_a_second_item_makes_a_list_and_replace_corrects_a_value(page):
    page.open("extract", at=page.roots["product.html"])
    page.name_value("h1", "Proof press", "product")
    page.name_value("u", "Hacker", "maker")
    page.add_value("strong", "Vandercook", "maker", how="Replace")
    assert page.rows() == [["Proof press", "Vandercook"]]
    page.click("[aria-label='Remove the field maker']")
    page.name_value("li", "Cast bed", "feature")
    page.add_value("li", "Hand crank", "feature")
    assert page.rows() == [["Proof press", each] for each in ("Cast bed", "Hand crank", "Two rollers")]


@on_both
def test_a_reopened_rule_shows_its_examples_and_gains_a_field_on_their_page(soup):
    soup.store.learn("soup.html", [{"name": "Tofu"}, {"name": "Miso"}], name="typed")
    soup.reload()
    soup.click(".saved button", "typed")
    assert soup.texts("[aria-label=Examples] .value") == ["Tofu", "Miso"]
    soup.name_value("i", "150 g", "amount")
    assert soup.rows() == as_rows(*SOUP)
    assert soup.texts(".fields .filled") == ["8 of 8", "8 of 8"]
    soup.find(".fields .chip", "amount").click()
    soup.driver.switch_to.alert.send_keys("quantity")
    soup.driver.switch_to.alert.accept()
    soup.find(".grid .chip", "quantity")
    soup.store.rules.delete("typed")


def test_undo_after_save_shows_what_applies(page):
    page.open("extract", at=page.roots["curry.html"])
    teach_a_record(page, *CURRY[0])
    page.click(".grid tbody tr:last-child button", "Reject")
    assert "The last rejection removed 1 record" in page.find(".report").text
    save_as(page, "undone")
    assert page.texts("[aria-label=Rejected] .value") == ["Saucepan", "on sale"]
    page.click("button", "Undo")
    assert (page.texts("[aria-label=Rejected]"), page.rows()[-1]) == ([], ["Saucepan", "on sale"])
    assert page.texts(".unsaved") == ["Changed since it was saved as undone."]
    page.store.rules.delete("undone")


def test_the_page_goes_on_after_a_reload_and_after_a_restart_of_the_server(page, download):
    with Server(page.server.database, page.server.settings) as page.server:
        page.open("extract", at=page.roots["soup.html"])
        teach_a_record(page, *SOUP[0])
        page.reload()
        assert page.rows() == as_rows(*SOUP)
        page.server.stop()
        page.server.start()
        page.click("a", "Other document")
        page.click(".documents strong", "curry.html")
        assert page.rows()[:4] == as_rows(*CURRY)
        assert b"Beef,200 g" in download("CSV", "records.csv")
        save_as(page, "survivor")
    page.store.rules.delete("survivor")


def test_records_that_cannot_be_fetched_are_not_those_of_the_document_before(soup):
    teach_a_record(soup, *SOUP[0])
    with soup.offline("rule/records"):
        soup.run("location.hash = arguments[0]", f"#extract?at={soup.roots['curry.html']}")
        soup.find(".records .problem")
    assert soup.rows() == []
    soup.click(".records button", "Try again")
    assert soup.rows()[:4] == as_rows(*CURRY)


@on_both
def test_all_documents_have_a_total_their_own_labels_and_reject_and_keep_their_page(page):
    page.open("extract", at=page.roots["/crawl/north/shop/prices.html"])
    page.name_value("td", "north part 1", "part")
    page.name_value("td", "1.50", "price")
    page.click("button", "All documents")
    assert page.texts(".records + * .pager span") == ["1–50 of 80"]
    assert {row[0] for row in page.rows()} == {"north/shop/prices.html", "south/shop/prices.html"}
    page.click(".records + * .pager button", "Next")
    page.click(".grid a", "south part 12")
    assert page.texts(".target") == ["south part 12"]
    assert page.texts(".records + * .pager span") == ["51–80 of 80"]
    page.click(".grid tbody tr:nth-child(3) button", "Reject")
    assert page.texts(".records + * .pager span") == ["51–79 of 79"]
    assert "south part 12" not in [row[1] for row in page.rows()]


def test_rejecting_the_only_example_is_refused_with_a_reason(soup):
    teach_a_record(soup, *SOUP[0])
    soup.click(".grid tbody tr:first-child button", "Reject")
    assert "only example" in soup.find(".problem").text
    assert soup.rows() == as_rows(*SOUP)
