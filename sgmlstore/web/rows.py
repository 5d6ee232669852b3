"""Rows for the browser: a page of them as JSON, or all of them as a file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from math import isfinite
from time import monotonic
from typing import Any, TypeVar

from flask import Response

from sgmlstore.errors import QueryTimeout
from sgmlstore.formats import Row, render
from sgmlstore.storage.element import Element
from sgmlstore.web import given

T = TypeVar("T")

PAGE_ROWS = 50
LONGEST_CELL = 600

# Each format's file ending and media type. Markup goes as plain text, which no browser runs.
DOWNLOADS = {
    "csv": ("csv", "text/csv"),
    "json": ("json", "application/json"),
    "jsonl": ("jsonl", "application/jsonl"),
    "markup": ("txt", "text/plain"),
}


def page_of(rows: Iterable[T]) -> tuple[list[T], bool]:
    """The rows from the request's offset on, and whether more follow."""
    offset = given.number("offset", 0)
    page = list(islice(_in_time(rows), offset, offset + PAGE_ROWS + 1))
    return page[:PAGE_ROWS], len(page) > PAGE_ROWS


def _in_time(rows: Iterable[T]) -> Iterator[T]:
    """The store's limit counts the database's time alone, but skipped rows have to be made too."""
    limit, started = given.current_store().timeout, monotonic()
    for row in rows:
        if limit is not None and monotonic() - started > limit:
            raise QueryTimeout(f"reading up to this page was stopped at the time limit of {limit:g} s")
        yield row


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def cell(value: object, longest: int = LONGEST_CELL) -> dict[str, Any] | None:
    """`length` is set where the text is cut short. Numbers go as text: JavaScript rounds large ones."""
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return None
    text = str(value)
    shown: dict[str, Any] = {"text": shortened(text, longest)}
    if len(text) > longest:
        shown["length"] = len(text)
    if isinstance(value, Element):
        shown["element"] = value.id
    elif isinstance(value, int | float):
        shown["number"] = True
    return shown


def download(
    stem: str, format: str, columns: Sequence[str], rows: Iterable[Row], kinds: Sequence[str] = ()
) -> Response:
    """A failure in the first rows is an error answer; a later one breaks the download off."""
    ending, media_type = DOWNLOADS[format]
    chunks = render(format, columns, rows, kinds=kinds)
    first = next(chunks, "")
    # Without the mark, Excel reads a CSV file in the system's old code page.
    mark = "\ufeff" if format == "csv" else ""
    response = Response(chain([mark + first], chunks), mimetype=media_type)
    response.headers.set("Content-Disposition", "attachment", filename=f"{stem}.{ending}")
    return response
