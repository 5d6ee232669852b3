"""A correction changes what it contradicts and nothing else, and is never refused."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sgmlstore import Pick
from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.api import Rule
from tests.extraction.test_accuracy import PAGES
from tests.extraction.test_lists import records, table

TREES = "<h2>Trees</h2><ul><li>Ash<li>Box<li>Elm</ul><h2>Herbs</h2><ul><li>Dill<li>Mint</ul>"


@pytest.fixture
def site(sqlite_store):
    def load(*pages):
        for number, page in enumerate(pages):
            sqlite_store.load(page.encode(), name=str(number), syntax="html")
        return sqlite_store

    return load


def values(store, rule):
    return [tuple(record.values()) for record in store.extract(Rule.from_json(rule.to_json()))]


def book(title, *facts):
    return f"<h1>{title}</h1><ul>{''.join(f'<li><b>{label}:</b> {value}' for label, value in facts)}</ul>"


def test_a_value_that_is_marked_up_in_another_way_gains_a_route(site):
    store = site(
        "<h1>Mug</h1><p><b class=price>$4</b></p>",
        "<h1>Pan</h1><p>Now only 9 euros, while stocks last.</p>",
        "<h1>Jug</h1><p><b class=price>$6</b></p>",
        "<h1>Pot</h1><p>Now only 12 euros, while stocks last.</p>",
    )
    rule = store.learn("0", [{"name": "Mug", "price": "$4"}])
    rule = store.rules.refine(rule, "1", [{"name": "Pan", "price": "9 euros"}])
    assert values(store, rule) == [("Mug", "$4"), ("Pan", "9 euros"), ("Jug", "$6"), ("Pot", "12 euros")]


def test_records_of_another_markup_gain_an_alternative(site):
    cards = "<div class=tool><b>{}</b><i>{}</i></div>"
    store = site(
        table(("Saw", "12"), ("Axe", "30")) + cards.format("Awl", "4") + cards.format("File", "7"),
    )
    rule = store.learn("0", records("name price", ("Saw", "12"), ("Axe", "30")))
    rule = store.rules.refine(rule, "0", [{"name": "Awl", "price": "4"}])
    assert values(store, rule) == [("Saw", "12"), ("Axe", "30"), ("Awl", "4"), ("File", "7")]


def test_an_example_that_follows_no_pattern_is_given_while_it_is_on_its_page(site):
    store = site(TREES + "<p>We also sell a fine Yew, and more besides.</p>")
    rule = store.learn("0", records("tree", ["Ash"], ["Box"], ["Yew"]))
    assert ("Yew",) in values(store, rule)
    assert ("Yew",) not in values(site(TREES + "<p>Sold out.</p>"), rule)


def test_a_record_can_be_said_to_lack_a_value(site):
    store = site("<h2>All</h2><ul><li>Salt<li>Oil</ul>", TREES)
    rule = store.learn("1", records("kind item", ("Trees", "Ash"), ("Herbs", "Dill")))
    rule = store.rules.refine(rule, "0", [{"kind": None, "item": "Salt"}])
    assert values(store, rule)[:3] == [(None, "Salt"), (None, "Oil"), ("Trees", "Ash")]


def test_rejecting_a_page_removes_it_and_changes_no_other(site):
    store = site(*(book(f"Book {n}", *[("Pages", n)] * (n % 2), ("Year", 1990 + n)) for n in range(1, 6)))
    rule = store.learn("0", [{"title": "Book 1", "pages": "1", "year": "1991"}])
    before = list(store.extract(rule))
    refined = store.rules.refine(rule, wrong=[before[3]])
    assert store.extract(refined) == before[:3] + before[4:]
    assert store.rules.report(refined, rule).removed == 1


@pytest.mark.parametrize("place", range(2, 5))
def test_rejecting_one_record_of_a_kind_that_is_wanted_spares_the_rest(site, place):
    store = site(TREES)
    rule = store.learn("0", records("kind item", ("Trees", "Ash"), ("Trees", "Box")))
    before = list(store.extract(rule))
    assert (
        store.extract(store.rules.refine(rule, wrong=[before[place]])) == before[:place] + before[place + 1 :]
    )


def test_the_report_counts_what_a_rejection_removed_and_it_can_be_taken_back(site):
    store = site("<ul><li>Ash<li>Box<li class=ad>Buy<li>Elm<li>Fir<li class=ad>Sell</ul>")
    rule = store.learn("0", records("tree", ["Ash"], ["Box"]), name="trees")
    refined = store.rules.refine("trees", wrong=[{"tree": "Buy"}])
    assert store.rules.report(refined, rule).removed == 2
    assert [it.elements["tree"].text for it in store.rules.rejections("trees")] == ["Buy"]
    assert store.rules.retract("trees", wrong=[0]) == rule == store.rules.get("trees")


def test_the_later_of_an_example_and_a_rejection_holds(site):
    store = site(TREES)
    rule = store.learn("0", records("tree", ["Ash"], ["Box"], ["Elm"]))
    rule = store.rules.refine(rule, wrong=[{"tree": "Elm"}])
    assert (len(rule.examples), ("Elm",) in values(store, rule)) == (2, False)
    rule = store.rules.refine(rule, examples=[{"tree": "Elm"}])
    assert (rule.wrong, ("Elm",) in values(store, rule)) == ((), True)


def test_a_record_that_is_rejected_and_shown_with_fewer_values_lacks_the_others(site):
    store = site("<h2>All</h2><ul><li>Salt<li>Oil</ul>", TREES)
    rule = store.learn("1", records("kind item", ("Trees", "Ash"), ("Herbs", "Dill")))
    rule = store.rules.refine(rule, "0", [{"item": "Salt"}], wrong=[store.extract(rule)[0]])
    assert values(store, rule)[0] == (None, "Salt")


def test_a_rule_of_the_first_release_runs_and_can_be_corrected(site):
    saved = """{"format": "sgmlstore rule 1", "records": {"steps": [{"names": ["li"]}]}, "outermost": true,
        "columns": [{"name": "tree", "role": "key", "routes": [{"selector": {"steps": [{"names": ["li"],
            "conditions": [{"kind": "under", "value": "Trees"}]}], "rooted": true}, "cut": {}}]}],
        "examples": [{"document": "0", "values": [{"field": "tree", "text": "Ash"}]}]}"""
    store = site(TREES)
    store.rules.import_(saved, "trees")
    assert store.extract("trees") == records("tree", ["Ash"], ["Box"], ["Elm"])
    store.rules.refine("trees", wrong=[{"tree": "Box"}])
    assert store.extract("trees") == records("tree", ["Ash"], ["Elm"])


def test_a_heading_added_to_one_item_makes_a_list_under_headings(site):
    store = site(TREES)
    wanted = [("Trees", it) for it in ("Ash", "Box", "Elm")] + [("Herbs", "Dill"), ("Herbs", "Mint")]
    assert values(store, store.learn("0", [{"kind": "Trees", "item": "Box"}])) == wanted
    rule = store.rules.set_value(store.learn("0", [{"item": "Box"}]), 0, "kind", "Trees")
    assert values(store, store.rules.order_fields(rule, ["kind"])) == wanted


def test_a_heading_can_be_trimmed_later_and_those_with_another_prefix_stay(site):
    sections = {"Function: open": "ab", "Function: close": "cd", "Macro MAX": "ef"}
    store = site("".join(f"<h3>{name}</h3><ul><li>{a}1<li>{b}1</ul>" for name, (a, b) in sections.items()))
    rule = store.learn("0", records("call arg", ("Function: open", "a1"), ("Function: open", "b1")))
    later = store.rules.refine(rule, "0", [{"call": "close", "arg": "c1"}])
    for trimmed in (later, store.rules.set_value(rule, 0, "call", "open")):
        assert [call for call, _ in values(store, trimmed)[::2]] == ["open", "close", "Macro MAX"]


def test_fields_are_added_changed_renamed_and_removed(store):
    goods = {"Mug": 4, "Pan": 9, "Jug": 6}
    page = "".join(f"<li><a href=/{name.lower()}>{name}</a> <i>${n}</i>" for name, n in goods.items())
    store.load(f"<ul>{page}</ul>".encode(), name="shop", syntax="html")
    store.learn("shop", [{"name": "Mug"}, {"name": "Pan"}], name="goods")
    store.rules.set_value("goods", 1, "price", "$9")
    link = store.rules.examples("goods")[0].elements["name"]
    store.rules.set_value("goods", 0, "link", Pick(link, "href"))
    store.rules.set_value("goods", 1, "price", "9")
    store.rules.rename_field("goods", "price", "dollars")
    assert store.extract("goods")[2] == {"name": "Jug", "dollars": "6", "link": "/jug"}
    store.rules.remove_field("goods", "name")
    assert store.extract("goods")[2] == {"dollars": "6", "link": "/jug"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rules, rule: rules.retract(rule, examples=[0]), "at least one example"),
        (lambda rules, rule: rules.retract(rule, wrong=[0]), "no such wrong record"),
        (lambda rules, rule: rules.refine(rule, wrong=[{"name": "Mug"}]), "only example"),
        (lambda rules, rule: rules.refine(rule, wrong=[{"name": "Cup"}]), "'Cup' is not in 0"),
        (lambda rules, rule: rules.remove_field(rule, "name"), "only field"),
        (lambda rules, rule: rules.rename_field(rule, "nam", "title"), "its fields are name"),
        (lambda rules, rule: rules.set_value(rule, 3, "name", "Mug"), "no such example"),
    ],
)
def test_a_change_that_cannot_be_made_is_explained(site, change, message):
    store = site("<h1>Mug</h1>")
    with pytest.raises(ExtractionError, match=message):
        change(store.rules, store.learn("0", [{"name": "Mug"}]))


def test_the_report_shows_how_often_fields_are_filled_and_the_likeliest_mistake(site):
    years = [1991, 1992, "to be announced soon", 1994]
    store = site(
        *(book(f"Book {n}", ("Year", it), *[("Pages", 70 + n)] * (n < 2)) for n, it in enumerate(years))
    )
    report = store.rules.report(store.learn("1", [{"title": "Book 1", "year": "1992", "pages": "71"}]))
    assert (report.pages, report.records) == (4, 4)
    assert report.filled == {"title": (4, 4), "year": (4, 4), "pages": (2, 2)}
    assert (report.suspect.document, report.reason) == ("2", "its year is unlike the others")


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(pages=PAGES, data=st.data())
def test_on_any_pages_each_correction_holds(site, pages, data):
    store = site(*(f"<body>ash {page}" for page in (pages * 3)[:3]))
    rule = store.learn("0", [{"a": "ash"}])
    for _ in range(3):
        found, number = list(store.extract(rule)), data.draw(st.integers(0, 2))
        shown = store.rules.examples(rule)
        others = [it for it in found if it not in shown]
        if others and data.draw(st.booleans()):
            wrong = data.draw(st.sampled_from(others))
            rule = store.rules.refine(rule, wrong=[wrong])
            after = list(store.extract(rule))
            assert after.count(wrong) < found.count(wrong)
            assert all(it in found for it in after)
        else:
            page = f"ash {(pages * 3)[number]}"
            word = data.draw(st.sampled_from([it for it in ("ash", "box", "yew", "oak", "木") if it in page]))
            rule = store.rules.refine(rule, str(number), [{"a": word}])
        assert all(it in store.extract(rule, it.document) for it in store.rules.examples(rule))
