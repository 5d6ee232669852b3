"""A block that starts from an index: which of its aliases the matches lead to, and how."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import determined
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.rewriting import line_up, start_at
from sgmlstore.dql.plan.routes import Option, Route, branch_to
from sgmlstore.dql.syntax import nodes as s


@dataclass(frozen=True, eq=False)
class Driver:
    original: p.Block
    option: Option
    target: Alias
    # Each route, with the joins from the highest alias that it needs down to the lowest and to the target.
    routes: tuple[tuple[Route, tuple[p.Join, ...]], ...]
    # Whether the target's rows are just those for which the condition holds.
    is_exact: bool
    # Whether a match only narrows the search to an enclosing element or a document.
    is_loose: bool

    def block(self, note: str = "") -> p.Block:
        [(route, _), *others] = self.routes
        if not others and not route.joins and route.tests == (self.option.condition,):
            return start_at(self.original, s.changed(route.seek.join(), note=note), route.seek.proves)
        branches = tuple(branch_to(self.target, line, route) for route, line in self.routes)
        first = p.Join(self.target, p.Among(branches), note=note)
        return start_at(self.original, first, [self.option.condition] if self.is_exact else [])


def driver_for(context: Context, block: p.Block, option: Option) -> Driver | None:
    routes, lines = [], []
    for route in option.routes:
        line = _line_for(block, route)
        if line is None and (loose := _loosened(context, block, route)) is not None:
            route, line = loose, _line_for(block, loose)
        if line is None:
            return None
        routes.append(route)
        lines.append(line)
    shared = max(lines, key=len)
    if any(line != shared[: len(line)] for line in lines):
        shared = [steps[0] for steps in zip(*lines, strict=False) if all(step is steps[0] for step in steps)]
    target = shared[-1].alias
    is_loose = any(new is not old for new, old in zip(routes, option.routes, strict=True))
    fixed = determined(shared, [target])
    is_exact = not is_loose and all(route.outer_aliases <= fixed for route in routes)
    joins = (
        _from_highest(max(line, shared, key=len), {target, *route.outer_aliases})
        for route, line in zip(routes, lines, strict=True)
    )
    return Driver(block, option, target, tuple(zip(routes, joins, strict=True)), is_exact, is_loose)


def _from_highest(line: Sequence[p.Join], wanted: set[Alias]) -> tuple[p.Join, ...]:
    return tuple(line[next(place for place, join in enumerate(line) if join.alias in wanted) :])


def _line_for(block: p.Block, route: Route) -> list[p.Join] | None:
    """The block's joins from the first down to the route's outer aliases, if the seek can lead there."""
    lines = [line_up(block.joins, alias) for alias in route.outer_aliases]
    longest = max(filter(None, lines), key=len, default=None)
    if longest is None or not route.outer_aliases <= {join.alias for join in longest}:
        return None
    line = longest[::-1]
    return line if line_up([*line, *route.joins], route.seek.alias) else None


def _loosened(context: Context, block: p.Block, route: Route) -> Route | None:
    """The route to whatever is sure to lie around the match, or else to all that its document has."""
    alias, joins = route.seek.alias, {join.alias: join for join in (*block.joins, *route.joins)}
    tests = (*route.seek.proves, *filter(None, [route.seek.predicate]))[:1]
    if alias not in joins or not tests:
        return None
    around = _container(joins[alias])
    while around is not None and not line_up(block.joins, around):
        around = _container(joins[around]) if around in joins else None
    if around is not None:
        return Route(route.seek, (p.Join(alias, p.Descendants(around, or_self=True)),), tests)
    document = context.new_alias("document", table="document")
    steps = p.Join(document, p.DocumentOf(block.joins[0].alias)), p.Join(alias, p.Descendants(document))
    return Route(route.seek, steps, tests)


def _container(join: p.Join) -> Alias | None:
    """An alias that the join's element is, or lies inside."""
    access = join.access
    if isinstance(access, p.Children | p.Attributes | p.Descendants | p.Itself):
        return access.of if access.of.table == "tag" else None
    if isinstance(access, p.Following | p.Preceding | p.Among):
        return access.within
    if isinstance(access, p.Deepest):
        return access.default
    return access.within if isinstance(access, p.Climb | p.Ancestors) else None
