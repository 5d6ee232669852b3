"""A query as written. Nodes compare equal when they say the same, wherever they stand."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

AGGREGATES = frozenset({"COUNT", "SUM", "AVG", "MIN", "MAX", "STRING_AGG"})

StepAxis = Literal["bound", "top", "anywhere", "next", "previous", "child", "descendant", "attribute"]


@dataclass(frozen=True)
class Node:
    # Where it starts and ends in the query's text.
    at: tuple[int, int] = field(default=(0, 0), compare=False, kw_only=True, repr=False)


class Mistake(Exception):
    """Something wrong at a node. The runner, which has the query's text, makes a QueryError of it."""

    def __init__(self, cause: str, node: Node | None = None) -> None:
        super().__init__(cause)
        self.cause, self.at = cause, node.at if node else None


@dataclass(frozen=True)
class Name(Node):
    key: str  # case-folded unless exact
    exact: bool
    written: str = field(compare=False)

    @property
    def is_wildcard(self) -> bool:
        return self.key == "*" and not self.exact


@dataclass(frozen=True)
class Step(Node):
    axis: StepAxis
    name: Name
    filters: tuple[Node, ...] = ()
    beside: Path | None = None  # the first argument of NEXT or PREVIOUS


@dataclass(frozen=True)
class Path(Node):
    steps: tuple[Step, ...]

    @property
    def bare_name(self) -> Name | None:
        first = self.steps[0]
        return first.name if len(self.steps) == 1 and first.axis == "bound" and not first.filters else None


@dataclass(frozen=True)
class Constant(Node):
    value: str | int | float | None


@dataclass(frozen=True)
class Parameter(Node):
    key: str | int


@dataclass(frozen=True)
class Operation(Node):
    operator: str
    left: Node
    right: Node


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Node, ...]
    distinct: bool = False


@dataclass(frozen=True)
class Cast(Node):
    value: Node
    kind: Literal["integer", "number", "text"]


@dataclass(frozen=True)
class Case(Node):
    conditions: tuple[Node, ...]
    results: tuple[Node, ...]  # one for each condition, then that of ELSE


@dataclass(frozen=True)
class Condition(Node):
    """A node that is true or false."""


@dataclass(frozen=True)
class And(Condition):
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Or(Condition):
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Not(Condition):
    condition: Node


@dataclass(frozen=True)
class Predicate(Condition):
    subject: Node


@dataclass(frozen=True)
class Comparison(Predicate):
    operator: str
    other: Node

    @property
    def is_constant_equality(self) -> bool:
        return self.operator == "=" and is_constant(self.other)


@dataclass(frozen=True)
class Search(Predicate):
    operator: str  # LIKE, ILIKE, REGEXP, CONTAINS or MATCH
    pattern: Node
    negated: bool = False
    escape: Node | None = None

    @property
    def is_for_words(self) -> bool:
        """Whether it looks for words, not for a pattern of characters."""
        return self.operator in ("CONTAINS", "MATCH")


@dataclass(frozen=True)
class InList(Predicate):
    items: tuple[Node, ...]
    negated: bool


@dataclass(frozen=True)
class InQuery(Predicate):
    query: Select = field(metadata={"independent": True})
    negated: bool


@dataclass(frozen=True)
class IsNull(Predicate):
    negated: bool


@dataclass(frozen=True)
class Column(Node):
    value: Node
    alias: Name | None


@dataclass(frozen=True)
class Ordering(Node):
    value: Node
    descending: bool
    nulls_first: bool


@dataclass(frozen=True)
class Source(Node):
    name: Name
    top_only: bool
    alias: Name | None


@dataclass(frozen=True)
class Select(Node):
    distinct: bool
    columns: tuple[Column, ...]
    source: Source
    where: Node | None
    group_by: tuple[Node, ...]
    having: Node | None
    order_by: tuple[Ordering, ...]
    limit: Node | None
    offset: Node | None


@dataclass(frozen=True)
class Statement:
    select: Select
    explain: bool
    parameters: tuple[Parameter, ...]


N = TypeVar("N", bound=Node)
_child_fields: dict[type, tuple[str, ...]] = {}


def _parts(node: Node) -> Iterator[tuple[str, Any]]:
    kind = type(node)
    if kind not in _child_fields:
        _child_fields[kind] = tuple(f.name for f in fields(node) if f.compare and not f.metadata)
    for name in _child_fields[kind]:
        if isinstance(part := getattr(node, name), Node | tuple):
            yield name, part


def children(node: Node) -> Iterator[Node]:
    """The nodes directly under this one, left to right. A subquery is no part of the query around it."""
    for _, part in _parts(node):
        yield from part if isinstance(part, tuple) else (part,)


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def map_children(node: N, change: Callable[[Node], Node]) -> N:
    changed: dict[str, Any] = {
        name: tuple(map(change, part)) if isinstance(part, tuple) else change(part)
        for name, part in _parts(node)
    }
    return replace(node, **changed) if changed else node


def is_aggregate(node: Node) -> bool:
    return isinstance(node, Call) and node.function in AGGREGATES


def is_constant(node: Node) -> bool:
    """Whether the node's value is known without looking at a document."""
    if isinstance(node, Operation):
        return node.operator in ("||", "-") and is_constant(node.left) and is_constant(node.right)
    if isinstance(node, Call):
        return node.function in ("LOWER", "UPPER") and is_constant(node.arguments[0])
    return isinstance(node, Constant | Parameter)


def conjuncts(condition: Node | None) -> tuple[Node, ...]:
    if condition is None:
        return ()
    return condition.parts if isinstance(condition, And) else (condition,)
