"""Moving a long result in batches of bounded size."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter, length_hint
from typing import Any

from sgmlstore.storage.databases.statement import Rows

Batch = Sequence[tuple[Any, ...]]

# A batch grows by a few rows at a time, until it has this many rows or about this much text.
STEP_ROWS = 32
FIRST_ROWS = 8  # where nothing is known yet of their size
BATCH_ROWS = 1000
BATCH_BYTES = 2 << 20


def cell_sizes(rows: Batch) -> Iterator[int]:
    """The length of each string, and 0 for each number."""
    return map(length_hint, chain.from_iterable(rows))


def columns_of(rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """`zip(*rows)` would make an iterator for each row, and so many objects set off the garbage collector."""
    return [[*map(itemgetter(place), rows)] for place in range(len(rows[0]) if rows else 0)]


def batched(take: Callable[[int], Rows]) -> Generator[Rows, None, None]:
    """Gathers what a function like `fetchmany` gives into batches, none of them empty."""
    batch: Rows = []
    size, count = 0, 1
    while len(step := take(count)) == count:
        batch += step
        step_size = sum(map(length_hint, chain.from_iterable(step)))
        size += step_size
        count = 1 if step_size * STEP_ROWS > BATCH_BYTES * count else STEP_ROWS
        if size > BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch := batch + step:
        yield batch


def first_rows(batches: Iterator[Batch]) -> tuple[Batch, Batch | None]:
    """A batch's worth of rows, and the batch after them if there is one."""
    first = next(batches, [])
    for batch in batches:
        if len(first) >= BATCH_ROWS or sum(cell_sizes(first)) > BATCH_BYTES:
            return first, batch
        first = [*first, *batch]
    return first, None


def next_batch_rows(previous: int, sample: Batch) -> int:
    """How many rows to ask for at once, where their size cannot be known before they have come."""
    fitting = BATCH_BYTES * len(sample) // (sum(cell_sizes(sample)) + 1)
    return max(1, min(fitting, 8 * previous, BATCH_ROWS))


def expanded(batches: Iterable[Batch], expand: Callable[[Batch], Batch]) -> Generator[Batch, None, None]:
    """Applies a function that may make rows much larger, such as one that turns ids into markup."""
    count = FIRST_ROWS
    for batch in batches:
        while batch:
            done, batch = expand(batch[:count]), batch[count:]
            count = next_batch_rows(count, done)
            yield done
