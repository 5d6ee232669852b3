"""A store inside an application's own database."""

import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import StaticPool, event, func, inspect, select, text
from sqlalchemy.ext.asyncio import create_async_engine

from sgmlstore.dql.emit.sqlite import define_functions
from sgmlstore.errors import QueryTimeout, StoreError
from sgmlstore.storage.database import Database, NoStore
from sgmlstore.storage.databases.sqlite import register_functions
from tests.storage.plain_rows import ENDLESS, add, all_names, delivered, names, numbers


def begin_explicitly(engine):
    """The recipe in SQLAlchemy's manual for making pysqlite's transactions real."""
    event.listen(engine, "connect", lambda dbapi, _: setattr(dbapi, "isolation_level", None))
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))


# sqlite3 has `autocommit` from Python 3.12 on.
MODES = [
    "sqlite",
    "sqlite with BEGIN",
    "postgresql",
    *["sqlite without autocommit"] * (sys.version_info >= (3, 12)),
]


@pytest.fixture(params=MODES)
def engine(request, open_engine):
    options = {"autocommit": False} if "autocommit" in request.param else {}
    engine = open_engine(request.getfixturevalue(request.param.split()[0] + "_url"), connect_args=options)
    if "BEGIN" in request.param:
        begin_explicitly(engine)
    with engine.begin() as connection:
        connection.execute(text("CREATE TABLE orders (id integer)"))
    return engine


def orders(connection):
    return connection.scalar(text("SELECT count(*) FROM orders"))


@pytest.mark.parametrize("application_writes_first", [False, True])
def test_a_write_stands_or_falls_with_the_callers_transaction(engine, application_writes_first):
    def work(connection, name):
        if application_writes_first:
            connection.execute(text("INSERT INTO orders VALUES (1)"))
        add(Database(connection), name)
        assert name in names(Database(connection))

    with engine.connect() as connection:
        work(connection, "with the tables")
        connection.rollback()
        with pytest.raises(NoStore):
            names(Database(connection))
        with connection.begin():
            work(connection, "kept")
        work(connection, "dropped")
        connection.rollback()
        assert orders(connection) == application_writes_first
    assert names(Database(engine)) == ["kept"]


def test_our_failures_leave_the_callers_transaction_usable(engine):
    with engine.begin() as connection:
        connection.execute(text("INSERT INTO orders VALUES (1)"))
        database = Database(connection)
        with pytest.raises(NoStore):
            names(database)
        add(database, "a")
        with pytest.raises(StoreError):
            add(database, "b", "a")
        with pytest.raises(QueryTimeout), database.read(0.02) as session:
            session.fetch(ENDLESS)
        connection.execute(text("INSERT INTO orders VALUES (2)"))
    with engine.connect() as connection:
        assert (orders(connection), names(Database(connection))) == (2, ["a"])


def test_a_write_rolls_back_with_a_nested_transaction(engine):
    with engine.begin() as connection:
        add(Database(connection), "outer")
        with connection.begin_nested() as nested:
            add(Database(connection), "inner")
            nested.rollback()
    assert names(Database(engine)) == ["outer"]


def test_a_caller_queues_behind_another_writer(engine):
    add(Database(engine))
    waiting = threading.Event()

    def write_as_caller():
        with engine.begin() as connection:
            add(Database(connection), "second", on_wait=waiting.set)

    with ThreadPoolExecutor() as pool:
        with Database(engine).write():
            queued = pool.submit(write_as_caller)
            assert waiting.wait(20)
        queued.result()
    assert names(Database(engine)) == ["second"]


def test_on_autocommit_a_write_is_a_transaction_of_its_own(db_url, open_engine, open_database):
    with open_engine(db_url, isolation_level="AUTOCOMMIT").connect() as connection:
        add(Database(connection), "a")
        with pytest.raises(StoreError):
            add(Database(connection), "b", "a")
        assert names(Database(connection)) == names(open_database(db_url)) == ["a"]


def test_the_applications_settings_stay(engine):
    def settings(connection):
        pragmas = "journal_mode busy_timeout synchronous cache_size mmap_size"
        shown = "jit statement_timeout plan_cache_mode transaction_read_only transaction_isolation"
        verb, listed = ("PRAGMA", pragmas) if engine.name == "sqlite" else ("SHOW", shown)
        driver = connection.connection.driver_connection
        modes = [
            getattr(driver, name, None) for name in ("isolation_level", "autocommit", "prepare_threshold")
        ]
        return modes + [connection.scalar(text(f"{verb} {name}")) for name in listed.split()]

    def use(target):
        database = Database(target)
        with database.write(create=True):
            pass
        with database.read(60) as session:
            session.fetch(numbers(3))
        database.close()

    pool = engine.pool
    with engine.connect() as connection:
        before = settings(connection)
    use(engine)
    assert engine.pool is pool
    assert (pool.checkedout(), pool.checkedin()) == (0, 1)
    with engine.connect() as connection:
        assert settings(connection) == before
        use(connection)
        assert settings(connection) == before


def test_a_result_outlives_the_callers_transaction(engine):
    with engine.begin() as connection:
        add(Database(connection))
        batches = delivered(Database(connection), numbers(4500))
    assert sum(map(len, batches)) == 4500


def test_plans_survive_the_applications_rollbacks(postgresql_url, open_engine):
    with open_engine(postgresql_url).connect() as connection:
        database = Database(connection)
        add(database, "a")
        connection.commit()
        for _ in range(3):
            assert [names(database) for _ in range(3)] == [["a"]] * 3
            for _ in range(7):  # enough for psycopg to prepare it, and so to deallocate after the rollback
                connection.execute(text("SELECT 1"))
            connection.rollback()


def test_sql_functions_for_the_applications_own_statements(sqlite_url, open_engine):
    with open_engine(sqlite_url).connect() as connection:
        register_functions(connection, define_functions)
        assert connection.scalar(select(func.sgmlstore_lower("É"))) == "é"


@pytest.mark.parametrize("target", [":memory:", "sqlite://", "engine", "static engine"])
def test_in_memory(target, open_engine, open_database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared = {"poolclass": StaticPool, "connect_args": {"check_same_thread": False}}
    if "engine" in target:
        target = open_engine("sqlite://", **shared if "static" in target else {})
    database = open_database(target)
    add(database, "a")
    batches = delivered(database, numbers(4500))
    add(database, "b")
    assert (names(database), sum(map(len, batches))) == (["a", "b"], 4500)
    assert list(tmp_path.iterdir()) == []


def test_threads_share_an_in_memory_store(open_database):
    database = open_database(":memory:")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: add(database, str(number)) or names(database), range(20)))
    assert len(names(database)) == 20


def test_run_sync(db_url):
    def work(connection, name):
        database = Database(connection)
        add(database, name)
        with pytest.raises(QueryTimeout), database.read(0.02) as session:
            session.fetch(ENDLESS)
        return names(database), delivered(database, numbers(4500))

    async def main():
        engine = create_async_engine(db_url.replace("sqlite:", "sqlite+aiosqlite:"))
        try:
            async with engine.connect() as connection:
                await connection.run_sync(work, "dropped")
                await connection.rollback()
                found, batches = await connection.run_sync(work, "kept")
                await connection.commit()
                assert (found, sum(map(len, batches))) == (["kept"], 4500)
            async with engine.connect() as connection:
                assert await connection.run_sync(lambda sync: names(Database(sync))) == ["kept"]
            with pytest.raises(StoreError, match="run_sync"):
                Database(engine)
        finally:
            await engine.dispose()

    asyncio.run(main())


@pytest.mark.parametrize("schema", ["docs", 'Odd "name" 100%'])
def test_each_schema_holds_its_own_store(postgresql_url, open_database, open_engine, schema):
    inside, outside = open_database(postgresql_url, schema), open_database(postgresql_url)
    add(inside, "inside")
    with pytest.raises(NoStore):
        names(outside)
    assert inspect(open_engine(postgresql_url)).get_table_names() == []
    with inside.write():
        add(outside, "outside")
    with inside.read() as session:
        assert session.fetch(inside.statement(all_names)) == [("inside",)]
    assert names(outside) == ["outside"]


def test_sqlite_has_no_schemas(sqlite_url):
    with pytest.raises(StoreError, match="PostgreSQL"):
        Database(sqlite_url, "docs")
