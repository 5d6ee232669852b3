"""Copying a whole store into another database, of the same kind or not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlalchemy import Table, delete, literal_column, select

from sgmlstore.errors import StoreError
from sgmlstore.storage.citus import across_nodes
from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.maintenance.rebuild import rebuild
from sgmlstore.storage.maintenance.stored_pages import stored_documents
from sgmlstore.storage.tables import PREFIX

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session, SessionSource

_MADE_FROM_PAGES = ("tag", "attribute", "text", "vocabulary", "posting")


def copy_store(source: SessionSource, target: SessionSource) -> int:
    """Copy one snapshot in one transaction, and give the number of documents.

    Names, element ids, metadata, rules and settings stay as they are. What follows from the pages is made
    again from them, as each kind of database keeps it in its own way.
    """
    with source.read() as first, target.write(create=True) as writing:
        _require_unused(writing)
        tables = target.tables
        writing.connection.execute(delete(tables.state))
        with across_nodes(first) as reading:
            for table in tables.metadata.sorted_tables:
                if table.name.removeprefix(PREFIX) not in _MADE_FROM_PAGES:
                    _copy_table(reading, writing, table)
            documents = stored_documents(reading)
        rebuild(writing, documents, lambda *_: None)
    return len(documents)


def _require_unused(session: Session) -> None:
    # A store whose documents were all deleted will not do either: its ids would come to mean other elements.
    database, state = session.database, session.database.tables.state
    for table in database.tables.metadata.sorted_tables:
        rows = select(table).where(state.c.next_id > 1) if table is state else select(table).limit(1)
        if session.fetch(database.prepare(rows)):
            raise StoreError(
                f"{database.name} already holds a store; copy into a new file, database or schema"
            )


def _copy_table(reading: Session, writing: Session, table: Table) -> None:
    tables = reading.database.tables
    [original] = [each for each in tables.metadata.sorted_tables if each.name == table.name]
    zeroed = COUNTS if original is tables.structure else ()
    columns = (literal_column("0") if column.name in zeroed else column for column in original.c)
    batches = reading.stream(reading.database.prepare(select(*columns).order_by(*original.primary_key)))
    writing.copy(table, original.c.keys(), (row for batch in batches for row in batch))
