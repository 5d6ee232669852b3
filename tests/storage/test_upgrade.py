"""What a release stored opens whole, without its source files. kept_store.py wrote those stores."""

import gzip
import json
import subprocess
import sys

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import create_engine, make_url, text

from sgmlstore import Store, StoreError
from tests.postgresql_server import administer
from tests.storage.kept_store import RELEASES, SOURCES, description

KEPT = json.loads(gzip.decompress((RELEASES / "0.1.0.json.gz").read_bytes()))
DISTRIBUTED = ["tag", "attribute", "text", "page", "saved_snippet"]


@pytest.fixture
def old_url(db_url):
    """A store of format 1."""
    url = make_url(db_url)
    if url.get_backend_name() == "sqlite":
        with open(url.database, "wb") as file:
            file.write(gzip.decompress((RELEASES / "0.1.0.db.gz").read_bytes()))
        return db_url
    engine = create_engine(db_url)
    with engine.begin() as connection:
        first = __import__("sgmlstore.migrations.versions.0001_create_the_tables", fromlist=["upgrade"])
        first.upgrade(Operations(MigrationContext.configure(connection)), None)
        connection.execute(text("CREATE TABLE sgmlstore_version (version_num varchar(32) PRIMARY KEY)"))
        connection.execute(text("DELETE FROM sgmlstore_state"))
        if connection.scalar(text("SELECT 1 FROM pg_extension WHERE extname = 'citus'")):
            distribute(connection)
        for table, rows in KEPT["postgresql"].items():
            with connection.connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(rows)
    engine.dispose()
    return db_url


def distribute(connection):
    connection.execute(
        text("SELECT create_distributed_table('sgmlstore_document', 'id', colocate_with => 'none')")
    )
    for table in KEPT["postgresql"].keys() - {"sgmlstore_document"}:
        call = f"create_distributed_table('{table}', 'document', colocate_with => 'sgmlstore_document')"
        is_distributed = table.removeprefix("sgmlstore_") in DISTRIBUTED
        connection.execute(text(f"SELECT {call if is_distributed else f'create_reference_table({table!r})'}"))


def texts(store, query):
    return [value for (value,) in store.query(query, elements="text")]


def test_it_opens_whole_with_text_and_words_made_again(old_url):
    with Store(old_url) as store:
        progress = []
        store.database.on_upgrade = lambda done, total: progress.append((done, total))
        assert description(store) == KEPT["description"]
        assert progress[-1][0] == progress[-1][1] > 0
        assert store.check() == []
        assert texts(store, "SELECT abstract FROM article") == ["First ends. Second starts."]
        assert texts(store, "SELECT aff FROM aff WHERE aff CONTAINS 'Department'") == [
            "1 Department of Botany"
        ]
        assert len(texts(store, "SELECT p FROM p WHERE p CONTAINS 'الكتاب don''t \U00031350'")) == 1
        assert ("كتاب", "book") in store.search_settings.synonyms
        store.load(b"<more>words</more>", name="more.xml", meta={"k": "v"})
        store.delete("more.xml", *SOURCES)
        assert (store.documents(), store.check()) == ([], [])


@pytest.mark.parametrize("db_url", ["postgresql"], indirect=True)
def test_the_owner_and_the_readers_keep_their_rights_whoever_upgrades(old_url):
    url = make_url(old_url)
    owner, reader = f"{url.database}_owner", f"{url.database}_reader"
    administer(url, f"CREATE ROLE {owner} LOGIN; CREATE ROLE {reader} LOGIN")
    for table in KEPT["postgresql"]:
        administer(url, f"ALTER TABLE {table} OWNER TO {owner}; GRANT SELECT ON {table} TO {reader}")
    with Store(url) as store:
        count = len(store.documents())
    with Store(url.set(username=owner)) as store:
        store.load(b"<more/>", name="more.xml", meta={"k": "v"})
    with Store(url.set(username=reader)) as store:
        assert store.documents()[count].meta == {"k": "v"}


KILLED = """
import os, sys
from sgmlstore import Store
store = Store(sys.argv[1])
store.database.on_upgrade = lambda done, total: done * 2 > total and os.kill(os.getpid(), 9)
store.documents()
"""


def revision(url):
    engine = create_engine(url)
    with engine.connect() as connection:
        found = connection.execute(
            text("SELECT version_num, (SELECT count(*) FROM sgmlstore_tag) FROM sgmlstore_version")
        ).one()
    engine.dispose()
    return tuple(found)


def test_a_kill_leaves_the_old_store(old_url):
    before = revision(old_url)
    assert subprocess.run([sys.executable, "-c", KILLED, old_url], check=False).returncode == -9
    assert revision(old_url) == before
    with Store(old_url) as store:
        assert (description(store), store.check()) == (KEPT["description"], [])


def test_a_read_only_store_says_how_to_upgrade(old_url):
    url = make_url(old_url)
    if url.get_backend_name() == "sqlite":
        url = f"sqlite:///file:{url.database}?mode=ro&uri=true"
    else:
        options = url.query.get("options", "") + " -c default_transaction_read_only=on"
        url = url.update_query_dict({"options": options}).render_as_string(hide_password=False)
    with Store(url) as store, pytest.raises(StoreError, match=r"must be upgraded.*sgmlstore list"):
        store.documents()


@pytest.mark.parametrize("db_url", ["sqlite"], indirect=True)
def test_damaged_pages_stop_the_upgrade_and_are_named(old_url):
    engine = create_engine(old_url)
    with engine.begin() as connection:
        connection.execute(
            text("UPDATE sgmlstore_page SET content = substr(content, 1, 20) WHERE document = 5")
        )
    engine.dispose()
    with Store(old_url) as store, pytest.raises(StoreError, match=r"the pages of .* are damaged"):
        store.documents()
    assert revision(old_url)[0] == "0001"
