"""Which texts are numbers."""

import re
from decimal import Decimal
from math import isfinite

NUMBER_SYNTAX = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(NUMBER_SYNTAX)


def number_of(text: str) -> float | None:
    """The value of a text that is a number. One too large for a double, such as the id 12e4567, is not."""
    if _NUMBER.fullmatch(text) is None:
        return None
    number = float(text)
    return number if isfinite(number) else None


def number_text(number: float) -> str:
    """A number as text, with 15 digits and no exponent, as PostgreSQL's `numeric` writes it."""
    return str(number) if isinstance(number, int) else format(Decimal(f"{number + 0.0:.15g}"), "f")
