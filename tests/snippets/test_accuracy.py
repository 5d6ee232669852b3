"""On the question sets, snippets must keep holding the answer."""

from statistics import mean

import pytest

from benchmarks.snippets import measure


@pytest.mark.parametrize(
    ("name", "length", "least"), [("squad-en", 160, 0.75), ("jaquad-ja", 80, 0.79), ("covid-en", 160, 0.54)]
)
def test_share_of_snippets_with_the_answer(sqlite_store, shared, name, length, least):
    folder = shared / "snippets" / name
    sqlite_store.load(folder / "docs")
    assert mean(hit for _, hit, _ in measure(sqlite_store, folder, length)) >= least
