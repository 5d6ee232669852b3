"""Writing records to an ordinary SQL table."""

from __future__ import annotations

from typing import Literal, get_args

from sqlalchemy import Column, MetaData, Table, Text, insert, inspect

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.records import Records
from sgmlstore.extraction.rule import check_name
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import PREFIX

IfExists = Literal["fail", "append", "replace"]

_LONGEST_NAME = 63  # bytes; PostgreSQL silently shortens a longer one


def write_table(session: Session, records: Records, name: str, if_exists: IfExists) -> int:
    if if_exists not in get_args(IfExists):
        raise ExtractionError(f"if_exists is 'fail', 'append' or 'replace', not {if_exists!r}")
    if check_name(name, "table").lower().startswith(PREFIX):
        raise ExtractionError(
            f"tables whose names begin with {PREFIX} belong to the store; choose another name"
        )
    columns = [records.document_column, *records.fields]
    for each in (name, *columns):
        if len(each.encode()) > _LONGEST_NAME:
            raise ExtractionError(
                f"{each!r} is too long for a name in SQL: the limit is {_LONGEST_NAME} bytes"
            )
    connection, schema = session.connection, session.database.schema
    # Keys of our own: a field's name need not be fit for a bound parameter.
    keys = [f"c{place}" for place in range(len(columns))]
    parts = (Column(column, Text, key=key) for column, key in zip(columns, keys, strict=True))
    table = Table(name, MetaData(schema=schema), *parts)
    exists = inspect(connection).has_table(name, schema)
    if exists and if_exists == "fail":
        raise ExtractionError(f"the table {name!r} exists; ask for it to be replaced or appended to")
    if exists and if_exists == "replace":
        table.drop(connection)
    if not exists or if_exists == "replace":
        table.create(connection)
    count = 0
    for document, rows in records.found(session):
        values = [(document, *(row[it][0] if it in row else None for it in records.fields)) for row in rows]
        if values:
            connection.execute(insert(table), [dict(zip(keys, row, strict=True)) for row in values])
        count += len(values)
    return count
