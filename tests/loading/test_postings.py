"""PostgreSQL's posting table must list what the text rows hold, however documents come and go."""

import random
from collections import Counter

import pytest

from sgmlstore import Store
from sgmlstore.storage.shredding import postings
from tests.conftest import BACKENDS
from tests.loading.tables import rows_of, run

WORDS = ["ink", "null", "NULL", "paper", "größe", "印刷", "<b>print</b>ing", "o'clock", "9,5", "x" * 120]


@pytest.fixture(params=BACKENDS[1:])
def postgresql_store(request):
    with Store(request.getfixturevalue(f"{request.param}_url")) as store:
        yield store


def listed(store):
    return Counter(
        pair
        for row in rows_of(store, "posting")
        for pair in postings.stored_occurrences(row["first_id"], [(row["words"], row["places"])]).pairs()
    )


def in_text_rows(store):
    rows = rows_of(store, "text")
    return Counter((word, row["id"]) for row in rows for word in row["words"].split() if word[0] not in "¦·")


@pytest.mark.parametrize("as_if_large", [False, True])
def test_postings_follow_loads_and_deletes(postgresql_store, tmp_path, monkeypatch, as_if_large):
    if as_if_large:
        for limit in (
            "shredding.postings.ARROW_BYTES",
            "writing.bulk.CSV_ROWS",
            "writing.posting_table.WAITING_ROWS",
        ):
            monkeypatch.setattr(f"sgmlstore.storage.{limit}", 5)
    store, chance = postgresql_store, random.Random(3)

    def write(number, filler=0):
        words = [*WORDS, *(f"w{number}x{each}" for each in range(200))]
        first, second = (f"<p>{' '.join(chance.choices(words, k=300))}</p>" for _ in range(2))
        (tmp_path / f"{number}.xml").write_text(f"<d>{first}{'<i/>' * filler}{second}</d>", "utf-8")

    for number in range(7):
        write(number, filler=postings.SEGMENT_IDS // 2 * (number == 3))
    (tmp_path / "7.xml").write_text("<d>…</d>", "utf-8")
    store.load(tmp_path)
    assert len({row["first_id"] for row in rows_of(store, "posting")}) == 2
    assert listed(store) == in_text_rows(store)
    for changed in [0, 2, 6], [3], [1, 4]:
        for number in changed:
            write(number)
        store.load(tmp_path)
        assert listed(store) == in_text_rows(store)
    store.delete(tmp_path / "4.xml")
    assert not any(word.startswith("w4x") for row in rows_of(store, "posting") for word in row["words"])
    assert store.check() == []
    store.delete(tmp_path)
    assert rows_of(store, "posting") == []


def test_a_word_counts_each_time_that_a_row_has_it(postgresql_store):
    postgresql_store.load(b"<d><p>ink oil oil</p><p>ink ink oil</p></d>", name="a.xml")
    assert [hit.path for hit in postgresql_store.search("ink", within="p")] == ["/d/p[2]", "/d/p[1]"]


@pytest.mark.parametrize(
    "change",
    [
        "words = '{ink,oyl}'",
        "last_id = 0",
        *(rf"places = '{{\\x0000{rest}}}'" for rest in ("", r",\\x00", ",NULL")),
    ],
)
def test_damage_is_named_and_can_be_deleted(postgresql_store, change):
    postgresql_store.load(b"<p>ink oil</p>", name="a.xml")
    run(postgresql_store, f"UPDATE sgmlstore_posting SET {change}")
    assert postgresql_store.check() == ["a.xml: the word index disagrees with its pages"]
    postgresql_store.delete("a.xml")
    assert postgresql_store.check() == []
