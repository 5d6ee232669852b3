"""The queries in cases/, with their exact rows."""

import json
from pathlib import Path

import pytest

from sgmlstore.errors import QueryError

CASES = Path(__file__).parent / "cases"


def answer(store, query):
    try:
        return [list(row) for row in store.query(query, elements="text")]
    except QueryError:
        return None


@pytest.mark.parametrize("folder", [CASES, CASES / "library"], ids=["magazines", "library"])
def test_the_store_gives_the_listed_rows(store, folder):
    store.load(sorted(folder.glob("*.xml")))
    cases = [
        json.loads(line) for file in folder.glob("*.jsonl") for line in file.read_text("utf-8").splitlines()
    ]
    wrong = [(case, found) for case in cases if (found := answer(store, case["query"])) != case["rows"]]
    assert cases and wrong == []
