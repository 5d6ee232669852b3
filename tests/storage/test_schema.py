import re
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import text

from sgmlstore.errors import StoreError
from sgmlstore.storage.databases.statement import Statement
from sgmlstore.storage.revisions import REVISIONS, VERSION_TABLE
from sgmlstore.storage.tables import PREFIX
from tests.loading.tables import index_of
from tests.storage.plain_rows import add

SCHEMA = {
    "sqlite": """
        SELECT list.name, json_array(wr, info.name, info.type, "notnull", dflt_value, pk)
        FROM pragma_table_list AS list, pragma_table_info(list.name) AS info
        WHERE list.type = 'table' AND list.name LIKE 'sgmlstore%'
        UNION ALL SELECT tbl_name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL""",
    "postgresql": """
        SELECT table_name::text, concat_ws(' ', column_name, data_type, is_nullable,
                                           collation_name, column_default)
        FROM information_schema.columns WHERE table_schema = current_schema()
        UNION ALL SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = current_schema()""",
}


def test_the_migrations_build_the_declared_tables(db_url, open_database, open_engine):
    database = open_database(db_url)

    def schema_of(connection):
        rows = connection.execute(text(SCHEMA[database.backend]))
        return {(table, sql) for table, sql in rows if table != VERSION_TABLE}

    session = database.write(create=True)
    migrated = schema_of(session.connection)
    session.close()
    with open_engine(db_url).begin() as connection:
        database.tables.metadata.create_all(connection, checkfirst=False)
        assert migrated == schema_of(connection)
    assert {table for table, _ in migrated} >= set(database.tables.metadata.tables)


def test_the_list_of_revisions_is_complete():
    scripts = ScriptDirectory(str(files("sgmlstore.migrations")))
    assert tuple(script.revision for script in scripts.walk_revisions())[::-1] == REVISIONS


LATER_REVISION = """
import sqlalchemy as sa

revision, down_revision = "later", "{last}"


def upgrade(op, schema):
    op.add_column("sgmlstore_rule", sa.Column("note", sa.Text), schema=schema)
    {more}
"""


def test_an_upgrade_happens_on_first_use_and_wholly_or_not_at_all(
    db_url, open_database, tmp_path, monkeypatch
):
    database = open_database(db_url)
    add(database, "kept")
    shutil.copytree(str(files("sgmlstore.migrations")), tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr("importlib.resources.files", lambda _: tmp_path)
    monkeypatch.setattr("sgmlstore.storage.database.REVISIONS", (*REVISIONS, "later"))
    later = tmp_path / "versions" / "later.py"
    later.write_text(LATER_REVISION.format(last=REVISIONS[-1], more="op.execute('nonsense')"))
    with pytest.raises(StoreError, match="nonsense"):
        database.read()
    later.write_text(LATER_REVISION.format(last=REVISIONS[-1], more=""))
    with database.read() as session:
        assert session.fetch(Statement("SELECT name, note FROM sgmlstore_rule", {})) == [("kept", None)]


def test_the_documented_sql_works(store):
    page = (Path(__file__).parents[2] / "docs" / "tables.md").read_text(encoding="utf-8")
    [example] = re.findall("```sql(.*?)```", page, re.DOTALL)
    if store.database.backend == "sqlite":
        example = example.replace("string_agg", "group_concat")
    chapters = "<chapter><title>A</title><s><title>B</title></s></chapter>"
    chapters += "<chapter><title>A title that is too <em>long</em> to be a value</title></chapter>"
    store.load(f"<book>{chapters}</book>".encode(), name="b.xml")
    with store.database.read() as session:
        assert session.fetch(Statement(example, {})) == [
            ("b.xml", "A"),
            ("b.xml", "A title that is too long to be a value"),
        ]
    assert all(f"`{name.removeprefix(PREFIX)}`" in page for name in store.database.tables.metadata.tables)


def test_the_documented_terms_are_those_stored(store):
    page = (Path(__file__).parents[2] / "docs" / "tables.md").read_text(encoding="utf-8")
    store.load(b"<p>On <em>print</em>ing ink</p>", name="p.xml")
    documented = {
        int(row): terms.split() for row, terms in re.findall(r"(?m)^\| (\d) \| .* \| `(.*)` \|$", page)
    }
    if store.database.backend == "sqlite":
        documented[4].remove("·")
    assert index_of(store) == documented
