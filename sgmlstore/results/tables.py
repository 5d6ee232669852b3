"""Writing rows to an ordinary SQL table beside the store's own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, get_args

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Float,
    Integer,
    MetaData,
    Numeric,
    Table,
    Text,
    insert,
    inspect,
)
from sqlalchemy.types import TypeEngine

from sgmlstore.errors import Error
from sgmlstore.results.columns import Columns, ColumnType, typed_columns
from sgmlstore.results.result import Result
from sgmlstore.storage.databases.spool import spooled
from sgmlstore.storage.tables import PREFIX

if TYPE_CHECKING:
    from sgmlstore.storage.database import Database
    from sgmlstore.storage.session import Session

IfExists = Literal["fail", "append", "replace"]

_LONGEST_NAME = 63  # bytes; PostgreSQL silently shortens a longer one
_NUMBER_TYPES = (ColumnType.INTEGER, ColumnType.REAL)
_SQL_TYPES: dict[ColumnType, TypeEngine[Any]] = {
    ColumnType.TEXT: Text(),
    ColumnType.INTEGER: BigInteger(),
    ColumnType.REAL: Double(),
    ColumnType.BOOLEAN: Boolean(),
    ColumnType.LIST: JSON(none_as_null=True).with_variant(ARRAY(Text), "postgresql"),
}


class TableError(Error):
    """Rows that cannot be written to the table that was named."""


def write_result(database: Database, result: Result, name: str, if_exists: IfExists) -> int:
    if not isinstance(result, Result):
        raise TableError(f"write_table takes the result of a query, not {type(result).__name__}")
    with result:
        types, batches = typed_columns(result.kinds, result.tuples(text_will_do=True))
        # The query ends before the write begins, so that the two never wait for each other's locks.
        batches = spooled(batches)
    with database.write() as session:
        return write_table(session, name, result.columns, types, batches, if_exists)


def write_table(
    session: Session,
    name: str,
    columns: Sequence[str],
    types: Sequence[ColumnType],
    batches: Iterable[Columns],
    if_exists: IfExists,
) -> int:
    """Writes what `typed_columns` gives, and returns the number of rows."""
    if if_exists not in get_args(IfExists):
        raise TableError(f"if_exists is 'fail', 'append' or 'replace', not {if_exists!r}")
    _check_names(name, columns)
    connection, schema = session.connection, session.database.schema
    inspector = inspect(connection)
    exists = inspector.has_table(name, schema)
    if exists and if_exists == "fail":
        raise TableError(f"the table {name!r} exists; ask for it to be replaced or appended to")
    appends = exists and if_exists == "append"
    if appends:
        present = {column["name"]: column["type"] for column in inspector.get_columns(name, schema)}
        _check_fit(name, present, dict(zip(columns, types, strict=True)))
    # A column's name need not be fit for a bound parameter, so each has a key of its own.
    keys = [f"c{place}" for place in range(len(columns))]
    parts = zip(columns, map(_SQL_TYPES.__getitem__, types), keys, strict=True)
    table = Table(
        name, MetaData(schema=schema), *(Column(column, type, key=key) for column, type, key in parts)
    )
    if not appends:
        table.drop(connection, checkfirst=True)
        table.create(connection)
    count = 0
    for batch in batches:
        rows = [dict(zip(keys, row, strict=True)) for row in zip(*batch, strict=True)]
        connection.execute(insert(table), rows)
        count += len(rows)
    return count


def _check_names(table: object, columns: Sequence[str]) -> None:
    if not isinstance(table, str) or not table.strip() or not table.isprintable():
        raise TableError(f"the name of a table is made of printable characters, not {str(table)[:60]!r}")
    if table.lower().startswith(PREFIX):
        raise TableError(f"tables whose names begin with {PREFIX} belong to the store; choose another name")
    for name in (table, *columns):
        if len(name.encode()) > _LONGEST_NAME:
            raise TableError(f"{name!r} is too long for a name in SQL: the limit is {_LONGEST_NAME} bytes")


def _check_fit(table: str, present: dict[str, TypeEngine[Any]], wanted: dict[str, ColumnType]) -> None:
    """Refuses what a database would round or convert without a word."""
    present = {name.lower(): type for name, type in present.items()}
    for name, type in wanted.items():
        if name.lower() not in present:
            raise TableError(f"the table {table!r} has no column {name!r}; it has {', '.join(present)}")
        column = present[name.lower()]
        if isinstance(column, Integer):
            holds, fits = "whole numbers", type in (ColumnType.INTEGER, ColumnType.BOOLEAN)
        else:
            holds, fits = "numbers", not isinstance(column, Numeric | Float) or type in _NUMBER_TYPES
        if not fits:
            raise TableError(
                f"the column {name!r} of {table!r} holds {holds}, and these rows have {type.value}; "
                "change the column's type, CAST the values, or replace the table"
            )
