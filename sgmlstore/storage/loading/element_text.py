"""Each element's share of the text rows: its value, its word count, and whether it stands apart."""

from bisect import bisect_right
from tempfile import SpooledTemporaryFile

import numpy as np

from sgmlstore.storage.constants import SHORT_VALUE
from sgmlstore.storage.loading.allowance import Allowance
from sgmlstore.storage.loading.columns import Array, Columns, objects, offsets
from sgmlstore.storage.loading.outline import OPEN, Outline
from sgmlstore.storage.loading.values import value_columns
from sgmlstore.text.words import word_string

_SPOOLED_IN_MEMORY = 1 << 24
_BLOCK_CHARACTERS = 1 << 16


class ElementText:
    """Follows the text rows of one stretch after another as one long text, of which an element is a slice."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._text = _LongText()
        self._rows = self._words = 0

    def close(self) -> None:
        self._text.close()

    def measure(self, outline: Outline, rows: Columns) -> None:
        """Notes where the stretch's tags lie among its rows, and which words run across them."""
        elements = outline.elements
        counters = {
            "row": np.arange(rows.size + 1) + self._rows,
            "character": offsets(rows["length"], self._text.length),
            "word": offsets(rows["word_count"], self._words),
        }
        for edge, which, ids in (("first", outline.new, "id"), ("stop", outline.ended, "end")):
            following = np.searchsorted(rows["id"], elements[ids][which])
            for unit, counter in counters.items():
                column = elements.setdefault(f"{edge}_{unit}", np.zeros(elements.size, np.int64))
                column[which] = counter[following]
        is_open = elements["end"] == OPEN
        elements["stop_row"][is_open] = OPEN
        has_rows = elements["stop_row"] > elements["first_row"]
        # A word runs across a tag if it runs into the next row, which may come stretches later.
        is_joined = np.append(rows["is_joined"], False)
        is_apart = elements.setdefault("is_apart", np.zeros(elements.size, bool))
        for edge in ("first_row", "stop_row"):
            row = elements[edge] - self._rows
            is_apart |= has_rows & is_joined[np.where(row < 0, rows.size, np.minimum(row, rows.size))]
        begins_here = has_rows & (elements["first_row"] >= self._rows)
        spaces = np.append(rows["has_space"], False)[elements["first_row"][begins_here] - self._rows]
        elements["first_character"][begins_here] += spaces
        self._rows, self._words = self._rows + rows.size, int(counters["word"][-1])
        self._allowance.earn(int(rows["length"].sum()))
        self._text.append("".join(rows["text"].tolist()))

    def awaiting_next_row(self, elements: Columns) -> Array:
        """Which elements end with the last row so far."""
        awaiting: Array = (elements["stop_row"] == self._rows) & (elements["first_row"] < self._rows)
        return awaiting

    def columns(self, elements: Columns) -> Columns:
        """The columns of the tag table that depend on these finished elements' text."""
        first, stop, is_apart = elements["first_character"], elements["stop_character"], elements["is_apart"]
        is_short = stop - first <= SHORT_VALUE
        short = value_columns(self._text.slices(first[is_short], stop[is_short]))
        found = Columns(
            word_count=elements["stop_word"] - elements["first_word"],
            number=np.full(elements.size, np.nan),
            **{name: np.empty(elements.size, object) for name in ("value", "long_value", "words")},
        )
        found["value"][is_short], found["number"][is_short] = short["value"], short["number"]
        self._allowance.spend(int((stop - first)[is_apart].sum()))
        set_apart(found, is_apart, self._text.slices(first[is_apart], stop[is_apart]))
        return found


def set_apart(tags: Columns, which: Array, texts: list[str]) -> None:
    """Gives these elements words of their own."""
    word_strings = list(map(word_string, texts))
    tags["words"][which] = objects(word_strings)
    tags["word_count"][which] = [own.count(" ") for own in word_strings]


class _LongText:
    """A text that grows. All but its newest part is put away in a file, and seldom asked for."""

    def __init__(self) -> None:
        self.length = 0
        self._newest = ""
        self._file = SpooledTemporaryFile(_SPOOLED_IN_MEMORY)  # noqa: SIM115 - see close
        # Where each block of the file begins, and where the last one ends.
        self._characters, self._bytes = [0], [0]

    def close(self) -> None:
        self._file.close()

    def append(self, text: str) -> None:
        self._file.seek(self._bytes[-1])
        for start in range(0, len(self._newest), _BLOCK_CHARACTERS):
            block = self._newest[start : start + _BLOCK_CHARACTERS]
            self._characters.append(self._characters[-1] + len(block))
            self._bytes.append(self._bytes[-1] + self._file.write(block.encode()))
        self._newest = text
        self.length += len(text)

    def slices(self, starts: Array, stops: Array) -> list[str]:
        newest, base = self._newest, self._characters[-1]
        return [
            newest[start:stop] if start >= 0 else self._old_slice(start + base, stop + base)
            for start, stop in zip((starts - base).tolist(), (stops - base).tolist(), strict=True)
        ]

    def _old_slice(self, start: int, stop: int) -> str:
        first = bisect_right(self._characters, start) - 1
        last = min(bisect_right(self._characters, stop), len(self._bytes) - 1)
        self._file.seek(self._bytes[first])
        old = self._file.read(self._bytes[last] - self._bytes[first]).decode()
        text = old + self._newest[: max(stop - self._characters[-1], 0)]
        return text[start - self._characters[first] : stop - self._characters[first]]
