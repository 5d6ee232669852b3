"""On PostgreSQL and Citus, large loads write side by side. Here a load is held in the middle of its work."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from threading import Event

import pytest

from sgmlstore import Store, StoreError
from sgmlstore.storage.loading import transactions
from sgmlstore.storage.loading.workers import read_all
from sgmlstore.storage.writing import upkeep, vocabulary_edits, writer
from tests.conftest import BACKENDS
from tests.loading.tables import names_of, rows_of

pytestmark = pytest.mark.parametrize("db_url", BACKENDS[1:], indirect=True)


@pytest.fixture(autouse=True)
def every_load_is_large(monkeypatch, small_batches):
    monkeypatch.setattr(transactions, "is_large", lambda _: True)
    monkeypatch.setattr(transactions, "read_all", lambda *given, **_: read_all(*given, in_workers=False))


def records(word, count=3):
    return (
        "<all>" + "".join(f"<{word} n='{n}'>{word} {n}</{word}>" for n in range(count)) + "</all>"
    ).encode()


@contextmanager
def load_in_progress(store, content, name):
    """The load has written its first rows while the block runs, and ends after it."""
    has_written, may_go_on = Event(), Event()

    def hold(step):
        if step.elements:
            has_written.set()
            assert may_go_on.wait(60)

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(store.load, content, name=name, progress=hold)
        try:
            assert has_written.wait(60)
            yield
        finally:
            may_go_on.set()
        loading.result()


@pytest.mark.parametrize("count", [3, 2_000], ids=["whole", "in parts"])
def test_a_load_in_progress_keeps_nobody_waiting_and_shows_nothing(store, count):
    with load_in_progress(store, records("first", count), "a.xml"):
        store.load(records("second", count), name="b.xml")
        assert names_of(store) == ["b.xml"]
        assert store.query("SELECT COUNT(*) FROM all").all() == [(1,)]
        with pytest.raises(Exception, match="first"):
            store.query("SELECT first FROM all")
    assert (names_of(store), store.check()) == (["a.xml", "b.xml"], [])


@pytest.mark.parametrize("count", [3, 2_000], ids=["whole", "in parts"])
def test_two_loaders_of_one_file_leave_one_copy(store, count):
    store.load(records("old"), name="a.xml")
    with load_in_progress(store, records("slow", count), "a.xml"):
        store.load(records("quick", count), name="a.xml")
    assert (names_of(store), store.check()) == (["a.xml"], [])
    assert "slow" in store.export("a.xml")
    assert [row["name"] for row in rows_of(store, "name")] == ["all", "n", "slow"]


def test_a_path_that_a_loader_counts_on_outlives_its_last_document(store):
    store.load(records("shared"), name="a.xml")
    with load_in_progress(store, records("shared"), "b.xml"):
        store.delete("a.xml")
    assert (len(store.query("SELECT shared FROM all").all()), store.check()) == (3, [])


def test_alone_a_loader_leaves_no_gap_in_the_ids(store):
    for name in "ab":
        store.load(records("word", 2_000), name=f"{name}.xml")
    first, second = store.documents()
    assert (second.id, second.first_id) == (first.id + 1, first.last_id + 1)


def test_more_documents_than_were_reserved(store, monkeypatch):
    monkeypatch.setattr(writer, "SPARE_DOCUMENTS", 1)
    content = records("word", 2_000) + b"<small/>" * 5
    with pytest.raises(StoreError, match="load it again"), load_in_progress(store, content, "a.xml"):
        store.load(b"<b/>", name="b.xml")
    assert store.load(content, name="a.xml").documents == 6
    assert store.check() == []


def test_loaders_at_once_never_deadlock(db_url, monkeypatch):
    monkeypatch.setattr(vocabulary_edits, "WORDS_IN_MEMORY", 1_200)
    monkeypatch.setattr(upkeep, "_CLEANED_IDS", 1_000)

    def work(seed):
        random = Random(seed)
        with Store(db_url) as store:
            for _ in range(4):
                content = records(random.choice("abc"), random.choice([3, 1_000, 1_500]))
                store.load(content, name=f"{random.randrange(3)}.xml")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    with Store(db_url) as store:
        assert (sorted(names_of(store)), store.check()) == (["0.xml", "1.xml", "2.xml"], [])
