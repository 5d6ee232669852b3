"""Joining a variable from the variables that it hangs from."""

from __future__ import annotations

from itertools import combinations
from typing import Any

from sqlalchemy import CompoundSelect, and_, case, func, or_

from sgmlstore.dql.meeting import contenders, lies_under, settled
from sgmlstore.dql.sql import filters
from sgmlstore.dql.sql.backend import FALSE, ONE, ZERO, Sql, sql
from sgmlstore.dql.sql.joins import FirstPresent, Joins, Row
from sgmlstore.dql.sql.ranges import (
    document_fact,
    in_document_of,
    inside,
    join_around,
    join_parent,
    of_variable,
    place_of,
)
from sgmlstore.dql.variables import Variable

_SELF, _PARENT, _FURTHER = 1, 2, 3


def row_of(joins: Joins, variable: Variable | None) -> Row:
    """A variable's row. A helper that is not joined yet is joined here."""
    assert variable is not None
    variable = settled(variable, joins.present)
    if variable.is_helper and not joins.knows(variable):
        is_sure = (
            variable.axis == "holder" and variable.source in joins.present and not variable.may_leave_frame
        )
        join(joins, variable, optional=not is_sure)
    return joins.row(variable)


def join(joins: Joins, variable: Variable, optional: bool) -> Row:
    """Join the variable's elements. If it is optional, a row with none stays."""
    if variable.axis == "deepest":
        row = joins.rows[variable] = _deepest(joins, variable)
        return row
    row = joins.new_row_for(variable)
    if variable.axis == "holder":
        keys, tests = _holder(joins, variable, row)
    elif variable.axis in ("next", "previous", "nearest", "enclosing"):
        place = [
            *joins.same_document(row, row_of(joins, variable.source)),
            row.id == _closest(joins, variable),
        ]
        keys, tests = [of_variable(joins, row, variable), *place], []
    else:
        reach = _step if variable.is_plain else _first_step
        keys, tests = ([], []) if variable.labels else reach(joins, variable, row)
        keys.append(of_variable(joins, row, variable))
        tests += filters.tests_of(joins, variable.stands_for or variable, row)
        tests += [~_in_another_match(joins, variable, row)] if variable.outside else []
    if variable.labels:
        places = _with_labels(joins, variable)
        joins.build.backend.seek_among(joins, row, of_variable(joins, row, variable), places, tests, optional)
    else:
        joins.add(row, keys, tests, optional)
    joins.rows[variable] = row
    return row


def _step(joins: Joins, variable: Variable, row: Row) -> tuple[list[Sql], list[Sql]]:
    source = row_of(joins, variable.source)
    if variable.axis in ("child", "descendant"):
        return inside(joins, row, source), [row["parent"] == source.id] if variable.axis == "child" else []
    if variable.axis == "anywhere":
        return in_document_of(joins, row, source), []
    same = document_fact(joins, source, "root") if variable.axis == "top" else source.id
    tests = [row_of(joins, variable.provided).id.is_not(None)] if variable.provided else []
    return [*joins.same_document(row, source), row.id == same], tests


def _first_step(joins: Joins, variable: Variable, row: Row) -> tuple[list[Sql], list[Sql]]:
    """A first step is the first of these that there is: a namesake's siblings, one element, descendants."""
    frame, meeting = row_of(joins, variable.frame), row_of(joins, variable.source)
    chosen = [row_of(joins, helper).id for helper in variable.preferred]
    start = meeting.id + ONE
    if variable.unless_named:
        start = case((~of_variable(joins, meeting, variable), start))
    low, high = (func.coalesce(*chosen, end) if chosen else end for end in (start, meeting["last"]))
    tests: list[Sql] = []
    if variable.sibling_of is not None:
        namesake = row_of(joins, variable.sibling_of)
        has_siblings = _has_siblings(joins, variable)
        inner = Joins(joins.build, joins)
        parent = join_parent(inner, namesake, variable.sibling_of.paths)
        low = case((has_siblings, namesake["parent"] + ONE), else_=low)
        high = case((has_siblings, inner.select(parent["last"]).scalar_subquery()), else_=high)
        tests.append(case((has_siblings, row["parent"] - namesake["parent"]), else_=ZERO) == ZERO)
    return [*joins.same_document(row, frame), row.id.between(low, high)], tests


def _has_siblings(joins: Joins, variable: Variable) -> Sql:
    namesake, frame = row_of(joins, variable.sibling_of), row_of(joins, variable.frame)
    return and_(namesake.id > frame.id, namesake.id < frame["last"])


def _in_another_match(joins: Joins, variable: Variable, row: Row) -> Sql:
    assert variable.outside is not None
    namesake, inner = row_of(joins, variable.outside), Joins(joins.build, joins)
    other = join_around(inner, variable.outside, row)
    elsewhere = or_(namesake.id.is_(None), ~namesake.id.between(other.id, other["last"]))
    inner.tests += [other.id > row_of(joins, variable.frame).id, elsewhere]
    inner.tests += filters.tests_of(Joins(joins.build), variable.outside, other)
    return inner.exists()


def _with_labels(joins: Joins, variable: Variable) -> CompoundSelect[Any]:
    """The places of a step's usual elements, and of the labels around its meeting element."""
    build = joins.build
    frame, meeting = row_of(joins, variable.frame), row_of(joins, variable.source)
    usual = Joins(build, joins)
    row = usual.new_row_for(variable)
    keys, tests = _first_step(joins, variable, row)
    usual.add(row, [of_variable(usual, row, variable), *keys], tests)
    places = [usual.select(*usual.place(row))]
    for name_id in sorted({path.name_id for path in variable.labels}):
        parents = {path.parent for path in variable.labels if path.name_id == name_id and path.parent}
        around = Joins(build, joins)
        parent = join_around(around, Variable("enclosing", None, frozenset(), parents), meeting)
        around.tests.append(parent.id >= frame.id)
        if variable.sibling_of is not None:
            around.tests.append(~func.coalesce(_has_siblings(joins, variable), FALSE))
        around.tests += [
            row_of(joins, each).id.is_(None) for each in variable.preferred if each.axis == "enclosing"
        ]
        children = Joins(build, around)
        child = children.new_row_for(variable)
        keys = [child["name"] == sql(name_id), *inside(children, child, parent)]
        children.add(child, keys, [child["parent"] == parent.id])
        label = place_of(parent, children.first(child.id, child.id))
        places.append(around.select(*around.place(label)))
    return build.backend.union(places)


def _closest(joins: Joins, variable: Variable) -> Sql:
    """The id of the nearest element that passes: after, before or around the source."""
    source, frame = row_of(joins, variable.source), row_of(joins, variable.frame)
    inner = Joins(joins.build, joins)
    row = inner.new_row_for(variable)
    if variable.axis == "next":
        keys, tests = (
            [
                row.id > joins.build.backend.function("greatest", source["last"], frame.id),
                row.id < frame["last"],
            ],
            [],
        )
        tests.append(source.id.is_not(None))
    elif variable.axis == "previous":
        keys, tests = (
            [row.id > frame.id, row.id < source.id, row.id < frame["last"]],
            [row["last"] < source.id],
        )
    else:
        is_self_allowed = variable.axis == "nearest"
        keys = [row.id >= frame.id, row.id <= source.id if is_self_allowed else row.id < source.id]
        tests = [
            row["last"] >= source.id,
            *([of_variable(joins, source, variable)] if is_self_allowed else []),
        ]
    tests += filters.tests_of(Joins(joins.build), variable.stands_for or variable, row)
    inner.add(row, [of_variable(inner, row, variable), *inner.same_document(row, frame), *keys], tests)
    return inner.first(row.id, row.id if variable.axis == "next" else row.id.desc())


def _holder(joins: Joins, holder: Variable, row: Row) -> tuple[list[Sql], list[Sql]]:
    tests = [row.id >= row_of(joins, holder.frame).id] if holder.may_leave_frame else []
    return holder_keys(joins, holder, row, row_of(joins, holder.source)), tests


def holder_keys(joins: Joins, holder: Variable, row: Row, start: Row) -> list[Sql]:
    """What makes a row the end of the climb from another. The start's path says where that is."""
    build = joins.build
    if len(holder.name_ids) == 1 and not holder.may_leave_frame:
        name = sql(holder.name_ids[0])
    else:
        name = build.by_path(start["path"], {path: end.name_id for path, end in holder.ends.items()})
    distances = {
        path: _SELF if end is path else _PARENT if end is path.parent else _FURTHER
        for path, end in holder.ends.items()
    }
    inner = Joins(build, joins)
    above = inner.new_row(build.tables.tag)
    keys = [above["name"] == name, *inner.same_document(above, start), above.id < start.id]
    inner.add(above, keys, [above["last"] > start.id])
    ids = {_SELF: start.id, _PARENT: start["parent"], _FURTHER: inner.first(above.id, above.id.desc())}
    occurring = sorted(set(distances.values()))
    if len(occurring) == 1:
        end = ids[occurring[0]]
    else:
        end = case(
            *((sql(each), ids[each]) for each in occurring), value=build.by_path(start["path"], distances)
        )
    return [row["name"] == name, *joins.same_document(row, start), row.id == end]


def _deepest(joins: Joins, deepest: Variable) -> Row:
    variables = contenders(deepest, joins.present)
    rows = [row_of(joins, each) for each in variables]
    starts = [start for start, _ in deepest.candidates]
    if all(lies_under(later, earlier) for earlier, later in combinations(starts, 2)):
        return FirstPresent(rows, deepest)
    depths = [
        joins.build.by_path(row["path"], {path: path.depth for path in variable.paths})
        for variable, row in zip(variables, rows, strict=True)
    ]
    # As one number: the depth, then the place in the list, which has the latest first.
    ranks = [
        case((row.id.is_(None), ZERO), else_=depth * sql(len(rows)) - sql(place))
        for place, (row, depth) in enumerate(zip(rows, depths, strict=True))
    ]
    best = joins.build.backend.function("greatest", *ranks)

    def of_best(column: str) -> Sql:
        return case(*((rank, row[column]) for rank, row in zip(ranks, rows, strict=True)), value=best)

    row = joins.new_row_for(deepest)
    placed = and_(row["name"] == of_best("name"), row.id == of_best("id"))
    joins.add(row, [placed, *joins.same_document(row, row_of(joins, deepest.frame))])
    return row
