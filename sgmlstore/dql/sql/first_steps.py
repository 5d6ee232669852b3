"""What DQL's rules add to the descendants that a first step means: siblings, enclosing elements, labels."""

from __future__ import annotations

from typing import Any

from sqlalchemy import and_, case, func, or_

from sgmlstore.dql.sql import descent, filters
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import FALSE, ONE, ZERO, Sql, sql, unindexed
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.ranges import (
    inside,
    join_around,
    join_parent,
    of_variable,
    place_of,
)
from sgmlstore.dql.variables import Variable


def reach(joins: Joins, variable: Variable, row: Row) -> tuple[list[Sql], list[Sql]]:
    """A first step is the first of these that there is: a namesake's siblings, one element, descendants."""
    frame, meeting = descent.row_of(joins, variable.frame), descent.row_of(joins, variable.source)
    chosen = [descent.row_of(joins, helper).id for helper in variable.preferred]
    start = meeting.id + ONE
    if variable.unless_named:
        start = case((~of_variable(joins, meeting, variable), start))
    low, high = (func.coalesce(*chosen, end) if chosen else end for end in (start, meeting["last"]))
    tests: list[Sql] = []
    if variable.sibling_of is not None:
        namesake = descent.row_of(joins, variable.sibling_of)
        has_siblings = _has_siblings(joins, variable)
        inner = Joins(joins.build, joins)
        parent = join_parent(inner, namesake, variable.sibling_of.paths)
        low = case((has_siblings, namesake["parent"] + ONE), else_=low)
        high = case((has_siblings, inner.select(parent["last"]).scalar_subquery()), else_=high)
        tests.append(case((has_siblings, row["parent"] - namesake["parent"]), else_=ZERO) == ZERO)
    return [*joins.same_document(row, frame), row.id.between(low, high)], tests


def _has_siblings(joins: Joins, variable: Variable) -> Sql:
    namesake, frame = descent.row_of(joins, variable.sibling_of), descent.row_of(joins, variable.frame)
    return and_(namesake.id > frame.id, namesake.id < frame["last"])


def in_another_match(joins: Joins, variable: Variable, row: Row) -> Sql:
    assert variable.outside is not None
    namesake, inner = descent.row_of(joins, variable.outside), Joins(joins.build, joins)
    other = join_around(inner, variable.outside, row)
    elsewhere = or_(namesake.id.is_(None), ~namesake.id.between(other.id, other["last"]))
    inner.tests += [unindexed(other.id) > descent.row_of(joins, variable.frame).id, elsewhere]
    inner.tests += filters.tests_of(Joins(joins.build), variable.outside, other)
    return inner.exists()


def with_labels(joins: Joins, variable: Variable) -> Any:
    """The places of a step's usual elements, and of the labels around its meeting element."""
    build = joins.build
    frame, meeting = descent.row_of(joins, variable.frame), descent.row_of(joins, variable.source)
    usual = Joins(build, joins)
    row = usual.new_row_for(variable)
    keys, tests = reach(joins, variable, row)
    usual.add(row, [of_variable(usual, row, variable), *keys], tests)
    places = [usual.select(*usual.place(row))]
    for name_id in sorted({path.name_id for path in variable.labels}):
        parents = {path.parent for path in variable.labels if path.name_id == name_id and path.parent}
        around = Joins(build, joins)
        parent = join_around(around, Variable("enclosing", None, frozenset(), parents), meeting)
        around.tests.append(unindexed(parent.id) >= frame.id)
        if variable.sibling_of is not None:
            around.tests.append(~func.coalesce(_has_siblings(joins, variable), FALSE))
        around.tests += [
            descent.row_of(joins, each).id.is_(None)
            for each in variable.preferred
            if each.axis == "enclosing"
        ]
        children = Joins(build, around)
        child = children.new_row_for(variable)
        keys = [child["name"] == sql(name_id), *inside(children, child, parent)]
        children.add(child, keys, [child["parent"] == parent.id])
        label = place_of(parent, children.first(child.id, child.id))
        places.append(around.select(*around.place(label)))
    return build.backend.union(places)
