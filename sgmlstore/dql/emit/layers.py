"""A SELECT as a stack of layers.

Each reads the one below as a subquery, which has just the columns asked of it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sgmlstore.dql.emit.fragments import NUMERIC, SqlType, SqlValue, View
from sgmlstore.dql.emit.scope import SqlScope, SqlWriter
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.syntax.nodes import Node

TYPES: dict[View, SqlType] = {
    "text": "text",
    "short": "text",
    "ranges": "text",
    "number": "number",
    "result": "number",
    "exact": "exact",
}


@dataclass(frozen=True)
class Layer:
    values: Sequence[SqlValue]
    order: Sequence[str]  # whole numbers
    # Writes the SELECT with these columns. Call it last, because asking for a value's view can add columns.
    select: Callable[..., str]
    # The rows' document, if the tables' keys start with that and each row has only one.
    document: str = ""


class Subquery:
    """Gives each piece of SQL that is wanted from a layer a column."""

    def __init__(self, writer: SqlWriter) -> None:
        self.name = writer.new_name()
        self._columns: dict[tuple[str, ...], str] = {}

    def column(self, *in_each_branch: str) -> str:
        return f"{self.name}.{self._columns.setdefault(in_each_branch, f'c{len(self._columns)}')}"

    def columns(self, branch: int = 0) -> list[str]:
        return [f"{sql[branch]} AS {name}" for sql, name in self._columns.items()] or ["1"]


def rows_layer(scope: SqlScope, rows: p.Rows, nodes: Sequence[Node], keeps_first: bool = False) -> Layer:
    """`keeps_first` says that merged rows can differ in the nodes' values, and the first's count."""
    scope.join(rows.block)
    order = [scope.value(key).number for key in rows.order]
    layer = Layer([scope.value(node) for node in nodes], order, scope.select, scope.document)
    if rows.identity is None:
        return layer
    identity = [scope.value(key).number for key in rows.identity]
    if not keeps_first:
        return merged(scope.writer, layer, identity, by_document=True)
    inner = Subquery(scope.writer)
    choices = [
        scope[join.alias].id for join in rows.block.joins if join.alias.table == "tag" and join.alias.nests
    ]
    choices.sort(key=lambda id: id != (rows.frame in scope.rows and scope[rows.frame].id))
    partition = ", ".join([*filter(None, [scope.document]), *identity])
    nth = inner.column(
        f"row_number() OVER (PARTITION BY {partition} ORDER BY {', '.join([*order, *choices])})"
    )

    def select(*columns: str) -> str:
        return (
            f"SELECT {', '.join(columns)} FROM"
            f" ({scope.select(*inner.columns())}) {inner.name} WHERE {nth} = 1"
        )

    return Layer([value.through(inner.column) for value in layer.values], [*map(inner.column, order)], select)


def merged(writer: SqlWriter, layer: Layer, identity: Sequence[str], by_document: bool = False) -> Layer:
    """One row for those that agree on the identity. Of each other column, the least value is kept."""
    inner = Subquery(writer)
    # With the document among the keys, each of several machines can merge its own rows.
    document = layer.document if by_document and writer.dialect.abilities.is_distributed else ""
    keys = {sql: inner.column(sql) for sql in (*filter(None, [document]), *identity)}

    def kept(sql: str) -> str:
        return keys.get(sql) or f"min({inner.column(sql)})"

    def select(*columns: str) -> str:
        return (
            f"SELECT {', '.join(columns)} FROM ({layer.select(*inner.columns())})"
            f" {inner.name} GROUP BY {', '.join(keys.values())}"
        )

    return Layer(
        [value.through(kept) for value in layer.values],
        [*map(kept, layer.order)],
        select,
        keys.get(document, ""),
    )


def ranked(writer: SqlWriter, layer: Layer) -> Layer:
    """With one key for its order. The least of each of several keys need not come from one row."""
    order = [writer.dialect.rank(layer.order)] if layer.order else []
    return Layer(layer.values, order, layer.select, layer.document)


def compared(value: SqlValue) -> list[str]:
    """What GROUP BY and DISTINCT compare."""
    if value.kind == "any":
        return [value.text, value["result"]]
    return [value.number if value.kind in NUMERIC else value.text]


def distinct(writer: SqlWriter, layer: Layer, count: int) -> Layer:
    """The first of the rows that agree on the first `count` values."""
    return merged(
        writer, ranked(writer, layer), [sql for value in layer.values[:count] for sql in compared(value)]
    )
