"""The joins of one block while it is being built."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import block_of
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.resolve.variables import Variable
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.structure import PathNode


class JoinScope:
    def __init__(self, context: Context, outer: JoinScope | None = None) -> None:
        self.context, self.outer = context, outer
        self.joins: list[p.Join] = []
        self.aliases: dict[Variable, Alias] = {}
        self._definitions: dict[Alias, p.Join] = {}

    def inner(self) -> JoinScope:
        return JoinScope(self.context, self)

    def _chain(self) -> Iterator[JoinScope]:
        scope: JoinScope | None = self
        while scope is not None:
            yield scope
            scope = scope.outer

    def knows(self, variable: Variable) -> bool:
        return any(variable in scope.aliases for scope in self._chain())

    def __getitem__(self, variable: Variable | None) -> Alias:
        return next(scope.aliases[variable] for scope in self._chain() if variable in scope.aliases)

    def join_of(self, alias: Alias) -> p.Join | None:
        return next(
            (scope._definitions[alias] for scope in self._chain() if alias in scope._definitions), None
        )

    def is_present(self, alias: Alias) -> bool:
        """Whether no row lacks it. An alias whose filter is being built has no join yet, and is there."""
        join = self.join_of(alias)
        return join is None or not join.optional

    def add(self, join: p.Join) -> Alias:
        self.joins.append(join)
        self._definitions[join.alias] = join
        return join.alias

    def helper(self, join: p.Join) -> Alias:
        """Add a join that no step of the query stands for, unless it is there already."""
        return join.alias if self.join_of(join.alias) else self.add(join)

    def source_of(self, alias: Alias) -> Alias | None:
        """The element that it was found strictly inside of."""
        join = self.join_of(alias)
        is_downward = join is not None and isinstance(join.access, p.Children | p.Descendants)
        return join.access.of if join and is_downward and isinstance(join.access, p.Step) else None

    def lies_under(self, lower: Alias, upper: Alias) -> bool:
        """Whether, where it is there, the one lies strictly inside the other."""
        source = self.source_of(lower)
        if source is not None and (join := self.join_of(source)) and isinstance(join.access, p.Deepest):
            source = join.access.default
        return source is not None and (source is upper or self.lies_under(source, upper))

    def block(self, tests: Iterable[s.Node] = ()) -> p.Block:
        return block_of(self.joins, tests)


class Filters(Protocol):
    """Gives the tests that a variable's filters make of an alias."""

    def __call__(self, scope: JoinScope, variable: Variable, alias: Alias) -> tuple[s.Node, ...]: ...


def is_missing(alias: Alias) -> s.Node:
    return s.IsNull(p.Ref(alias))


def label_of(paths: Iterable[PathNode]) -> str:
    names = sorted({path.name for path in paths})
    return "|".join(names[:3]) + "|..." * (len(names) > 3) or "nothing"
