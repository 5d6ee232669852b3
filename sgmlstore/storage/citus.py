"""Spreading a new store over the nodes of a Citus cluster. Citus does all the sharding."""

from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from sqlalchemy import TableClause, text

from sgmlstore.storage.databases.statement import Statement
from sgmlstore.storage.session import Session

_DISTRIBUTE = text("SELECT create_distributed_table(:table, :column, colocate_with => :beside)")
_REPLICATE = text("SELECT create_reference_table(:table)")
_IS_DISTRIBUTED = text("SELECT 1 FROM pg_dist_partition WHERE logicalrelid = CAST(:table AS regclass)")
_EXTENSION = Statement("SELECT 1 FROM pg_extension WHERE extname = 'citus'", {})
_known: WeakKeyDictionary[object, bool] = WeakKeyDictionary()


def has_citus(session: Session) -> bool:
    """Whether the database has the extension. It is asked once."""
    if session.database.backend == "sqlite":
        return False
    if session.database not in _known:
        _known[session.database] = bool(session.fetch(_EXTENSION))
    return _known[session.database]


@contextmanager
def across_nodes(session: Session) -> Iterator[Session]:
    """A reading session that sees one state of the whole store.

    Citus has no snapshot across nodes, so there `session` keeps writers from committing while another reads.
    """
    if not has_citus(session):
        yield session
        return
    session.take_lock()
    with session.database.read() as settled:
        yield settled


def is_distributed(session: Session, table: TableClause) -> bool:
    values = {"table": session.database.quoted(table)}
    return has_citus(session) and session.connection.scalar(_IS_DISTRIBUTED, values) is not None


def distribute(session: Session, version_table: TableClause) -> None:
    """All rows of a document go to one worker, and every worker has a copy of the other tables.

    The state is among those, so that a reader finds it and the structure in one snapshot of one node.
    Tables that are on the workers already are left alone.
    """
    quoted, tables = session.database.quoted, session.database.tables
    for table in (tables.document, version_table, *tables.metadata.sorted_tables):
        if is_distributed(session, table):
            continue
        if table is tables.document:
            session.connection.execute(
                _DISTRIBUTE, {"table": quoted(table), "column": "id", "beside": "none"}
            )
        elif "document" in table.c:
            values = {"table": quoted(table), "column": "document", "beside": quoted(tables.document)}
            session.connection.execute(_DISTRIBUTE, values)
        else:
            session.connection.execute(_REPLICATE, {"table": quoted(table)})
