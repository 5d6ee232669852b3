"""Arithmetic for SQLite that gives PostgreSQL's results, and fails where PostgreSQL's does."""

import math
from collections import Counter
from decimal import ROUND_HALF_UP, Context, Decimal

from sgmlstore.errors import QueryError

OUT_OF_RANGE = "a calculation gives a number that is too large, or too close to zero, for a double"
# From here on, different whole numbers can be the same double.
INEXACT = 2**53

# With digits enough for any double, before the point and after it.
_EXACT = Context(prec=2_000, rounding=ROUND_HALF_UP)
_MOST_DIGITS = 310


def finite(number: float) -> float:
    if math.isinf(number):
        raise QueryError(OUT_OF_RANGE)
    return number


def multiply(left: float, right: float) -> float:
    product = float(left) * right
    if not product and left and right:
        raise QueryError(OUT_OF_RANGE)
    return finite(product)


def divide(left: float, right: float) -> float | None:
    if not right:
        return None
    quotient = left / right
    if not quotient and left:
        raise QueryError(OUT_OF_RANGE)
    return finite(quotient)


def remainder(left: float, right: float) -> float | None:
    return float(_EXACT.remainder(Decimal(repr(left)), Decimal(repr(right)))) if right else None


def rounded(number: float, places: int) -> float:
    return finite(float(_EXACT.quantize(Decimal(f"{number:.15g}"), Decimal(f"1e{-places}"))))


def exact_key(text: str) -> str:
    """A text that sorts as the whole number does. SQLite has no type that holds a long one."""
    return f"{int(Decimal(text)) + 10**_MOST_DIGITS:0{_MOST_DIGITS + 1}d}"


def digits_of_key(key: str) -> str:
    return str(int(key) - 10**_MOST_DIGITS)


def total(whole: int, others: str) -> float:
    """The sum of a whole number and of a list with commas, as decimals: ten times 0.1 is 1, in any order."""
    found = Decimal(whole)
    for text, times in Counter(others.split(",") if others else ()).items():
        found = _EXACT.fma(Decimal(repr(float(text))), times, found)
    return finite(float(found))
