"""The columns that hold an element's or an attribute's text, and an element's count of words."""

from math import nan

import numpy as np

from sgmlstore.storage.constants import LONGEST_NUMBER, SHORT_VALUE
from sgmlstore.storage.shredding.columns import Array, Columns, lengths, numbered, objects, offsets
from sgmlstore.storage.shredding.nesting import Nesting
from sgmlstore.text.numbers import number_of

_NUMBER_STARTS = "+-.0123456789"
_NUMBER_START_SET = frozenset(_NUMBER_STARTS)


def value_columns(texts: Array, longest: int = SHORT_VALUE) -> Columns:
    """`value`, `long_value` and `number`, which is NaN where there is none."""
    distinct, which = numbered(texts.tolist())
    found = [number_of(text) if text[:1] in _NUMBER_START_SET else nan for text in distinct]
    numbers = np.array(found, float)[which]
    sizes = lengths(distinct)[which]
    numbers[sizes > LONGEST_NUMBER] = nan
    is_short = (sizes <= longest) | ~np.isnan(numbers)
    null = np.array(None)
    return Columns(
        value=np.where(is_short, texts, null), long_value=np.where(is_short, null, texts), number=numbers
    )


class ElementValues:
    """Follows the text rows as one long text, of which each element's text is a slice."""

    def __init__(self) -> None:
        self._words = self._characters = 0
        self._recent = ""  # as much of the text so far as a value can reach back to

    def measure(self, nesting: Nesting, rows: Columns) -> None:
        """Gives the elements that end here their `value`, `number` and `word_count`."""
        elements, starts, ends = nesting.elements, nesting.starts, nesting.ends
        rows_before = nesting.counted_before(rows["id"] - nesting.first_id)
        characters = offsets(rows["length"], self._characters)
        words = offsets(rows["word_count"] - rows["goes_on"], self._words)
        first_character = elements.setdefault("first_character", np.zeros(elements.size, np.int64))
        word_count = elements.setdefault("word_count", np.zeros(elements.size, np.int64))
        first_character[nesting.new] = characters[rows_before[starts]]
        word_count[nesting.new] = -words[rows_before[starts]]
        word_count[nesting.ended] += words[rows_before[ends]]
        # A word that tags run through counts for the elements in which it starts, and for those that start
        # in the middle of it.
        if rows["goes_on"].any():
            begun = np.flatnonzero((first_character >= self._characters) & (first_character < characters[-1]))
            first_rows = np.searchsorted(characters, first_character[begun])
            word_count[begun] += rows["goes_on"][first_rows] & (
                rows["id"][first_rows] < elements["end"][begun]
            )

        text = self._recent + "".join(rows["text"].tolist())
        origin = self._characters - len(self._recent)
        firsts, stops = first_character[nesting.ended] - origin, characters[rows_before[ends]] - origin
        chosen, firsts, stops = _possible_values(text, firsts, stops)
        found = value_columns(
            objects([text[a:b] for a, b in zip(firsts.tolist(), stops.tolist(), strict=True)])
        )
        for name, kind in (("value", object), ("number", float)):
            column = elements.setdefault(name, np.zeros(elements.size, kind))
            column[nesting.new] = None
            column[nesting.ended[chosen]] = found[name]
        self._characters, self._words = int(characters[-1]), int(words[-1])
        self._recent = text[-max(SHORT_VALUE, LONGEST_NUMBER) - 1 :]


def _possible_values(text: str, firsts: Array, stops: Array) -> tuple[Array, Array, Array]:
    """Which of these slices are short or may be numbers, and their bounds without a leading space."""
    # Only ASCII matters here, and this keeps one byte for each character.
    data = np.frombuffer((text + "\0").encode("ascii", "replace"), np.uint8)
    chosen = np.flatnonzero(firsts >= 0)
    firsts, stops = firsts[chosen], stops[chosen]
    firsts += (data[firsts] == ord(" ")) & (firsts < stops)
    sizes = stops - firsts
    is_kept = (sizes <= SHORT_VALUE) | (
        (sizes <= LONGEST_NUMBER) & np.isin(data[firsts], list(_NUMBER_STARTS.encode()))
    )
    return chosen[is_kept], firsts[is_kept], stops[is_kept]
