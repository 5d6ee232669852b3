"""What the making of one plan has at hand."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from sgmlstore.dql.operands.run import Decisions
from sgmlstore.dql.plan.aliases import Alias, Table
from sgmlstore.dql.plan.estimates import Estimates
from sgmlstore.dql.plan.nodes import Select
from sgmlstore.dql.resolve.variables import StoreSchema, Variable
from sgmlstore.dql.syntax.nodes import Node
from sgmlstore.storage.structure import PathNode

Pass = Callable[[Select, "Context"], Select]


@dataclass(frozen=True)
class Abilities:
    """What a plan may count on in its database."""

    # Rows lie on several machines, so a subquery is only cheap if it keeps to one document.
    is_distributed: bool = False
    # The text rows hold their words. Otherwise Python splits them whenever SQL asks.
    stores_words: bool = False
    # The value index has each value's rows in document order, with their paths and parents.
    has_covering_index: bool = False


@dataclass(frozen=True)
class NamePlacement:
    """Where a first step that is only a name was found, for EXPLAIN and for hints."""

    variable: Variable
    alias: Alias
    meeting: Alias
    starts: tuple[str, ...]  # the names that it meets there
    remarks: tuple[str, ...]
    # The step as a path from the FROM element, if it has such a form.
    anchored: str | None
    hint: str | None


@dataclass
class Context:
    schema: StoreSchema
    decide: Decisions
    estimates: Estimates
    abilities: Abilities
    # Makes the whole plan of a subquery.
    plan_subquery: Callable[[Node, Context], Node]
    passes: Sequence[Pass]
    # Whether the statement will be part of the caller's own, and so may run in a later snapshot.
    is_embedded: bool = False
    is_explained: bool = False
    # Whether passes apply wherever they are correct, whatever they cost. Tests reach them so on small stores.
    ignores_cost: bool = False
    placements: dict[Variable, NamePlacement] = field(default_factory=dict)
    # The paths from the FROM element that mean these aliases.
    anchored: dict[Alias, str] = field(default_factory=dict)
    _aliases: dict[Hashable, Alias] = field(default_factory=dict)

    def alias(self, key: Hashable, label: str, paths: Iterable[PathNode] = (), table: Table = "tag") -> Alias:
        """The same alias for the same key and paths, so that passes can compare the parts of a plan."""
        paths = frozenset(paths)
        if (found := self._aliases.get((key, paths))) is None:
            found = self._aliases[key, paths] = Alias(label, table, paths, self.schema.facts.structure)
        return found

    def new_alias(self, label: str, paths: Iterable[PathNode] = (), table: Table = "tag") -> Alias:
        return Alias(label, table, frozenset(paths), self.schema.facts.structure)

    def note_path(self, variable: Variable, alias: Alias, source: Alias | None) -> None:
        step, start = variable.step, None
        if variable in self.placements:
            start = self.placements[variable].anchored
        elif variable.source and source and variable.axis in ("child", "descendant"):
            start = variable.source.written if variable.source.axis == "from" else self.anchored.get(source)
        if start:
            rest = step.name.at[1] if variable in self.placements else step.at[0]
            self.anchored[alias] = start + self.schema.text[rest : step.at[1]]

    def trial(self) -> Context:
        """A copy whose questions are not recorded, so that later runs do not ask them again."""
        return replace(self, decide=Decisions(self.decide.run))

    def pays(self, by_estimate: bool) -> bool:
        return by_estimate or self.ignores_cost
