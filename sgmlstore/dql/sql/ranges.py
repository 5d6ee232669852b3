"""How elements stand to each other, as index keys and tests on their ranges of ids."""

from __future__ import annotations

from collections.abc import Sequence

from sgmlstore.dql.sql.backend import ONE, Sql, sql
from sgmlstore.dql.sql.joins import Joins, Row
from sgmlstore.dql.variables import Variable
from sgmlstore.storage.structure import PathNode, enclosing

# Up to this many names are each tried in the index; with more, the row's path says which it is.
_FEW_NAMES = 3


def of_variable(joins: Joins, row: Row, variable: Variable) -> Sql:
    return joins.build.named(row["name"], variable.name_ids)


def inside(joins: Joins, row: Row, outer: Row) -> list[Sql]:
    return [*joins.same_document(row, outer), row.id > outer.id, row.id < outer["last"]]


def covering(
    joins: Joins, row: Row, name: Sql, lower: Row, strictly: bool, may_nest: bool
) -> tuple[list[Sql], list[Sql]]:
    """The keys and tests for the elements of one name around a lower row.

    Each of them is the last of that name to start before it, or lies between that one and its outermost.
    """
    limit = lower.id - ONE if strictly else lower.id
    inner = Joins(joins.build, joins)
    before = inner.new_row(joins.build.tables.tag)
    inner.add(before, [before["name"] == name, *inner.same_document(before, lower), before.id <= limit])
    first = inner.first(before["outermost" if may_nest else "id"], before.id.desc())
    placed = row.id.between(first, limit) if may_nest else row.id == first
    return [row["name"] == name, *joins.same_document(row, lower), placed], [row["last"] >= lower.id]


def join_around(joins: Joins, variable: Variable, lower: Row, strictly: bool = True) -> Row:
    """Join every element that has a name of the variable and lies around the lower row."""
    build = joins.build
    if len(variable.name_ids) == 1:
        name = sql(variable.name_ids[0])
    else:
        names = joins.new_row(None)
        joins.add_table(build.backend.each_integer(sql(f"'{variable.name_ids}'"), names.alias))
        name = names["value"]
    namesakes = set(build.namesakes(variable))
    may_nest = not namesakes.isdisjoint(enclosing(namesakes))
    row = joins.new_row_for(variable)
    joins.add(row, *covering(joins, row, name, lower, strictly, may_nest))
    return row


def parent_keys(
    joins: Joins, row: Row, lower: Row, parents: Sequence[tuple[PathNode, PathNode]]
) -> list[Sql]:
    """The keys for a lower row's parent, or an attribute's element, given the paths that each can have."""
    names = {parent.name_id for _, parent in parents}
    if len(names) <= _FEW_NAMES:
        named = joins.build.named(row["name"], names)
    else:
        named = row["name"] == joins.build.by_path(lower["path"], {path: up.name_id for path, up in parents})
    return [
        named,
        *joins.same_document(row, lower),
        row.id == lower["id" if lower.is_attribute else "parent"],
    ]


def join_parent(joins: Joins, lower: Row, paths: set[PathNode], variable: Variable | None = None) -> Row:
    row = joins.new_row_for(variable) if variable else joins.new_row(joins.build.tables.tag)
    joins.add(row, parent_keys(joins, row, lower, [(path, path.parent) for path in paths if path.parent]))
    return row


def in_document_of(joins: Joins, row: Row, other: Row) -> list[Sql]:
    """The keys for the rows of another row's document."""
    if keys := joins.same_document(row, other):
        return keys
    return [row.id.between(document_fact(joins, other, "first_id"), document_fact(joins, other, "last_id"))]


def document_fact(joins: Joins, row: Row, column: str) -> Sql:
    inner = Joins(joins.build)
    document = inner.new_row(joins.build.tables.document)
    inner.add(document, [document.id == row.document])
    return inner.select(document[column]).scalar_subquery()
