"""A store in an application's own database."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import (
    BigInteger,
    Column,
    MetaData,
    Table,
    Text,
    create_engine,
    func,
    insert,
    inspect,
    make_url,
    select,
)
from sqlalchemy.ext.asyncio import create_async_engine

from sgmlstore import NotFound, Store

SPRING = b'<book><chapter id="c1"><title>Ink</title><para>red</para></chapter><chapter id="c2"/></book>'
# The same names along new paths, and a new name.
SUMMER = b'<part><chapter id="c3"><title>Paper</title><note><para>red rag</para></note></chapter></part>'

bookmark = Table(
    "bookmark",
    MetaData(),
    Column("reader", Text),
    Column("element", BigInteger),
    Column("document", Text),
    Column("anchor", Text),
)


@pytest.fixture
def store(host):
    bookmark.create(host)
    with Store(host) as store:
        store.load(SPRING, name="spring.xml")
        yield store


def rows(engine, statement):
    with engine.connect() as connection:
        return connection.execute(statement).all()


@pytest.mark.parametrize(
    ("key", "column"), [("ID(chapter)", "element"), ("DOCUMENT(chapter)", "document"), ("@id", "anchor")]
)
def test_a_query_joins_with_the_applications_table(host, store, key, column):
    store.load(SUMMER, name="summer.xml")
    ((chapter,),) = store.query("SELECT chapter FROM chapter WHERE @id = 'c3'")
    with host.begin() as connection:
        connection.execute(insert(bookmark).values(("ada", chapter.id, "summer.xml", "c3")))
    found = store.select(f"SELECT {key} AS k, chapter/title FROM chapter WHERE para LIKE :p", {"p": "red%"})
    statement = select(bookmark.c.reader, found.c.title).join(found, found.c.k == bookmark.c[column])
    assert rows(host, statement) == [("ada", "Paper")]


def test_two_selectables_in_one_statement_keep_their_own_parameters(host, store):
    store.load(SUMMER, name="summer.xml")
    dql = "SELECT chapter/title FROM chapter WHERE para = :p"
    one, two = store.select(dql, {"p": "red"}), store.select(dql, {"p": "red rag"})
    assert rows(host, select(one.c.title, two.c.title).join(two, one.c.title < two.c.title)) == [
        ("Ink", "Paper")
    ]


@pytest.mark.parametrize(
    "condition", ["para LIKE '%ed%'", "para CONTAINS 'red'", "para MATCH 'reds'", "@id != 'c2'"]
)
def test_a_kept_selectable_is_right_after_later_loads_and_deletes(host, store, condition):
    found = store.select(f"SELECT chapter/title FROM chapter WHERE {condition}")
    statement = select(found.c.title).order_by(found.c.title)
    assert rows(host, statement) == [("Ink",)]
    store.load(SUMMER, name="summer.xml")
    assert rows(host, statement) == [("Ink",), ("Paper",)]
    store.delete("spring.xml")
    assert rows(host, statement) == [("Paper",)]


def test_a_selectable_works_on_a_connection_that_the_store_never_used(host, store):
    found = store.select("SELECT UPPER(chapter/title) AS title FROM chapter WHERE para ILIKE 'RED'")
    with host.connect(), host.connect():
        assert rows(host, select(found)) == [("INK",)]


def test_a_selectable_sees_what_its_own_transaction_has_loaded(host, store):
    found = store.select("SELECT chapter/title FROM chapter WHERE para LIKE '%ag%'")
    with host.connect() as connection:
        Store(connection).load(SUMMER, name="summer.xml")
        assert connection.scalars(select(found)).all() == ["Paper"]


def test_a_selectable_needs_no_connection_but_the_one_that_runs_it(store, db_url):
    engine = create_engine(db_url, pool_size=1, max_overflow=0, pool_timeout=0.1)
    with engine.connect() as connection:
        of_a_closed_connection = Store(connection).select("SELECT title FROM book")
    for found in (of_a_closed_connection, Store(engine).select("SELECT title FROM book")):
        assert rows(engine, select(found)) == [("Ink",)]
    engine.dispose()


def test_an_id_never_comes_to_mean_another_element(store):
    ((title,),) = store.query("SELECT title FROM chapter")
    store.load(SUMMER, name="summer.xml")
    store.load(SPRING, name="spring.xml")
    fetched = store.element(title.id)
    assert (fetched.text, [child.name for child in fetched.parent.children]) == ("Ink", ["title", "para"])
    store.load(SPRING.replace(b"Ink", b"Oil"), name="spring.xml")
    with pytest.raises(NotFound):
        store.element(title.id)


@pytest.mark.parametrize(("ending", "kept"), [("commit", 1), ("rollback", 0)])
def test_a_load_ends_with_the_callers_transaction(host, store, ending, kept):
    with host.connect() as connection:
        inner = Store(connection)
        inner.load(SUMMER, name="summer.xml")
        connection.execute(insert(bookmark).values(reader="ada"))
        assert connection.scalars(select(inner.select("SELECT note FROM part"))).all() == ["red rag"]
        getattr(connection, ending)()
    assert len(store.documents()) == 1 + kept
    assert rows(host, select(func.count()).select_from(bookmark)) == [(kept,)]


def test_a_first_load_that_is_rolled_back_leaves_no_tables(host):
    with host.connect() as connection:
        Store(connection).load(SPRING, name="spring.xml")
    assert inspect(host).get_table_names() == []


def test_the_applications_engine_is_left_as_it_was(host):
    names = {
        "sqlite": ["PRAGMA journal_mode", "PRAGMA synchronous", "PRAGMA busy_timeout", "PRAGMA query_only"],
        "postgresql": ["SHOW search_path", "SHOW statement_timeout", "SHOW transaction_isolation"],
    }[host.name]

    def state():
        with host.connect() as connection:
            return host.pool, [connection.exec_driver_sql(name).scalar() for name in names]

    before = state()
    with Store(host, timeout=30) as store:
        store.load(SPRING, name="spring.xml")
        assert len(store.query("SELECT title FROM book").all()) == 1
    assert host.pool.checkedout() == 0
    assert state() == before


def test_threads_share_one_store(store):
    def work(number):
        store.load(f"<memo><n>{number}</n></memo>".encode(), name=f"{number}.xml")
        return store.query("SELECT DOCUMENT(n) FROM memo WHERE n = ?", [number]).all()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [[(f"{number}.xml",)] for number in range(8)]


def test_an_async_application(db_url):
    url = make_url(db_url)
    driver = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+psycopg"}[url.get_backend_name()]
    dql = "SELECT chapter/title FROM book WHERE para ILIKE 'RED'"

    async def application():
        engine = create_async_engine(url.set(drivername=driver))
        try:
            async with engine.begin() as connection:
                await connection.run_sync(lambda sync: Store(sync).load(SPRING, name="spring.xml"))
            async with engine.connect() as connection:
                queried = await connection.run_sync(
                    lambda sync: Store(sync).query(dql, elements="text").all()
                )
                found = await connection.run_sync(lambda sync: Store(sync).select(dql))
                return queried, (await connection.execute(select(found))).all()
        finally:
            await engine.dispose()

    assert asyncio.run(application()) == ([("Ink",)], [("Ink",)])


def test_a_result_shows_as_a_table_in_a_notebook(store):
    store.load(b"<memo>&lt;b&gt;</memo>", name="memo.xml")
    result = store.query("SELECT memo FROM memo")
    assert "<td>&lt;b&gt;</td>" in result._repr_html_()
    assert [str(row.memo) for row in result] == ["<b>"]
