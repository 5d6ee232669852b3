"""Copies and backups hold what the original held."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from sqlalchemy import make_url

from sgmlstore import Store
from sgmlstore.errors import StoreError
from sgmlstore.storage.maintenance.transfer import copy_store
from tests.postgresql_server import fresh_database
from tests.storage.sample_store import SOURCES, fill

QUERIES = [
    "SELECT p FROM book ORDER BY p",
    "SELECT MIN(p), MAX(p) FROM book",
    "SELECT LOWER(p), COUNT(*) FROM p GROUP BY 1 ORDER BY 1",
    "SELECT p FROM p WHERE p > 'a' AND p < 'zz'",
    "SELECT p FROM p WHERE p ILIKE 'ä%' OR p REGEXP '^[A-Z]'",
    "SELECT ID(title), title FROM book WHERE title LIKE '%rintin%' AND price > 12",
    "SELECT ID(p), PATH(p) FROM p WHERE p CONTAINS 'phrase across tags' OR p CONTAINS '印刷'",
    "SELECT @lang FROM book WHERE @note CONTAINS 'long long'",
]


def contents(store):
    assert store.check() == []
    return (
        [(document.id, document.name, store.export(document.name)) for document in store.documents()],
        [store.query(query, elements="text").all() for query in QUERIES],
        [dict(record) for record in store.extract("teas", "page.html")],
        store.search_settings.language,
    )


@pytest.fixture(scope="module")
def expected():
    with Store(":memory:") as store:
        return contents(fill(store))


def test_a_copy_there_and_back_keeps_everything(db_url, tmp_path, expected, monkeypatch):
    with Store(":memory:") as first, Store(db_url) as second, Store(tmp_path / "third.db") as third:
        assert copy_store(fill(first).database, second.database) == 5
        copy_store(second.database, third.database)
        for store in (second, third):
            assert contents(store) == expected
            store.load(SOURCES["book.xml"].encode(), name="book.xml")
            assert contents(store) == expected
            store.delete("book.xml")
            store.load(b"<more>words</more>", name="more.xml")
            assert store.check() == []


def test_a_copy_goes_only_from_a_store_to_an_unused_database(store, tmp_path):
    with Store(tmp_path / "other.db") as other:
        with pytest.raises(StoreError, match="no store"):
            copy_store(store.database, other.database)
        assert list(tmp_path.iterdir()) == []
        store.load(b"<a/>", name="a.xml")
        other.load(b"<b/>", name="b.xml")
        other.delete("b.xml")
        for target in (store, other):
            with pytest.raises(StoreError, match="already holds"):
                copy_store(store.database, target.database)
    assert [document.name for document in store.documents()] == ["a.xml"]


def test_backup_of_an_open_sqlite_store(tmp_path, expected):
    with Store(tmp_path / "docs.db") as store, closing(sqlite3.connect(tmp_path / "docs.db")) as connection:
        fill(store)
        with closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
            connection.backup(backup)
    with Store(tmp_path / "backup.db") as restored:
        assert contents(restored) == expected


def test_dump_and_restore_on_postgresql(postgresql_server, postgresql_url, require_tool, tmp_path, expected):
    def run(program, url, *arguments):
        url = make_url(url).set(drivername="postgresql").render_as_string(hide_password=False)
        subprocess.run([require_tool(program), "--dbname", url, *arguments], check=True, cwd=tmp_path)

    with Store(postgresql_url) as store:
        fill(store)
    run("pg_dump", postgresql_url, "--format=custom", "--table=sgmlstore_*", "--file=docs.dump")
    with fresh_database(postgresql_server) as url, Store(url) as restored:
        run("pg_restore", url, "--single-transaction", "docs.dump")
        assert contents(restored) == expected


def test_another_collation_gives_the_same_rows(postgresql_server, expected):
    turkish = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr'"
    with fresh_database(postgresql_server, turkish) as url, Store(url) as store:
        assert contents(fill(store)) == expected
