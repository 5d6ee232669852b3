"""Text as people read it. Each line of cases/cases.jsonl is a file to load alone, a query and its rows."""

import json
from pathlib import Path

from sgmlstore import Store
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.text.roles import Role

CASES = Path(__file__).parent / "cases"


def test_reported_cases(store):
    for line in (CASES / "cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        store.load(CASES / case["file"], name="case.xml")
        assert [list(map(str, row)) for row in store.query(case["query"])] == case["rows"], case


def texts(store, query):
    return [value for (value,) in store.query(query, elements="text")]


def test_a_word_that_tags_run_through_is_found_whole_and_by_its_parts(store):
    store.load(b"<r><p>The <i>an</i>nu<b>al yield<sup>b</sup></b> by <i>farm</i></p></r>", name="a.xml")
    found = [
        "annual",
        "an",
        "nual",
        "annu",
        "yieldb",
        "ann*",
        "the annual yield",
        "an nu al",
        "annual yieldb by farm",
    ]
    for words in [*found, "nua", "yieldby", "annual by", "the nual"]:
        assert bool(texts(store, f"SELECT p FROM p WHERE p CONTAINS '{words}'")) == (words in found), words
    for name, words, count in [("i", "annual", 0), ("i", "an", 1), ("b", "al yieldb", 1), ("b", "nual", 0)]:
        assert len(texts(store, f"SELECT {name} FROM {name} WHERE {name} CONTAINS '{words}'")) == count
    for pattern in ("%annual yieldb%", "%nnual yie%", "The annual%", "%ieldb by farm"):
        assert len(texts(store, f"SELECT p FROM p WHERE p LIKE '{pattern}'")) == 1, pattern


def test_roles_given_to_a_load_are_kept_with_its_sources(store, tmp_path):
    content = b"<r><run>print</run><run>ing</run><aside>left out</aside><em>apart</em></r>"
    roles = {"run": "inline", "aside": "hidden", "em": "block"}
    store.load(content, name="a.xml", roles=roles)
    store.load(content, name="b.xml")
    expected = ["printing apart", "print ing left out apart"]
    assert (texts(store, "SELECT r FROM r"), store.check()) == (expected, [])
    store.copy_to(tmp_path / "copy.db")
    with Store(tmp_path / "copy.db") as copy, copy.database.read() as session:
        assert texts(copy, "SELECT r FROM r") == expected
        assert [document_vocabulary(session, number).role("run") for number in (1, 2)] == [Role.INLINE, None]
    assert store.load(content, name="a.xml", roles=roles).unchanged
    assert store.load(content, name="a.xml").replaced
