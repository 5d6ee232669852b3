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
        return self.text in ("*", stored, stored.rpartition(":")[2])


ANY = Name("*")


@dataclass(frozen=True)
class EitherName:
    """`(a | b)`"""

    names: frozenset

    def matches(self, stored):
        return any(name.matches(stored) for name in self.names)


@dataclass(frozen=True)
class Step:
    axis: str  # first, child, descendant, root, anywhere, next, previous, parent, ancestor or ref
    name: Name | EitherName
    filters: tuple = ()  # conditions, and ints for positions
    attribute: Name | None = None  # the one that REF follows


@dataclass(frozen=True)
class Path:
    steps: tuple  # none for the FROM element
    attribute: Name | None = None
    source: "Path | None" = None  # where NEXT, PREVIOUS, ANCESTOR, REF or `..` starts


@dataclass(frozen=True)
class Constant:
    value: object


@dataclass(frozen=True)
class Call:
    """A function, an operator or a predicate."""

    name: str
    arguments: tuple
    distinct: bool = False
    without: tuple = ()  # the names after EXCEPT


@dataclass(frozen=True)
class Ordering:
    expression: object
    descending: bool
    nulls_first: bool


@dataclass(frozen=True)
class Select:
    distinct: bool
    columns: tuple
    origin: Step  # what FROM names
    alias: Name | None
    where: object
    group_by: tuple
    having: object


@dataclass(frozen=True)
class Query:
    selects: tuple
    keeps_duplicates: tuple  # for each UNION, whether it says ALL
    order_by: tuple
    limit: int | None
    offset: int


def is_call(expression, *names):
    return isinstance(expression, Call) and expression.name in names


def parts(expression, skipping=()):
    """An expression and all below it, left to right, without entering filters, subqueries or `skipping`."""
    yield expression
    if isinstance(expression, Call) and expression.name not in skipping:
        for argument in expression.arguments:
            yield from parts(argument, skipping)


def paths_in(*expressions):
    """The paths of some expressions, but not those in a LIST, which is bound on its own."""
    return [part for each in expressions for part in parts(each, ("list",)) if isinstance(part, Path)]


def calls_in(expressions, *names):
    return [part for expression in expressions for part in parts(expression) if is_call(part, *names)]


def subqueries_in(expression):
    """Those in filters too."""
    for part in parts(expression):
        if isinstance(part, Query):
            yield part
        elif isinstance(part, Path):
            for inner in (part.source, *(test for step in part.steps for test in step.filters)):
                yield from subqueries_in(inner)


def tested_path(predicate):
    """The path that a predicate holds against constants, if it is of that form."""
    paths = paths_in(predicate)
    sides = predicate.arguments if is_call(predicate, "=", "!=") else predicate.arguments[:1]
    subjects = [side.arguments[0] if is_call(side, "text") else side for side in sides]
    return paths[0] if len(paths) == 1 and paths[0] in subjects else None
