"""Conditions that choose rows by a long list, or by the documents that they belong to."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ARRAY, ColumnElement, Table, any_, bindparam, cast, column, func, select

from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def is_listed(tables: Tables, value: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """Whether a column's value is in a parameter that `listed` made."""
    if tables.backend == "sqlite":
        return value.in_(select(column("value")).select_from(func.json_each(bindparam(parameter))))
    return value == any_(cast(bindparam(parameter), ARRAY(value.type)))


def listed(session: Session, values: Iterable[Any]) -> str | list[Any]:
    return json.dumps(list(values)) if session.database.backend == "sqlite" else list(values)


class Extent(NamedTuple):
    """Consecutive documents, and the ids of their pieces."""

    first_document: int
    last_document: int
    first_id: int
    last_id: int


def in_extent(tables: Tables, table: Table) -> ColumnElement[bool]:
    """Whether a row belongs to the Extent whose fields are the parameters, asked so that its key helps."""
    if tables.backend == "sqlite":
        return table.c.id.between(bindparam("first_id"), bindparam("last_id"))
    return table.c.document.between(bindparam("first_document"), bindparam("last_document"))
