"""Which revision of the tables a database holds, and bringing it up to date."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from sqlalchemy import Connection, Select, TableClause, column, inspect, select, table, text
from sqlalchemy.schema import CreateSchema

from sgmlstore.errors import StoreError
from sgmlstore.storage.citus import distribute, has_citus, is_distributed
from sgmlstore.storage.databases.statement import Statement
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import PREFIX, Tables

VERSION_TABLE = f"{PREFIX}version"
# The files in migrations/versions, oldest first. Listed here so that opening a store need not import Alembic.
REVISIONS = ("0001", "0002")


def version_table(schema: str | None) -> TableClause:
    return table(VERSION_TABLE, column("version_num"), schema=schema)


_FIND_VERSION_TABLE = {
    "sqlite": "SELECT 1 FROM sqlite_master WHERE name = :name",
    "postgresql": """
        SELECT 1 FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE relname = %(name)s AND coalesce(nspname = %(schema)s, pg_table_is_visible(pg_class.oid))""",
}


def _revision(tables: Tables) -> Select[Any]:
    return select(version_table(tables.metadata.schema))


def stored_revision(session: Session) -> str | None:
    """None where the database holds no store."""
    database = session.database
    find = Statement(
        _FIND_VERSION_TABLE[database.backend], {"name": VERSION_TABLE, "schema": database.schema}
    )
    rows = session.fetch(find) and session.fetch(database.statement(_revision))
    return rows[0][0] if rows else None


def create_tables(session: Session) -> None:
    """Make the tables, inside the session's transaction."""
    database = session.database
    if database.backend == "postgresql":
        _prepare_postgresql(session.connection, database.schema)
    upgrade(session.connection, database.schema)
    if has_citus(session):
        distribute(session, version_table(database.schema))


def upgrade_store(session: Session) -> None:
    """Bring a store of an earlier release up to date, inside the session's transaction."""
    from sgmlstore.storage.maintenance.upgrade import finish_upgrade

    database, was_format_1 = session.database, stored_revision(session) == "0001"
    database.on_upgrade(0, 0)
    upgrade(session.connection, database.schema)
    if is_distributed(session, database.tables.document):
        distribute(session, version_table(database.schema))
    if was_format_1:
        finish_upgrade(session, database.on_upgrade)


def read_only_message(name: str) -> str:
    return (
        f"{name} was written by an earlier release and must be upgraded, but it is read-only. Run any "
        "command on it once with the right to write, such as `sgmlstore list`; or do that on a copy of it"
    )


def import_migrations() -> None:
    """Importing Alembic is most of the time that creating a store takes."""
    import_module("alembic")


def upgrade(connection: Connection, schema: str | None) -> None:
    """Run the revisions that are due, inside the connection's transaction."""
    from importlib.resources import files

    from alembic.migration import MigrationContext, MigrationStep
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(files("sgmlstore.migrations")))

    def steps(current: tuple[str, ...], _: MigrationContext) -> list[MigrationStep]:
        due = reversed(list(scripts.iterate_revisions("head", current or None)))
        return [MigrationStep.upgrade_from_script(scripts.revision_map, script) for script in due]

    options = {"version_table": VERSION_TABLE, "version_table_schema": schema, "fn": steps}
    context = MigrationContext.configure(connection, opts=options)
    context.run_migrations(op=Operations(context), schema=schema)


def _prepare_postgresql(connection: Connection, schema: str | None) -> None:
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise StoreError(f"a store needs a database whose encoding is UTF8, and this one's is {encoding}")
    # IF NOT EXISTS would ask for the right to create schemas even where this one is there.
    if schema is not None and not inspect(connection).has_schema(schema):
        connection.execute(CreateSchema(schema))
