"""ORDER BY with LIMIT on enough rows for a bound from the value index to be used."""

from random import Random

import pytest
from sqlalchemy import select

from sgmlstore import Store
from tests.dql.reference import Collection, evaluate

FIELDS = {
    "number": lambda random: random.randint(-500, 500),
    "word": lambda random: "".join(random.choices("abcXYZé", k=4)),
    "mixed": lambda random: random.choice([random.randint(1, 300), "n/a", f"{random.randint(1, 9)}x"]),
    "wordy": lambda random: random.choice([random.randint(1, 300)] * 9 + ["z" * 90]),
    "few": lambda random: random.choice(["1", "1.0", "2"]),
}


def record(random, place):
    fields = "".join(
        f"<{name}>{draw(random)}</{name}>" for name, draw in FIELDS.items() if random.random() < 0.9
    )
    twice = "".join(f"<twice>{random.randint(1, 999)}</twice>" for _ in range(2))
    return (
        f'<item n="{place}" kind="{"early" if place < 700 else "late"}"><info>{fields}</info>{twice}</item>'
    )


@pytest.fixture(scope="module")
def records(module_db_url):
    random = Random(0)
    xml = f"<list>{''.join(record(random, place) for place in range(1_400))}</list>"
    with Store(module_db_url) as store:
        store.load(xml.encode(), name="list.xml")
        yield store, Collection({"list.xml": xml})


@pytest.mark.parametrize("key", [*FIELDS, "twice", "@n"])
@pytest.mark.parametrize("direction", ["", "DESC"])
def test_the_first_rows_are_those_of_the_whole_order(records, key, direction):
    store, collection = records
    for columns, where in [("@n", ""), (f"@n, {key}", ""), ("@n", "WHERE @kind = 'late'")]:
        query = f"SELECT {columns} FROM item {where} ORDER BY {key} {direction} LIMIT 3 OFFSET 2"
        assert store.query(query, elements="text").all() == evaluate(collection, query, None), query


BOUND = "a bound from the value index"


def test_the_query_starts_from_the_bound(records, request):
    if "citus" in request.node.name:
        pytest.skip("on Citus each worker sorts its own rows")
    store, _ = records
    assert BOUND in store.explain("SELECT @n FROM item ORDER BY number LIMIT 3").plan
    assert BOUND not in store.explain("SELECT @n FROM item ORDER BY twice LIMIT 3").plan


def test_no_bound_is_tried_where_each_try_would_be_costly_or_stale(records):
    store, _ = records
    for where in ("@n IN (SELECT twice FROM item)", "NOT word CONTAINS 'a*'", "info[wordy LIKE '%zzz%']"):
        assert BOUND not in store.explain(f"SELECT @n FROM item WHERE {where} ORDER BY number LIMIT 3").plan
    later = select(store.select("SELECT @n FROM item ORDER BY number LIMIT 3"))
    assert ".number <=" not in str(later.compile(store.database.engine))
