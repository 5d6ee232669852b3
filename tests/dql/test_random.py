"""The store against the reference evaluator, on seeded random documents and queries.

SGMLSTORE_TEST_SEEDS is how many seeds run, and SGMLSTORE_TEST_FIRST_SEED the first of them.
SGMLSTORE_TEST_QUERIES is how many queries each state of a store is asked.
"""

import os
import re
from itertools import count
from random import Random

import pytest
from lxml import etree

from sgmlstore import Store
from sgmlstore.dql.plan.passes import PASSES
from sgmlstore.dql.prepared import Options
from sgmlstore.dql.runner import Runner
from sgmlstore.errors import QueryError
from tests.dql.random_documents import random_document, random_metadata
from tests.dql.random_queries import random_query
from tests.dql.reference import Collection, Refused, evaluate

FIRST_SEED = int(os.environ.get("SGMLSTORE_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SGMLSTORE_TEST_SEEDS", "2")))
QUERIES = int(os.environ.get("SGMLSTORE_TEST_QUERIES", "27"))
AGAIN = 6
SHOWN = 6
SHRINKING_LOADS = 60

# Passes that ignore cost apply wherever they are correct, so small stores get the plans of large ones.
USUAL = {
    "the usual plan": Options(missing_is_null=True),
    "no passes": Options(missing_is_null=True, passes=()),
    "every pass": Options(missing_is_null=True, ignores_cost=True),
}
WITHOUT_ONE = {
    f"without {left_out.__name__}": Options(True, [each for each in PASSES if each is not left_out], True)
    for left_out in PASSES
}


def runners_of(store):
    return {
        name: Runner(store.database, True, None, options) for name, options in (USUAL | WITHOUT_ONE).items()
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_the_store_agrees_with_the_reference_with_each_pass_on_and_off(db_url, seed):
    random, documents, queries = Random(seed), {}, []
    with Store(db_url) as store:
        runners = runners_of(store)
        for state in changes(store, documents, random):
            collection = collection_of(documents)
            # Some are asked again: by a plan from before the change, and by a kept one.
            new = [random_query(random, collection) for _ in range(QUERIES)]
            queries = [*queries[-AGAIN:], *new, *new[-AGAIN:]]
            wrong = []
            for place, query in enumerate(queries):
                wanted = expected(collection, query)
                names = [*USUAL, [*WITHOUT_ONE][place % len(WITHOUT_ONE)]]
                wrong += [(name, query) for name in names if disagreement(runners[name], wanted, query)][:1]
            if wrong:
                heading = f"seed {seed}, {state}: {len(wrong)} of {len(queries)} queries differ"
                pytest.fail(f"{heading}\n{report(store, runners, documents, wrong)}", pytrace=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_names_that_are_not_stored_count_as_missing(sqlite_store, seed):
    random, documents = Random(seed), {}
    asked_of = collection_of({f"{number}.xml": random_document(random) for number in range(3)})
    load(sqlite_store, documents, {"0.xml": pruned(random, random_document(random))})
    collection, runners = collection_of(documents), runners_of(sqlite_store)
    for query in (random_query(random, asked_of) for _ in range(QUERIES)):
        for name in ("the usual plan", "every pass"):
            difference = disagreement(runners[name], expected(collection, query), query)
            assert difference is None, difference


def pruned(random, xml):
    """The document without a third of its names."""
    root = etree.fromstring(xml)
    names = sorted({element.tag for element in root.iter("*")} - {root.tag})
    etree.strip_tags(root, *random.sample(names, len(names) // 3))
    return etree.tostring(root, encoding="unicode")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_document_of_another_kind_changes_no_answer(sqlite_store, seed):
    random, documents = Random(seed), {}
    load(sqlite_store, documents, {f"{number}.xml": random_document(random) for number in range(3)})
    collection, runner = collection_of(documents), runners_of(sqlite_store)["the usual plan"]
    queries = [random_query(random, collection) for _ in range(4 * QUERIES)]
    before = [answer(runner, query) for query in queries]
    # It has the same names, differently nested, so it has FROM elements of its own. Only their rows may be
    # new.
    load(
        sqlite_store,
        {},
        {"other.xml": f"<other>{etree.tostring(reshuffled(random, documents), encoding='unicode')}</other>"},
    )
    compared = 0
    for query, rows in zip(queries, before, strict=True):
        narrowed = within_stored(query, documents)
        if narrowed and isinstance(after := answer(runner, narrowed), list) and isinstance(rows, list):
            compared += 1
            assert after == rows, query
    assert compared > QUERIES


def reshuffled(random, documents):
    """One of the documents with its names exchanged at random."""
    root = etree.fromstring(random.choice([*documents.values()]))
    names = [element.tag for element in root.iter("*")]
    for element in root.iter("*"):
        element.tag = random.choice(names)
    return root


def within_stored(query, documents):
    """The query with its FROM elements kept to these documents, if it has only one FROM."""
    dql, params = query
    listed = ", ".join(f"'{name}'" for name in documents)
    narrowed, found = re.subn(
        r"(?i)\bFROM\s+(/?[\w:*-]+|\([^)]*\))", rf"\g<0>[DOCUMENT(*) IN ({listed})]", dql
    )
    return (narrowed, params) if found == 1 else None


def changes(store, documents, random):
    """Change the store and `documents` alike, and name each state."""
    count = random.randint(2, 5)
    load(store, documents, {f"{number}.xml": random_document(random) for number in range(count)})
    yield "as loaded"
    deleted = random.choice(list(documents))
    store.delete(deleted)
    xml = documents.pop(deleted)
    yield "after a delete"
    load(store, documents, {random.choice(list(documents)): random_document(random), deleted: xml})
    yield "after a replacement and a reload"


def metadata_of(name):
    return random_metadata(Random(name))


def collection_of(documents):
    return Collection(documents, metadata={name: metadata_of(name) for name in documents})


def load(store, documents, new):
    for name, xml in new.items():
        store.load(xml.encode(), name=name, syntax="xml", meta=metadata_of(name))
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


def answer(runner, query):
    try:
        return comparable(runner.run(*query, 20, "text", False))
    except QueryError as error:
        return f"refused: {error}"


def disagreement(runner, wanted, query):
    """How the store's answer differs from the reference's, or None."""
    try:
        got = answer(runner, query)
    except Exception as error:
        got = f"{type(error).__name__}: {error}"
    if wanted == "refused" and str(got).startswith("refused"):
        return None
    if got == wanted:
        return None
    if isinstance(got, list) and isinstance(wanted, list):
        same = next(at for at in count() if wanted[at : at + 1] != got[at : at + 1])
        wanted, got = (f"{len(rows)} rows; from row {same + 1}: {rows[same:]}" for rows in (wanted, got))
    return f"{query[0]}  {query[1] or ''}\n  reference: {wanted!s:.400}\n  store:     {got!s:.400}"


def report(store, runners, documents, wrong):
    wrong = sorted(wrong, key=lambda each: len(each[1][0]))[:SHOWN]
    collection = collection_of(documents)
    lines = [
        f"With {name}: {disagreement(runners[name], expected(collection, query), query)}"
        for name, query in wrong
    ]
    smallest, difference = shrunk(store, runners[wrong[0][0]], dict(documents), wrong[0][1])
    lines += ["The first of them, on smaller documents:", difference] if difference else ["The documents:"]
    return "\n".join([*lines, *(f"{name}: {xml!r}" for name, xml in smallest.items())])


def shrunk(store, runner, documents, query):
    """The smallest documents on which the query was seen to fail, and how it fails there."""
    stored, difference, tried = dict(documents), None, 0
    for _ in range(SHRINKING_LOADS):
        candidates = list(smaller(documents))
        if tried >= len(candidates):
            break
        store.delete(*stored)
        stored.clear()
        load(store, stored, candidates[tried])
        if found := disagreement(runner, expected(collection_of(stored), query), query):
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
