"""From a child to its parent, and from an attribute to its element."""

from __future__ import annotations

from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import Sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps.ranges import defer
from sgmlstore.dql.variables import Variable
from sgmlstore.storage.structure import PathNode


def _parent_id(lower: Row) -> Sql:
    return lower["id" if lower.is_attribute else "parent"]


def _parent_keys(joins: Joins, row: Row, lower: Row, paths: set[PathNode]) -> list[Sql]:
    """The keys for the parent of a lower row that has one of these paths, or for an attribute's element."""
    names = {path: path.parent.name_id for path in paths if path.parent}
    if len(set(names.values())) <= 1:
        named = joins.build.named(row["name"], set(names.values()))
    else:
        named = row["name"] == joins.build.by_path(lower["path"], names)
    return [named, *joins.same_document(row, lower), row.id == _parent_id(lower)]


def join_parent(joins: Joins, lower: Row, paths: set[PathNode]) -> Row:
    row = joins.new_row(joins.build.tables.tag)
    joins.add(row, _parent_keys(joins, row, lower, paths))
    return row


def defer_parent(joins: Joins, lower: Row, step: Variable, parent: Variable) -> Row:
    """The element that a child or an attribute step was taken from, which the step's path vouches for."""
    vouch_for(joins, lower, step)
    row = joins.new_row_for(parent)
    found = defer(
        joins, row, lower, lambda: _parent_id(lower), lambda: _parent_keys(joins, row, lower, step.paths)
    )
    found.is_vouched_for = True
    return found


def vouch_for(joins: Joins, row: Row, variable: Variable) -> None:
    """Make sure that a row of a variable's names has one of its paths."""
    if not row.is_vouched_for and len(namesakes := joins.build.namesakes(variable)) > len(variable.paths):
        joins.tests += joins.build.on_paths(row["path"], variable.paths, namesakes)
    row.is_vouched_for = True
