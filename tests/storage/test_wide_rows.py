"""What is fetched ahead is bounded by bytes, however wide the rows are."""

import resource
import signal
import tracemalloc
from itertools import islice

import pytest

from sgmlstore import Store, StoreError
from sgmlstore.storage.connections import pools
from sgmlstore.storage.databases.statement import Statement
from tests.storage.plain_rows import add, delivered, names, numbers

WIDTH = 200_000


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def widening(database, last):
    """Rows that are narrow up to the parameter `narrow`, and wide after it."""
    if database.backend == "sqlite":
        return numbers(last, f"n, CASE WHEN n > :narrow THEN hex(zeroblob({WIDTH // 2})) ELSE '' END")
    return numbers(last, f"n, CASE WHEN n > %(narrow)s THEN repeat('00', {WIDTH // 2}) ELSE '' END")


def test_wide_rows_after_narrow_ones(any_database):
    statement = widening(any_database, 400)

    def read(narrow):
        with any_database.read(60) as session:
            rows = [
                (n, len(text)) for batch in session.stream(statement, {"narrow": narrow}) for n, text in batch
            ]
        assert rows == [(n, WIDTH * (n > narrow)) for n in range(1, 401)]

    # The same statement has given small results before.
    for _ in range(3):
        read(400)
    assert peak_of(lambda: read(100)) < 100 * WIDTH


def test_a_small_result_that_grows_long_is_whole(any_database):
    limit = ":last" if any_database.backend == "sqlite" else "%(last)s"
    statement = Statement(f"{numbers(40_000).sql} WHERE n <= {limit}", {})
    for last in (5, 5, 8000, 8001, 5, 0, 32_000, 32_001, 40_000):
        with any_database.read() as session:
            rows = [n for batch in session.stream(statement, {"last": last}) for (n,) in batch]
        assert rows == list(range(1, last + 1))


@pytest.mark.parametrize("column", ["book", "MARKUP(book)"])
def test_the_first_row_of_a_wide_query_needs_little_memory(store, column):
    paragraphs = "".join(f"<para>{number} {'ink ' * 50}</para>" for number in range(1000))
    store.load(f"<book>{paragraphs}</book>".encode(), name="book.xml")

    def read():
        with store.query(f"SELECT {column}, para FROM book", elements="text") as result:
            assert [row[1].split()[0] for row in islice(result, 20)] == list(map(str, range(20)))

    read()
    assert peak_of(read) < 100 * len(paragraphs)


def test_postgresql_does_not_sort_the_wide_texts(postgresql_url):
    with Store(postgresql_url) as store:
        store.load(f"<book>{'<para>ink and paper</para>' * 5000}</book>".encode(), name="book.xml")
    with Store(f"{postgresql_url}&options=-ctemp_file_limit%3D20MB") as store:
        assert next(store.query("SELECT book, para FROM book", elements="text"))[1] == "ink and paper"


def test_on_an_engine_only_so_much_is_read_ahead(db_url, open_database, open_engine, monkeypatch):
    monkeypatch.setattr(pools, "_MOST_READ_AHEAD", 100_000)
    add(open_database(db_url))
    engine = open_engine(db_url)
    database = open_database(engine)
    batches = delivered(database, numbers(2_000_000_000))
    assert (next(batches)[0], engine.pool.checkedout()) == ((1,), 1)
    batches.close()
    batches = delivered(database, numbers(5_000))
    assert (engine.pool.checkedout(), sum(map(len, batches))) == (0, 5_000)


def test_a_full_temporary_folder(db_url, open_database, open_engine):
    add(open_database(db_url), "a")
    database = open_database(open_engine(db_url))
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(StoreError, match="TMPDIR"):
            delivered(database, numbers(100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (database.engine.pool.checkedout(), names(database)) == (0, ["a"])
