"""Databases, URLs and engines that are set up differently from ours."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import quote

import pytest
from sqlalchemy import make_url, select, text

from sgmlstore import Store, StoreError
from sgmlstore.storage.databases.sqlite import SqliteLease, file_uri
from tests.postgresql_server import administer
from tests.storage.plain_rows import add, names


def test_an_old_sqlite_is_told_the_version_that_it_needs(tmp_path, open_database, open_engine, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    for target in (tmp_path / "store.db", ":memory:", open_engine("sqlite://")):
        with pytest.raises(StoreError, match=r"needs SQLite 3\.40 or later.*3\.31\.1"):
            add(open_database(target))


def test_a_utf_16_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.executescript("PRAGMA encoding = 'UTF-16le'; CREATE TABLE orders (id)")
        with Store(tmp_path / "app.db") as store, pytest.raises(StoreError, match=r"UTF-8.*UTF-16le"):
            store.load(b"<a/>", name="a")
        assert connection.execute("SELECT name FROM sqlite_master").fetchall() == [("orders",)]


def test_a_store_that_is_already_in_utf_16_can_be_copied_but_not_queried(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.executescript("PRAGMA encoding = 'UTF-16le'; CREATE TABLE orders (id)")
    with Store(tmp_path / "app.db") as store, Store(tmp_path / "new.db") as new:
        with monkeypatch.context() as as_in_the_first_release:
            as_in_the_first_release.setattr(SqliteLease, "require_utf8", lambda lease: None)
            store.load("<a><b>Ā</b><b>b</b></a>".encode(), name="a")
        with pytest.raises(StoreError, match="sgmlstore copy"):
            store.query("SELECT b FROM a ORDER BY b")
        store.copy_to(tmp_path / "new.db")
        assert new.query("SELECT b FROM a ORDER BY b", elements="text").all() == [("b",), ("Ā",)]


def test_file_uris_have_no_host(tmp_path):
    assert file_uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db"
    assert file_uri(PureWindowsPath(r"C:\docs\a#.db")) == "file:///C:/docs/a%23.db"
    # SQLite takes the form that a UNC path gets.
    sqlite3.connect(file_uri(PurePosixPath(f"/{tmp_path}/a?.db")), uri=True).close()
    assert (tmp_path / "a?.db").exists()


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://postgres@{socket}/{name}",
        "postgresql://postgres@{socket}:5432/{name}",
        "postgres://postgres@{missing},{socket}/{name}",
        "postgresql://postgres:a%2Cb%40@{missing}:1,{socket}:5432/{name}?target_session_attrs=read-write",
        "postgresql://{missing}:1,{socket}/{name}?user=postgres",
        "postgresql://postgres@/{name}?host={missing},{socket}",
        "postgresql+psycopg://postgres@/{name}?host={missing}:1&host={socket}:5432",
    ],
)
def test_libpq_urls(postgresql_url, open_database, tmp_path, form):
    url = make_url(postgresql_url)
    socket, missing = (quote(str(folder), safe="") for folder in (url.query["host"], tmp_path))
    add(open_database(form.format(socket=socket, missing=missing, name=url.database)), "a")
    assert names(open_database(url)) == ["a"]


def test_a_latin_1_client_encoding(postgresql_url, open_engine):
    administer(
        postgresql_url, f"ALTER DATABASE {make_url(postgresql_url).database} SET client_encoding = LATIN1"
    )
    engine = open_engine(postgresql_url)
    with engine.begin() as connection:
        connection.execute(text("SELECT 1"))
        for number, target in enumerate((f"{postgresql_url}&client_encoding=latin1", engine, connection)):
            with Store(target) as store:
                store.load(f"<章 n='{number}'>印刷 é</章>".encode(), name="印刷")
                found = store.query("SELECT 章 FROM 章 WHERE 章 LIKE :p", {"p": "印%"}, elements="text")
                assert found.all() == [("印刷 é",)]
        assert connection.scalar(text("SHOW client_encoding")) == "LATIN1"
    with engine.connect() as connection:
        assert connection.scalar(text("SHOW client_encoding")) == "LATIN1"


def test_a_schema_translate_map_chooses_the_store(postgresql_url, open_engine):
    def texts(store):
        return store.query("SELECT a FROM a", elements="text").all(), store.check()

    plain = open_engine(postgresql_url)
    schema_map = {None: "tenant", "tenant": "elsewhere"}
    mapped = plain.execution_options(schema_translate_map=schema_map)
    Store(plain).load(b"<a>public</a>", name="public")
    Store(mapped).load(b"<a>one</a>", name="one")
    with mapped.begin() as connection:
        Store(connection).load(b"<a>two</a>", name="two")
        Store(connection).delete("one")
        assert connection.get_execution_options()["schema_translate_map"] == schema_map
        assert connection.execute(select(Store(connection).select("SELECT a FROM a"))).all() == [("two",)]
    assert texts(Store(plain)) == ([("public",)], [])
    assert texts(Store(mapped)) == texts(Store(plain, schema="tenant")) == ([("two",)], [])


def test_a_store_does_not_follow_a_connection_to_another_tenant(postgresql_url, open_engine):
    with open_engine(postgresql_url).connect() as connection:
        store = Store(connection)
        connection.execution_options(schema_translate_map={None: "tenant"})
        with pytest.raises(StoreError, match="schema_translate_map"):
            store.load(b"<a/>", name="a")


def test_a_schema_translate_map_on_sqlite(sqlite_url, open_engine):
    with pytest.raises(StoreError, match="PostgreSQL"):
        Store(open_engine(sqlite_url).execution_options(schema_translate_map={None: "attached"}))


def test_engines_that_the_store_never_met_get_no_listener():
    program = """
from sqlalchemy import create_engine
from sgmlstore import Store
store = Store(create_engine("sqlite://"))
store.load(b"<a/>", name="a")
store.select("SELECT a FROM a")
other = create_engine("sqlite://")
assert not other.dispatch.before_execute and not other.dialect.dispatch.do_execute
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_selectable_runs_on_another_engine_to_the_same_database(store, db_url, open_engine):
    store.load("<a>é</a>".encode(), name="a")
    found, engine = store.select("SELECT UPPER(a) FROM a WHERE a ILIKE 'É'"), open_engine(db_url)
    with engine.connect() as one, engine.connect() as two:
        assert one.execute(select(found)).all() == two.execute(select(found)).all() == [("É",)]


def test_the_process_keeps_no_deleted_text(sqlite_url):
    program = """
import gc, sys
from sgmlstore import Store
store, word = Store(sys.argv[1]), "Quoin" + "key"
store.load(f'<book><p n="{word}s">Ink {word}s <em>{word}s</em></p><p>Paper</p></book>'.encode(), name="b")
store.query("SELECT p, MARKUP(p) FROM book").all(), store.export("b"), store.export("b", xml=True)
store.search("ink"), store.snippet("b", "ink"), list(store.chunks())
list(store.extract(store.learn("b", [{"text": "Paper"}])))
store.delete("b")
gc.collect()
found, seen = gc.get_objects(), set()
while found:
    if id(each := found.pop()) not in seen:
        seen.add(id(each))
        found += gc.get_referents(each)
        assert not (isinstance(each, str | bytes) and f"{word}s".lower() in str(each).lower()), each
"""
    subprocess.run([sys.executable, "-c", program, sqlite_url], check=True)
