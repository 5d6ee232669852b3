import datetime
import random

import pytest

from sgmlstore import Error, Store
from tests.sources.samples import write


def test_loading_again_changes_metadata_without_reading_the_file(store, tmp_path):
    file = write(tmp_path, {"a.xml": "<a>1</a>"})
    store.load(file, meta={"version": 15, "day": datetime.date(2024, 5, 1), "draft": True})
    [before] = store.documents()
    assert before.meta == {"version": "15", "day": "2024-05-01", "draft": "true"}
    report = store.load(file, meta={"version": "16", "draft": None})
    assert (report.stored, report.meta_changed) == ([], [str(file)])
    [after] = store.documents()
    assert (after.id, after.meta) == (before.id, {"version": "16", "day": "2024-05-01"})
    assert store.load(file, meta={"version": "16"}).meta_changed == []


def test_metadata_outlasts_a_replacement_but_not_a_deletion(store):
    store.load(b"<a>1</a><a>2</a>", name="a", meta={"tenant": "o'neill"})
    store.load(b"<a>3</a>", name="a")
    assert [document.meta for document in store.documents()] == [{"tenant": "o'neill"}]
    store.delete("a")
    store.load(b"<a>3</a>", name="a")
    assert [document.meta for document in store.documents()] == [{}]


def test_queries_see_new_metadata_and_new_names_at_once(store, tmp_path):
    query = "SELECT META('version'), COUNT(*) FROM p GROUP BY META('version') ORDER BY 1"
    write(tmp_path, {"15/a.xml": "<a><p>1</p><p>2</p></a>", "16/a.xml": "<a><p>3</p></a>"})
    for version in ("15", "16"):
        store.load(tmp_path / version, meta={"version": version})
    assert store.query(query).all() == [("15", 2), ("16", 1)]
    (tmp_path / "16/a.xml").rename(tmp_path / "16/b.xml")
    store.load(tmp_path / "16", meta={"version": "17"})
    assert store.query(query).all() == [("15", 2), ("17", 1)]
    chosen = store.query("SELECT DOCUMENT(p) FROM p WHERE META('version') = '17'")
    assert chosen.all() == [(f"{tmp_path}/16/b.xml",)]


def test_a_copy_has_the_metadata(store, tmp_path):
    store.load(b"<a/>", name="a", meta={"version": "15"})
    store.copy_to(tmp_path / "copy.db")
    with Store(tmp_path / "copy.db") as copy:
        assert copy.documents()[0].meta == {"version": "15"}


def test_the_longest_key_and_value_fit_beside_the_longest_name(store):
    name, key, value = (random.Random(size).randbytes(size // 2).hex() for size in (2_600, 64, 2_000))
    store.load(b"<a/>", name=name, meta={key: value})
    assert store.documents()[0].meta == {key: value}


@pytest.mark.parametrize(
    "meta", ["a=b", {"": "x"}, {1: "x"}, {"a": ["x"]}, {"a": "\0"}, {"a" * 65: "x"}, {"a": "é" * 1001}]
)
def test_wrong_metadata_is_refused(sqlite_store, meta):
    with pytest.raises(Error, match="meta"):
        sqlite_store.load(b"<a/>", name="a", meta=meta)
