"""Spreading a new store over the nodes of a Citus cluster. Citus does all the sharding."""

from functools import partial
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, TableClause, text

from sgmlstore.storage.postgresql import spelt_name
from sgmlstore.storage.session import Session
from sgmlstore.storage.statement import Statement
from sgmlstore.storage.tables import Tables

_DISTRIBUTE = text("SELECT create_distributed_table(:table, :column, colocate_with => :beside)")
_REPLICATE = text("SELECT create_reference_table(:table)")
_EXTENSION = Statement("SELECT 1 FROM pg_extension WHERE extname = 'citus'", {})
_known: WeakKeyDictionary[object, bool] = WeakKeyDictionary()


def has_citus(session: Session) -> bool:
    """Whether the database has the extension. It is asked once."""
    if session.database not in _known:
        _known[session.database] = bool(session.fetch(_EXTENSION))
    return _known[session.database]


def distribute(connection: Connection, tables: Tables, version_table: TableClause) -> None:
    """All rows of a document go to one worker, and every worker has a copy of the other tables.

    The state is among those, so that a reader finds it and the structure in one snapshot of one node.
    """
    spell = partial(spelt_name, connection)
    document = spell(tables.document)
    connection.execute(_DISTRIBUTE, {"table": document, "column": "id", "beside": "none"})
    connection.execute(_REPLICATE, {"table": spell(version_table)})
    for table in tables.metadata.sorted_tables:
        if "document" in table.c:
            connection.execute(_DISTRIBUTE, {"table": spell(table), "column": "document", "beside": document})
        elif table is not tables.document:
            connection.execute(_REPLICATE, {"table": spell(table)})
