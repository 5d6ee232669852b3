"""Records, saved rules, tables and errors, on both databases."""

import json
import pickle

import pytest
from sqlalchemy import text

from sgmlstore import Store
from sgmlstore.errors import ExtractionError, NotFound
from sgmlstore.extraction import records as records_module
from sgmlstore.extraction.api import Pick, Rule

SHOP = (
    b"<ul class=goods><li><a href=/mug>Mug</a> <i>Price: $4</i><li><a href=/pan>Pan</a> <i>Price: $9</i>"
    b"<li><a href=/jug>Jug</a><li class=ad><a href=/ad>Win</a> <i>Price: $0</i></ul>"
)
EXAMPLES = [{"name": "Mug", "price": "$4"}, {"name": "Pan", "price": "$9"}]
FOUND = [*EXAMPLES, {"name": "Jug", "price": None}, {"name": "Win", "price": "$0"}]


@pytest.fixture
def shop(store):
    store.load(SHOP, name="shop", syntax="html")
    return store


@pytest.fixture
def small_shop(sqlite_store):
    sqlite_store.load(SHOP, name="shop", syntax="html")
    return sqlite_store


def sql(store, statement):
    with store.database.engine.connect() as connection:
        return [tuple(row) for row in connection.execute(text(statement))]


def test_an_empty_list_of_documents_gives_no_records(shop):
    assert shop.extract(shop.learn("shop", EXAMPLES), []) == []


def test_records_that_were_read_ahead_into_a_file_still_know_their_elements():
    with Store(":memory:") as store:
        for number in range(5):
            store.load(f"<memo><to>Reader {number}</to></memo>".encode(), name=str(number))
        records = store.extract(store.learn("0", [{"to": "Reader 0"}]))
        found = [(record.document, record.elements["to"].text) for record in records]
    assert found == [(str(number), f"Reader {number}") for number in range(5)]


def test_records_are_dicts_that_know_their_elements(shop):
    records = shop.extract(shop.learn("shop", EXAMPLES), "shop")
    assert (
        list(records) == FOUND == json.loads(json.dumps(records[:])) == pickle.loads(pickle.dumps(records[:]))
    )
    assert (len(records), records.fields, records[0].document) == (4, ("name", "price"), "shop")
    assert records[1].elements["price"].markup == "<i>Price: $9</i>"
    assert records[2].elements["price"] is None
    assert shop.rules.list() == []


def test_examples_may_be_elements_ids_and_picks(small_shop):
    first, second, *_ = (it.elements for it in small_shop.extract(small_shop.learn("shop", EXAMPLES)))
    examples = [
        {
            "name": first["name"],
            "link": Pick(first["name"], "href"),
            "price": Pick(first["price"].id, text="4"),
        },
        {"name": second["name"].id},
    ]
    assert small_shop.extract(small_shop.learn("shop", examples))[1] == {
        "name": "Pan",
        "link": "/pan",
        "price": "9",
    }


def test_a_rule_is_saved_refined_exported_imported_and_deleted(shop):
    rule = shop.learn("shop", EXAMPLES, name="goods")
    assert (rule.name, shop.rules.get("goods")) == ("goods", rule)
    assert str(rule).splitlines()[1:] == ["  name  = li/a", '  price = li/i[begins "Price"], after "Price: "']
    shop.rules.refine("goods", wrong=[shop.extract("goods")[3]])
    exported = shop.rules.export("goods")
    with pytest.raises(ExtractionError, match="exists"):
        shop.rules.import_(exported)
    shop.rules.import_(exported, "copy")
    assert shop.extract("copy") == FOUND[:3]
    with pytest.raises(NotFound, match="did you mean 'goods'"):
        shop.rules.delete("copy", "good")
    assert shop.rules.list() == ["copy", "goods"]
    shop.rules.delete("copy", "goods")
    assert shop.rules.list() == []


def test_a_rule_can_be_refined_after_its_page_has_changed(small_shop):
    first = small_shop.extract(small_shop.learn("shop", EXAMPLES))[:2]
    small_shop.learn("shop", first, name="goods")
    small_shop.load(b"<h1>Sale</h1><p>Now on." + SHOP, name="shop", syntax="html")
    small_shop.rules.refine("goods", wrong=[{"name": "Win"}])
    assert small_shop.extract("goods") == FOUND[:3]


def test_documents_that_cannot_match_are_not_read(shop, monkeypatch):
    shop.load(b"<ol><li><b>Other</b></ol><div><li>Loose</div>", name="other", syntax="html")
    shop.load(b"<book><title>Other</title></book>", name="book", syntax="xml")
    shop.load(SHOP, name="second", syntax="html")
    rule, read = shop.learn("shop", EXAMPLES), []
    original = records_module.read_pages
    monkeypatch.setattr(
        records_module, "read_pages", lambda session, it: read.extend(it) or original(session, it)
    )
    assert len(shop.extract(rule)) == 8
    assert [document.name for document in read] == ["shop", "second"]


def test_the_store_can_be_written_while_records_stream(shop):
    shop.load(SHOP, name="second", syntax="html")
    seen = []
    for record in shop.extract(shop.learn("shop", EXAMPLES)):
        if not seen:
            shop.delete("second")
        seen.append(record.document)
    assert seen == ["shop"] * 4 + ["second"] * 4


def test_a_table_is_replaced_only_when_asked(shop):
    records = shop.extract(shop.learn("shop", EXAMPLES))
    assert shop.rules.write_table(records, "goods") == 4
    with pytest.raises(ExtractionError, match="exists"):
        shop.rules.write_table(records, "goods")
    shop.rules.write_table(records, "goods", if_exists="append")
    assert sql(shop, "SELECT document, price FROM goods WHERE name = 'Jug'") == [("shop", None)] * 2
    shop.rules.write_table(records, "goods", if_exists="replace")
    assert sql(shop, "SELECT count(*) FROM goods") == [(4,)]
    with pytest.raises(ExtractionError, match="belong to the store"):
        shop.rules.write_table(records, "SGMLSTORE_tag", if_exists="replace")


def test_odd_names_stay_names_in_sql(shop):
    odd = 'x"; DROP TABLE y; %s ?'
    rule = shop.learn("shop", [{odd: it["name"], "Document": it["price"]} for it in EXAMPLES])
    shop.rules.write_table(shop.extract(rule), "odd table")
    assert sql(shop, 'SELECT * FROM "odd table"')[0] == ("shop", "Mug", "$4")


def test_a_failed_replacement_keeps_the_old_table(shop):
    shop.load(SHOP, name="second", syntax="html")
    rule = shop.learn("shop", EXAMPLES)
    shop.rules.write_table(shop.extract(rule, "shop"), "goods")
    records = shop.extract(rule, "second")
    shop.delete("second")
    with pytest.raises(NotFound):
        shop.rules.write_table(records, "goods", if_exists="replace")
    assert sql(shop, "SELECT count(*) FROM goods") == [(4,)]


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        (
            [{"name": "Mug", "price": "Prize: $4"}],
            r"field 'price': 'Prize: \$4' is not in shop; .* is 'Price: \$4'",
        ),
        ([], "at least one example"),
        (["Mug"], "a mapping"),
        ([{"name": " "}], "needs a value"),
        ([{"name": "Mug", "size": None}], "'size' has no value in any example"),
        ([{"": "Mug"}], "name of a field"),
        ([{"price": 4.5}], "field 'price': give a text"),
        ([{"price": 10**30}], "no element with the id"),
        ([{"name": "Mug"}] * 51, "up to 50 examples"),
    ],
)
def test_bad_examples_are_explained(small_shop, examples, message):
    with pytest.raises(ExtractionError, match=message):
        small_shop.learn("shop", examples, name="goods")
    assert small_shop.rules.list() == []


def test_an_example_cannot_also_be_wrong(small_shop):
    with pytest.raises(ExtractionError, match="also an example"):
        small_shop.learn("shop", EXAMPLES, wrong=EXAMPLES[:1])


def test_unknown_names_fail_before_any_record_is_asked_for(small_shop):
    with pytest.raises(NotFound, match="no rule named"):
        small_shop.extract("goods")
    with pytest.raises(NotFound, match="no document named"):
        small_shop.extract(small_shop.learn("shop", EXAMPLES), "shops")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "[", "not an exported rule"),
        ("rule 1", "rule 9", "format"),
        ('"kind": "class"', '"kind": "eval"', r"conditions\[0\].kind cannot be 'eval'"),
        ('"routes"', '"roads"', "unknown member 'roads'"),
        ('"text": "Price: "', '"text": ""', "a delimiter needs a text"),
        ('"name": "price"', '"name": "name"', "two fields have one name"),
        ('"name": "price"', '"name": "a\\u0000"', "name of a field"),
    ],
)
def test_a_damaged_export_is_refused(small_shop, old, new, message):
    with pytest.raises(ExtractionError, match=message):
        Rule.from_json(small_shop.learn("shop", EXAMPLES).to_json().replace(old, new))
