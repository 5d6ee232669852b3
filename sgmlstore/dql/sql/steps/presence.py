"""How many elements a step is sure to find: at least one, so that it needs no outer join, or at most one."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from sqlalchemy import Select

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import settled
from sgmlstore.dql.resolve import Rows
from sgmlstore.dql.sql import conditions
from sgmlstore.dql.sql.backend import Sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.probes import Probe, count_up_to
from sgmlstore.dql.sql.steps.ranges import join_all
from sgmlstore.dql.variables import Ref, Variable
from sgmlstore.storage.structure import PathNode

# A FROM element with more words than this is too large to start from, if there are only so many of them.
_HUGE, _FEW_FRAMES = 2_000, 2_000


def add_sure_ones(joins: Joins, rows: Rows) -> None:
    for variable in rows.variables:
        if variable not in joins.present and is_always_there(variable, joins.present):
            joins.present.add(variable)
    if (
        rows.where is not None
        and rows.variables
        and _each_huge_frame_has(joins, rows.frame, rows.variables[0])
    ):
        joins.present.add(rows.variables[0])


def is_always_there(variable: Variable, present: Collection[Variable]) -> bool:
    """Whether the structure shows that every element that the step can be taken from has one."""
    if not variable.is_plain_step or variable.filters or variable.source is None:
        return False
    source = settled(variable.source, present)
    if source not in present and not source.is_sure_holder(present):
        return False
    having: set[PathNode] = set()
    for path in variable.paths:
        while path.parent and path.is_always_there and path.parent not in having:
            having.add(path := path.parent)
            if variable.axis != "descendant":
                break
    return bool(having) and source.paths <= having


def _each_huge_frame_has(joins: Joins, frame: Variable, first: Variable) -> bool:
    """Where the structure cannot tell, a few huge FROM elements are worth asking one by one."""
    if joins.build.runs_later or frame.count > _FEW_FRAMES or frame.average_words < _HUGE:
        return False
    if first in joins.present or first.source is not frame or first.filters or not first.is_plain:
        return False

    def lacking(build: Build, most: Sql) -> Select[Any]:
        frames = Joins(build)
        frames.rows[frame] = join_all(frames, frame)
        frames.tests += conditions.all_of(frames, [s.IsNull(Ref(first), negated=False)])
        return count_up_to(most, frames)

    probe = Probe(joins.build, "integer", lacking)
    return bool(joins.build.decide(lambda run: probe.rows(run, 1) == [(0,)]))


def is_one_at_most(variable: Variable, present: Collection[Variable]) -> bool:
    """Whether the structure shows that no element that the step can be taken from has two."""
    if variable.axis != "descendant" or not variable.is_plain or variable.source is None:
        return variable.is_single and variable.is_plain
    sources, reached = settled(variable.source, present).paths, set()
    for path in variable.paths:
        repeats = False
        while path.parent:
            repeats, path = repeats or bool(path.repeated), path.parent
            if path in sources and (repeats or path in reached):
                return False
            reached.add(path)
    return True
