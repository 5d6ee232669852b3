"""EXPLAIN: where each name of a query meets the others, and the SQL."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sgmlstore.dql.meeting import contenders
from sgmlstore.dql.variables import Variable, implied_by


@dataclass(frozen=True)
class Meeting:
    name: str
    description: str
    paths: list[int]  # the ids of the structure's paths where it meets


@dataclass(frozen=True)
class Explanation:
    meetings: list[Meeting]
    sql: str
    parameters: Mapping[str, Any]

    def lines(self) -> list[str]:
        values = [f"-- {name} = {_shown(value)}" for name, value in self.parameters.items()]
        return [*(meeting.description for meeting in self.meetings), "", *self.sql.splitlines(), *values]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def explanation(
    frame: Variable, first_steps: Iterable[Variable], sql: str, parameters: Mapping[str, Any]
) -> Explanation:
    import sqlparse

    top = Meeting(
        frame.label, f"FROM {frame.label}: {_places(frame)}", sorted(path.id for path in frame.paths)
    )
    meetings = {meeting.description: meeting for meeting in map(_meeting, first_steps)}
    # sqlparse refuses very long statements, and would take long over them.
    laid_out = sqlparse.format(sql, reindent=True) if len(sql) < 12_000 else sql
    return Explanation([top, *meetings.values()], laid_out, parameters)


def _shown(value: object) -> str:
    return f"a table of {len(value):,} digits, by path" if isinstance(value, bytes) else repr(value)


def _places(variable: Variable) -> str:
    paths = sorted(variable.paths, key=lambda path: (-path.count, path.id))
    return (
        ", ".join(path.path for path in paths[:3]) + (f" and {len(paths) - 3} more" * (len(paths) > 3))
        or "nowhere"
    )


def _meeting(variable: Variable) -> Meeting:
    source, name = variable.source, variable.label
    assert source is not None
    if variable.axis == "self":
        return Meeting(name, f"{name} is {source.label}, if that passes the filter", [])
    ends = [source]
    if source.axis == "deepest":
        ends = contenders(source, {each for start, _ in source.candidates for each in implied_by(start)})
    paths = {path for end in ends for path in end.paths}
    where = Variable("deepest", None, frozenset(), paths)
    starts = [start.label for start, _ in source.candidates] or [source.label]
    description = f"{name} meets {', '.join(dict.fromkeys(starts))} at {where.label}: {_places(where)}"
    if variable.sibling_of:
        description = f"{name} is a sibling of the earlier {variable.sibling_of.label}"
    if variable.labels:
        description += f"; it is also the {name} of the elements around that"
    return Meeting(name, description, sorted(path.id for path in paths))
