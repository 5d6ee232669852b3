"""The words that label a value on a page, as "Price:" does in <b>Price:</b> <span>$9</span>."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.names import BOLD, CELLS, ROWS, TITLES
from sgmlstore.extraction.pages.text import DIGIT, LONGEST_LABEL, has_words, label_key, label_text
from sgmlstore.extraction.pages.tree import ancestry, siblings, text_rows
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.roles import Role

_COLON = re.compile("[:：]")
_NAMES_A_LABEL = re.compile("label|key|caption", re.IGNORECASE)
_FARTHEST_LABEL = 12  # levels up, and items back at each level
_MOST_DEFINITIONS = 50
_MOST_IDS_IN_A_LABEL = 16


class LabelStrength(IntEnum):
    """How much some words look like a label."""

    NONE = 0  # nothing marks the words as a label
    WEAK = 1  # they fill an element whose name or class differs from the value's
    STRONG = 2  # they end in a colon, or stand in an element such as th or b


class Label(NamedTuple):
    text: str  # as it is written
    strength: LabelStrength = LabelStrength.NONE
    up: int = 0  # the label precedes the ancestor that is this many levels above the value


def _is_label(found: str, wanted: str) -> bool:
    """Whether two labels are equal. Numbers count only if `wanted` has one: "ISBN" fits "ISBN-10:"."""
    return label_key(label_text(found, bool(DIGIT.search(wanted)))) == label_key(wanted)


class LabelFinder:
    """The labels of one page's elements. `place` gives an element's index in its parent's content."""

    def __init__(self, role: Callable[[Node], Role | None], place: Callable[[Node], int]) -> None:
        self._role, self._place = role, place
        self.before, self.leading, self.same = cache(self._before), cache(self._leading), cache(_is_label)

    def _before(self, node: Node) -> Label:
        """The words just before an element, or else before the nearest ancestor that has any."""
        colon = False
        for up, beside in enumerate(islice(ancestry(node), _FARTHEST_LABEL)):
            if (parent := beside.parent) is None:
                break
            # A term labels all of its definitions.
            more = takewhile(lambda it: it.name == "dd", siblings(beside, -1)) if beside.name == "dd" else ()
            place = self._place([beside, *islice(more, _MOST_DEFINITIONS)][-1])
            for item in reversed(parent.content[max(0, place - _FARTHEST_LABEL) : place]):
                for text, holder in text_rows(item, parent, backwards=True):
                    colon = colon or text.endswith((":", "："))
                    if not has_words(text):
                        continue
                    if isinstance(item, str) or not self._is_one_phrase(item):
                        return Label(
                            text[-LONGEST_LABEL:], LabelStrength.STRONG if colon else LabelStrength.NONE, up
                        )
                    if colon or self._is_set_as_label(holder, parent):
                        return Label(item.text, LabelStrength.STRONG, up)
                    is_twin = (item.name, classes(item)) == (beside.name, classes(beside))
                    return Label(item.text, LabelStrength(self._role(item) in CELLS or not is_twin), up)
        return Label("")

    def _leading(self, node: Node) -> Label:
        """The words that an element begins with, up to a colon."""
        for text, holder in text_rows(node, node):
            if has_words(text):
                words, *rest = _COLON.split(text[:LONGEST_LABEL], maxsplit=1)
                is_strong = rest or self._is_set_as_label(holder, node.parent or node)
                return Label(words, LabelStrength.STRONG if is_strong else LabelStrength.NONE)
        return Label("")

    def _is_one_phrase(self, node: Node) -> bool:
        """Whether an element is small and simple enough to be a label as a whole."""
        if (
            node.last_id - node.id >= _MOST_IDS_IN_A_LABEL
            or len(node.text) > LONGEST_LABEL
            or self._role(node) is Role.TABLE
        ):
            return False
        return not any(self._role(child) in (*ROWS, Role.DEFINITION) for child in node.children)

    def _is_set_as_label(self, holder: Node, top: Node) -> bool:
        """Whether `holder`, or an ancestor below `top`, is marked up as labels usually are."""
        return any(
            self._role(it) in (*BOLD, *TITLES, Role.TERM)
            or it.name == "label"
            or _NAMES_A_LABEL.search(it.attributes.get("class", ""))
            for it in takewhile(lambda node: node is not top, ancestry(holder))
        )
