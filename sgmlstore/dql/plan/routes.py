"""A condition with its joins inverted, to lead from an index's matches to the elements that it is about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import block_of, conditions_of, is_plain, is_single, uses, without_tests
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.estimates import Counter
from sgmlstore.dql.plan.rewriting import start_at
from sgmlstore.dql.plan.seeks import Seek, SeekKind, by_name, seek_for
from sgmlstore.dql.syntax import nodes as s

_MOST_ROUTES = 12


@dataclass(frozen=True, eq=False)
class Route:
    """One way for a condition to hold: these joins find rows that pass these tests.

    An index finds one of them.
    """

    seek: Seek
    joins: tuple[p.Join, ...]
    tests: tuple[s.Node, ...]

    @property
    def outer_aliases(self) -> frozenset[Alias]:
        return uses(p.Block(self.joins, self.tests)) | (
            {self.seek.alias} - {join.alias for join in self.joins}
        )


@dataclass(frozen=True, eq=False)
class Option:
    """A condition holds just where one of the routes does."""

    condition: s.Node
    routes: tuple[Route, ...]

    @property
    def kind(self) -> SeekKind:
        return max(route.seek.kind for route in self.routes)

    def counter(self, context: Context) -> Counter:
        counters = [route.seek.counter(context) for route in self.routes]
        return lambda run, limit: min(limit, sum(count(run, limit) for count in counters))


def options_for(context: Context, condition: s.Node, neighbours: Sequence[s.Node] = ()) -> list[Option]:
    return [Option(condition, routes) for routes in _routes(context, condition, neighbours or (condition,))]


def _routes(context: Context, test: s.Node, neighbours: Sequence[s.Node]) -> Iterator[tuple[Route, ...]]:
    if isinstance(test, s.Or):
        best = [
            min(options_for(context, part), key=lambda each: each.kind, default=None) for part in test.parts
        ]
        routes = tuple(route for option in best if option for route in option.routes)
        if routes and all(best) and len(routes) <= _MOST_ROUTES:
            yield routes
    elif isinstance(test, s.And | p.Exists):
        block = test.block if isinstance(test, p.Exists) else p.Block((), test.parts)
        joins, tests = without_tests(block.joins), conditions_of(block)
        for part in tests:
            others = tuple(each for each in tests if each is not part)
            for routes in _routes(context, part, tests):
                yield tuple(
                    Route(each.seek, (*joins, *each.joins), (*others, *each.tests)) for each in routes
                )
        last = joins[-1] if joins else None
        # Turned round, a comparison of two paths would be made for every pair of their elements.
        compares_paths = any(isinstance(e, s.Predicate) and len(uses(e)) > 1 for e in s.walk(*tests))
        if last and not compares_paths and is_plain(last) and last.alias.table in ("tag", "attribute"):
            yield (Route(by_name(last.alias), joins, tuple(tests)),)
    elif seek := seek_for(context, test, neighbours):
        yield (Route(seek, (), (test,)),)


def branch_to(target: Alias, line: Sequence[p.Join], route: Route) -> p.Block:
    """The block that follows a route from its seek.

    `line` joins its outer aliases and the target, from the top.
    """
    root, *rest = without_tests(line)
    whole = p.Block((p.Join(root.alias, p.Scan()), *rest, *route.joins), route.tests)
    return _without_repeats(start_at(whole, route.seek.join(), route.seek.proves), target)


def _without_repeats(block: p.Block, target: Alias) -> p.Block:
    """Where the way goes up and then down again, go down only once from each element at the turn."""
    joins = block.joins
    last = next(place for place, join in enumerate(joins) if join.alias is target)
    for place in range(2, last + 1):
        access, upper = joins[place].access, {join.alias for join in joins[:place]}
        if isinstance(access, p.Descendants | p.Children) and not is_single(joins[place]):
            if uses(p.Block(joins[place:], block.tests)) & upper == {access.of}:
                turn = p.Join(access.of, p.Among((p.Block(joins[:place]),)))
                return block_of((turn, *joins[place:]), block.tests)
            break
    return block
