"""Counts that the structure table has ready."""

from __future__ import annotations

from sqlalchemy import BigInteger, cast, func

from sgmlstore.dql import syntax as s
from sgmlstore.dql.meeting import settled
from sgmlstore.dql.sql.backend import ZERO, Sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.variables import Ref, Variable


def all_of(build: Build, variable: Variable) -> Sql:
    return _total(build, variable, but_repeated=False)


def passing(build: Build, frame: Variable, condition: s.Node) -> Sql | None:
    """How many FROM elements pass a test of whether they have, or lack, what one path leads to."""
    lacks = False
    if isinstance(condition, s.Not):
        condition, lacks = condition.condition, True
    if not isinstance(condition, s.IsNull) or not isinstance(condition.subject, Ref) or frame.filters:
        return None
    variable = condition.subject.variable
    # With further steps, IS NULL asks whether some element on the way lacks the next.
    if not condition.negated and _source_of(variable, frame) is not frame:
        return None
    if not _has_one_parent_in_each(frame, variable):
        return None
    having = _total(build, variable, but_repeated=True)
    return all_of(build, frame) - having if lacks == condition.negated else having


def _source_of(step: Variable, frame: Variable) -> Variable | None:
    return settled(step.source, {frame}) if step.is_plain_step and not step.filters and step.source else None


def _has_one_parent_in_each(frame: Variable, variable: Variable) -> bool:
    """Whether each FROM element has all of a variable's elements at one path, under one parent of its own."""
    step: Variable | None = variable
    while step is not None and step is not frame:
        step = _source_of(step, frame)
    if step is None or variable is frame:
        return False
    if variable.axis != "descendant" and _source_of(variable, frame) is frame:
        return len(variable.name_ids) <= 1
    frames = set()
    for path in variable.paths:
        above = path.parent
        while above is not None and above not in frame.paths and not above.repeated:
            above = above.parent
        if frame.nests or above not in frame.paths or above in frames:
            return False
        frames.add(above)
    return True


def _total(build: Build, variable: Variable, but_repeated: bool) -> Sql:
    joins = Joins(build)
    path = joins.new_row(build.tables.structure)
    is_kind = path["is_attribute"] if variable.is_attribute else ~path["is_attribute"]
    wanted = build.on_paths(path.id, variable.paths, build.namesakes(variable))
    joins.add(path, [build.named(path["name"], variable.name_ids), is_kind, *wanted])
    count = path["count"] - path["repeated"] if but_repeated else path["count"]
    return cast(func.coalesce(joins.select(func.sum(count)).scalar_subquery(), ZERO), BigInteger)
