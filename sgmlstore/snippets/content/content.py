"""An element's readable text, made ready for any query."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from math import inf
from typing import NamedTuple

from sgmlstore.ranking.finding import Finder
from sgmlstore.snippets.content.boundaries import FULL_STOPS, sentence_starts
from sgmlstore.snippets.content.clusters import cluster_starts
from sgmlstore.text.words import UNSPACED

# How many characters are sampled to decide whether a text's script is written without spaces.
_SAMPLE = 200


class Passage(NamedTuple):
    """A paragraph, a heading, a cell or the like: the node that is clustered."""

    text: str
    element: int
    gap: int  # the tree distance from the passage before
    is_heading: bool
    is_minor: bool  # the title, or what looks like a menu: quoted only for a word that no other passage has
    tags: list[int]  # the offsets at which a tag stands between two characters


class Content:
    """`text` is the passages in document order, each ended by a line feed. Offsets are into it."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = list(passages)
        self.text = text = "".join([passage.text + "\n" for passage in self.passages])
        self.clusters = cluster_starts([passage.gap for passage in self.passages[1:]])
        self._starts = [0, *accumulate([len(passage.text) + 1 for passage in self.passages])]
        placed = list(zip(self._starts, self.passages, strict=False))
        self.finder = Finder(text, [start + tag for start, passage in placed for tag in passage.tags])
        # Only a heading without punctuation of its own needs an ellipsis after it.
        self._headings = [
            start + len(passage.text) + 1
            for start, passage in placed
            if passage.is_heading and not passage.text.endswith((".", ":"))
        ]
        # Text without spaces says as much in half the characters.
        sample = text[:: len(text) // _SAMPLE + 1]
        unspaced = not sample.isascii() and 3 * len(UNSPACED.findall(sample)) > len(sample)
        self.density, self.ellipsis = (2, "…") if unspaced else (1, "… ")
        has_minor = any(passage.is_minor for passage in self.passages)
        self._whole_length = inf if has_minor else self.shown_length(0, len(text) - 1)

    @cached_property
    def sentences(self) -> list[int]:
        """The offset of each sentence, then the text's length. A text that is quoted whole needs none."""
        return sentence_starts(self.text)

    def fits_whole(self, budget: int) -> bool:
        """Whether a snippet of so many characters is all of the text. Minor passages are never part of it."""
        return self._whole_length <= budget

    def passage_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def sentence_at(self, offset: int) -> int:
        return bisect_right(self.sentences, offset) - 1

    def is_boundary(self, offset: int) -> bool:
        """Whether this lies between sentences."""
        return offset in (0, len(self.text)) or self.sentences[self.sentence_at(offset)] == offset

    def is_prose(self, end: int) -> bool:
        """Whether the sentence or passage that ends here has a full stop."""
        return self.text.endswith(FULL_STOPS, 0, end)

    def headings_within(self, first: int, last: int) -> list[int]:
        """The ends of headings from one offset to another, both included."""
        return self._headings[bisect_left(self._headings, first) : bisect_right(self._headings, last)]

    def shown_length(self, start: int, end: int) -> int:
        """The characters that a span takes, with the ellipsis after each heading."""
        return end - start + len(self.ellipsis) * len(self.headings_within(start + 1, end))

    def next_minor(self, offset: int) -> int:
        """The offset of the next minor passage, or the text's length."""
        later = range(self.passage_at(offset) + 1, len(self.passages))
        return self._starts[next((each for each in later if self.passages[each].is_minor), -1)]

    def lead(self) -> int:
        """Where the text proper begins: at the first passage of prose, if there is one."""
        ordinary = [number for number, passage in enumerate(self.passages) if not passage.is_minor] or [0]
        prose = (each for each in ordinary if self.is_prose(self._starts[each + 1]))
        statements = (each for each in prose if not self.passages[each].text.endswith(":"))
        return self._starts[next(statements, ordinary[0])]
