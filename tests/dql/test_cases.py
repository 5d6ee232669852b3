"""The queries in cases/, with their exact rows, on the store and on the reference evaluator."""

import json
from pathlib import Path

from sgmlstore.errors import QueryError
from tests.dql.reference import Collection, Refused, evaluate

FOLDER = Path(__file__).parent / "cases"
DOCUMENTS = sorted(FOLDER.glob("*.xml"))
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text(encoding="utf-8").splitlines()]


def answers(query, refusal):
    found = {}
    for case in CASES:
        try:
            found[case["shows"]] = [list(row) for row in query(case["query"])]
        except refusal:
            found[case["shows"]] = None
    return found


def test_the_reference_gives_the_listed_rows():
    collection = Collection({path.name: path.read_bytes() for path in DOCUMENTS})
    found = answers(lambda dql: evaluate(collection, dql), Refused)
    assert found == {case["shows"]: case["rows"] for case in CASES}


def test_the_store_gives_the_listed_rows(store):
    for path in DOCUMENTS:
        store.load(path)
    found = answers(lambda dql: store.query(dql, elements="text"), QueryError)
    assert found == {case["shows"]: case["rows"] for case in CASES}
