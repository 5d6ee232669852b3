"""The tests that a step's filters make of a row."""

from __future__ import annotations

from collections.abc import Sequence

from sqlalchemy import func, select

from sgmlstore.dql.parameters import as_number
from sgmlstore.dql.sql import conditions
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import ONE, ZERO, Sql, sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.steps.parents import join_parent
from sgmlstore.dql.syntax import Mistake, Node
from sgmlstore.dql.variables import Position, Variable


def tests_of(joins: Joins, variable: Variable, row: Row, filters: Sequence[Node] | None = None) -> list[Sql]:
    filters = variable.filters if filters is None else filters
    if not filters:
        return []
    scope = Joins(joins.build, joins)
    scope.rows[variable] = row
    scope.present.add(variable)
    if scope.document is None and joins.build.backend.is_distributed:
        scope.document = row.document
    return [
        _at_position(joins, variable, row, each, filters[:place])
        if isinstance(each, Position)
        else conditions.condition_sql(scope, each)
        for place, each in enumerate(filters)
    ]


def _index(run: Run, position: Position) -> int:
    index = as_number(run.value(position.index))
    if index is None or index != int(index) or not 0 < abs(index) < 2**31:
        raise Mistake("a position counts from 1, or from -1 at the end", position)
    return int(index)


def _at_position(
    joins: Joins, variable: Variable, row: Row, position: Position, earlier: Sequence[Node]
) -> Sql:
    build = joins.build
    # The planner must see a LIMIT to stop at it, so each position has a plan of its own.
    index = build.decide(lambda run: _index(run, position))
    from_end, rank = index < 0, sql(abs(index))
    parents = {path.parent for path in variable.paths if path.parent}
    paths = {child for parent in parents for child in parent.children if child.name in variable.names}
    siblings = Variable("child", None, variable.names, paths | variable.paths)
    if not variable.paths:
        return row.id < ZERO  # Citus refuses a constant beside an outer join
    if not from_end and not earlier and len(siblings.name_ids) == 1:
        return build.backend.function("greatest", row["position"], ONE) == rank

    # Count the siblings that pass on the near side, nearest first, and no further than the rank.
    inner = Joins(build)
    other = inner.new_row_for(siblings)
    if from_end:
        above = Joins(build)
        end = join_parent(above, row, variable.paths)["last"]
        side = [other.id > row["last"], other.id < above.select(end).scalar_subquery()]
    else:
        side = [other.id > row["parent"], other.id < row.id]
    keys = [build.named(other["name"], siblings.name_ids), *inner.same_document(other, row), *side]
    inner.add(other, keys, [other["parent"] == row["parent"], *tests_of(inner, variable, other, earlier)])
    near = inner.select(ONE).limit(rank).offset(ZERO)
    if len(siblings.name_ids) == 1:
        near = near.order_by(other.id if from_end else other.id.desc())
    counted = select(func.count()).select_from(near.subquery(build.alias())).scalar_subquery()
    return counted == rank - sql(1)
