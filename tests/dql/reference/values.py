"""Expressions and predicates, once their paths have been found."""

import math
import operator
import re
from copy import deepcopy
from decimal import Decimal
from typing import NamedTuple

from tests.dql.reference.dates import date_of_parts, date_of_text
from tests.dql.reference.documents import Node
from tests.dql.reference.patterns import TEXT_PATTERNS, WORD_PATTERNS
from tests.dql.reference.syntax import Constant, Path
from tests.dql.reference.text import plain_text, raw_text, text_with_tags

DOCUMENT = "document"  # among what is known of a row, the key of the FROM element's document
_DIGITS = 15  # those that a calculation keeps


class Found(NamedTuple):
    node: Node
    attribute: str | None = None
    without: tuple = ()  # the names after EXCEPT


def plain(value):
    """A value as a result shows it: an element as its text, a whole number as an int."""
    if isinstance(value, Found):
        if value.attribute:
            return value.node.attributes[value.attribute]
        return plain_text(value.node, value.without) if value.without else value.node.text
    if isinstance(value, float):
        value = float(f"{value:.{_DIGITS}g}")
        return int(value) if value.is_integer() and abs(value) < 10**_DIGITS else value
    return value


def number(value):
    """The number that a value is, or None. A whole number is exact, however long."""
    value = plain(value) if isinstance(value, Found) else value
    if not isinstance(value, str):
        return value
    if re.fullmatch("[+-]?[0-9]+", value):
        return int(value)
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", value):
        return float(value) if math.isfinite(float(value)) else None
    return None


def text(value):
    value = plain(value)
    return format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value)


def sort_key(value):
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


def _date(*values):
    return date_of_text(text(*values)) if len(values) == 1 else date_of_parts(*map(text, values))


def _xpath(found, expression):
    result = deepcopy(found.node.source).xpath(expression)
    if not isinstance(result, list):
        return result
    return tuple(str(item) if isinstance(item, str) else item.xpath("string()") for item in result)


_FUNCTIONS = {
    "id": lambda found: found.node.order,  # not the store's id, but in the same order
    "path": lambda found: found.node.path + (f"/@{found.attribute}" if found.attribute else ""),
    "name": lambda found: found.attribute or found.node.name,
    "document": lambda found: found.node.document.name,
    "position": lambda found: found.node.namesakes.index(found.node) + 1,
    "text": lambda found: found,
    "raw_text": lambda found: plain(found) if found.attribute else raw_text(found.node, found.without),
    "xpath": _xpath,
    "date": _date,
    "markup": lambda found: found.node.markup(found.without),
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
    if name == "meta":
        return known[DOCUMENT].metadata.get(values[0])
    if name in _ARITHMETIC:
        values = [None if number(value) is None else float(number(value)) for value in values]
    if expression.without and values[0]:
        values[0] = values[0]._replace(without=expression.without)
    return None if None in values else (_ARITHMETIC | _FUNCTIONS)[name](*values)


def holds(expression, known, subquery):
    if isinstance(expression, Path):
        return known[expression] is not None
    if expression.name == "text":
        return holds(expression.arguments[0], known, subquery)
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
    if name in TEXT_PATTERNS:
        return None not in others and TEXT_PATTERNS[name](text(subject), *map(text, others)) != negated
    if name in WORD_PATTERNS:
        is_element = isinstance(subject, Found) and not subject.attribute
        searched = text_with_tags(subject.node, subject.without) if is_element else text(subject)
        return None not in others and WORD_PATTERNS[name](searched, text(others[0])) != negated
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
