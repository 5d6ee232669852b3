"""Ctrl-C at any moment, and cancelling from another thread."""

import random
import threading
from contextlib import suppress
from functools import partial

import pytest
from sqlalchemy import event, insert

from sgmlstore import QueryCancelled
from sgmlstore.storage.connections.cancellation import Cancellation
from tests.storage.plain_rows import ENDLESS, add, delivered, names, numbers, put
from tests.storage.soak import is_interrupted


@pytest.fixture(autouse=True)
def interrupts_in_finalizers_go_unreported(monkeypatch):
    monkeypatch.setattr("sys.unraisablehook", id)


@pytest.mark.parametrize("target", ["sqlite_url", "postgresql_url", "memory"])
def test_a_store_is_usable_wherever_ctrl_c_strikes(request, open_database, target):
    url = ":memory:" if target == "memory" else request.getfixturevalue(target)
    database = open_database(url)
    other = database if target == "memory" else open_database(url)
    add(database)

    def write_without_end():
        while True:
            names(database)
            with suppress(ZeroDivisionError), database.write() as session:
                put(session, *map(str, range(50)))
                raise ZeroDivisionError

    chance = random.Random(1)
    for attempt in range(60):
        # Python drops an interrupt that comes inside a finalizer, so another follows.
        assert is_interrupted(write_without_end, chance.uniform(0, 0.005), again_every=0.2, times=9)
        add(other, f"after {attempt}")
    assert len(names(database)) == 60


@pytest.mark.parametrize("through_engine", [False, True])
def test_ctrl_c_inside_sqlalchemy_frees_the_lock(db_url, open_database, open_engine, through_engine):
    database = open_database(open_engine(db_url) if through_engine else db_url)
    add(database)

    def interrupt(cursor, statement, parameters, context):
        cursor.executemany(statement, parameters)
        raise KeyboardInterrupt

    # The traceback is kept, as an interactive interpreter keeps it.
    with pytest.raises(KeyboardInterrupt) as _kept, database.write() as session:
        event.listen(session.connection.dialect, "do_executemany", interrupt)
        rows = [{"name": name, "definition": ""} for name in "ab"]
        session.connection.execute(insert(database.tables.rule), rows)
    add(open_database(db_url), "kept", on_wait=None if "postgresql" in db_url else pytest.fail)
    assert names(database) == ["kept"]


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
        with database.read() as session:
            assert is_interrupted(partial(session.fetch, ENDLESS), 0.002, 0.00002 * (attempt + 1), times=3)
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
