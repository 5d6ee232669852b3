"""Elements that add nothing to the text around them, such as HTML's `script`.

They and the elements inside them have no text rows, so their own rows hold their text and words.
"""

import numpy as np

from sgmlstore.storage.pages import unescape
from sgmlstore.storage.shredding.columns import Array, Columns, covered, objects
from sgmlstore.storage.shredding.limits import Allowance
from sgmlstore.storage.shredding.nesting import Nesting
from sgmlstore.storage.shredding.pieces import END, OMITTED_END, RAW_TEXT, START, TEXT
from sgmlstore.storage.shredding.spacing import HIDES, SEPARATES
from sgmlstore.storage.shredding.texts import word_strings_of
from sgmlstore.storage.shredding.values import value_columns
from sgmlstore.text.strings import collapse


class HiddenText:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._open: list[tuple[int, int, list[str]]] = []  # id, spacing, text so far
        self._texts: dict[int, str] = {}  # by id

    def read(self, nesting: Nesting) -> Array:
        """Notes the text of the hidden elements, and tells which pieces are in one."""
        elements, pieces = nesting.elements, nesting.pieces
        hides = (elements["spacing"] == HIDES) & (elements["end"] >= nesting.first_id)
        if not hides.any():
            return np.zeros(pieces.size, bool)
        firsts, lasts = (
            np.clip(elements[name][hides] - nesting.first_id, 0, pieces.size - 1) for name in ("id", "end")
        )
        is_hidden = covered(pieces.size, firsts, lasts)
        spacings = iter(elements["spacing"][nesting.new][is_hidden[nesting.starts]].tolist())
        for place, kind in zip(
            np.flatnonzero(is_hidden).tolist(), pieces.kinds[is_hidden].tolist(), strict=True
        ):
            if kind == START:
                self._open.append((place + nesting.first_id, next(spacings), []))
            elif kind in (TEXT, RAW_TEXT):
                text = pieces.piece(place)
                self._allowance.earn(len(text))
                self._open[-1][2].append(unescape(text) if kind == TEXT else text)
            elif kind in (END, OMITTED_END):
                self._close()
        return is_hidden

    def _close(self) -> None:
        element, spacing, parts = self._open.pop()
        text = "".join(parts)
        self._allowance.spend(len(text))
        self._texts[element] = collapse(text)
        if spacing != HIDES:
            self._open[-1][2].append(f" {text} " if spacing == SEPARATES else text)

    def fill(self, tags: Columns) -> None:
        """Gives finished rows of the tag table their `long_value` and `words`, unless none is hidden."""
        if self._texts:
            tags["long_value"], tags["words"] = np.empty(tags.size, object), np.empty(tags.size, object)
            rows = np.flatnonzero(np.isin(tags["id"], list(self._texts)))
            texts = [self._texts.pop(element) for element in tags["id"][rows].tolist()]
            for name, column in value_columns(objects(texts)).items():
                tags[name][rows] = column
            tags["words"][rows] = words = word_strings_of(texts)
            tags["word_count"][rows] = [own.count(" ") for own in words]
