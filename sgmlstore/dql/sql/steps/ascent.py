"""Joining the other way: from a variable's row to the variable that it hangs from."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from itertools import pairwise

from sgmlstore.dql.meeting import settled
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import ZERO
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps import filters, meetings
from sgmlstore.dql.sql.steps.parents import defer_parent, vouch_for
from sgmlstore.dql.sql.steps.ranges import in_document_of, join_around, of_variable, place_around
from sgmlstore.dql.variables import Variable


def above(variable: Variable, present: Collection[Variable]) -> Variable | None:
    """The variable that can be found from this one's row, if there is one."""
    if variable.source is None or not variable.is_plain or variable.may_leave_frame or variable.provided:
        return None
    if not variable.is_plain_step and variable.axis not in ("self", "holder", "top", "anywhere"):
        return None
    source = settled(variable.source, present)
    return None if source.axis == "deepest" else source


def ladder(variable: Variable, present: Collection[Variable]) -> list[Variable]:
    """A variable, and those that can be found from it in turn."""
    rungs = [variable]
    while (upper := above(rungs[-1], present)) is not None:
        rungs.append(upper)
    return rungs


def is_parent(upper: Variable, lower: Variable) -> bool:
    """Whether a step always stays on its element or goes one level down, whatever it is written as."""
    if lower.axis == "descendant":
        return not upper.nests and all(path.parent in upper.paths for path in lower.paths)
    return lower.axis in ("child", "attribute")


def join_above(joins: Joins, lower: Variable, upper: Variable) -> None:
    """Join the rows of `upper` from which the row of `lower` would be found. Filters are not tested."""
    row = joins.row(lower)
    if lower.axis == "self":
        found = row
    elif is_parent(upper, lower):
        found = defer_parent(joins, row, lower, upper)
    elif lower.axis == "descendant":
        found = join_around(joins, upper, row)
    else:
        found = joins.new_row_for(upper)
        if lower.axis == "holder":
            keys = [*joins.same_document(found, row), found.id.between(row.id, row["last"])]
            tests = meetings.holder_keys(joins, lower, row, found)
        else:
            keys, tests = (
                in_document_of(joins, found, row),
                [row["up"] == ZERO] if lower.axis == "top" else [],
            )
        joins.add(found, [of_variable(joins, found, upper), *keys], tests)
    joins.rows[upper] = found


def place_above(joins: Joins, rungs: list[Variable]) -> Row:
    """The last rung's row, for when only its place is wanted. That may be NULL, for no element."""
    if (
        rungs[-1] in joins.on_demand
        and rungs[-2].axis == "descendant"
        and not is_parent(rungs[-1], rungs[-2])
    ):
        return place_around(joins, rungs[-1], joins.row(rungs[-2]))
    return joins.row(rungs[-1])


def climb(joins: Joins, rungs: list[Variable]) -> None:
    """From the first rung's row, join the others and test their filters.

    Those at the top that a path can vouch for are joined only if something asks for them.
    """
    needed = max(
        (
            place
            for place, rung in enumerate(rungs)
            if rung.filters or (place and not rungs[place - 1].is_plain_step)
        ),
        default=0,
    )
    for place, (lower, upper) in enumerate(pairwise(rungs), 1):
        if place <= needed:
            join_above(joins, lower, upper)
        else:
            joins.on_demand[upper] = partial(join_above, joins, lower, upper)
    for rung in rungs[: needed + 1]:
        joins.tests += filters.tests_of(joins, rung, joins.row(rung))


def vouch(joins: Joins, rungs: list[Variable]) -> None:
    """Once nothing more will be asked for: test the path of the highest rung that is joined."""
    top = next(rung for rung in reversed(rungs) if rung in joins.rows)
    vouch_for(joins, joins.rows[top], top)
