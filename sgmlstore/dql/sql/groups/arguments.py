"""How an aggregate's argument stands to the rows that are grouped, which decides how much work it takes."""

from __future__ import annotations

from sgmlstore.dql.meeting import lies_under, with_anchors
from sgmlstore.dql.resolve import Argument, Rows
from sgmlstore.dql.sql.steps.presence import is_one_at_most
from sgmlstore.dql.variables import Ref, references


def comes_once(rows: Rows) -> bool:
    """Whether the argument is a path, and each of its elements is in one row only."""
    if not isinstance(path := rows.values[-1], Ref) or not path.variable.is_inside:
        return False
    return all(
        each is path.variable
        or (lies_under(path.variable, each) and not each.nests)
        or is_one_at_most(each, {rows.frame})
        for each in (rows.frame, *rows.variables)
    )


def is_read_from_own_rows(argument: Argument, own: Rows) -> bool:
    """Whether each of the groups' own rows can give its share, so that the argument needs no rows."""
    rows = argument.rows
    if argument.distinct or "STRING_AGG" in argument.functions or not comes_once(rows):
        return False
    added = rows.variables[len(own.variables) :]
    tested = [ref.variable for ref in references(rows.where)] if rows.where else []
    if not set(added).isdisjoint(with_anchors(tested, {rows.frame}, lambda _: False)):
        return False
    return argument.functions == {"COUNT"} or all(is_one_at_most(each, {rows.frame}) for each in added)
