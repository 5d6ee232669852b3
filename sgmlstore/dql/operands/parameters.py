"""The values that a caller gives for `:name` and `?`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from math import isnan
from numbers import Integral, Rational, Real
from operator import add, sub
from pathlib import PurePath
from sys import float_info
from typing import Any, TypeAlias

from sgmlstore.dql.functions import function_named
from sgmlstore.dql.functions.arithmetic import INEXACT
from sgmlstore.dql.syntax.limits import check_range
from sgmlstore.dql.syntax.nodes import Call, Constant, Mistake, Node, Parameter
from sgmlstore.storage.constants import UNSTORABLE
from sgmlstore.storage.elements.element import Element
from sgmlstore.text.numbers import number_of, number_text

Parameters: TypeAlias = Mapping[str, Any] | Sequence[Any] | None
Scalar: TypeAlias = str | int | float | None
Arguments: TypeAlias = dict[str | int, Any]


class Untyped(str):
    """Text from a command line, which stands for a number wherever a number makes sense."""


def arguments_for(wanted: Sequence[Parameter], given: Parameters) -> Arguments:
    # The abstract classes are slow to ask.
    offered: Mapping[Any, Any] = given if type(given) is dict else _as_mapping(given)
    arguments: Arguments = {}
    for parameter in wanted:
        if parameter.key not in offered:
            which = (
                f":{parameter.key}" if isinstance(parameter.key, str) else f"parameter {parameter.key + 1}"
            )
            raise Mistake(f"no value is given for {which}", parameter)
        value = offered[parameter.key]
        arguments[parameter.key] = value if type(value) is str else _plain(value, parameter)
    if len(offered) > len(arguments) and offered is not given:
        raise Mistake(f"the query takes {len(arguments)} parameters, but {len(offered)} are given")
    return arguments


def _as_mapping(given: Parameters) -> Mapping[Any, Any]:
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return given
    if not _is_many(given):
        raise Mistake(f"parameters go in a mapping or a list, not {type(given).__name__}")
    return dict(enumerate(given))


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping)


def _plain(value: Any, parameter: Parameter) -> Scalar | list[Scalar]:
    if type(value) is int and abs(value) < INEXACT:
        return value
    if not isinstance(value, Element) and _is_many(value):
        return [_scalar(item, parameter) for item in value]
    return _scalar(value, parameter)


def _scalar(value: Any, parameter: Parameter) -> Scalar:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Rational):
        check_range(value, parameter)
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Real | Decimal):
        is_nan = value.is_nan() if isinstance(value, Decimal) else isnan(value)
        # Infinity stays a bound that every stored number lies within.
        return None if is_nan else max(-float_info.max, min(float(value), float_info.max))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Element | PurePath):
        return str(value)
    raise Mistake(f"a parameter is text, a number or None, not {type(value).__name__}", parameter)


def evaluate(node: Node, arguments: Arguments) -> Scalar:
    """The value of a constant expression."""
    if isinstance(node, Parameter):
        value: Scalar | list[Scalar] = arguments[node.key]
        if isinstance(value, list):
            raise Mistake("a list stands only inside IN (...)", node)
        return value
    if isinstance(node, Constant):
        return node.value
    assert isinstance(node, Call)
    convert: Any = as_number if node.function == "-" else as_text
    given = [convert(evaluate(each, arguments)) for each in node.arguments]
    if None in given:
        return None
    if node.function == "-":
        check_range(given[0] - given[1], node)
    work: Any = {"||": add, "-": sub}.get(node.function) or function_named(node.function).python
    result: Scalar = work(*given)
    return result


def evaluate_list(items: Sequence[Node], arguments: Arguments) -> list[Scalar]:
    """The values inside IN (...), where a parameter may stand for many."""
    values: list[Scalar] = []
    for item in items:
        many = arguments[item.key] if isinstance(item, Parameter) else None
        values += many if isinstance(many, list) else [evaluate(item, arguments)]
    return values


def compared_as(value: Scalar, operator: str) -> Scalar:
    """Untyped text is a number, unless equality is asked of a spelling such as 007 or 1.10."""
    if not isinstance(value, Untyped) or (number := number_of(value)) is None:
        return value
    if abs(number) >= INEXACT and value.lstrip("+-").isdigit():
        number = int(value)
    return number if operator not in ("=", "!=") or number_text(number) == value else value


def as_text(value: Scalar) -> str | None:
    return value if value is None or isinstance(value, str) else number_text(value)


def as_number(value: Scalar) -> float | None:
    return number_of(value) if isinstance(value, str) else value


def storable(text: str) -> str:
    if UNSTORABLE.search(text):
        raise Mistake("a value holds a NUL character or is not valid Unicode; no stored text does")
    return str(text)
