"""The lowest common element: where a name meets the elements that are already bound."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.build.scope import JoinScope, label_of
from sgmlstore.dql.resolve.facts import Paths, paths_under
from sgmlstore.dql.resolve.variables import Variable
from sgmlstore.storage.structure import PathNode


@dataclass(eq=False)
class _Climb:
    start: Alias
    # For each path of `start`, the path of the ancestor at which its climb stops. Paths that would climb to
    # the FROM element or above are left out.
    ends: dict[PathNode, PathNode]
    end: Alias | None  # if an alias that is already joined is always the end
    may_leave: bool  # whether an end can also lie above the FROM element, as FROM elements nest
    is_certain: bool  # whether every row has its end


@dataclass(frozen=True)
class Meeting:
    alias: Alias
    starts: tuple[str, ...]


def meet(scope: JoinScope, variable: Variable, bound: Sequence[Variable], must_be_exact: bool) -> Meeting:
    """Join the meeting element, unless it is joined already.

    The FROM element may stand in for a wrapper that has all its elements of the name. `must_be_exact` forbids
    that, for the rules on borrowing, which ask where the meeting is.
    """
    frame = scope[variable.frame]
    starts = [each for each in bound if not each.is_outside and each.axis != "attribute"]
    climbs = [climb for start in starts if (climb := _climb(scope, start, variable))]
    sure = [climb for climb in climbs if climb.is_certain]
    # A climb from further down passes the same elements, so it ends at least as deep.
    climbs = [climb for climb in climbs if not any(scope.lies_under(s.start, climb.start) for s in sure)]
    depth = max((min((end.depth for end in each.ends.values()), default=0) for each in sure), default=0)
    climbs = [climb for climb in climbs if any(end.depth >= depth for end in climb.ends.values())]
    labels = tuple(dict.fromkeys(climb.start.label for climb in climbs)) or (frame.label,)
    floor = None
    for climb in (each for each in climbs if each.is_certain):
        others = [each for each in climbs if each is not climb]
        if not others or (climb.end and all(scope.lies_under(other.start, climb.end) for other in others)):
            floor = climb
    lower = [climb for climb in climbs if climb is not floor]
    if not must_be_exact and all(_changes_nothing(climb, frame, variable) for climb in climbs):
        return Meeting(frame, labels)
    default = _end(scope, floor, frame) if floor else frame
    if not lower or (
        floor and not must_be_exact and all(_changes_nothing(climb, default, variable) for climb in lower)
    ):
        return Meeting(default, labels if lower or not floor else (floor.start.label,))
    candidates = tuple(p.Candidate(_end(scope, climb, frame), climb.start) for climb in climbs)
    paths = frozenset().union(*(each.end.paths for each in candidates), () if sure else frame.paths)
    alias = scope.context.alias(candidates, label_of(paths), paths)
    return Meeting(scope.helper(p.Join(alias, p.Deepest(candidates, default))), labels)


def _climb(scope: JoinScope, start: Variable, variable: Variable) -> _Climb | None:
    """None if it always ends at the FROM element."""
    alias, frame = scope[start], scope[variable.frame]
    every = scope.context.schema.facts.climbs(alias.paths, start.axis == "child", variable.names)
    inside = paths_under(set(every.values()), frame.paths)
    ends = {path: end for path, end in every.items() if end in inside}
    end = _known_end(scope, alias, ends)
    if not ends or end is frame or (end is not None and scope.lies_under(frame, end)):
        return None
    may_leave = (
        end is None and frame.nests and any(_passes(path, end, frame.paths) for path, end in ends.items())
    )
    is_certain = scope.is_present(alias) and len(ends) == len(alias.paths) and not may_leave
    return _Climb(alias, ends, end, may_leave, is_certain)


def _passes(start: PathNode, end: PathNode, frames: Paths) -> bool:
    return any(path in frames for path in start.upwards() if path.depth > end.depth)


def _known_end(scope: JoinScope, start: Alias, ends: dict[PathNode, PathNode]) -> Alias | None:
    if len(ends) < len(start.paths):
        return None
    if all(end is path for path, end in ends.items()):
        return start
    lower, steps = start, {path: path for path in ends}
    while (upper := scope.source_of(lower)) is not None and upper.table == "tag":
        join = scope.join_of(lower)
        is_child = join is not None and isinstance(join.access, p.Children)
        steps = {path: step.parent for path, step in steps.items() if step.parent and is_child}
        if steps == ends or (not upper.nests and upper.paths.issuperset(ends.values())):
            return upper
        lower = upper
    return None


def _changes_nothing(climb: _Climb, around: Alias, variable: Variable) -> bool:
    """Whether the climb ends at `around`, or at a wrapper inside it that has all its elements of the name."""
    inner = paths_under(set(climb.ends.values()), around.paths)
    if not inner or climb.end is around:
        return True
    if around.nests:
        return False
    below = Counter(above for path in variable.paths for above in path.upwards() if above is not path)
    for end in inner:
        if end.name in variable.names:
            return False
        step = end
        while step.parent and step not in around.paths and not step.repeated:
            step = step.parent
        if step not in around.paths or below[step] != below[end]:
            return False
    return True


def _end(scope: JoinScope, climb: _Climb, frame: Alias) -> Alias:
    if climb.end is not None:
        return climb.end
    pairs, paths = frozenset(climb.ends.items()), frozenset(climb.ends.values())
    alias = scope.context.alias((climb.start, pairs), label_of(paths), paths)
    tests = (p.Inside(alias, frame),) if climb.may_leave else ()
    return scope.helper(
        p.Join(alias, p.Climb(climb.start, pairs, within=frame), tests, optional=not climb.is_certain)
    )
