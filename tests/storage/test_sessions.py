import os
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import bindparam, func, select

from sgmlstore.errors import QueryTimeout, StoreError
from sgmlstore.storage.database import Statement
from sgmlstore.storage.databases.forks import never_freed
from tests.postgresql_server import administer
from tests.storage.plain_rows import ENDLESS, add, delivered, names, names_in, numbers, put


def test_a_write_is_kept_only_if_its_block_succeeds(any_database):
    add(any_database, "kept")
    with pytest.raises(ZeroDivisionError), any_database.write() as session:
        put(session, "lost")
        raise ZeroDivisionError
    session = any_database.write()
    put(session, "closed")
    session.close()
    assert names(any_database) == ["kept"]


def test_driver_errors_become_ours_and_spoil_nothing(any_database):
    add(any_database, "a")
    with pytest.raises(StoreError, match=r"(?i)unique"):
        add(any_database, "b", "a")
    with pytest.raises(StoreError, match="nowhere"), any_database.read() as session:
        session.fetch(Statement("SELECT * FROM nowhere", {}))
    assert names(any_database) == ["a"]


def test_a_failed_transaction_does_not_pass_for_committed(postgresql_url, open_database):
    database = open_database(postgresql_url)
    add(database)
    with pytest.raises(StoreError, match="aborted"), database.write() as session:
        put(session, "a")
        with pytest.raises(StoreError):
            session.fetch(Statement("SELECT 1 / 0", {}))
    assert names(database) == []


def test_values_keep_their_types_and_defaults(any_database):
    given = select(
        bindparam("a", "100% 'é'"), bindparam("n", 1), bindparam("b", b"\0\xff"), bindparam("f", 0.1)
    )
    statement = any_database.prepare(given)
    for number in (1, 1, 1, 70_000, 70_000, 70_000):
        with any_database.read() as session:
            assert session.fetch(statement, {"n": number}) == [("100% 'é'", number, b"\0\xff", 0.1)]


def test_a_reader_keeps_its_snapshot(db_url, open_database):
    database = open_database(db_url)
    add(database, "old")
    with database.read() as session:
        add(database, "new")
        assert names_in(session) == ["old"]
    assert names(database) == ["new", "old"]


def test_streams_and_fetches_interleave(any_database):
    for last in (1, 1000, 5500):
        with any_database.read() as session:
            found = []
            for rows in session.stream(numbers(last)):
                found += rows
                assert session.fetch(numbers(2)) == [(1,), (2,)]
                assert next(session.stream(numbers(3000)))[:2] == [(1,), (2,)]
            assert list(session.stream(numbers(1, "n FROM c WHERE n < 0 --"))) == []
        assert found == [(n + 1,) for n in range(last)]


def test_an_open_result_blocks_nothing(any_database):
    batches = delivered(any_database, numbers(4500))
    first = next(batches)
    add(any_database, "meanwhile")
    assert names(any_database) == ["meanwhile"]
    assert len(first) + sum(map(len, batches)) == 4500


def test_a_long_result_takes_no_more_memory_than_a_short_one(any_database):
    def peak(last):
        tracemalloc.start()
        try:
            assert sum(map(len, delivered(any_database, numbers(last)))) == last
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5_000) * 2 > peak(40_000)


def test_an_abandoned_result_gives_its_connection_back(db_url, open_database):
    database = open_database(db_url)
    add(database)
    lent = len(never_freed)
    delivered(database, numbers(10))
    assert next(delivered(database, numbers(2_000_000_000)))[0] == (1,)
    assert len(never_freed) == lent
    assert names(database) == []


def test_a_stream_cut_short_by_close_says_so(any_database):
    with any_database.read() as session:
        batches = session.stream(numbers(3000))
        next(batches)
    with pytest.raises(StoreError, match="closed"):
        next(batches)


def test_a_timeout_stops_the_statement(any_database):
    for run in (lambda session: session.fetch(ENDLESS), lambda session: list(session.stream(ENDLESS))):
        with pytest.raises(QueryTimeout, match=r"0\.05 s"), any_database.read(0.05) as session:
            run(session)
    with any_database.read() as session:
        assert session.fetch(numbers(20_000, "count(*)")) == [(20_000,)]


@pytest.fixture
def interrupt_soon():
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_the_statement(any_database, interrupt_soon):
    with pytest.raises(KeyboardInterrupt), any_database.read() as session:
        interrupt_soon()
        session.fetch(ENDLESS)
    assert names(any_database) == []


def test_ctrl_c_inside_a_sql_function(sqlite_url, open_database, interrupt_soon):
    def define(connection, deadline, guard):
        connection.create_function("shout", 1, guard(lambda text: str.upper(text)))

    database = open_database(sqlite_url)
    add(database)
    with pytest.raises(StoreError), database.read() as session:
        session.define_functions(define)
        session.fetch(database.prepare(select(func.shout(1))))
    with pytest.raises(KeyboardInterrupt), database.read() as session:
        session.define_functions(define)
        interrupt_soon()
        session.fetch(numbers(2_000_000_000, "max(shout('a' || n))"))


def test_ctrl_c_while_queueing(db_url, open_database, interrupt_soon):
    database = open_database(db_url)
    add(database)
    with database.write(), pytest.raises(KeyboardInterrupt):
        open_database(db_url).write(on_wait=interrupt_soon)
    add(database, "after")
    assert names(database) == ["after"]


def test_writers_queue_and_say_so(db_url, open_database, open_engine):
    first = open_database(db_url)
    add(first)
    for name, second in (("a", open_database(db_url)), ("b", open_database(open_engine(db_url)))):
        waiting = threading.Event()
        second.on_wait = waiting.set
        with ThreadPoolExecutor() as pool:
            with first.write() as session:
                queued = pool.submit(add, second, name)
                assert waiting.wait(20)
                assert name not in names_in(session)
            queued.result()
    assert names(first) == ["a", "b"]


def test_threads_share_a_database(any_database):
    def work(number):
        add(any_database, f"{number:02}")
        return f"{number:02}" in names(any_database)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))
    assert len(names(any_database)) == 12


def test_connections_dropped_while_idle_are_replaced(postgresql_url, open_database):
    database = open_database(postgresql_url)
    add(database, "a")
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    for use in (names, add):
        with database.read(), database.read():
            pass
        administer(postgresql_url, f"SELECT pg_terminate_backend(pid, 10000) {others}")
        use(database)
    with pytest.raises(StoreError), database.read() as session:
        batches = session.stream(numbers(2_000_000_000))
        next(batches)
        administer(postgresql_url, f"SELECT pg_terminate_backend(pid) {others}")
        sum(map(len, batches))
    assert names(database) == ["a"]


def test_prepared_statements_do_not_pile_up(postgresql_url, open_database):
    database = open_database(postgresql_url)
    add(database)
    with database.read() as session:
        for number in range(300):
            for _ in range(3):
                assert session.fetch(Statement(f"SELECT {number}", {})) == [(number,)]
        [(prepared,)] = session.fetch(Statement("SELECT count(*) FROM pg_prepared_statements", {}))
    assert 200 < prepared <= 256
    assert names(database) == []


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_opens_its_own_connections(db_url, open_database):
    database = open_database(db_url)
    add(database, "parent")
    if (child := os.fork()) == 0:
        try:
            add(database, "child")
            database.close()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert names(database) == ["child", "parent"]
