"""Each function's arguments, result, rule for NULL and SQL. To add a function, add an entry here."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sgmlstore.dql.functions import arithmetic, dates

# "stored" is the text of an element or attribute, which compares as a number where it is one.
# "any" is a number where it can be one and otherwise text, as MIN gives.
Kind: TypeAlias = Literal["stored", "text", "number", "integer", "any", "list", "null"]

# "element" takes a path to an element, and "node" one to an element or an attribute; in a template, these
# have their row's columns, as in {0.id}. "constant" is a literal or a parameter. "value" is passed on as it
# is. The others are conversions: "places", "offset" and "length" are whole numbers within `BOUNDS`.
Argument: TypeAlias = Literal[
    "element", "node", "constant", "value", "text", "number", "places", "offset", "length"
]
# Both databases accept these counts, and larger ones would give the same results.
BOUNDS = {"places": (-400, 400), "offset": (-(10**9), 10**9), "length": (0, 10**9)}


@dataclass(frozen=True)
class Function:
    arguments: tuple[Argument, ...]
    result: Kind
    # A template, in which {0} is the first argument and {tables.name} a table. A function that has none is
    # an aggregate, is finished in Python, or takes its result's kind from its arguments.
    sql: str = ""
    # What SQLite calls in place of the template. It is not called with NULL.
    python: Callable[..., Any] | None = None
    # The values of the last arguments, where they are left out.
    defaults: tuple[str | int | None, ...] = ()
    # Whether the last argument may be given any number of times.
    repeats: bool = False
    # Whether NULL in any argument gives NULL.
    is_strict: bool = True
    is_aggregate: bool = False
    # Whether Python finishes it after the database, so that it stands only as a whole result column.
    # Its value comes from the method of that name, in lower case, of storage/elements/rendering/renderer.py.
    is_finished_in_python: bool = False
    takes_except: bool = False
    # A condition, as a template for SQLite, on which the first argument is the result without calling Python.
    unchanged_if: str = ""

    @property
    def fewest(self) -> int:
        return len(self.arguments) - len(self.defaults)

    @property
    def most(self) -> int:
        return 100 if self.repeats else len(self.arguments)


def _substring(text: str, start: int, length: int) -> str:
    # Standard SQL counts places before the first character, where SQLite would count from the end.
    return text[max(start - 1, 0) : max(start - 1 + length, 0)]


def _of_markup(result: Kind = "text") -> Function:
    return Function(("element",), result, is_finished_in_python=True, takes_except=True)


def _aggregate(result: Kind) -> Function:
    return Function(("value",), result, is_aggregate=True, is_strict=False)


def _arithmetic(sql: str, python: Callable[[float, float], float | None]) -> Function:
    return Function(("number", "number"), "number", sql, python)


# Citus sends a COLLATE to its workers only where it stands on a constant.
_IN_UNICODE = """(CHANGE({0} || ('' COLLATE "und-x-icu")) COLLATE "C")"""
_DOUBLE = "CAST({0} AS float8)"
_META = (
    "(SELECT m.value FROM {tables.document} d JOIN {tables.meta} m ON m.source = d.source"
    " WHERE d.id = {0.document} AND m.key = {1})"
)

FUNCTIONS: dict[str, Function] = {
    "ID": Function(("node",), "integer", "{0.id}"),
    "NAME": Function(("node",), "text", "(SELECT n.name FROM {tables.name} n WHERE n.id = {0.name})"),
    "PATH": Function(("node",), "text", "{0.location}"),
    "POSITION": Function(("element",), "integer", "CASE {0.position} WHEN 0 THEN 1 ELSE {0.position} END"),
    "DOCUMENT": Function(
        ("node",), "text", "(SELECT d.name FROM {tables.document} d WHERE d.id = {0.document})"
    ),
    # The query gives only the key. The FROM element is put before it when names are resolved.
    "META": Function(("constant",), "text", _META),
    "TEXT": Function(("node",), "stored", takes_except=True),
    "LIST": Function(("value",), "list", is_strict=False),
    "SCORE": Function((), "number"),
    "MARKUP": _of_markup(),
    "RAW_TEXT": _of_markup(),
    "MARKDOWN": _of_markup(),
    "XPATH": Function(("element", "constant"), "any", is_finished_in_python=True),
    "SNIPPET": Function(("element", "constant"), "text", defaults=(None,), is_finished_in_python=True),
    "COUNT": _aggregate("integer"),
    "SUM": _aggregate("number"),
    "AVG": _aggregate("number"),
    "MIN": _aggregate("any"),
    "MAX": _aggregate("any"),
    "STRING_AGG": Function(
        ("value", "constant"), "text", defaults=(",",), is_aggregate=True, is_strict=False
    ),
    "COALESCE": Function(("value",), "any", repeats=True, is_strict=False),
    "NULLIF": Function(("value", "value"), "any", is_strict=False),
    "LOWER": Function(("text",), "text", _IN_UNICODE.replace("CHANGE", "lower"), str.lower),
    "UPPER": Function(("text",), "text", _IN_UNICODE.replace("CHANGE", "upper"), str.upper),
    "LENGTH": Function(("text",), "integer", "length({0})"),
    "SUBSTR": Function(("text", "offset", "length"), "text", "substr({0}, {1}, {2})", _substring, (10**9,)),
    "REPLACE": Function(("text", "text", "text"), "text", "replace({0}, {1}, {2})"),
    "TRIM": Function(("text", "text"), "text", "ltrim(rtrim({0}, {1}), {1})", defaults=(" ",)),
    "ABS": Function(("number",), "number", "abs({0})"),
    "ROUND": Function(
        ("number", "places"),
        "number",
        "CAST(round(CAST({0} AS numeric), {1}) AS float8)",
        arithmetic.rounded,
        (0,),
    ),
    # The parser joins DATE(year, month, day) into one text.
    "DATE": Function(
        ("text",), "text", dates.postgresql_template(), dates.date_of, unchanged_if=dates.IS_ISO_ON_SQLITE
    ),
}

# These have a syntax of their own, so no query calls them by these names.
OPERATORS: dict[str, Function] = {
    "||": Function(("text", "text"), "text", "({0} || {1})"),
    "+": _arithmetic(f"({_DOUBLE} + {{1}})", lambda left, right: arithmetic.finite(float(left) + right)),
    "-": _arithmetic(f"({_DOUBLE} - {{1}})", lambda left, right: arithmetic.finite(float(left) - right)),
    "*": _arithmetic(f"({_DOUBLE} * {{1}})", arithmetic.multiply),
    "/": _arithmetic(f"({_DOUBLE} / nullif({{1}}, 0))", arithmetic.divide),
    # By way of text, a double keeps all its digits.
    "%": _arithmetic(
        (
            "CAST(mod(CAST(CAST({0} AS text) AS numeric),"
            " nullif(CAST(CAST({1} AS text) AS numeric), 0)) AS float8)"
        ),
        arithmetic.remainder,
    ),
    "CAST AS TEXT": Function(("text",), "text", "{0}"),
    "CAST AS REAL": Function(("number",), "number", "{0}"),
    "CAST AS INTEGER": Function(
        ("number",), "number", f"trunc({_DOUBLE})", lambda number: math.modf(number)[1]
    ),
}


def function_named(name: str) -> Function:
    return FUNCTIONS.get(name) or OPERATORS[name]
