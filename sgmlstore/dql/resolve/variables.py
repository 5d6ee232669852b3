"""Variables. Each stands for one element or attribute at a time; steps that mean the same one share it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal

from sgmlstore.dql.functions import function_named
from sgmlstore.dql.resolve.facts import Counts, Facts, Paths
from sgmlstore.dql.syntax import nodes as s

Clause = Literal["column", "aggregate", "condition"]
_LEAVING_AXES = ("top", "anywhere", "parent", "ancestor", "ref")


@dataclass(frozen=True)
class StoreSchema:
    """What a query's names are resolved against."""

    facts: Facts
    counts: Counts
    metadata_keys: Callable[[], Collection[str]]
    text: str  # the query's
    missing_is_null: bool  # whether a name that is not there counts as a missing element

    def written(self, node: s.Node) -> str:
        return self.text[slice(*node.at)]


@dataclass(eq=False, repr=False)
class Variable:
    # "from" is the FROM element. "self" is its source, if that passes the filters. "own" is FROM's name with
    # a filter, in a column: the FROM element if that passes, else its descendants that do.
    axis: s.Axis | Literal["from", "self", "own"]
    step: s.Step
    names: frozenset[str]
    paths: Paths  # every path that it might have
    source: Variable | None = None
    # Throughout the compiler, "frame" is the FROM element; inside a filter, it is the filtered element.
    frame: Variable | None = None
    filters: list[s.Node] = field(default_factory=list)
    checks: list[s.Node] = field(default_factory=list)
    written: str = ""  # its path in the query, up to this step

    # For a first step that is placed by the lowest common element:
    clause: Clause = "column"
    earlier: tuple[Variable, ...] = ()  # the variables that the columns before it have bound
    columns: tuple[PathRef, ...] = ()  # those columns' paths
    namesake: Variable | None = None  # an earlier step of its name, from which its filter sets it apart
    # For "self" after a filtered step, as `price` in `chapter[@id = 'c1']/price`: that step.
    provided: Variable | None = None

    @property
    def label(self) -> str:
        return "@" * (self.axis == "attribute") + self.step.name.written

    @property
    def is_outside(self) -> bool:
        """Whether it may lie outside the FROM element. No climb starts from such a one."""
        return self.axis in _LEAVING_AXES or (self.source is not None and self.source.is_outside)

    def follows(self, other: Variable | None) -> bool:
        """Whether it is the other, or a step down from it."""
        is_step = self.axis in ("child", "descendant") and self.source is not None
        return self is other or bool(is_step and self.source and self.source.follows(other))

    def __repr__(self) -> str:
        return f"<{self.axis} {self.label}>"


@dataclass(frozen=True)
class PathRef(s.Node):
    """What a path resolves to. Two are equal if they end at the same variable."""

    variable: Variable
    # All its steps, those in the first argument of NEXT and the like included.
    steps: tuple[Variable, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Without(s.Node):
    """x EXCEPT a, b"""

    subject: PathRef
    written: s.Step = field(metadata={"independent": True})
    left_out: Variable = field(compare=False)


@dataclass(frozen=True)
class Position(s.Node):
    """A filter such as [2]."""

    index: s.Node


@dataclass(frozen=True)
class NameIn(s.Condition):
    subject: PathRef
    names: frozenset[str]


def paths_in(*nodes: s.Node | None) -> Iterator[PathRef]:
    return (each for each in s.walk(*nodes) if isinstance(each, PathRef))


def implied_by(variable: Variable | None) -> set[Variable]:
    """The variables that are there whenever this one is."""
    return {variable, *implied_by(variable.source), *implied_by(variable.provided)} if variable else set()


def needed_by(node: s.Node) -> set[Variable]:
    """The variables without which a condition is false, or a value NULL."""
    if isinstance(node, PathRef):
        return implied_by(node.variable)
    if isinstance(node, s.Or):
        return set.intersection(*map(needed_by, node.parts)) if node.parts else set()
    if (
        isinstance(node, s.Not | s.Case)
        or (isinstance(node, s.IsNull) and not node.negated)
        or (isinstance(node, s.Call) and not function_named(node.function).is_strict)
    ):
        return set()
    # A condition that stands as a value is 0 or 1, never NULL.
    parts = (
        each for each in s.children(node) if isinstance(node, s.And) or not isinstance(each, s.Condition)
    )
    return set().union(*map(needed_by, parts))


def value_needs(node: s.Node) -> set[Variable]:
    return set() if isinstance(node, s.Condition) else needed_by(node)
