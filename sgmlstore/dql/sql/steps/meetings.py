"""The lowest common element in SQL: where each climb ends, and which of those is the deepest."""

from __future__ import annotations

from itertools import combinations

from sqlalchemy import and_, case

from sgmlstore.dql.meeting import contenders, lies_under
from sgmlstore.dql.sql.aliases import FirstPresent, Row
from sgmlstore.dql.sql.backend import ZERO, Sql, sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps import descent
from sgmlstore.dql.sql.steps.ranges import lowest_around, nesting_of
from sgmlstore.dql.variables import Variable

_SELF, _PARENT, _FURTHER = 1, 2, 3


def holder_reach(joins: Joins, holder: Variable, row: Row) -> tuple[list[Sql], list[Sql]]:
    tests = [row.id >= descent.row_of(joins, holder.frame).id] if holder.may_leave_frame else []
    return holder_keys(joins, holder, row, descent.row_of(joins, holder.source)), tests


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
    further = {end for path, end in holder.ends.items() if distances[path] == _FURTHER}
    ids = {
        _SELF: start.id,
        _PARENT: start["parent"],
        _FURTHER: lowest_around(joins, name, start, nesting_of(joins, further)),
    }
    occurring = sorted(set(distances.values()))
    if len(occurring) == 1:
        end = ids[occurring[0]]
    else:
        end = case(
            *((sql(each), ids[each]) for each in occurring), value=build.by_path(start["path"], distances)
        )
    return [row["name"] == name, *joins.same_document(row, start), row.id == end]


def join_deepest(joins: Joins, deepest: Variable) -> Row:
    variables = contenders(deepest, joins.present)
    rows = [descent.row_of(joins, each) for each in variables]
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
    joins.add(row, [placed, *joins.same_document(row, descent.row_of(joins, deepest.frame))])
    return row
