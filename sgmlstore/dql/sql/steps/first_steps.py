"""What DQL's rules add to the descendants that a first step means: siblings, enclosing elements, labels."""

from __future__ import annotations

from typing import Any

from sqlalchemy import and_, case, func, or_

from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import FALSE, ONE, ZERO, Sql, sql, unindexed
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps import descent, filters
from sgmlstore.dql.sql.steps.parents import join_parent
from sgmlstore.dql.sql.steps.ranges import inside, join_around, of_variable
from sgmlstore.dql.variables import Variable

# With more elements of a name than this in a FROM element, testing each against each is too slow.
_MANY_TO_TELL_APART = 40


def reach(joins: Joins, variable: Variable, row: Row) -> tuple[list[Sql], list[Sql]]:
    """A first step is the first of these that there is: a namesake's siblings, one element, descendants."""
    frame, meeting = descent.row_of(joins, variable.frame), descent.row_of(joins, variable.source)
    chosen = [descent.row_of(joins, helper).id for helper in variable.preferred]
    start = meeting.id + ONE
    if variable.unless_named:
        start = case((~of_variable(joins, meeting, variable), start))
    ends = start, meeting["last"]
    ends = _narrowed(joins, variable, *ends) if variable in joins.strays else ends
    low, high = (func.coalesce(*chosen, end) if chosen else end for end in ends)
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


def _matches_around(joins: Joins, variable: Variable, row: Row, strictly: bool = True) -> tuple[Joins, Row]:
    """The matches of the namesake's step that lie around a row, inside the FROM element."""
    assert variable.outside is not None
    inner = Joins(joins.build, joins)
    match = join_around(inner, variable.outside, row, strictly)
    inner.tests.append(unindexed(match.id) > descent.row_of(joins, variable.frame).id)
    inner.tests += filters.tests_of(Joins(joins.build), variable.outside, match)
    return inner, match


def in_another_match(joins: Joins, variable: Variable, row: Row) -> Sql:
    namesake = descent.row_of(joins, variable.outside)
    inner, other = _matches_around(joins, variable, row)
    inner.tests.append(or_(namesake.id.is_(None), ~namesake.id.between(other.id, other["last"])))
    return inner.exists()


def join_stray(joins: Joins, variable: Variable) -> None:
    """Once for a large FROM element, join one of a step's elements that lies in no match of its namesake.

    Where there is none, each row need only look inside its own match, not through all the others.
    """
    assert variable.frame is not None
    if variable.count <= _MANY_TO_TELL_APART * variable.frame.count:
        return
    frame, inner = descent.row_of(joins, variable.frame), Joins(joins.build, joins)
    each = inner.new_row_for(variable)
    inner.add(each, [of_variable(inner, each, variable), *inside(inner, each, frame)])
    inner.tests += filters.tests_of(Joins(joins.build), variable, each)
    inner.tests.append(~_matches_around(inner, variable, each)[0].exists())
    stray = joins.strays[variable] = joins.new_row_for(variable)
    place = [*joins.same_document(stray, frame), stray.id == inner.first(each.id, each.id)]
    joins.add(stray, [of_variable(joins, stray, variable), *place], optional=True)


def _narrowed(joins: Joins, variable: Variable, start: Sql, end: Sql) -> tuple[Sql, Sql]:
    """The part of a range that lies in the namesake's outermost match, unless there is a stray."""
    inner, match = _matches_around(joins, variable, descent.row_of(joins, variable.outside), strictly=False)
    first = inner.select(func.min(case((match.id > start, match.id), else_=start))).scalar_subquery()
    last = inner.select(func.max(case((match["last"] < end, match["last"]), else_=end))).scalar_subquery()
    has_stray = joins.strays[variable].id.is_not(None)
    return case((has_stray, start), else_=first), case((has_stray, end), else_=last)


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
        label = around.new_row(None)
        label.stand_in(document=parent.document, id=children.first(child.id, child.id))
        places.append(around.select(*around.place(label)))
    return build.backend.union(places)
