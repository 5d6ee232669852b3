"""An element's readable text, as the passages that the later stages work on."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from sgmlstore.snippets.boundaries import FULL_STOPS


@dataclass(slots=True)
class Content:
    """Passages (paragraphs, headings, cells ...) in document order, each ended by a line feed."""

    text: str = ""
    # Each passage's offset, then the text's length.
    starts: list[int] = field(default_factory=lambda: [0])
    # The id of the element that holds each passage, and the tree distance from each to the next.
    elements: list[int] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)
    # The offset at which each heading ends.
    headings: list[int] = field(default_factory=list)
    # Passages that are quoted only for a word that no other has: the title, and what looks like a menu.
    minor: set[int] = field(default_factory=set)

    def passage_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def headings_within(self, first: int, last: int) -> list[int]:
        """The ends of headings from one offset to another, both included."""
        return self.headings[bisect_left(self.headings, first) : bisect_right(self.headings, last)]

    def next_minor(self, offset: int) -> int:
        """The offset of the next minor passage, or the text's length."""
        return min(
            (self.starts[each] for each in self.minor if self.starts[each] > offset), default=len(self.text)
        )

    def lead(self) -> int:
        """Where the text proper begins: at the first passage of prose, if there is one."""
        ordinary = [each for each in range(len(self.elements)) if each not in self.minor] or [0]
        prose = (each for each in ordinary if self.text.endswith(FULL_STOPS, 0, self.starts[each + 1]))
        return self.starts[next(prose, ordinary[0])]
