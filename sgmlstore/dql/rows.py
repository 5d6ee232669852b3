"""The last pass: the database's rows as a result."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from sgmlstore.storage.collector import collector_paused
from sgmlstore.storage.element import Element
from sgmlstore.storage.markup import MarkupReader

if TYPE_CHECKING:
    from sgmlstore.dql.sql.run import Run
    from sgmlstore.dql.sql.statement import Output
    from sgmlstore.storage.session import Session

Batch: TypeAlias = Sequence[tuple[Any, ...]]
Snippeter: TypeAlias = Callable[["Session", int, str, int | None], str]

_ROWS_IN_A_NOTEBOOK = 50


class Row(tuple[Any, ...]):
    """A tuple whose cells can also be had by column name: `row["title"]`, `row.title`."""

    __slots__ = ()
    _places: ClassVar[dict[str, int]] = {}

    def __getitem__(self, key: Any) -> Any:
        return tuple.__getitem__(self, self._places[key] if type(key) is str else key)

    def __getattr__(self, name: str) -> Any:
        if name not in self._places:
            raise AttributeError(f"no column is named {name}; the columns are {', '.join(self._places)}")
        return self[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return _row, (tuple(self._places), tuple(self))

    def keys(self) -> list[str]:
        return list(self._places)


@lru_cache(maxsize=256)
def row_type(columns: tuple[str, ...]) -> type[Row]:
    places = {name: place for place, name in enumerate(columns)}
    # Elements may well be called `count` or `index`.
    shadowed: dict[str, Any] = {
        name: property(itemgetter(name)) for name in ("count", "index") if name in places
    }
    return type("Row", (Row,), {"__slots__": (), "_places": places, **shadowed})


def _row(columns: tuple[str, ...], cells: tuple[Any, ...]) -> Row:
    return row_type(columns)(cells)


class Result:
    """A query's rows, read from the database as they are asked for. Iterate once, or keep `all()`."""

    def __init__(
        self,
        columns: tuple[str, ...],
        kinds: tuple[str, ...],
        first: Batch,
        rest: Generator[Batch, None, None] | None = None,
        hints: Sequence[str] = (),
    ) -> None:
        self.columns, self.kinds, self.hints = list(columns), list(kinds), hints
        self._rest = rest
        self._tuples = iter(first) if rest is None else chain(first, chain.from_iterable(rest))
        self._row_type = row_type(columns)

    def __iter__(self) -> Iterator[Row]:
        return map(self._row_type, self._tuples)

    def __next__(self) -> Row:
        return self._row_type(next(self._tuples))

    def all(self) -> list[Row]:
        if self._rest is None:
            return list(map(self._row_type, self._tuples))
        with collector_paused():
            return list(self)

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """The rows as plain tuples, which is a little faster."""
        return self._tuples

    def close(self) -> None:
        self._tuples = iter(())
        if self._rest is not None:
            self._rest.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        shown = list(islice(self._tuples, _ROWS_IN_A_NOTEBOOK + 1))
        self._tuples = chain(shown, self._tuples)
        head = "".join(f"<th>{escape(name)}</th>" for name in self.columns)
        body = "".join(
            "<tr>"
            + "".join(f"<td>{'' if cell is None else escape(str(cell))}</td>" for cell in row)
            + "</tr>"
            for row in shown[:_ROWS_IN_A_NOTEBOOK]
        )
        more = f"<p>The first {_ROWS_IN_A_NOTEBOOK} rows.</p>" if len(shown) > _ROWS_IN_A_NOTEBOOK else ""
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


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
