"""Naming, creating and refusing databases."""

import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from sqlalchemy import make_url, text

from sgmlstore.errors import StoreError
from sgmlstore.storage.database import Database, NoStore, Statement
from tests.postgresql_server import administer, fresh_database
from tests.storage.plain_rows import add, names, names_in


def refuses(database, message):
    for use in (database.read, database.write, lambda: database.write(create=True)):
        with pytest.raises(StoreError, match=message):
            use()


def test_the_default_store(tmp_path, monkeypatch, open_database):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SGMLSTORE_DB", raising=False)
    add(open_database(), "default")
    monkeypatch.setenv("SGMLSTORE_DB", "odd ?#%41 é.db")
    database = open_database()
    monkeypatch.chdir("/")
    add(database, "named")
    assert names(open_database(tmp_path / "sgmlstore.db")) == ["default"]
    assert names(open_database(tmp_path / "odd ?#%41 é.db")) == ["named"]


def test_only_a_creating_write_makes_a_store(db_url, open_database):
    database = open_database(db_url)
    for use in (database.read, database.write):
        with pytest.raises(NoStore, match="no store"):
            use()
    assert not os.path.exists(make_url(db_url).database)
    with pytest.raises(ZeroDivisionError), database.write(create=True):
        raise ZeroDivisionError
    with pytest.raises(NoStore):
        database.read()


def test_opening_a_store_does_not_import_alembic(db_url, open_database):
    add(open_database(db_url))
    program = (
        "import sys; from sgmlstore.storage.database import Database; database = Database(sys.argv[1]);"
        "database.read().close(); database.write(create=True).close(); sys.exit('alembic' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, db_url], check=True)


def test_commits_are_durable(sqlite_url, postgresql_url, open_database):
    administer(
        postgresql_url, f"ALTER DATABASE {make_url(postgresql_url).database} SET synchronous_commit = off"
    )
    for url, question, answer in [
        (sqlite_url, "PRAGMA synchronous", 2),
        (sqlite_url, "PRAGMA journal_mode", "wal"),
        (postgresql_url, "SHOW synchronous_commit", "on"),
    ]:
        with open_database(url).write(create=True) as session:
            assert session.fetch(Statement(question, {})) == [(answer,)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_processes_create_one_store_at_once(db_url, open_database):
    add(open_database(":memory:"))  # so that the children need not import anything
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(4)

    def create(name):
        database = Database(db_url)
        barrier.wait()
        add(database, name)
        assert name in names(database)
        database.close()

    processes = [context.Process(target=create, args=[name]) for name in "abcd"]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4
    assert names(open_database(db_url)) == list("abcd")


def test_a_newer_store_is_refused_even_while_open(db_url, open_database):
    database = open_database(db_url)
    with database.write(create=True) as session:
        session.connection.execute(text("UPDATE sgmlstore_version SET version_num = '9999'"))
    refuses(database, "newer release")


def test_files_that_are_no_store_stay_untouched(tmp_path, open_database):
    newer, prose, short = tmp_path / "newer.db", tmp_path / "manual.sgml", tmp_path / "short"
    with closing(sqlite3.connect(newer)) as connection:
        connection.executescript("CREATE TABLE sgmlstore_version AS SELECT '9999' AS version_num")
    prose.write_text("<book>" * 1000)
    short.write_text("x")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    refuses(open_database(newer), "newer release")
    refuses(open_database(prose), "not a store")
    refuses(open_database(short), "not a store")
    refuses(open_database(tmp_path), "folder")
    with pytest.raises(StoreError, match="no folder"):
        add(open_database(tmp_path / "missing" / "store.db"))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_applications_file_keeps_its_journal_mode(tmp_path, open_database):
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.executescript("CREATE TABLE orders (id)")
        add(open_database(tmp_path / "app.db"), "a")
        assert connection.execute("SELECT name FROM sgmlstore_rule").fetchall() == [("a",)]
        assert connection.execute("PRAGMA journal_mode").fetchall() == [("delete",)]


def test_a_write_does_not_go_to_a_deleted_file(tmp_path, open_database):
    database = open_database(tmp_path / "store.db")
    add(database, "old")
    for path in tmp_path.iterdir():
        path.unlink()
    add(database, "new")
    assert names(open_database(tmp_path / "store.db")) == ["new"]


@contextmanager
def read_only(*paths):
    modes = {path: path.stat().st_mode for path in paths}
    for path in paths:
        path.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or 65534)  # no permission holds root back
    try:
        yield
    finally:
        os.seteuid(user)
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.fixture
def public_file():
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    with closing(Database(folder / "store.db")) as database:
        add(database, "a")
    (folder / "store.db").chmod(0o666)
    yield folder / "store.db"
    shutil.rmtree(folder)


@pytest.mark.parametrize("locked", ["file", "folder", "both"])
def test_a_read_only_store_can_be_read(public_file, locked):
    paths = {"file": [public_file], "folder": [public_file.parent], "both": [public_file, public_file.parent]}
    with read_only(*paths[locked]), closing(Database(public_file)) as database:
        assert names(database) == ["a"]
        with pytest.raises(StoreError, match=r"read-?only"):
            add(database, "b")
    assert list(public_file.parent.iterdir()) == [public_file]


def test_a_read_only_reader_follows_the_owners_writes(public_file, open_database):
    def write(name):
        with closing(Database(public_file)) as owner:
            add(owner, name)

    reader = open_database(public_file)
    with read_only(public_file, public_file.parent):
        assert names(reader) == ["a"]
    write("b")
    with read_only(public_file, public_file.parent):
        assert names(reader) == ["a", "b"]
        session = reader.read()
    write("c")
    with pytest.raises(StoreError, match="changed while"), session:
        names_in(session)


def test_a_read_only_role_can_read(postgresql_url, open_database):
    add(open_database(postgresql_url), "a")
    role = f"{make_url(postgresql_url).database}_reader"
    administer(postgresql_url, f"CREATE ROLE {role} LOGIN")
    database = open_database(make_url(postgresql_url).set(username=role))
    refuses(database, "permission denied")
    administer(postgresql_url, f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
    assert names(database) == ["a"]
    with pytest.raises(StoreError, match="permission denied"):
        add(database, "b")


def test_an_ordinary_role_can_create_a_store_in_its_schema(postgresql_url, open_database):
    role = f"{make_url(postgresql_url).database}_owner"
    administer(postgresql_url, f"CREATE ROLE {role} LOGIN; CREATE SCHEMA docs AUTHORIZATION {role}")
    database = open_database(make_url(postgresql_url).set(username=role), "docs")
    add(database, "a")
    assert names(database) == ["a"]


def test_another_encoding_is_refused(postgresql_server):
    with (
        fresh_database(postgresql_server, "TEMPLATE template0 ENCODING 'LATIN1'") as url,
        closing(Database(url)) as database,
        pytest.raises(StoreError, match="UTF8"),
    ):
        add(database)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@/db?host={folder}",
        "postgresql:///db?host={folder}&password=hunter2",
        "postgresql://me:x@hunter2@/db?host={folder}",
        "postgresql://me:hunter2@localhost:port/db",
        "postgresql://me:hunter2/db",
        "postgresql:/me:hunter2@/db",
        "mysql://me:hunter2@/db",
        "host={folder} password=hunter2",
    ],
)
def test_passwords_stay_out_of_messages(url, tmp_path):
    with pytest.raises(StoreError) as caught:
        Database(url.format(folder=tmp_path)).read()
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
