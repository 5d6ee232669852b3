"""EXPLAIN: where each name of a query meets the others, the plan, and the SQL."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sgmlstore.dql.plan.context import NamePlacement
from sgmlstore.dql.resolve.ambiguities import spliced
from sgmlstore.dql.resolve.query import Query
from sgmlstore.dql.resolve.variables import Variable
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.structure import PathNode


@dataclass(frozen=True)
class ExplainedMeeting:
    name: str
    description: str
    paths: list[int]  # the ids of the structure's paths where it meets


@dataclass(frozen=True)
class Explanation:
    meetings: list[ExplainedMeeting]
    # The query with every path beginning at the FROM element, if it has such a form and is not written so.
    explicit: str | None
    plan: str
    sql: str
    parameters: Mapping[str, Any]

    def lines(self) -> list[str]:
        explicit = (
            [f"With every path from the FROM element: {' '.join(self.explicit.splitlines())}"]
            if self.explicit
            else []
        )
        values = [f"-- {name} = {_shown(value)}" for name, value in self.parameters.items()]
        meetings = [meeting.description for meeting in self.meetings]
        return [*meetings, *explicit, "", *self.plan.splitlines(), "", *self.sql.split("\n"), *values]

    def __str__(self) -> str:
        return "\n".join(self.lines())


def explanation(
    text: str,
    query: s.Node,
    placements: Mapping[Variable, NamePlacement],
    plan: str,
    sql: str,
    parameters: Mapping[str, Any],
) -> Explanation:
    import sqlparse

    selects = [
        each for each in (query.selects if isinstance(query, s.Union) else [query]) if isinstance(each, Query)
    ]
    frames = [select.bindings.frame for select in selects]
    found = [
        ExplainedMeeting(each.label, f"FROM {each.label}: {_places(each.paths)}", _ids(each.paths))
        for each in frames
    ]
    found += map(_meeting, placements.values())
    # sqlparse refuses very long statements, and would take long over them.
    laid_out = sqlparse.format(sql, reindent=True) if len(sql) < 12_000 else sql
    meetings = list({meeting.description: meeting for meeting in found}.values())
    return Explanation(meetings, _explicit(text, selects, placements), plan, laid_out, parameters)


def _explicit(text: str, selects: list[Query], placements: Mapping[Variable, NamePlacement]) -> str | None:
    edits: dict[tuple[int, int], str] = {}
    for step, variable in (each for select in selects for each in select.bare_steps):
        if variable.axis == "from" or (variable.source and variable.source.axis == "from"):
            continue
        anchored = placements[variable].anchored if variable in placements else None
        if (
            anchored is None
            or isinstance(step.name, s.Choice)
            or edits.setdefault(step.name.at, anchored) != anchored
        ):
            return None
    start = selects[0].select.at[0]
    return spliced(" " * start + text[start:], edits.items()) if edits else None


def _shown(value: object) -> str:
    if isinstance(value, bytes):
        return f"a table of {len(value):,} digits, by path"
    shown = repr(value)
    return shown if len(shown) <= 500 else f"{shown[:500]} ..."


def _ids(paths: Iterable[PathNode]) -> list[int]:
    return sorted(path.id for path in paths)


def _places(paths: Iterable[PathNode]) -> str:
    ranked = sorted(paths, key=lambda path: (-path.count, path.id))
    return (
        ", ".join(path.path for path in ranked[:3]) + f" and {len(ranked) - 3} more" * (len(ranked) > 3)
        or "nowhere"
    )


def _meeting(placement: NamePlacement) -> ExplainedMeeting:
    name, meeting = placement.variable.label, placement.meeting
    where = " or ".join(sorted(meeting.names)[:6])
    description = f"{name} meets {', '.join(placement.starts)} at {where}: {_places(meeting.paths)}"
    return ExplainedMeeting(name, "; ".join([description, *placement.remarks]), _ids(meeting.paths))
