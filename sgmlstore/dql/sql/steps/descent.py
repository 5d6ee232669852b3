"""Joining a variable from the variables that it hangs from."""

from __future__ import annotations

from sgmlstore.dql.meeting import settled
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import Sql, unindexed
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps import filters, first_steps, meetings
from sgmlstore.dql.sql.steps.ranges import (
    document_fact,
    in_document_of,
    inside,
    is_crowded,
    join_around,
    of_variable,
)
from sgmlstore.dql.variables import Variable, paths_under

# Passing over this many rows costs more than seeking the first of them a second time.
_MANY_NAMESAKES = 8


def row_of(joins: Joins, variable: Variable | None) -> Row:
    """A variable's row. A helper that is not joined yet is joined here."""
    assert variable is not None
    variable = settled(variable, joins.present)
    if variable.is_helper and not joins.knows(variable):
        join(joins, variable, optional=not variable.is_sure_holder(joins.present))
    return joins.row(variable)


def join(joins: Joins, variable: Variable, optional: bool) -> Row:
    """Join the variable's elements. If it is optional, a row with none stays."""
    if variable.axis == "deepest":
        row = joins.rows[variable] = meetings.join_deepest(joins, variable)
        return row
    row = joins.new_row_for(variable)
    if variable.axis == "holder":
        keys, tests = meetings.holder_reach(joins, variable, row)
    elif variable.axis in ("next", "previous", "nearest", "enclosing"):
        closest = _lowest_passing if variable.is_helper else _adjacent
        place = [
            *joins.same_document(row, row_of(joins, variable.source)),
            row.id == closest(joins, variable),
        ]
        keys, tests = [of_variable(joins, row, variable), *place], []
    else:
        reach = step if variable.is_plain else first_steps.reach
        keys, tests = ([], []) if variable.labels else reach(joins, variable, row)
        keys.append(of_variable(joins, row, variable))
        tests += filters.tests_of(joins, variable.stands_for or variable, row)
        tests += [~first_steps.in_another_match(joins, variable, row)] if variable.outside else []
    if variable.labels:
        places = first_steps.with_labels(joins, variable)
        joins.build.backend.seek_among(joins, row, of_variable(joins, row, variable), places, tests, optional)
    elif _is_one_of_many(joins, variable):
        joins.build.backend.seek_first(joins, row, [*keys, *tests], optional)
    else:
        joins.add(row, keys, tests, optional)
    joins.rows[variable] = row
    return row


def join_path(joins: Joins, variable: Variable) -> Joins:
    """A subquery of a variable's elements, and of the steps to them that the row lacks."""
    inner = Joins(joins.build, joins)
    for each in joins.steps_to([variable]):
        join(inner, each, optional=False)
    return inner


def _is_one_of_many(joins: Joins, variable: Variable) -> bool:
    """Whether it is an only child with many namesakes further down, such as a chapter's title."""
    if variable.axis != "child" or not variable.is_single or variable.filters or variable.source is None:
        return False
    below = paths_under(joins.build.namesakes(variable), variable.source.paths)
    is_many = sum(path.count for path in below) > _MANY_NAMESAKES * variable.source.count
    return is_many and not joins.build.backend.is_distributed


def step(joins: Joins, variable: Variable, row: Row) -> tuple[list[Sql], list[Sql]]:
    """The keys and tests that place a plain step's row by its source."""
    source = row_of(joins, variable.source)
    if variable.axis in ("child", "descendant"):
        return inside(joins, row, source), [row["parent"] == source.id] if variable.axis == "child" else []
    if variable.axis == "anywhere":
        return in_document_of(joins, row, source), []
    same = document_fact(joins, source, "root") if variable.axis == "top" else source.id
    tests: list[Sql] = [row_of(joins, variable.provided).id.is_not(None)] if variable.provided else []
    return [*joins.same_document(row, source), row.id == same], tests


def _adjacent(joins: Joins, variable: Variable) -> Sql:
    """The id of the nearest element that passes, after or before the source."""
    source, frame = row_of(joins, variable.source), row_of(joins, variable.frame)
    inner = Joins(joins.build, joins)
    row = inner.new_row_for(variable)
    keys: list[Sql]
    test: Sql
    if variable.axis == "next":
        after = joins.build.backend.function("greatest", source["last"], frame.id)
        keys, test = [row.id > after, row.id < frame["last"]], source.id.is_not(None)
    else:
        keys = [row.id > frame.id, row.id < source.id, row.id < frame["last"]]
        test = row["last"] < source.id
    tests = [test, *filters.tests_of(Joins(joins.build), variable, row)]
    inner.add(row, [of_variable(inner, row, variable), *inner.same_document(row, frame), *keys], tests)
    return inner.first(row.id, row.id if variable.axis == "next" else row.id.desc())


def _lowest_passing(joins: Joins, helper: Variable) -> Sql:
    """The id of the lowest element that passes, from the source or its parent up to the FROM element."""
    assert helper.frame is not None and helper.stands_for is not None
    source, frame = row_of(joins, helper.source), row_of(joins, helper.frame)
    inner, strictly = Joins(joins.build, joins), helper.axis == "enclosing"
    if is_crowded(helper.frame, helper.stands_for):
        row = join_around(inner, helper, source, strictly)
        inner.tests.append(unindexed(row.id) >= frame.id)
    else:
        row = inner.new_row_for(helper)
        keys = [row.id >= frame.id, row.id < source.id if strictly else row.id <= source.id]
        placed = [of_variable(inner, row, helper), *inner.same_document(row, frame), *keys]
        inner.add(row, placed, [row["last"] >= source.id])
    # A namesake such as `//item` can lie after the FROM element, and what encloses it then does too.
    inner.tests.append(source.id <= frame["last"] if strictly else of_variable(joins, source, helper))
    inner.tests += filters.tests_of(Joins(joins.build), helper.stands_for, row)
    return inner.first(row.id, row.id.desc())
