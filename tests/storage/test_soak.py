import json
import os

import pytest

from tests.storage.soak import check_journals, soak


@pytest.mark.parametrize("seed", range(int(os.environ.get("SGMLSTORE_TEST_SEEDS", "1"))))
def test_every_commit_lasts_and_every_answer_is_of_a_committed_state(db_url, tmp_path, seed):
    changes, answers = soak(db_url, tmp_path, seed, rounds=20)
    assert changes > 30 and answers > 20


@pytest.mark.parametrize("seen", [{}, {"a": 1, "b": 1}, {"a": 2}], ids=["lost", "torn", "not yet written"])
def test_the_check_finds_wrong_answers(tmp_path, seen):
    entries = [
        {"wrote": "a", "version": 1, "start": 1, "end": 2},
        {"wrote": "a", "version": 3, "start": 4, "end": 5},
        {"wrote": "b", "version": 1, "start": 6, "end": 7},
        {"wrote": "a", "version": 2, "start": 9, "end": 10},
        {"saw": seen, "whole": True, "start": 3, "end": 8},
    ]
    (tmp_path / "all.journal").write_text("\n".join(map(json.dumps, entries)))
    with pytest.raises(AssertionError, match="no committed state"):
        check_journals(tmp_path)
