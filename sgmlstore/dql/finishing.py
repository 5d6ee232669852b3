"""The database's rows as a result's: elements, numbers, lists, and the functions that Python finishes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from typing import Any, TypeAlias

from sgmlstore.dql.emit.emitter import Output
from sgmlstore.dql.functions.arithmetic import INEXACT
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.errors import QueryError
from sgmlstore.results.result import Batch
from sgmlstore.storage.databases.batches import columns_of
from sgmlstore.storage.elements.element import Element
from sgmlstore.storage.elements.markup import MarkupReader
from sgmlstore.storage.session import Session

Snippeter: TypeAlias = Callable[[Session, int, str, int | None], str]
# Makes one result column of a batch, from the cells of each SQL column that it takes.
_Finisher: TypeAlias = Callable[..., Iterable[Any]]


def finisher(run: Run, outputs: Sequence[Output], snippet: Snippeter) -> Callable[[Batch], Batch]:
    """A function that turns a batch of SQL rows into result rows. A column can take several SQL columns."""
    finishers = [_column_finisher(run, output, snippet) for output in outputs]

    def finish(batch: Batch) -> Batch:
        parts = iter(columns_of(batch))
        columns = [
            each(*islice(parts, len(output.views))) for each, output in zip(finishers, outputs, strict=True)
        ]
        return list(zip(*columns, strict=True))

    return finish


def _plain_number(number: float | None) -> float | None:
    """Whole numbers as ints; others to 15 digits, past which the order of a calculation would show."""
    if number is None or type(number) is int:
        return number
    number = float(number)
    if not (number.is_integer() and abs(number) <= INEXACT):
        number = float(f"{number:.15g}")
    return int(number) if number.is_integer() and abs(number) <= INEXACT else number


def _number_or_text(number: float | None, text: str | None) -> float | str | None:
    if number is None:
        return text
    return (
        int(text) if abs(number) >= INEXACT and text and text.lstrip("-").isdigit() else _plain_number(number)
    )


def _lists(arrays: Sequence[str]) -> list[list[str]]:
    found: list[list[str]] = json.loads(f"[{','.join(arrays)}]")
    return found


def _column_finisher(run: Run, output: Output, snippet: Snippeter) -> _Finisher:
    database = run.session.database

    def elements(ids: Sequence[Any], texts: Sequence[str]) -> Iterable[Element | str | None]:
        if not run.wants_elements:
            return texts
        if None not in ids:
            return map(Element, repeat(database), ids, texts)
        return [
            None if id is None else Element(database, id, text) for id, text in zip(ids, texts, strict=True)
        ]

    match output.form:
        case "element":
            return elements
        case "number":
            return lambda numbers: map(_plain_number, numbers)
        case "any":
            return lambda numbers, texts: map(_number_or_text, numbers, texts)
        case "list":
            return _lists
        case "number list":
            return lambda arrays: [[_plain_number(float(item)) for item in items] for items in _lists(arrays)]
        case "markup":
            return run.once(_markup_reader).markups
    if output.call is None:
        return lambda cells: cells
    return _call_finisher(run, output.call, snippet)


def _call_finisher(run: Run, call: s.Call, snippet: Snippeter) -> _Finisher:
    """Its parts are an element's id, last id and document, and with EXCEPT the ranges to leave out."""
    if call.function == "SNIPPET":
        _, given, *patterns = call.arguments
        words = " ".join(map(run.text, patterns))
        length = None if run.value(given) is None else run.count(given, 0)
        return lambda ids, *_: [None if id is None else snippet(run.session, id, words, length) for id in ids]
    renderer = run.once(_renderer)
    render = (
        _xpath(run, call.arguments[1])
        if call.function == "XPATH"
        else getattr(renderer, call.function.lower())
    )

    def finish(*parts: Sequence[Any]) -> list[Any]:
        places, left_out = parts[:3], [map(_ranges, each) for each in parts[3:]]
        renderer.prefetch(*places)
        return [
            None if cells[0] is None else render(*cells) for cells in zip(*places, *left_out, strict=True)
        ]

    return finish


def _ranges(listed: str | None) -> list[tuple[int, int]]:
    ids = map(int, (listed or "").split())
    return [*zip(ids, ids, strict=True)]


def _xpath(run: Run, expression: s.Node) -> Callable[..., Any]:
    from sgmlstore.storage.elements.rendering.xpath import XPath

    try:
        value, xml = XPath(run.text(expression)).value, run.once(_renderer).xml
    except QueryError as error:
        raise s.Mistake(error.cause, expression) from None
    return lambda *place: value(xml(*place))


def _markup_reader(run: Run) -> MarkupReader:
    return MarkupReader(run.session)


def _renderer(run: Run) -> Any:
    from sgmlstore.storage.elements.rendering.renderer import Renderer

    return Renderer(run.session)
