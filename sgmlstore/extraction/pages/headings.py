"""Which of an HTML page's headings each element stands under."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from sgmlstore.extraction.pages.names import HEADINGS
from sgmlstore.extraction.pages.text import label_key, label_text
from sgmlstore.extraction.pages.tree import ancestry, contains
from sgmlstore.storage.elements.tree import Node

_WRAPPING_IDS, _WRAPPING_CHARACTERS = 40, 9  # the most that a mere wrapper adds to a heading
_DEEPEST_OUTLINE = 6  # of a deeper outline, only this many headings at each end are kept


class _Heading(NamedTuple):
    name: str
    scope: Node
    key: str
    text: str


class HeadingOutline:
    def __init__(self, root: Node, headings: Iterable[Node]) -> None:
        # The id of each heading, and the headings whose sections are open after it.
        self._starts, self._open = [0], [list[_Heading]()]
        for node in headings:
            text = label_text(node.text)
            # A heading's scope is the nearest ancestor that holds more than the heading and a permalink.
            most = node.last_id - node.id + _WRAPPING_IDS
            wider = (
                it
                for it in ancestry(node)
                if it.last_id - it.id > most or len(it.text) > len(node.text) + _WRAPPING_CHARACTERS
            )
            scope = next(wider, root)
            before = [it for it in self._open[-1] if it.scope.last_id > node.id]
            del before[_DEEPEST_OUTLINE:-_DEEPEST_OUTLINE]
            kept = [it for it in before if it.name < node.name or not contains(scope, it.scope)]
            self._starts.append(node.id)
            self._open.append([*kept, _Heading(node.name, scope, label_key(text), text)])

    def above(self, node: Node) -> dict[str, str]:
        """The texts of the headings that an element stands under, outermost first, by `label_key`."""
        found = self._open[bisect_left(self._starts, node.id + 1) - 1]
        found = found[:-1] if node.name in HEADINGS else found
        return {it.key: it.text for it in found if contains(it.scope, node)}
