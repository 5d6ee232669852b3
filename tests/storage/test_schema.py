from importlib.resources import files

from alembic.script import ScriptDirectory
from sqlalchemy import text

from sgmlstore.storage.revisions import REVISIONS, VERSION_TABLE

SCHEMA = {
    "sqlite": """
        SELECT tbl_name, sql FROM sqlite_master
        WHERE tbl_name NOT IN (SELECT name FROM pragma_table_list WHERE type IN ('virtual', 'shadow'))""",
    "postgresql": """
        SELECT table_name::text, concat_ws(' ', column_name, ordinal_position, data_type, is_nullable,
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
