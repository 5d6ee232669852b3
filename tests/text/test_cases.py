"""Text as people read it. Each line of cases/cases.jsonl is a file to load alone, a query and its rows."""

import json
from pathlib import Path

CASES = Path(__file__).parent / "cases"


def test_reported_cases(store):
    for line in (CASES / "cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        store.load(CASES / case["file"], name="case.xml")
        assert [list(map(str, row)) for row in store.query(case["query"])] == case["rows"], case
