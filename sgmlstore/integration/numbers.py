"""Columns declared as numbers. A document holds only text, which is read as a number on the way out."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from sqlalchemy import Float, Integer, Numeric

from sgmlstore.text.numbers import number_of


def _number_reader(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """As in DQL, text that is no number counts as missing."""
    return lambda cell: (
        None if cell is None or (type(cell) is str and number_of(cell) is None) else convert(cell)
    )


def _decimal(cell: str | float) -> Decimal:
    return Decimal(str(cell))


class _Integer(Integer):
    def result_processor(self, dialect: Any, coltype: Any) -> Callable[[Any], Any]:
        return _number_reader(lambda cell: int(Decimal(cell)) if type(cell) is str else cell)


class _Fraction:
    asdecimal: Any

    def result_processor(self, dialect: Any, coltype: Any) -> Callable[[Any], Any]:
        return _number_reader(_decimal if self.asdecimal else float)


class _Numeric(_Fraction, Numeric[Any]):
    pass


class _Float(_Fraction, Float[Any]):
    pass


NUMBER_TYPES: dict[Any, Any] = {Integer: _Integer, Numeric: _Numeric, Float: _Float}
