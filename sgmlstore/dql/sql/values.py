"""Values as SQL. Each can be seen as text or as a number, and only the view that is used gets built."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, TypeAlias

from sqlalchemy import BigInteger, Text, case, cast, func

from sgmlstore.dql import syntax as s
from sgmlstore.dql.parameters import Scalar, as_number, as_text, compared_as, evaluate, storable
from sgmlstore.dql.sql import conditions, texts
from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import NULL, ONE, SPACE, ZERO, Sql
from sgmlstore.dql.sql.build import Build
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.run import Run
from sgmlstore.dql.sql.steps import descent
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.variables import Ref

# "stored" is an element's text. "any" is a number where it can be one, else text, as MIN gives.
Kind: TypeAlias = Literal["stored", "text", "number", "integer", "any", "null"]
NUMERIC = ("number", "integer")
_LARGEST_INTEGER = 2**53
# The counts that ROUND and SUBSTR take on both databases; larger ones give the same results.
_MOST_PLACES, _MOST_CHARACTERS = 400, 10**9


class Value:
    def __init__(self, kind: Kind, text: Callable[[], Sql], number: Callable[[], Sql]) -> None:
        self.kind, self._text, self._number = kind, text, number

    @cached_property
    def text(self) -> Sql:
        return self._text()

    @cached_property
    def number(self) -> Sql:
        return self._number()

    @property
    def native(self) -> Sql:
        return self.number if self.kind in NUMERIC else self.text


class Known(s.Node):
    """A node whose value the caller has already built, such as an aggregate."""

    value: Value

    def __init__(self, value: Value) -> None:
        super().__init__()
        object.__setattr__(self, "value", value)


def of_text(joins: Joins, text: Sql) -> Value:
    return Value("text", lambda: text, lambda: joins.build.backend.function("number", text))


def of_number(joins: Joins, number: Sql, kind: Kind = "number") -> Value:
    return Value(kind, lambda: joins.build.backend.function("number_text", number), lambda: number)


def value_of(joins: Joins, node: s.Node) -> Value:
    if isinstance(node, Known):
        return node.value
    if s.is_constant(node):
        return constant(joins, node)
    if isinstance(node, Ref):
        return Value(
            "stored",
            lambda: of_element(joins, node, texts.text_of),
            lambda: of_element(joins, node, lambda _, row: row["number"]),
        )
    if isinstance(node, s.Condition):
        return of_number(joins, case((conditions.condition_sql(joins, node), ONE), else_=ZERO), "integer")
    if isinstance(node, s.Case):
        tests = [conditions.condition_sql(joins, each) for each in node.conditions]
        results = [value_of(joins, each) for each in node.results]
        return _one_of(results, lambda views: case(*zip(tests, views, strict=False), else_=views[-1]))
    if isinstance(node, s.Cast):
        return _cast(joins, value_of(joins, node.value), node.kind)
    if isinstance(node, s.Operation):
        return _operation(joins, node.operator, value_of(joins, node.left), value_of(joins, node.right))
    assert isinstance(node, s.Call)
    return _call(joins, node)


def of_element(joins: Joins, ref: s.Node, fact: Callable[[Joins, Row], Sql]) -> Sql:
    """A fact of a path's element. If the path is not part of the row, that of its first element."""
    assert isinstance(ref, Ref)
    if joins.knows(ref.variable):
        return fact(joins, joins.row(ref.variable))
    inner = descent.join_path(joins, ref.variable)
    row = inner.row(ref.variable)
    return inner.first(fact(inner, row), row.id)


def count_of(joins: Joins, ref: s.Node) -> Sql:
    """How many elements a path has for one row."""
    assert isinstance(ref, Ref)
    if joins.knows(ref.variable):
        return case((joins.row(ref.variable).id.is_not(None), ONE), else_=ZERO)
    return descent.join_path(joins, ref.variable).select(func.count()).scalar_subquery()


def facts_of(joins: Joins, ref: s.Node, *columns: str) -> list[Sql]:
    def column_of(column: str) -> Sql:
        return of_element(joins, ref, lambda _, row: row[column])

    return [*map(column_of, columns)]


def _kind_of(value: Scalar) -> Kind:
    if value is None or isinstance(value, str):
        return "null" if value is None else "text"
    return "integer" if isinstance(value, int) and abs(value) <= _LARGEST_INTEGER else "number"


def constant(joins: Joins, node: s.Node, compared_by: str = "") -> Value:
    # By identity, as 1 equals 1.0. The node is kept, so that no other gets its id.
    key = id(node), compared_by
    return joins.build.once(key, lambda: (node, _constant(joins.build, node, compared_by)))[1]


def _constant(build: Build, node: s.Node, compared_by: str) -> Value:
    def given(run: Run) -> Scalar:
        value = evaluate(node, run.arguments)
        return compared_as(value, compared_by) if compared_by else value

    kind: Kind = build.decide(lambda run: _kind_of(given(run)))
    if kind == "null":
        return Value(kind, lambda: cast(NULL, Text), lambda: cast(NULL, BigInteger))
    return Value(
        kind,
        lambda: build.bind(lambda run: storable(as_text(given(run)) or ""), "text"),
        lambda: (
            build.bind(given, "integer")
            if kind == "integer"
            else build.bind(lambda run: as_double(given(run)), "number")
        ),
    )


def as_double(value: Scalar) -> float | None:
    number = as_number(value)
    return None if number is None else float(number)


def _one_of(values: Sequence[Value], choose: Callable[[list[Sql]], Sql]) -> Value:
    kinds = {value.kind for value in values} - {"null"}
    kind: Kind = "any"
    if len(kinds) <= 1:
        kind = next(iter(kinds), "null")
    elif kinds <= set(NUMERIC):
        kind = "number"
    elif kinds == {"stored", "text"}:
        kind = "stored"
    return Value(kind, lambda: choose([v.text for v in values]), lambda: choose([v.number for v in values]))


def _coalesce(values: Sequence[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    either = _one_of(values, lambda views: func.coalesce(*views))
    if either.kind in NUMERIC:
        return either
    # Text that is no number is still the value: the next one must not stand in for it.
    return Value(
        either.kind,
        lambda: either.text,
        lambda: case(*((value.native.is_not(None), value.number) for value in values)),
    )


def _cast(joins: Joins, value: Value, kind: str) -> Value:
    if kind == "text":
        return of_text(joins, value.text)
    if kind == "number" or value.kind == "integer":
        return of_number(joins, value.number)
    return of_number(joins, joins.build.backend.function("trunc", value.number))


_OPERATIONS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder"}


def _operation(joins: Joins, operator: str, left: Value, right: Value) -> Value:
    if operator == "||":
        return of_text(joins, left.text.concat(right.text))
    return of_number(joins, joins.build.backend.function(_OPERATIONS[operator], left.number, right.number))


def _null_if(joins: Joins, value: Value, other: Value) -> Value:
    if value.kind in NUMERIC:
        return of_number(joins, func.nullif(value.number, other.number))
    if other.kind in NUMERIC:
        return Value(
            value.kind,
            lambda: case((value.number == other.number, NULL), else_=value.text),
            lambda: func.nullif(value.number, other.number),
        )
    return Value(
        value.kind,
        lambda: func.nullif(value.text, other.text),
        lambda: case((value.text == other.text, NULL), else_=value.number),
    )


_ELEMENT_FACTS = {"NAME": texts.name_of, "PATH": texts.path_of, "DOCUMENT": texts.document_of}


def _call(joins: Joins, call: s.Call) -> Value:
    function, backend = call.function, joins.build.backend
    if function == "ID":
        return of_number(joins, of_element(joins, call.arguments[0], lambda _, row: row.id), "integer")
    if function in _ELEMENT_FACTS:
        return of_text(joins, of_element(joins, call.arguments[0], _ELEMENT_FACTS[function]))
    if function == "SCORE":
        if joins.score is None:
            raise Mistake("SCORE() stands outside WHERE, in a query whose WHERE has a MATCH", call)
        return of_number(joins, joins.score)
    first, *rest = values = [value_of(joins, each) for each in call.arguments]
    if function == "COALESCE":
        return _coalesce(values)
    if function == "NULLIF":
        return _null_if(joins, first, rest[0])
    if function == "LENGTH":
        return of_number(joins, func.length(first.text), "integer")
    if function == "ABS":
        return of_number(joins, func.abs(first.number))
    if function == "ROUND":
        places = backend.whole(rest[0].number, -_MOST_PLACES, _MOST_PLACES) if rest else ZERO
        return of_number(joins, backend.function("round_decimal", first.number, places))
    if function == "SUBSTR":
        start = backend.whole(rest[0].number, -_MOST_CHARACTERS, _MOST_CHARACTERS)
        length = (backend.whole(each.number, 0, _MOST_CHARACTERS) for each in rest[1:])
        return of_text(joins, backend.function("substring", first.text, start, *length))
    if function == "REPLACE":
        return of_text(joins, func.replace(first.text, rest[0].text, rest[1].text))
    if function == "TRIM":
        return of_text(joins, backend.function("trim", first.text, rest[0].text if rest else SPACE))
    return of_text(joins, backend.function(function.lower(), first.text))
