"""The tree of a query."""

from dataclasses import dataclass

AGGREGATES = {"count", "sum", "avg", "min", "max", "string_agg"}


class Refused(Exception):
    """A query that DQL does not allow."""


@dataclass(frozen=True)
class Name:
    text: str  # in lower case unless exact
    exact: bool = False

    def matches(self, stored):
        stored = stored if self.exact else stored.lower()
        return self == ANY or self.text in (stored, stored.rpartition(":")[2])


ANY = Name("*")


@dataclass(frozen=True)
class Step:
    axis: str  # first, child, descendant, root, anywhere, next or previous
    name: Name
    filters: tuple = ()  # conditions, and ints for positions


@dataclass(frozen=True)
class Path:
    steps: tuple  # none for the FROM element
    attribute: Name | None = None
    source: "Path | None" = None  # the first argument of NEXT or PREVIOUS


@dataclass(frozen=True)
class Constant:
    value: object


@dataclass(frozen=True)
class Call:
    """A function, an operator or a predicate."""

    name: str
    arguments: tuple
    distinct: bool = False


@dataclass(frozen=True)
class Ordering:
    expression: object
    descending: bool
    nulls_first: bool


@dataclass(frozen=True)
class Query:
    distinct: bool
    columns: tuple
    origin: Name
    alias: Name | None
    where: object
    group_by: tuple
    having: object
    order_by: tuple
    limit: int | None
    offset: int


def is_call(expression, *names):
    return isinstance(expression, Call) and expression.name in names


def parts(expression):
    """An expression and all below it, left to right, without entering filters or subqueries."""
    yield expression
    if isinstance(expression, Call):
        for argument in expression.arguments:
            yield from parts(argument)


def paths_in(*expressions):
    return [part for expression in expressions for part in parts(expression) if isinstance(part, Path)]
