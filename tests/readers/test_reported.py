"""Ordinary files that were once misread or refused. A case is a file, a query and its rows."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "reported"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_reported_file_gives_its_rows(store, case):
    store.load(FOLDER / case["file"])
    assert [list(row) for row in store.query(case["query"], elements="text")] == case["rows"]
