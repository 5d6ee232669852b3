"""The store against the reference evaluator, on seeded random documents and queries.

SGMLSTORE_TEST_SEEDS is how many seeds run, and SGMLSTORE_TEST_FIRST_SEED the first of them.
SGMLSTORE_TEST_QUERIES is how many queries each state of a store is asked.
"""

import os
from itertools import count
from random import Random

import pytest
from lxml import etree

from sgmlstore import Store
from sgmlstore.errors import QueryError
from tests.dql.random_documents import random_document
from tests.dql.random_queries import random_query
from tests.dql.reference import Collection, Refused, evaluate

FIRST_SEED = int(os.environ.get("SGMLSTORE_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SGMLSTORE_TEST_SEEDS", "4")))
QUERIES = int(os.environ.get("SGMLSTORE_TEST_QUERIES", "40"))
AGAIN = 8
SHOWN = 6
SHRINKING_LOADS = 60


# The plans that only large stores get, which odd seeds ask of small ones.
AS_IF_LARGE = {
    "build._FEW_PATHS": 0,
    "conditions._LARGE_DOCUMENT": 0,
    "steps.descent._MANY_NAMESAKES": 0,
    "steps.first_steps._MANY_TO_TELL_APART": 0,
    "starts.leads._PER_HIT": 0.001,
    "steps.lookups._is_far": lambda *_: True,
    "steps.presence._HUGE": 0,
    "steps.ranges._WIDE_NEST": 0,
    "starts.top_rows._MANY": 0,
    "starts.top_rows._SHARE": 100,
    "words.word_matches.LARGE": 3,
    "words.word_matches.SMALL": 2,
}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_store_agrees_with_the_reference(db_url, seed, monkeypatch):
    for name, value in AS_IF_LARGE.items() if seed % 2 else ():
        monkeypatch.setattr(f"sgmlstore.dql.sql.{name}", value)
    random = Random(seed)
    documents = {}
    with Store(db_url, missing="null", timeout=20) as store:
        queries = []
        for state in changes(store, documents, random):
            collection = Collection(documents)
            # Some are asked again, by their kept plans: from before the change, and from after it.
            new = [fruitful_query(random, collection) for _ in range(QUERIES)]
            queries = [*queries[-AGAIN:], *new, *new[-AGAIN:]]
            wrong = [query for query in queries if disagreement(store, collection, query)]
            if wrong:
                heading = f"seed {seed}, {state}: {len(wrong)} of {len(queries)} queries differ"
                pytest.fail(f"{heading}\n{report(store, documents, wrong)}", pytrace=False)


def test_most_random_queries_return_rows():
    random = Random(0)
    collection = Collection({f"{number}.xml": random_document(random) for number in range(4)})
    results = [expected(collection, fruitful_query(random, collection)) for _ in range(200)]
    assert sum(result not in ([], "refused") for result in results) > 140


def fruitful_query(random, collection):
    """A random query; one that gives no rows is drawn again, once."""
    query = random_query(random, collection)
    return query if expected(collection, query) else random_query(random, collection)


def changes(store, documents, random):
    """Change the store and `documents` alike, and name each state."""
    load(
        store, documents, {f"{number}.xml": random_document(random) for number in range(random.randint(2, 5))}
    )
    yield "as loaded"
    deleted = random.choice(list(documents))
    store.delete(deleted)
    xml = documents.pop(deleted)
    yield "after a delete"
    load(store, documents, {random.choice(list(documents)): random_document(random), deleted: xml})
    yield "after a replacement and a reload"


def load(store, documents, new):
    for name, xml in new.items():
        store.load(xml.encode(), name=name, syntax="xml")
        documents.pop(name, None)  # a replaced document is the last one loaded
        documents[name] = xml


def comparable(rows):
    """Tell 2 from 2.0, but not sums added up in another order."""
    return [tuple(f"≈{cell:.9g}" if isinstance(cell, float) else cell for cell in row) for row in rows]


def expected(collection, query):
    try:
        return comparable(evaluate(collection, *query))
    except Refused:
        return "refused"


def disagreement(store, collection, query):
    """How the store's answer differs from the reference's, or None."""
    wanted = expected(collection, query)
    try:
        got = comparable(store.query(*query, elements="text"))
    except Exception as error:
        if isinstance(error, QueryError) and wanted == "refused":
            return None
        got = f"{type(error).__name__}: {error}"
    if got == wanted:
        return None
    if isinstance(got, list) and isinstance(wanted, list):
        same = next(at for at in count() if wanted[at : at + 1] != got[at : at + 1])
        wanted, got = (f"{len(rows)} rows; from row {same + 1}: {rows[same:]}" for rows in (wanted, got))
    return f"{query[0]}  {query[1] or ''}\n  reference: {wanted!s:.400}\n  store:     {got!s:.400}"


def report(store, documents, wrong):
    wrong = sorted(wrong, key=lambda query: len(query[0]))[:SHOWN]
    collection = Collection(documents)
    lines = [disagreement(store, collection, query) or "(agrees when asked again)" for query in wrong]
    smallest, difference = shrunk(store, dict(documents), wrong[0])
    lines += ["The first of them, on smaller documents:", difference] if difference else ["The documents:"]
    return "\n".join([*lines, *(f"{name}: {xml!r}" for name, xml in smallest.items())])


def shrunk(store, documents, query):
    """The smallest documents on which the query was seen to fail, and how it fails there."""
    stored, difference, tried = dict(documents), None, 0
    for _ in range(SHRINKING_LOADS):
        candidates = list(smaller(documents))
        if tried >= len(candidates):
            break
        store.delete(*stored)
        stored.clear()
        load(store, stored, candidates[tried])
        if found := disagreement(store, Collection(stored), query):
            documents, difference = candidates[tried], found
        else:
            tried += 1
    return documents, difference


def smaller(documents):
    """The documents without one of them, then without one element, the largest first."""
    if len(documents) > 1:
        yield from ({name: xml for name, xml in documents.items() if name != left} for left in documents)
    pruned = []
    for name, xml in documents.items():
        for index in range(len(etree.fromstring(xml).findall(".//*"))):
            root = etree.fromstring(xml)
            element = root.findall(".//*")[index]
            element.getparent().remove(element)
            pruned.append(documents | {name: etree.tostring(root, encoding="unicode")})
    yield from sorted(pruned, key=lambda candidate: sum(map(len, candidate.values())))
