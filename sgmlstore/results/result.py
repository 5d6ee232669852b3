"""A query's result and its rows."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

if TYPE_CHECKING:
    import pandas
    import pyarrow

Batch: TypeAlias = Sequence[tuple[Any, ...]]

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
        prefer_text: Callable[[], object] = lambda: None,
    ) -> None:
        self.columns, self.kinds, self.hints = list(columns), list(kinds), hints
        self._rest, self._prefer_text = rest, prefer_text
        self._tuples = iter(first) if rest is None else chain(first, chain.from_iterable(rest))
        self._row_type = row_type(columns)

    def __iter__(self) -> Iterator[Row]:
        return map(self._row_type, self._tuples)

    def __next__(self) -> Row:
        return self._row_type(next(self._tuples))

    def all(self) -> list[Row]:
        return list(map(self._row_type, self._tuples))

    def tuples(self, *, text_will_do: bool = False) -> Iterator[tuple[Any, ...]]:
        """The rows as plain tuples, which is a little faster.

        With `text_will_do`, an element may come as its text, which spares making an Element for each.
        """
        if text_will_do:
            self._prefer_text()
        return self._tuples

    def to_arrow(self) -> pyarrow.Table:
        """The remaining rows as an Arrow table, with elements as their text."""
        return self._arrow_stream().read_all()

    def to_pandas(self) -> pandas.DataFrame:
        """The remaining rows as a data frame, with elements as their text."""
        from sgmlstore.results.frames import data_frame

        return data_frame(self.columns, self.kinds, self.tuples(text_will_do=True))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The Arrow stream protocol, by which Polars, DuckDB and others read a result."""
        return self._arrow_stream().__arrow_c_stream__(requested_schema)

    def _arrow_stream(self) -> pyarrow.RecordBatchReader:
        from sgmlstore.results.arrow import record_batches

        return record_batches(self.columns, self.kinds, self.tuples(text_will_do=True))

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
        hints = "".join(f"<p>{escape(hint)}</p>" for hint in self.hints)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}{hints}"
