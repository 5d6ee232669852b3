"""A column never borrows: a section of the preface has no chapter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.build.scope import JoinScope, is_missing, label_of
from sgmlstore.dql.resolve.facts import Paths, paths_under
from sgmlstore.dql.resolve.variables import Variable
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.structure import PathNode


@dataclass
class _Anchor:
    """An earlier column's first step, or the parent that this stands for."""

    start: Alias
    ends: dict[PathNode, PathNode]
    # For each of its paths: the step's names that can hold it.
    holders: dict[PathNode, frozenset[str]]


class Borrowing:
    """The tests that keep one step from borrowing from the earlier columns."""

    def __init__(self, scope: JoinScope, variable: Variable, bound: Sequence[Variable]) -> None:
        self._scope, self._variable, self._frame = scope, variable, scope[variable.frame]
        self._facts = scope.context.schema.facts
        self._known_holders: dict[tuple[PathNode, str, str | None], frozenset[str]] = {}
        self._inside = (
            [] if variable.clause == "condition" else [each for each in bound if not each.is_outside]
        )

    @cached_property
    def _parents(self) -> list[tuple[Alias, Paths]]:
        """The parent steps that may be missing, with the FROM paths where they can hold the name."""
        holders, found = self._facts.holders(self._variable.names), []
        steps = (pair for column in self._variable.columns for pair in pairwise(column.steps))
        for parent in dict.fromkeys(a for a, b in steps if b.axis in ("child", "descendant", "attribute")):
            if parent in self._inside and not self._scope.is_present(self._scope[parent]):
                frames = (
                    f
                    for f in self._frame.paths
                    if any((self._facts.kind(f), n) in holders for n in parent.names)
                )
                found += [(self._scope[parent], paths)] if (paths := frozenset(frames)) else []
        return found

    @property
    def may_apply(self) -> bool:
        return bool(self._parents or self._anchors)

    def lacking_parent(self, meeting: Alias) -> list[s.Node]:
        frame = self._frame
        if meeting.paths.isdisjoint(frame.paths):
            return []
        at_frame = () if meeting is frame else (p.Inside(frame, meeting, or_self=True),)
        return [
            s.Not(
                s.all_of([is_missing(parent), *at_frame, *[p.OnPaths(frame, paths)] * (paths != frame.paths)])
            )
            for parent, paths in self._parents
        ]

    @cached_property
    def _anchors(self) -> list[_Anchor]:
        found = []
        for first in dict.fromkeys(column.steps[0] for column in self._variable.columns):
            if first in self._inside:
                start, is_child = self._scope[first], first.axis == "child"
                ends = {
                    path: path.parent
                    if path.parent and self._facts.stands_for_parent(path, is_child)
                    else path
                    for path in start.paths
                }
                inner = paths_under(set(ends.values()), self._frame.paths)
                holders = {end: names for end in inner if (names := self._holders(end))}
                found += [_Anchor(start, ends, holders)] if holders else []
        return found

    def _holders(self, anchor: PathNode) -> frozenset[str]:
        """Those of the step's names that can hold the anchor's name, other than in a nested record.

        In `SELECT term, item FROM entry`, an item can hold a term only inside another entry. That does not
        count, or the item would be missing wherever lists can nest.
        """
        kind, names = self._facts.kind(anchor), self._variable.names
        holding = self._facts.holders(names)
        record = next(
            (e.name for e in anchor.upwards() if e is not anchor and (kind, e.name) in holding), None
        )
        key = kind, anchor.name, record
        if key not in self._known_holders:
            found = set()
            for path in self._facts.in_kinds(self._facts.named([anchor.name]), [kind]):
                above = path.parent
                while above is not None and (above.name != record or record in names):
                    found.add(above.name)
                    above = above.parent
            self._known_holders[key] = names & found
        return self._known_holders[key]

    def _at_risk(self, meeting: Alias) -> list[_Anchor]:
        def holds_meeting(alias: Alias | None) -> bool:
            return alias is not None and (alias is meeting or self._scope.lies_under(meeting, alias))

        def parent_of(anchor: _Anchor) -> Alias | None:
            source = self._scope.source_of(anchor.start)
            return (
                source
                if source and not source.nests and source.paths.issuperset(anchor.ends.values())
                else None
            )

        return [
            each
            for each in self._anchors
            if not holds_meeting(each.start) and not holds_meeting(parent_of(each))
        ]

    def always_borrows(self, meeting: Alias, meetings: Paths, paths: Paths) -> bool:
        """Whether nothing below a meeting element at these paths can ever count."""
        names = {path.name for path in paths}
        return any(
            self._scope.is_present(anchor.start)
            and all(names <= anchor.holders.get(end, frozenset()) for end in anchor.ends.values())
            and not paths_under(meetings, set(anchor.ends.values()), or_self=True)
            and not self._frame.nests
            for anchor in self._at_risk(meeting)
        )

    def hint(self, meeting: Alias, paths: Paths) -> str | None:
        name = self._variable.label
        for anchor in self._at_risk(meeting) if paths else ():
            return (
                f"{name} is missing where it does not enclose the {anchor.start.label}, since it can hold one"
            )
        return None

    def tests(self, found: Alias, meeting: Alias, is_below: bool) -> list[s.Node]:
        """`is_below` says that it was found among the meeting element's descendants."""
        tests = []
        for anchor in self._at_risk(meeting):
            if not is_below and self._is_climbed_from(meeting, anchor.start):
                continue
            alias = self._alias_of(anchor)
            by_names: dict[frozenset[str], set[PathNode]] = {}
            for path, names in anchor.holders.items():
                by_names.setdefault(names, set()).add(path)
            holds = s.any_of(
                s.all_of([p.OnPaths(alias, frozenset(paths)), *_named(found, names)])
                for names, paths in by_names.items()
            )
            # What lies below the meeting cannot enclose the anchor, or the climb would have stopped there.
            nested = [p.Inside(meeting if is_below else found, alias, or_self=True)]
            nested += [] if is_below else [p.Inside(alias, found)]
            tests.append(s.any_of([*nested, s.Not(holds)]))
        return tests

    def _is_climbed_from(self, meeting: Alias, start: Alias) -> bool:
        join = self._scope.join_of(meeting)
        is_climb = join is not None and isinstance(join.access, p.Climb) and join.access.of is start
        return is_climb or self._scope.lies_under(start, meeting)

    def _alias_of(self, anchor: _Anchor) -> Alias:
        if all(path is end for path, end in anchor.ends.items()):
            return anchor.start
        pairs, paths = frozenset(anchor.ends.items()), frozenset(anchor.ends.values())
        alias = self._scope.context.alias((anchor.start, pairs, "anchor"), label_of(paths), paths)
        return self._scope.helper(p.Join(alias, p.Climb(anchor.start, pairs), optional=True))


def _named(alias: Alias, names: frozenset[str]) -> list[s.Node]:
    return (
        []
        if alias.names <= names
        else [p.OnPaths(alias, frozenset(e for e in alias.paths if e.name in names))]
    )
