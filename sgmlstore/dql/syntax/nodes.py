"""A query as it is written. Two nodes are equal when they say the same, wherever they stand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal, TypeVar

from sgmlstore.dql.functions import function_named

# "bare" is a first step that is only a name, which the rules of the lowest common element have to place.
Axis = Literal[
    "bare",
    "top",
    "anywhere",
    "child",
    "descendant",
    "attribute",
    "parent",
    "ancestor",
    "next",
    "previous",
    "ref",
]


@dataclass(frozen=True)
class Node:
    # Where it starts and ends in the query's text.
    at: tuple[int, int] = field(default=(0, 0), compare=False, kw_only=True, repr=False)


class Mistake(Exception):
    """Something wrong at a node. Whoever has the query's text makes a QueryError of it."""

    def __init__(
        self, cause: str, node: Node | None = None, rewrites: Iterable[tuple[str, str]] = ()
    ) -> None:
        super().__init__(cause)
        self.cause, self.at = cause, node.at if node else None
        # For an ambiguous query: each reading, and a query that asks for it.
        self.rewrites = tuple(rewrites)


@dataclass(frozen=True)
class Name(Node):
    key: str  # case-folded unless exact
    exact: bool
    written: str = field(compare=False)

    @property
    def is_wildcard(self) -> bool:
        return self.key == "*" and not self.exact


ANY_NAME = Name("*", False, "*")


@dataclass(frozen=True)
class Choice(Node):
    """(a | b)"""

    options: tuple[Name, ...]
    is_wildcard = False

    @property
    def written(self) -> str:
        return f"({' | '.join(name.written for name in self.options)})"


@dataclass(frozen=True)
class Step(Node):
    axis: Axis
    name: Name | Choice
    filters: tuple[Node, ...] = ()
    start: Path | None = None  # the first argument of NEXT, PREVIOUS, ANCESTOR or REF
    # Filters after the closing bracket of one of those. They test what it found, and do not guide the search.
    checks: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Path(Node):
    steps: tuple[Step, ...]

    @property
    def bare_name(self) -> Name | None:
        first = self.steps[0]
        is_bare = len(self.steps) == 1 and first.axis == "bare" and not first.filters
        return first.name if is_bare and isinstance(first.name, Name) else None


@dataclass(frozen=True)
class Except(Node):
    """The argument of TEXT(x EXCEPT a, b) and its like."""

    subject: Path
    left_out: Step  # to the descendants that have any of the names


@dataclass(frozen=True)
class Constant(Node):
    value: str | int | float | None


@dataclass(frozen=True)
class Parameter(Node):
    key: str | int


@dataclass(frozen=True)
class Call(Node):
    """A function or an operator of the function table. Arguments that were left out have their defaults."""

    function: str
    arguments: tuple[Node, ...]
    distinct: bool = False


@dataclass(frozen=True)
class Case(Node):
    parts: tuple[Node, ...]  # conditions and results by turns, then the result of ELSE


@dataclass(frozen=True)
class Condition(Node):
    """A node that is true or false."""


@dataclass(frozen=True)
class And(Condition):
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Or(Condition):
    parts: tuple[Node, ...]


TRUE, FALSE = And(()), Or(())


@dataclass(frozen=True)
class Not(Condition):
    condition: Node


@dataclass(frozen=True)
class HasName(Condition):
    """In a filter of (a | b[...]): the filtered element has this name."""

    name: Name


@dataclass(frozen=True)
class Predicate(Condition):
    subject: Node


@dataclass(frozen=True)
class Comparison(Predicate):
    operator: str
    other: Node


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
    negated: bool = False


@dataclass(frozen=True)
class InQuery(Predicate):
    # It is no part of the query around it, so `children` leaves it out.
    query: Node = field(metadata={"independent": True})
    negated: bool = False


@dataclass(frozen=True)
class IsNull(Predicate):
    negated: bool = False


@dataclass(frozen=True)
class Column(Node):
    value: Node
    alias: Name | None


@dataclass(frozen=True)
class Ordering(Node):
    value: Node
    descending: bool = False
    nulls_first: bool = False


@dataclass(frozen=True)
class Source(Node):
    step: Step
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
class Union(Node):
    selects: tuple[Select, ...]
    # Repeated rows are dropped among this many of the first selects. The others follow a UNION ALL.
    distinct: int
    order_by: tuple[Ordering, ...]
    limit: Node | None
    offset: Node | None


@dataclass(frozen=True)
class ParsedQuery:
    query: Select | Union
    explain: bool
    parameters: tuple[Parameter, ...]


N = TypeVar("N", bound=Node)
_type: Any = type  # mypy takes the classes of frozen nodes for unhashable


@cache
def _compared_fields(kind: Any) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind) if each.compare and not each.metadata)


@cache
def _all_fields(kind: Any) -> tuple[str, ...]:
    return tuple(each.name for each in fields(kind))


def parts_of(node: Node) -> list[object]:
    """The values of a node's fields, left to right, with tuples opened."""
    found: list[object] = []
    for name in _compared_fields(_type(node)):
        if type(part := getattr(node, name)) is tuple:
            found += part
        else:
            found.append(part)
    return found


def children(node: Node) -> list[Node]:
    return [part for part in parts_of(node) if isinstance(part, Node)]


def walk(*nodes: Node | None) -> Iterator[Node]:
    """The nodes and all below them, parents first and left to right."""
    waiting = [node for node in reversed(nodes) if node is not None]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(children(node))


def changed(node: N, **values: object) -> N:
    """As `dataclasses.replace`, which is several times slower."""
    copy = object.__new__(type(node))
    copy.__dict__.update({name: getattr(node, name) for name in _all_fields(_type(node))}, **values)
    return copy


def map_parts(node: N, kinds: type | tuple[type, ...], change: Callable[..., object]) -> N:
    """The node with its parts of some kinds changed; the same object if none of them changes."""
    new: dict[str, object] = {}
    for name in _compared_fields(_type(node)):
        part = getattr(node, name)
        if type(part) is tuple:
            items = [change(each) if isinstance(each, kinds) else each for each in part]
            if any(item is not old for item, old in zip(items, part, strict=True)):
                new[name] = tuple(items)
        elif isinstance(part, kinds) and (item := change(part)) is not part:
            new[name] = item
    return changed(node, **new) if new else node


def map_children(node: N, change: Callable[[Node], Node]) -> N:
    return map_parts(node, Node, change)


def is_call(node: Node | None, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def is_aggregate(node: Node) -> bool:
    return isinstance(node, Call) and function_named(node.function).is_aggregate


def is_constant(node: Node) -> bool:
    """Whether the node's value is worked out before the database is asked."""
    if isinstance(node, Call):
        return node.function in ("||", "-", "LOWER", "UPPER", "DATE") and all(
            map(is_constant, node.arguments)
        )
    return isinstance(node, Constant | Parameter)


def date_of_parts(year: Node, month: Node, day: Node) -> Call:
    text = year
    for part in (Constant("-"), month, Constant("-"), day):
        text = Call("||", (text, part))
    return Call("DATE", (text,))


def conjuncts(condition: Node | None) -> tuple[Node, ...]:
    if condition is None:
        return ()
    return condition.parts if isinstance(condition, And) else (condition,)


def all_of(conditions: Iterable[Node]) -> Node:
    parts = tuple(part for each in conditions for part in conjuncts(each))
    return parts[0] if len(parts) == 1 else And(parts)


def any_of(conditions: Iterable[Node]) -> Node:
    parts = tuple(part for each in conditions for part in (each.parts if isinstance(each, Or) else (each,)))
    return parts[0] if len(parts) == 1 else Or(parts)
