"""Words that tags run through: what their parts make together, and where the index keeps that."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from sgmlstore.text.words import shortened

# Any run of up to this many parts is indexed as a word. A longer run is, if some element holds exactly it.
MOST_JOINED = 8
# A word of more parts is taken as several, so that memory stays flat.
MOST_PARTS = 1_000


class Junction(NamedTuple):
    """The outermost tag between two parts of a word. Just the elements around it hold both parts."""

    depth: int  # how many those are
    id: int


@dataclass(slots=True)
class SplitWord:
    document: int
    parts: list[str]
    rows: list[int]  # the id of each part's text row
    row_before: int | None  # the last row with words before the first, if that one has no other word
    junctions: list[Junction] = field(default_factory=list)

    def joins(self) -> Iterator[tuple[str, int, list[int]]]:
        """Each joined word, the id of its join row, and the rows in which a phrase may lead up to it."""
        for first, stop in self._runs():
            before = self.rows[first - 1] if first else self.row_before
            yield (
                shortened("".join(self.parts[first:stop])),
                min(self.junctions[first : stop - 1]).id,
                [self.rows[first]] if before is None else [before, self.rows[first]],
            )

    def _runs(self) -> list[tuple[int, int]]:
        count = len(self.parts)
        runs = [(a, b) for a in range(count) for b in range(a + 2, min(a + MOST_JOINED, count) + 1)]
        if count <= MOST_JOINED:
            return runs
        whole, depths = set(), [junction.depth for junction in self.junctions]
        for depth in set(depths):
            first = 0
            for is_inside, group in groupby(each >= depth for each in depths):
                size = len(list(group))
                if is_inside and size >= MOST_JOINED:
                    whole.add((first, first + size + 1))
                first += size
        return runs + sorted(whole)
