"""Ctrl-C at any moment, and cancelling from another thread."""

import random
import signal
import threading
from contextlib import suppress

import pytest

from sgmlstore import QueryCancelled
from sgmlstore.storage.connections.cancellation import Cancellation
from tests.storage.plain_rows import ENDLESS, add, delivered, names, numbers, put
from tests.storage.soak import interrupted_after

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(autouse=True)
def alarm_handler_restored():
    before = signal.getsignal(signal.SIGALRM)
    yield
    signal.signal(signal.SIGALRM, before)


def test_an_interrupted_write_gives_up_the_writers_lock(db_url, open_database):
    database, other = open_database(db_url), open_database(db_url)
    add(database)
    chance = random.Random(1)
    for attempt in range(40):
        with suppress(KeyboardInterrupt), interrupted_after(chance.uniform(0, 0.004)):
            while True:
                session = database.write()
                with session:
                    for number in range(30):
                        put(session, f"{attempt} {number}")
                    raise KeyboardInterrupt
        session = None
        add(other, f"after {attempt}", on_wait=lambda: None)
    add(database, "last")
    assert len(names(database)) == 41


def test_ctrl_c_inside_copy(any_database):
    def rows():
        yield "lost", ""
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), any_database.write() as session:
        session.copy(any_database.tables.rule, ["name", "definition"], rows())
    add(any_database, "kept")
    assert names(any_database) == ["kept"]


def test_a_connection_left_inside_copy_is_not_used_again(postgresql_url, open_database):
    database = open_database(postgresql_url)
    add(database)
    with pytest.raises(KeyboardInterrupt), database.write() as session:
        # As when the signal comes between COPY's start and the block that would end it.
        started = session.dbapi.cursor().copy("COPY sgmlstore_rule FROM STDIN")
        started.__enter__()
        raise KeyboardInterrupt
    add(database, "kept")
    assert names(database) == ["kept"]


@pytest.mark.parametrize("target", ["file", "memory", "engine"])
def test_quick_interrupts_leave_sqlite_usable(sqlite_url, open_database, open_engine, target):
    database = open_database(
        {"file": sqlite_url, "memory": ":memory:", "engine": open_engine(sqlite_url)}[target]
    )
    add(database, "a")
    for attempt in range(15):
        with (
            pytest.raises(KeyboardInterrupt),
            database.read() as session,
            interrupted_after(0.002, again_every=0.00002 * (attempt + 1), times=3),
        ):
            session.fetch(ENDLESS)
        with database.read() as session:
            assert session.fetch(numbers(20_000, "count(*)")) == [(20_000,)]
    assert names(database) == ["a"]


def test_another_thread_cancels_a_statement(any_database):
    for run in (lambda session: session.fetch(ENDLESS), lambda session: list(session.stream(ENDLESS))):
        with pytest.raises(QueryCancelled), Cancellation() as cancellation, any_database.read() as session:
            threading.Timer(0.03, cancellation.cancel).start()
            run(session)
        assert names(any_database) == []


def test_a_cancellation_covers_results_that_are_read_later(db_url, open_database):
    database = open_database(db_url)
    add(database)
    with Cancellation() as cancellation:
        batches = delivered(database, numbers(50_000))
    unaffected = delivered(database, numbers(5_000))
    next(batches)
    cancellation.cancel()
    with pytest.raises(QueryCancelled):
        list(batches)
    with pytest.raises(QueryCancelled), cancellation:
        names(database)
    assert sum(map(len, unaffected)) == 5_000
