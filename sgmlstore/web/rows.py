"""Rows for the browser: a page of them as JSON, and their number."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from math import isfinite
from time import monotonic
from typing import Any, TypeVar

from sgmlstore.errors import QueryTimeout
from sgmlstore.storage.elements.element import Element
from sgmlstore.text.strings import shortened
from sgmlstore.web import inputs

T = TypeVar("T")

PAGE_ROWS = 50
LONGEST_CELL = 600
_MOST_LIST_ITEMS = 20
_COUNTING_SECONDS = 10.0


def page_of(rows: Iterable[T]) -> tuple[list[T], bool]:
    """The rows from the request's offset on, and whether more follow."""
    offset = inputs.number("offset", 0)
    page = list(islice(_in_time(rows, inputs.current_store().timeout), offset, offset + PAGE_ROWS + 1))
    return page[:PAGE_ROWS], len(page) > PAGE_ROWS


def counting_limit() -> float:
    """A total is counted in the background without being asked for, so it gets less time than the rows do."""
    return min(inputs.current_store().timeout or _COUNTING_SECONDS, _COUNTING_SECONDS)


def total_of(rows: Iterable[object]) -> dict[str, Any]:
    """How many rows there are. If time runs out, `is_exact` is false and there are at least `total`."""
    total, is_exact = 0, False
    with suppress(QueryTimeout):
        for _ in _in_time(rows, counting_limit()):
            total += 1
        is_exact = True
    return {"total": total, "is_exact": is_exact}


def _in_time(rows: Iterable[T], limit: float | None) -> Iterator[T]:
    """The store's limit counts the database's time alone, but skipped rows have to be made too."""
    started = monotonic()
    for row in rows:
        if limit is not None and monotonic() - started > limit:
            raise QueryTimeout(f"reading up to this page was stopped at the time limit of {limit:g} s")
        yield row


def cell(value: object, longest: int = LONGEST_CELL) -> dict[str, Any] | None:
    """`length` is set where it is cut short. Numbers go as text, because JavaScript rounds large ones."""
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return None
    shown: dict[str, Any]
    if isinstance(value, list):
        shown = {"items": [cell(each, longest) for each in value[:_MOST_LIST_ITEMS]]}
        return shown | {"length": len(value)} if len(value) > _MOST_LIST_ITEMS else shown
    text = str(value).lower() if isinstance(value, bool) else str(value)
    shown = {"text": shortened(text, longest)}
    if len(text) > longest:
        shown["length"] = len(text)
    if isinstance(value, Element):
        shown["element"] = value.id
    elif type(value) in (int, float):
        shown["number"] = True
    return shown
