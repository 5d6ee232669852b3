"""Expressions and predicates, once their paths have been found."""

import math
import operator
from typing import NamedTuple

from sgmlstore.text.numbers import number_of
from tests.dql.reference.documents import Node
from tests.dql.reference.patterns import PATTERNS
from tests.dql.reference.syntax import Constant, Path


class Found(NamedTuple):
    node: Node
    attribute: str | None = None


def plain(value):
    """A value as a result shows it: an element as its text, a whole number as an int."""
    if isinstance(value, Found):
        return value.node.attributes[value.attribute] if value.attribute else value.node.text
    return int(value) if isinstance(value, float) and value.is_integer() else value


def number(value):
    value = plain(value)
    return number_of(value) if isinstance(value, str) else value


def text(value):
    return str(plain(value))


def rank(value):
    """Numbers first, then other text."""
    return (1, text(value)) if number(value) is None else (0, number(value))


_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "÷": lambda left, right: left / right if right else None,
    "%": lambda left, right: math.fmod(left, right) if right else None,
}


def _substring(value, start, length=None):
    return text(value)[max(start - 1, 0) : None if length is None else max(start - 1 + length, 0)]


def _cast(value, kind):
    if kind in ("text", "varchar"):
        return text(value)
    return math.trunc(number(value)) if kind in ("int", "integer") and number(value) else number(value)


_FUNCTIONS = {
    "id": lambda found: found.node.order,  # not the store's id, but in the same order
    "path": lambda found: found.node.path + (f"/@{found.attribute}" if found.attribute else ""),
    "name": lambda found: found.attribute or found.node.name,
    "document": lambda found: found.node.document,
    "markup": lambda found: found.node.markup,
    "lower": lambda value: text(value).lower(),
    "upper": lambda value: text(value).upper(),
    "length": lambda value: len(text(value)),
    "trim": lambda value: text(value).strip(" "),
    "replace": lambda value, old, new: (
        text(value).replace(text(old), text(new)) if text(old) else text(value)
    ),
    "substr": _substring,
    "cast": _cast,
    "||": lambda left, right: text(left) + text(right),
}


def value_of(expression, known, subquery):
    """`known` has the value of each path, aggregate and grouped expression."""
    if isinstance(expression, Constant):
        return expression.value
    if isinstance(expression, Path) or expression in known:
        return known[expression]
    name, arguments = expression.name, expression.arguments
    if name == "case":
        for test, result in zip(arguments[:-1:2], arguments[1::2], strict=True):
            if holds(test, known, subquery):
                return value_of(result, known, subquery)
        return value_of(arguments[-1], known, subquery)
    values = [value_of(argument, known, subquery) for argument in arguments]
    if name == "coalesce":
        return next((plain(value) for value in values if value is not None), None)
    if name in _ARITHMETIC:
        values = [number(value) for value in values]
    return None if None in values else (_ARITHMETIC | _FUNCTIONS)[name](*values)


def holds(expression, known, subquery):
    if isinstance(expression, Path):
        return known[expression] is not None
    name, arguments = expression.name, expression.arguments
    if name in ("and", "or", "not"):
        results = [holds(argument, known, subquery) for argument in arguments]
        return all(results) if name == "and" else any(results) if name == "or" else not results[0]
    subject = value_of(arguments[0], known, subquery)
    if subject is None or name in ("is null", "is not null"):
        return (subject is None) == (name == "is null")
    negated, name = name.startswith("not "), name.removeprefix("not ")
    if name == "in query":
        return any(_compare("=", subject, row[0]) for row in subquery(arguments[1])) != negated
    others = [value_of(argument, known, subquery) for argument in arguments[1:]]
    if name == "in":
        if negated:
            return all(_compare("!=", subject, other) for other in others)
        return any(_compare("=", subject, other) for other in others)
    if name == "between":
        if negated:
            return _compare("<", subject, others[0]) or _compare(">", subject, others[1])
        return _compare(">=", subject, others[0]) and _compare("<=", subject, others[1])
    if name in PATTERNS:
        return None not in others and PATTERNS[name](text(subject), *map(text, others)) != negated
    return _compare(name, subject, others[0])


def _compare(name, *sides):
    if None in sides:
        return False
    numbers = [number(side) for side in sides]
    if any(isinstance(side, int | float) for side in sides):
        return None not in numbers and _COMPARISONS[name](*numbers)
    if all(isinstance(side, Found) for side in sides) and None not in numbers:
        return _COMPARISONS[name](*numbers)
    return _COMPARISONS[name](*map(text, sides))
