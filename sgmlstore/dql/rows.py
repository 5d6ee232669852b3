"""The last pass: the database's rows as a result."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any, TypeAlias

from sgmlstore.results.result import Batch as Batch
from sgmlstore.results.result import Result as Result
from sgmlstore.storage.element import Element
from sgmlstore.storage.markup import MarkupReader

if TYPE_CHECKING:
    from sgmlstore.dql.sql.run import Run
    from sgmlstore.dql.sql.statement import Output
    from sgmlstore.storage.session import Session

Snippeter: TypeAlias = Callable[["Session", int, str, int | None], str]


def _plain_number(number: float | None) -> float | None:
    """Whole numbers as ints; others to 15 digits, past which the order of adding would show."""
    if number is None or type(number) is int:
        return number
    number = float(number)
    if not (number.is_integer() and abs(number) <= 2**53):
        number = float(f"{number:.15g}")
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def finisher(run: Run, outputs: Sequence[Output], snippet: Snippeter) -> Callable[[Batch], Batch]:
    """What makes a batch of the database's rows into one with a cell for each column."""
    for output in outputs:
        if output.form not in ("text", "integer"):
            break
    else:
        return _as_it_is
    finishers = [_column_finisher(run, output, snippet) for output in outputs]

    def finish(batch: Batch) -> Batch:
        parts = zip(*batch, strict=True)
        columns = [
            each(*islice(parts, len(output.parts))) for each, output in zip(finishers, outputs, strict=True)
        ]
        return list(zip(*columns, strict=True))

    return finish


def _as_it_is(batch: Batch) -> Batch:
    return batch


def _column_finisher(run: Run, output: Output, snippet: Snippeter) -> Callable[..., Iterable[Any]]:
    session = run.session
    if output.form == "element":
        database = session.database

        def elements(ids: Sequence[Any], texts: Sequence[str]) -> Iterable[Element | None]:
            if None not in ids:
                return map(Element, repeat(database), ids, texts)
            return [
                None if id is None else Element(database, id, text)
                for id, text in zip(ids, texts, strict=True)
            ]

        return elements
    if output.form == "number":
        return lambda numbers: map(_plain_number, numbers)
    if output.form == "any":
        return lambda numbers, texts: [
            t if n is None else _plain_number(n) for n, t in zip(numbers, texts, strict=True)
        ]
    if output.form == "markup":
        return run.once(_markup_reader).markups
    if output.form == "snippet":
        words, length = (question(run) for question in output.questions)
        return lambda ids: [None if id is None else snippet(session, id, words, length) for id in ids]
    return lambda cells: cells


def _markup_reader(run: Run) -> MarkupReader:
    return MarkupReader(run.session)
