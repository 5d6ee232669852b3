"""Rows as a table, markup, plain text, JSON, JSON Lines, CSV or Parquet. Every format streams."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from itertools import chain, islice, repeat, zip_longest
from json.encoder import encode_basestring
from math import isfinite
from typing import IO

from sgmlstore.terminal import CONTROLS, cell_width, one_line, wrapped
from sgmlstore.text.numbers import number_of

Row = Sequence[object]
_Batches = Iterator[list[Row]]

TEXT_FORMATS = ("table", "markup", "text", "json", "jsonl", "csv", "csv-exact")
FORMATS = (*TEXT_FORMATS, "parquet")

# Rows are formatted this many at a time, and a table takes its column widths from the first batch.
BATCH_ROWS = 1000
# In a file or a pipe, a table pads no column beyond this width. A longer cell is kept whole and sticks out.
WIDEST_PADDING = 100
# On a terminal, a table shows at most this many lines of a cell, and no column is narrower than this.
TALLEST_CELL = 20
NARROWEST_COLUMN = 8

_MARKUP_KINDS = ("element", "markup")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠].", re.DOTALL)


def default_format(kinds: Sequence[str]) -> str:
    """A single column of markup, Markdown or raw text is printed as it is, and anything else as a table."""
    only = kinds[0] if len(kinds) == 1 else None
    return "markup" if only in _MARKUP_KINDS else "text" if only in ("markdown", "raw_text") else "table"


def save(
    file: IO[bytes], format: str, columns: Sequence[str], rows: Iterable[Row], *, kinds: Sequence[str] = ()
) -> None:
    """Write the rows to a binary file in one of FORMATS."""
    if format == "parquet":
        from sgmlstore.results.arrow import record_batches, write_parquet

        write_parquet(record_batches(columns, kinds or ["any"] * len(columns), rows), file)
    else:
        file.writelines(piece.encode() for piece in render(format, columns, rows, kinds=kinds))


def render(
    format: str,
    columns: Sequence[str],
    rows: Iterable[Row],
    *,
    kinds: Sequence[str] = (),
    width: int | None = None,
) -> Iterator[str]:
    """The rows in one of TEXT_FORMATS, a piece at a time.

    A cell is None, a number, a list, or anything with a `str`. The markup format takes the cells of
    "element" and "markup" `kinds` to be markup already. A table is wrapped to `width`, if given.
    """
    remaining = iter(rows)
    batches = iter(lambda: list(islice(remaining, BATCH_ROWS)), [])
    if format == "table":
        return _table(columns, batches, width)
    if format == "markup":
        return _markup(columns, batches, kinds or ["text"] * len(columns))
    if format == "text":
        return _plain_text(len(columns), batches, "\n\n" if "markdown" in kinds else "\n")
    if format in ("csv", "csv-exact"):
        return _csv(columns, batches, _guarded_text if format == "csv" else _text)
    return {"json": _json, "jsonl": _json_lines}[format](columns, batches)


def _text(cell: object) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, list):
        return "; ".join(map(_text, cell))
    return "" if cell is None else str(cell).lower() if type(cell) is bool else str(cell)


def _plain_text(count: int, batches: _Batches, line_end: str) -> Iterator[str]:
    for batch in batches:
        yield "".join(["\t".join(cells) + line_end for cells in _formatted(batch, [_text] * count)])


def _formatted(batch: list[Row], formatters: Sequence[Callable[[object], str]]) -> Iterator[tuple[str, ...]]:
    """Each row with its cells as text. Mapping over columns runs the loops in C, which is faster."""
    return zip(*map(map, formatters, zip(*batch, strict=True)), strict=True)


def _table(columns: Sequence[str], batches: _Batches, width: int | None) -> Iterator[str]:
    first = next(batches, [])
    formatters = [_table_cell] * len(columns)
    header = tuple(map(one_line, columns))
    natural = [
        max(1, *map(cell_width, cells)) for cells in zip(header, *_formatted(first, formatters), strict=True)
    ]
    if width is None:
        widths = [min(each, WIDEST_PADDING) for each in natural]
    else:
        widths = _fitted(natural, width - 2 * (len(columns) - 1), may_grow=len(first) == BATCH_ROWS)
    layout = _Layout(widths, [_holds_numbers(row[index] for row in first) for index in range(len(columns))])
    show, rule = (layout.line, "-") if width is None else (layout.wrapped, "─")
    # Rows of several lines are told apart by a blank one.
    gap = "\n" if width is not None and sum(widths) < sum(natural) else ""
    yield show(header) + layout.line(tuple(rule * each for each in widths))
    for batch in chain([first], batches):
        yield ("" if batch is first else gap) + gap.join(map(show, _formatted(batch, formatters)))


class _Layout:
    def __init__(self, widths: list[int], to_the_right: list[bool]) -> None:
        self._widths = widths
        self._pads = [str.rjust if right else str.ljust for right in to_the_right]
        self._template = "  ".join(
            f"%{width if right else -width}s" for width, right in zip(widths, to_the_right, strict=True)
        )

    def line(self, cells: tuple[str, ...]) -> str:
        text = self._template % cells
        if not text.isascii():
            parts = zip(self._pads, cells, self._widths, strict=True)
            text = "  ".join(pad(cell, width + len(cell) - cell_width(cell)) for pad, cell, width in parts)
        return text.rstrip() + "\n"

    def wrapped(self, cells: tuple[str, ...]) -> str:
        stacks = map(wrapped, cells, self._widths, repeat(TALLEST_CELL))
        return "".join(map(self.line, zip_longest(*stacks, fillvalue="")))


def _table_cell(cell: object) -> str:
    # Fifteen digits are all that a double is sure of: 0.1 + 0.2 shows as 0.3.
    return f"{cell:.15g}" if type(cell) is float else one_line(_text(cell))


def _holds_numbers(cells: Iterable[object]) -> bool:
    types = set(map(type, cells)) - {type(None)}
    return bool(types) and types <= {int, float}


def _fitted(widths: list[int], room: int, *, may_grow: bool) -> list[int]:
    """Narrow the widest columns until all fit. If more rows follow, spare room is kept for them."""
    spare = min((room - sum(widths)) // len(widths), NARROWEST_COLUMN)
    if spare >= 0:
        return [width + spare for width in widths] if may_grow else widths
    cap = min(room, max(widths))
    while cap > NARROWEST_COLUMN and sum(min(width, cap) for width in widths) > room:
        cap -= 1
    return [min(width, max(cap, NARROWEST_COLUMN)) for width in widths]


def _markup(columns: Sequence[str], batches: _Batches, kinds: Sequence[str]) -> Iterator[str]:
    formatters = [
        _markup_formatter(name if len(columns) > 1 else None, is_markup=kind in _MARKUP_KINDS)
        for name, kind in zip(columns, kinds, strict=True)
    ]
    template = "%s\n" if len(columns) == 1 else f"<row>{'%s' * len(columns)}</row>\n"
    for batch in batches:
        text = "".join(map(template.__mod__, _formatted(batch, formatters)))
        yield CONTROLS.sub(lambda control: f"&#{ord(control[0])};", text)


def _markup_formatter(name: str | None, *, is_markup: bool) -> Callable[[object], str]:
    if is_markup:
        return lambda cell: "" if cell is None else str(cell)
    start, end = ("", "") if name is None else (f'<column name="{escape(name)}">', "</column>")
    return lambda cell: "" if cell is None else start + escape(_text(cell), quote=False) + end


def _json_value(cell: object) -> str:
    if type(cell) is str:
        return encode_basestring(cell)
    if isinstance(cell, list):
        return f"[{', '.join(map(_json_value, cell))}]"
    if isinstance(cell, bool):
        return _text(cell)
    if isinstance(cell, int | float):
        return repr(cell) if isfinite(cell) else "null"
    return "null" if cell is None else encode_basestring(str(cell))


def _json_objects(columns: Sequence[str], batches: _Batches, separator: str) -> Iterator[str]:
    members = (encode_basestring(name).replace("%", "%%") + ": %s" for name in columns)
    template = "{" + ", ".join(members) + "}"
    for batch in batches:
        text = separator.join(map(template.__mod__, _formatted(batch, [_json_value] * len(columns))))
        if not text.isascii() or "\x7f" in text:
            text = CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
        yield text


def _json_lines(columns: Sequence[str], batches: _Batches) -> Iterator[str]:
    return (objects + "\n" for objects in _json_objects(columns, batches, "\n"))


def _json(columns: Sequence[str], batches: _Batches) -> Iterator[str]:
    started = False
    for objects in _json_objects(columns, batches, ",\n  "):
        yield (",\n  " if started else "[\n  ") + objects
        started = True
    yield "\n]\n" if started else "[]\n"


def _guarded_text(cell: object) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe as text, whatever follows."""
    text = _text(cell)
    return "'" + text if _FORMULA.match(text) and number_of(text) is None else text


def _csv(columns: Sequence[str], batches: _Batches, formatter: Callable[[object], str]) -> Iterator[str]:
    """The csv module copies a character at a time, which takes three times as long on paragraphs of text."""

    def field(cell: object) -> str:
        text = formatter(cell)
        if "," in text or '"' in text or "\n" in text or "\r" in text:
            return '"' + text.replace('"', '""') + '"'
        return text

    # The header waits for the first rows, so that a query which fails at once prints nothing.
    for batch in chain([[columns, *next(batches, [])]], batches):
        # Readers skip an empty line, so a row of one empty field has quotes.
        yield "".join([(",".join(row) or '""') + "\r\n" for row in _formatted(batch, [field] * len(columns))])
