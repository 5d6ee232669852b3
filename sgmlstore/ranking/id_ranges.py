"""Reading the rows of many ids, or ranges of ids, in one statement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Integer,
    Select,
    Text,
    any_,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    true,
)

from sgmlstore.storage.citus import has_citus
from sgmlstore.storage.databases.statement import Rows, Values
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import Tables

# Gives a SELECT from one table that has `id` and `document` columns. Its first column is never NULL.
Selection = Callable[[Tables], Select[Any]]

_KEY_COLUMNS = "id", "name", "document"


class IdRange(NamedTuple):
    """The ids from `first` to `last`, both included, within one document."""

    first: int
    last: int
    document: int


def merged_ranges(ranges: Iterable[IdRange]) -> list[IdRange]:
    """Sorts ranges, and joins those that overlap."""
    found: list[IdRange] = []
    for each in sorted(ranges):
        if not found or each.first > found[-1].last:
            found.append(each)
        elif each.last > found[-1].last:
            found[-1] = IdRange(found[-1].first, each.last, each.document)
    return found


def fetch_in_ranges(
    session: Session, selection: Selection, ranges: Sequence[IdRange], names: Iterable[int] = ()
) -> Rows:
    """The selected rows, in no order, and once for each range that has them. `names` becomes `listed`."""
    if not ranges:
        return []
    values = {"listed": id_list(session, names)}
    if session.database.backend == "sqlite":
        values["ranges"] = "{" + ",".join([f'"{first}":{last}' for first, last, _ in ranges]) + "}"
        rows = session.fetch(session.database.statement(_on_sqlite(selection)), values)
        return [row for row in rows if row[0] is not None]
    for name, ids in zip(IdRange._fields, zip(*ranges, strict=True), strict=True):
        values[name] = id_list(session, ids)
    return session.fetch(session.database.statement(_on_postgresql(selection, has_citus(session))), values)


def key_values(session: Session, keys: Mapping[int, tuple[int, int]]) -> Values:
    """The parameters of `at_keys`. `keys` has each id's name and document."""
    if session.database.backend == "sqlite":
        return {"keys": "{" + ",".join([f'"{row}":{name}' for row, (name, _) in keys.items()]) + "}"}
    columns = keys, *zip(*keys.values(), strict=True)
    return {name: id_list(session, ids) for name, ids in zip(_KEY_COLUMNS, columns, strict=True)}


def at_keys(tables: Tables, rows: Select[Any]) -> Select[Any]:
    """Limits a SELECT from a table that is keyed by name to some keys."""
    [table] = rows.get_final_froms()
    if tables.backend == "sqlite":
        keys = func.json_each(bindparam("keys")).table_valued("key", "value")
        is_key = (table.c.name == keys.c.value) & (table.c.id == cast(keys.c.key, Integer))
        # SQLite cannot reorder an outer join, so it seeks each key and does not scan the table.
        return rows.select_from(keys.outerjoin(table, is_key))
    keys = func.unnest(*map(id_array, _KEY_COLUMNS)).table_valued(*_KEY_COLUMNS).render_derived()
    return rows.where(*(table.c[column] == keys.c[column] for column in _KEY_COLUMNS))


def is_in_id_list(
    tables: Tables, column: ColumnElement[int], parameter: str = "listed"
) -> ColumnElement[bool]:
    """Whether a column is among the ids in a parameter, which `id_list` makes."""
    if tables.backend == "sqlite":
        return column.in_(select(func.json_each(bindparam(parameter)).table_valued("value")))
    return column == any_(id_array(parameter))


def id_list(session: Session, ids: Iterable[int]) -> str:
    """Ids as one text parameter, which the drivers send much faster than a list."""
    listed = ",".join(map(str, ids))
    return f"[{listed}]" if session.database.backend == "sqlite" else f"{{{listed}}}"


def fetch_texts(session: Session, ranges: Sequence[IdRange]) -> dict[int, str]:
    """The text rows in some ranges, by id and in order."""
    return dict(sorted(fetch_in_ranges(session, _texts, ranges)))


def _texts(tables: Tables) -> Select[Any]:
    return select(tables.text.c.id, tables.text.c.text)


def id_array(name: str) -> ColumnElement[Any]:
    """On PostgreSQL, a parameter that `id_list` makes."""
    return cast(cast(bindparam(name), Text), ARRAY(BigInteger))


@cache
def _on_sqlite(selection: Selection) -> Selection:
    def build(tables: Tables) -> Select[Any]:
        rows = selection(tables)
        [table] = rows.get_final_froms()
        ranges = func.json_each(bindparam("ranges")).table_valued("key", "value")
        inside = table.c.id.between(cast(ranges.c.key, Integer), ranges.c.value)
        # The planner would scan the table and test every range. It cannot reorder an outer join.
        joined = ranges.outerjoin(table, inside if rows.whereclause is None else inside & rows.whereclause)
        return select(*rows.selected_columns).select_from(joined)

    return build


@cache
def _on_postgresql(selection: Selection, is_distributed: bool) -> Selection:
    def build(tables: Tables) -> Select[Any]:
        rows = selection(tables)
        [table] = rows.get_final_froms()
        ranges = func.unnest(*map(id_array, IdRange._fields)).table_valued(*IdRange._fields).render_derived()
        rows = rows.where(
            table.c.document == ranges.c.document, table.c.id.between(ranges.c.first, ranges.c.last)
        )
        if is_distributed:
            # Citus cannot send a LATERAL to its workers. The list of documents spares it the other shards.
            return rows.where(table.c.document == any_(id_array("document")))
        # The planner misjudges ranges of ids. OFFSET makes it seek each range in the index.
        found = rows.correlate(ranges).offset(literal_column("0")).lateral()
        return select(found).select_from(ranges.join(found, true()))

    return build
