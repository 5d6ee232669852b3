"""Functions that SQLite lacks, or has with another meaning than PostgreSQL. Each connection gets them."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from time import monotonic
from typing import Any

from sgmlstore.errors import QueryError
from sgmlstore.text.numbers import number_of, number_text
from sgmlstore.text.words import word_string

OUT_OF_RANGE = "a calculation gives a number that is too large, or too close to zero, for a double"

# With digits enough for any double, before the point and after it.
_EXACT = Context(prec=2_000, rounding=ROUND_HALF_UP)


def _finite(number: float) -> float:
    if math.isinf(number):
        raise QueryError(OUT_OF_RANGE)
    return number


def _multiply(left: float, right: float) -> float:
    product = float(left) * right
    if not product and left and right:
        raise QueryError(OUT_OF_RANGE)
    return _finite(product)


def _divide(left: float, right: float) -> float | None:
    if not right:
        return None
    quotient = left / right
    if not quotient and left:
        raise QueryError(OUT_OF_RANGE)
    return _finite(quotient)


def _remainder(left: float, right: float) -> float | None:
    return float(_EXACT.remainder(Decimal(repr(left)), Decimal(repr(right)))) if right else None


def _round(number: float, places: int) -> float:
    return _finite(float(_EXACT.quantize(Decimal(f"{number:.15g}"), Decimal(f"1e{-places}"))))


def _substring(text: str, start: int, length: int | None = None) -> str:
    # Standard SQL counts places before the first; SQLite would count from the end.
    return text[max(start - 1, 0) : None if length is None else max(start - 1 + length, 0)]


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> Any:
    # Unlike `re`, it can be stopped in the middle of a match.
    import regex

    return regex.compile(pattern, regex.DOTALL | regex.VERSION0)


def _null_for_null(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: None if None in arguments else function(*arguments)


def sql_functions(deadline: Callable[[], float]) -> dict[str, Callable[..., Any]]:
    """The functions by name. `deadline` says when the running statement must stop, on the monotonic clock."""

    def has_match(text: str, pattern: str) -> bool:
        end = deadline()
        seconds = None if end == math.inf else max(0.0, end - monotonic())
        return _compiled(pattern).search(text, timeout=seconds) is not None

    functions: dict[str, Callable[..., Any]] = {
        "lower": str.lower,
        "upper": str.upper,
        "substring": _substring,
        "word_string": word_string,
        "regexp": has_match,
        "number": number_of,
        "number_text": number_text,
        "add": lambda left, right: _finite(float(left) + right),
        "subtract": lambda left, right: _finite(float(left) - right),
        "multiply": _multiply,
        "divide": _divide,
        "remainder": _remainder,
        "finite": _finite,
        "trunc": lambda number: math.modf(number)[1],
        "round_decimal": _round,
        "sqrt": math.sqrt,
        "ln": math.log,
    }
    return {f"sgmlstore_{name}": _null_for_null(function) for name, function in functions.items()}
