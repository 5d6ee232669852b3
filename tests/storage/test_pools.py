"""Many threads on few connections, and writers side by side."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import make_url

from sgmlstore.storage.databases.statement import Statement
from tests.postgresql_server import administer
from tests.storage.plain_rows import add, delivered, names, numbers, put


def in_threads(count, work):
    barrier = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda number: (barrier.wait(), work(number))[1], range(count)))


def test_two_hundred_threads_queue(db_url, open_database):
    database = open_database(db_url)
    add(database, "a")

    def work(number):
        # The open result must not keep the connection that the next query waits for.
        batches = delivered(database, numbers(1200))
        if number % 20 == 0:
            add(database, f"b{number}")
        return names(database)[0], sum(map(len, batches))

    assert in_threads(200, work) == [("a", 1200)] * 200
    assert len(names(database)) == 11


def test_threads_wait_where_the_server_allows_fewer_connections(postgresql_url, open_database):
    role = f"{make_url(postgresql_url).database}_limited"
    administer(
        postgresql_url, f"CREATE ROLE {role} LOGIN CONNECTION LIMIT 3; GRANT ALL ON SCHEMA public TO {role}"
    )
    database = open_database(make_url(postgresql_url).set(username=role))
    add(database)

    def work(number):
        with database.read() as session:
            session.fetch(Statement("SELECT 1 FROM pg_sleep(0.02)", {}))
        add(database, str(number))

    in_threads(12, work)
    assert len(names(database)) == 12


def test_readers_do_not_queue_behind_waiting_writers(db_url, open_database):
    database = open_database(db_url)
    add(database, "a")
    waiting = threading.Event()
    with ThreadPoolExecutor(20) as pool:
        with database.write():
            queued = [pool.submit(add, database, f"b{n}", on_wait=waiting.set) for n in range(20)]
            assert waiting.wait(20)
            assert names(database) == ["a"]
        assert [each.result() for each in queued] == [None] * 20


def test_unlocked_writers_work_side_by_side(postgresql_url, open_database):
    database = open_database(postgresql_url)
    assert database.writes_side_by_side
    with database.write(create=True, lock=False) as one:
        put(one, "one")
        with database.write(lock=False) as two:
            put(two, "two")
            add(database, "meanwhile")
            two.lock()
        assert names(database) == ["meanwhile", "two"]
        one.lock()
        with pytest.raises(ZeroDivisionError):
            database.write(on_wait=lambda: 1 / 0)
    assert names(database) == ["meanwhile", "one", "two"]
