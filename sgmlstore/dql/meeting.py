"""The lowest common element: where a name meets the elements that are already bound."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from itertools import takewhile

from sgmlstore.dql.variables import Variable, paths_under
from sgmlstore.storage.structure import PathNode, Structure, enclosing


class Meetings:
    """Finds the meeting elements within one FROM element."""

    def __init__(self, structure: Structure, frame: Variable) -> None:
        self._structure = structure
        self._frame = frame
        self._holders: dict[tuple[Variable, frozenset[str]], Variable | None] = {}

    def meeting(self, names: frozenset[str], bound: Iterable[Variable]) -> Variable:
        """The deepest element at which a climb from one of the bound elements ends."""
        starts = [start for start in bound if start.is_inside and not start.is_attribute]
        candidates = [
            (start, end)
            for place, start in enumerate(starts)
            if (end := self._holder(start, names, starts[:place]))
        ]
        if not candidates:
            return self._frame
        paths = self._frame.paths.union(*(end.paths for _, end in candidates))
        climbers = list(dict.fromkeys(start for start, _ in self._holders))
        return self._helper(
            Variable("deepest", None, frozenset(), paths, candidates=candidates, starts=climbers)
        )

    def labels(self, names: frozenset[str], meeting: Variable) -> set[PathNode]:
        """The labels of these names on the elements around the meeting element, up to the FROM element."""
        if meeting is self._frame:
            return set()
        around = enclosing(set().union(*(end.paths for _, end in meeting.candidates)))
        around = paths_under(around, self._frame.paths) | (around & self._frame.paths)
        return {
            path
            for name in names
            for path in self._structure.elements[name]
            if path.parent in around and self._structure.text_children.get((path.parent.name, name))
        }

    def _holder(self, start: Variable, names: frozenset[str], earlier: list[Variable]) -> Variable | None:
        """Where the climb from a bound element ends, or None if another bound element says as much."""
        if (start, names) not in self._holders:
            self._holders[start, names] = self._climb(start, names, earlier)
        return self._holders[start, names]

    def _climb(self, start: Variable, names: frozenset[str], earlier: list[Variable]) -> Variable | None:
        frame = self._frame
        stops = self._structure.holders(names) | names
        lowest: dict[PathNode, PathNode | None] = {}
        ends = {}
        for path in start.paths:
            first = path.parent if self._stands_for_parent(start, path) else path
            if first and (end := _lowest(first, stops, lowest)):
                ends[path] = end
        if not paths_under(set(ends.values()), frame.paths):
            return None
        if len(ends) == len(start.paths) and all(end is path for path, end in ends.items()):
            return start
        if start.axis == "child" and start.source and all(end is not path for path, end in ends.items()):
            parent = start.source
            parents = (end for path, end in ends.items() if end is path.parent)
            # The parent's climb ends at the same element, but would lose a tie with one bound since.
            since = takewhile(lambda each: each is not parent, reversed(earlier))
            if parent is frame or (
                all(lies_under(each, parent) for each in since)
                and not any(self._stands_for_parent(parent, path) for path in parents)
            ):
                return None
        for other in self._holders.values():
            if other is not None and other.source is start and other.ends == ends:
                return other
        holder = Variable("holder", start, frozenset(), set(ends.values()), ends=ends)
        holder.may_leave_frame = _may_leave(frame, start, ends)
        return self._helper(holder)

    def _stands_for_parent(self, variable: Variable, path: PathNode) -> bool:
        if path.parent is None:
            return False
        is_label = self._structure.text_children.get((path.parent.name, path.name))
        return is_label is not None and (is_label or variable.axis == "child")

    def _helper(self, variable: Variable) -> Variable:
        variable.frame, variable.is_helper = self._frame, True
        return variable


def _lowest(
    path: PathNode, stops: Collection[str], known: dict[PathNode, PathNode | None]
) -> PathNode | None:
    if path not in known:
        known[path] = next((above for above in path.upwards() if above.name in stops), None)
    return known[path]


def _may_leave(frame: Variable, start: Variable, ends: dict[PathNode, PathNode]) -> bool:
    if len(ends) < len(start.paths) or start.preferred or start.axis == "self":
        return True
    for path, end in ends.items():
        passed = path.parent
        while passed is not None and passed.depth > end.depth:
            if passed in frame.paths:
                return True
            passed = passed.parent
    return False


def contenders(deepest: Variable, present: Collection[Variable]) -> list[Variable]:
    """The variables that can be the deepest, given some that are sure to be there; the latest first."""
    assert deepest.frame is not None
    sure = [(start, end) for start, end in deepest.candidates if start in present and not end.may_leave_frame]

    left = [
        (start, end) for start, end in deepest.candidates if not any(lies_under(s, start) for s, _ in sure)
    ]
    around = [end for start, end in left if (start, end) in sure]
    found = [
        end
        for start, end in left
        if not any(_climbs_to(start, end, each, present) for each in around if each is not end)
    ]
    return [*reversed(found)] if sure else [*reversed(found), deepest.frame]


def _climbs_to(start: Variable, end: Variable, around: Variable, present: Collection[Variable]) -> bool:
    """Whether a variable was found inside another, and its climb ends there or higher."""
    return _was_found_in(start, around, present) and not paths_under(end.paths, around.paths)


def _was_found_in(lower: Variable, upper: Variable, present: Collection[Variable]) -> bool:
    while lower.axis in ("child", "descendant") and lower.is_plain and lower.source is not None:
        if (lower := settled(lower.source, present)) is upper:
            return True
    return False


def shallowest(deepest: Variable, present: Collection[Variable]) -> Variable | None:
    """A candidate that is sure to be there, and that the deepest is or lies within."""
    for start, end in deepest.candidates:
        others = (other for other, _ in deepest.candidates if other is not start)
        if (
            start in present
            and not end.may_leave_frame
            and all(_was_found_in(each, end, present) for each in others)
        ):
            return end
    return None


def settled(variable: Variable, present: Collection[Variable]) -> Variable:
    """A "deepest" with one contender is that contender."""
    if variable.axis != "deepest":
        return variable
    sure = tuple(each in present for each in variable.starts)
    if sure not in variable.settled:
        found = contenders(variable, present)
        variable.settled[sure] = found[0] if len(found) == 1 else variable
    return variable.settled[sure]


def lies_under(lower: Variable, upper: Variable) -> bool:
    """Whether, when both are there, the one lies strictly inside the other."""
    while lower.is_plain_step and lower.source is not None:
        lower = lower.source
        if lower.axis == "deepest":
            others = [start for start, end in lower.candidates if not (start is end is upper)]
            is_one = len(others) < len(lower.candidates)
            return upper is lower.frame or (is_one and all(lies_under(other, upper) for other in others))
        if lower is upper:
            return True
    return False


def anchors(variable: Variable, present: Collection[Variable]) -> list[Variable]:
    """The variables that must be found before this one can be."""
    if variable.axis == "deepest":
        return contenders(variable, present)
    is_framed = variable.axis in ("next", "previous", "nearest", "enclosing") or variable.may_leave_frame
    frame = variable.frame if is_framed or not variable.is_plain else None
    needed = (
        variable.source,
        frame,
        variable.sibling_of,
        variable.outside,
        variable.provided,
        *variable.preferred,
    )
    return [anchor for anchor in needed if anchor is not None]


def with_anchors(
    variables: Iterable[Variable], present: Collection[Variable], is_known: Callable[[Variable], bool]
) -> list[Variable]:
    """The variables and all that they hang from, anchors first, short of those that are known."""
    found: dict[Variable, None] = {}

    def visit(variable: Variable) -> None:
        if variable not in found and not is_known(variable):
            for anchor in anchors(variable, present):
                visit(anchor)
            found[variable] = None

    for each in variables:
        visit(each)
    return list(found)
