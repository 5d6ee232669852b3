"""A resolved query's variables: each stands for one element or attribute at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sgmlstore.dql import syntax as s
from sgmlstore.storage.structure import PathNode, enclosing

Axis = Literal[
    "from",
    "child",
    "descendant",
    "attribute",
    "self",  # the source, if it passes the filters
    "top",
    "anywhere",
    "next",
    "previous",
    # The rest are helpers. No name in the query stands for one, and each finds at most one element.
    "nearest",  # the first of the source and its ancestors that passes
    "enclosing",  # the same, without the source
    "holder",  # where the climb from the source ends
    "deepest",  # of its candidates, else the FROM element
]


@dataclass(frozen=True)
class Position(s.Node):
    """A filter such as [2]."""

    index: s.Node


@dataclass(eq=False, repr=False)
class Variable:
    axis: Axis
    source: Variable | None
    names: frozenset[str]
    # Every path that it can have. With only plain, unfiltered steps above it, exactly those that it has.
    paths: set[PathNode]
    step: s.Step | None = None
    # The FROM element, or the filtered element inside a filter.
    frame: Variable | None = None
    filters: list[s.Node] = field(default_factory=list)
    is_helper: bool = False
    # For a helper: the variable whose filters it must pass.
    stands_for: Variable | None = None

    # What DQL's rules add to a first step's descendants.
    sibling_of: Variable | None = None  # if that is there, it is a sibling instead
    preferred: list[Variable] = field(default_factory=list)  # if one is there, it is that instead
    unless_named: bool = False  # no descendants of a source that has the name itself
    labels: set[PathNode] = field(default_factory=set)  # also these children of enclosing elements
    outside: Variable | None = None  # never inside another match of that one's step
    # For "self" after a filtered step, as `price` in `chapter[@id = 'c1']/price`: that step.
    provided: Variable | None = None

    # A holder's path for each path of its source.
    ends: dict[PathNode, PathNode] = field(default_factory=dict)
    # Whether that climb can end above the FROM element, or nowhere; it then counts as ending at that.
    may_leave_frame: bool = False
    # For "deepest": bound variables, each with where its climb ends.
    candidates: list[tuple[Variable, Variable]] = field(default_factory=list)
    # What it comes down to, by which of all the bound variables are sure to be there.
    starts: list[Variable] = field(default_factory=list)
    settled: dict[tuple[bool, ...], Variable] = field(default_factory=dict)

    @property
    def is_attribute(self) -> bool:
        return self.axis == "attribute"

    @property
    def is_plain(self) -> bool:
        """Whether its axis alone says how it stands to its source."""
        return not (self.sibling_of or self.preferred or self.unless_named or self.labels or self.outside)

    @property
    def is_plain_step(self) -> bool:
        """Whether it is simply a child, a descendant or an attribute of its source."""
        return self.axis in ("child", "descendant", "attribute") and self.is_plain

    @property
    def label(self) -> str:
        if self.step is not None:
            return "@" * self.is_attribute + self.step.name.written
        return " or ".join(sorted({path.name for path in self.paths})[:6])

    @cached_property
    def name_ids(self) -> list[int]:
        return sorted({path.name_id for path in self.paths})

    @cached_property
    def nests(self) -> bool:
        """Whether one of its elements can lie inside another."""
        return not self.paths.isdisjoint(enclosing(self.paths))

    @cached_property
    def is_inside(self) -> bool:
        """Whether it is sure to be the FROM element or to lie within it."""
        if self.axis in ("top", "anywhere"):
            return False
        return self.source is None or self.axis in ("next", "previous") or self.source.is_inside

    @cached_property
    def may_be_top(self) -> bool:
        """Whether an element of its names can be the top of a document."""
        return self.axis != "child" and not (self.axis == "descendant" and self.is_plain)

    @cached_property
    def is_single(self) -> bool:
        """Whether its source has at most one of it."""
        if self.axis in ("child", "attribute"):
            return self.is_alone_under_parent
        return self.axis in ("self", "top", "next", "previous")

    @cached_property
    def is_alone_under_parent(self) -> bool:
        return len(self.name_ids) <= 1 and not any(path.repeated for path in self.paths)

    def is_sure_holder(self, present: Collection[Variable]) -> bool:
        """Whether it is where a climb ends that starts from an element which is never missing."""
        return self.axis == "holder" and self.source in present and not self.may_leave_frame

    @cached_property
    def has_long(self) -> bool:
        return any(path.long for path in self.paths)

    @cached_property
    def has_numbers(self) -> bool:
        return any(path.numbers for path in self.paths)

    @cached_property
    def has_only_numbers(self) -> bool:
        return not any(path.long or path.non_numbers for path in self.paths)

    @cached_property
    def has_apart(self) -> bool:
        return any(path.apart for path in self.paths)

    @cached_property
    def count(self) -> int:
        return sum(path.count for path in self.paths)

    @cached_property
    def average_words(self) -> float:
        return sum(path.word_count for path in self.paths) / max(1, self.count)

    def __repr__(self) -> str:
        return f"<{self.axis} {self.label}>"


@dataclass(frozen=True)
class Ref(s.Node):
    """What a path resolves to. Two are the same if they end at the same variable."""

    variable: Variable
    steps: tuple[Variable, ...] = field(default=(), compare=False)


def references(node: s.Node) -> Iterator[Ref]:
    return (each for each in s.walk(node) if isinstance(each, Ref))


def filtered_in(nodes: Iterable[s.Node]) -> list[Variable]:
    """The steps with filters that some nodes' paths have, and that those filters' paths have in turn."""
    found: dict[Variable, None] = {}
    waiting = list(nodes)
    while waiting:
        for step in (step for ref in references(waiting.pop()) for step in ref.steps):
            if step.filters and step not in found:
                found[step] = None
                waiting += step.filters
    return list(found)


def implied_by(variable: Variable) -> set[Variable]:
    """The variables that are there whenever this one is."""
    found = {variable}
    while variable.source is not None and not (variable.sibling_of or variable.preferred):
        found |= implied_by(variable.provided) if variable.provided else set()
        variable = variable.source
        found.add(variable)
    return found


def needed_by(node: s.Node) -> set[Variable]:
    """The variables without which a condition is false, or a value NULL."""
    if isinstance(node, Ref):
        return implied_by(node.variable)
    if isinstance(node, s.Or):
        return set.intersection(*map(needed_by, node.parts)) if node.parts else set()
    tolerant = (
        isinstance(node, s.Not | s.Case)
        or (isinstance(node, s.IsNull) and not node.negated)
        or (isinstance(node, s.Call) and node.function in ("COALESCE", "NULLIF"))
    )
    if tolerant:
        return set()
    # A condition that stands as a value is 0 or 1, never NULL.
    parts = (c for c in s.children(node) if isinstance(node, s.And) or not isinstance(c, s.Condition))
    return set().union(*map(needed_by, parts))


def paths_under(candidates: Iterable[PathNode], above: Collection[PathNode]) -> set[PathNode]:
    """The candidates that lie strictly under one of the paths `above`."""
    reaches: dict[PathNode | None, bool] = {None: False}
    found = set()
    for candidate in candidates:
        node, trail = candidate.parent, []
        while node is not None and node not in reaches and node not in above:
            trail.append(node)
            node = node.parent
        verdict = reaches.get(node, True)
        reaches.update(dict.fromkeys(trail, verdict))
        if verdict:
            found.add(candidate)
    return found
