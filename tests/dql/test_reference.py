"""The reference evaluator itself, on the listed cases and on each rule's edges."""

import json
from pathlib import Path
from random import Random

import pytest

from tests.dql.random_documents import random_document, random_metadata
from tests.dql.random_queries import random_query
from tests.dql.reference import Collection, Refused, evaluate

CASES = Path(__file__).parent / "cases"


def collection_in(folder):
    return Collection({path.name: path.read_bytes() for path in sorted(folder.glob("*.xml"))})


def answer(collection, dql, params=None):
    """The rows as lists, or None for a refused query."""
    try:
        return [list(row) for row in evaluate(collection, dql, params)]
    except Refused:
        return None


@pytest.mark.parametrize("name", ["cases.jsonl", "library/meetings.jsonl", "library/functions.jsonl"])
def test_the_listed_cases(name):
    collection = collection_in((CASES / name).parent)
    cases = [json.loads(line) for line in (CASES / name).read_text(encoding="utf-8").splitlines()]
    found = {case["shows"]: answer(collection, case["query"]) for case in cases}
    assert found == {case["shows"]: case["rows"] for case in cases}


@pytest.mark.parametrize(
    ("dql", "rows"),
    [
        ("SELECT title FROM section WHERE @id = 'terms'", [["Terms"]]),
        ("SELECT title FROM chapter", [["Inks"], ["Oil"], ["Terms"], ["x"], ["y"]]),
        ("SELECT article-title FROM article WHERE year = 1999", None),
        ("SELECT article-title FROM article WHERE contrib/name = 'Cy'", [["Peat and fire"]]),
        ("SELECT ref/year FROM article WHERE year = 1999", [["1999"]]),
        ("SELECT contrib/aff FROM article WHERE aff = 'Cork'", None),
        ("SELECT kwd FROM article WHERE kwd != 'review'", [["moss"]]),
        ("SELECT COUNT(kwd) FROM article WHERE kwd != 'review'", [[1]]),
        ("SELECT @id FROM article WHERE kwd != 'review' AND kwd LIKE 'm%'", [["moss"]]),
        ("SELECT LIST(kwd) FROM article WHERE kwd = 'moss'", [[["moss"]]]),
        ("SELECT LIST(term) FROM entry", [[["tack", "stickiness"]], [["body", "long"]], [["long"]]]),
        ("SELECT year, LIST(month) FROM date GROUP BY year", [["2011", ["8", "12"]]]),
        ("SELECT REF(@rid) FROM xref", [["Oslo"], ["Leeds"], ["Oslo"], ["Cork"]]),
        ("SELECT ../@type FROM sp", [["scene"], ["scene"]]),
        ("SELECT MAX(serial) FROM article", [[1234567890123456790]]),
        ("SELECT who FROM writer UNION ALL SELECT who FROM post", [["Di"], ["Ed"], ["Ed"]]),
        ("SELECT DATE('Tue, 2 Aug 2011 10:00 GMT'), DATE('01/02/2011') FROM /feed", [["2011-08-02", None]]),
    ],
)
def test_the_edges_of_the_rules(dql, rows):
    assert answer(collection_in(CASES / "library"), dql) == rows


@pytest.mark.parametrize(
    ("content", "text", "found", "not_found"),
    [
        ("<low>12</low><high>-3</high>", "12 -3", "12 3", "123"),
        ("see<xx><yy>(a)</yy></xx>, b", "see (a), b", "see a b", "seea"),
        ("annual yield<xx>b</xx> by", "annual yieldb by", "annual yield", "yield by"),
        ("<em>print</em>ing ink", "printing ink", "printing ink", "print ink"),
        ("print<br/>ing", "print ing", "print ing", "printing"),
        ('print\n<lb break="no"/>ing', "printing", "printing", "rint"),
    ],
)
def test_text_and_words(content, text, found, not_found):
    collection = Collection({"a.xml": f"<top>{content}</top>"})
    dql = "SELECT top FROM top WHERE top CONTAINS ?"
    assert answer(collection, dql, [found]) == [[text]]
    assert answer(collection, dql, [not_found]) == []


def test_a_document_of_another_kind_changes_no_answer():
    random = Random(1)
    books = {f"{number}.xml": f"<shelf>{random_document(random)}</shelf>" for number in range(3)}
    alone = Collection(books)
    together = Collection(books | {"other.xml": f"<crate>{random_document(random)}</crate>"})
    for _ in range(100):
        first, second, third = (node.name for node in random.choices(alone.elements, k=3))
        dql = f"SELECT {first}, {second} FROM shelf WHERE {third} LIKE '%i%'"
        assert answer(together, dql) == answer(alone, dql), dql


def test_most_random_queries_return_rows_and_few_are_refused():
    random = Random(0)
    documents = {f"{number}.xml": random_document(random) for number in range(6)}
    collection = Collection(documents, {name: random_metadata(random) for name in documents})
    answers = [answer(collection, *random_query(random, collection)) for _ in range(300)]
    assert sum(map(bool, answers)) > 240
    assert 0 < answers.count(None) < 30
