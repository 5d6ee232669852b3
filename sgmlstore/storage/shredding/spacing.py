"""The text rule: where a space goes between two text rows. docs/dql.md states it under "Text".

A gap is what lies between two text rows. Gap `n` comes before row `n`; the last one is still open.
"""

import numpy as np

from sgmlstore.storage.shredding.columns import Array
from sgmlstore.storage.shredding.lookahead import Lookahead
from sgmlstore.storage.shredding.nesting import OPEN, Nesting
from sgmlstore.storage.shredding.texts import Runs
from sgmlstore.text.characters import is_letter_or_digit

# What an element's tags do to the text around them.
VANISHES, SEPARATES, CONTEXTUAL, HIDES, GLUES = range(5)


class Spaces:
    """Follows one batch of pieces after another. Elements have one of the above as their `spacing`."""

    def __init__(self, lookahead: Lookahead) -> None:
        self._lookahead = lookahead
        # What the open gap has so far. A container is a contextual element with children and no text.
        self._open_gap = dict.fromkeys(("space", "glue", "container_start", "container_end"), False)
        self._open_gap["document_start"] = True
        self._last_character = ord(" ")
        self._last_ended = -1  # the spacing of the last tag's element, if it was an end tag

    def before_rows(
        self, nesting: Nesting, runs: Runs, is_row: Array, is_hidden: Array
    ) -> tuple[Array, Array]:
        """For each of the runs that are rows: whether it begins with a space, and if not, whether it touches
        the row before. `is_hidden` has an entry for each piece.
        """
        gap_at = nesting.counted_before(runs.places[is_row])
        # Marks of hidden pieces go to one more gap at the end, which is dropped.
        gaps = {name: np.zeros(gap_at[-1] + 2, bool) for name in self._open_gap}
        for name, marks in gaps.items():
            marks[0] = self._open_gap[name]
        gaps["document_start"][gap_at[nesting.pieces.document_stops]] = True
        gap_at[:-1][is_hidden] = -1

        space, spacing = gaps["space"], nesting.elements["spacing"]
        is_blank = nesting.pieces.is_text
        is_blank[runs.places[~runs.is_blank]] = False
        space[gap_at[:-1][is_blank]] = True
        space[:-2] |= runs.starts_with_space[is_row]
        space[1:-1] |= runs.ends_with_space[is_row]
        space[gap_at[nesting.starts[spacing[nesting.new] == SEPARATES]]] = True
        space[gap_at[nesting.ends[spacing[nesting.ended] == SEPARATES]]] = True
        gaps["glue"][gap_at[nesting.starts[spacing[nesting.new] == GLUES]]] = True
        self._mark_contextual_tags(nesting, gap_at, gaps)

        self._open_gap = {name: bool(marks[-2]) for name, marks in gaps.items()}
        gaps = {name: marks[:-2] for name, marks in gaps.items()}
        has_space, before = gaps["space"], np.insert(runs.last[is_row], 0, self._last_character)
        self._last_character = before[-1]
        for name, outside in (("container_start", before), ("container_end", runs.first[is_row])):
            rows = np.flatnonzero(gaps[name] & ~has_space)
            has_space[rows] = [is_letter_or_digit(chr(code)) for code in outside[rows].tolist()]
        has_space &= ~gaps["glue"] & ~gaps["document_start"]
        return has_space, ~has_space & ~gaps["document_start"]

    def _mark_contextual_tags(self, nesting: Nesting, gap_at: Array, gaps: dict[str, Array]) -> None:
        elements, start_gaps = nesting.elements, gap_at[nesting.starts]
        is_contextual = elements["spacing"] == CONTEXTUAL
        is_in_doubt = ~(gaps["space"] | gaps["document_start"])[start_gaps] & (start_gaps >= 0)
        previous = self._previous_siblings(nesting)
        may_separate = is_in_doubt & (previous >= 0) & (is_contextual[nesting.new] | (previous == CONTEXTUAL))
        parents = nesting.parents[nesting.new][may_separate]
        may_be_container = np.flatnonzero(is_in_doubt & is_contextual[nesting.new]) + nesting.new.start
        self._learn_content(nesting, np.concatenate((parents, may_be_container)))

        gaps["space"][start_gaps[may_separate][~elements["has_text"][parents]]] = True
        is_container = is_contextual & elements["has_children"] & ~elements["has_text"]
        gaps["container_start"][start_gaps[is_container[nesting.new]]] = True
        gaps["container_end"][gap_at[nesting.ends[is_container[nesting.ended]]]] = True

    def _previous_siblings(self, nesting: Nesting) -> Array:
        """For each start tag, the spacing of the element that the tag before it ended; -1 if none."""
        ended = np.full(nesting.pieces.size, -1, np.int8)
        ended[nesting.ends] = nesting.elements["spacing"][nesting.ended]
        tags = np.flatnonzero(nesting.steps)
        before = np.insert(ended[tags], 0, self._last_ended)
        self._last_ended = int(before[-1])
        previous: Array = before[:-1][nesting.steps[tags] > 0]
        return previous

    def _learn_content(self, nesting: Nesting, rows: Array) -> None:
        """Makes `has_text` and `has_children` final for these elements, even if they are still open."""
        elements = nesting.elements
        is_known = elements.setdefault("is_content_known", np.zeros(elements.size, bool))
        rows = rows[(elements["end"][rows] == OPEN) & ~elements["has_text"][rows] & ~is_known[rows]]
        if len(rows):
            has_text, has_children = self._lookahead.content_of_open(
                nesting.depths[-1], elements["depth"][rows]
            )
            elements["has_text"][rows], is_known[rows] = has_text, True
            elements["has_children"][rows] |= has_children
