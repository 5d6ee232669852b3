"""Finding the element that is repeated once for each record.

From each field's elements the paths are climbed together, level by level, until a level repeats or the
examples reach their common ancestor.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from itertools import permutations

from sgmlstore.extraction.learning.clues import Clue, Clues
from sgmlstore.extraction.learning.lesson import Lesson
from sgmlstore.extraction.page import (
    CELLS,
    HEADINGS,
    PARAGRAPHS,
    ROWS,
    Grade,
    Page,
    Spot,
    classes,
    is_bold,
    is_in_sentence,
)
from sgmlstore.extraction.spelling import is_prose
from sgmlstore.extraction.walking import between, contains, siblings, up_to
from sgmlstore.storage.tree import Node
from sgmlstore.text.runs import BLOCK_ELEMENTS

# HTML's elements that make a list wherever there are several.
_ITEMS = frozenset({*ROWS, *HEADINGS, "dd", "dl", "option", "article", "section", "table", "figure"})

_Lists = dict[Node | None, list[Node]]


@dataclass(frozen=True)
class Repetition:
    key: str  # the field that it was found from
    records: list[Node]  # the examples' own
    count: int  # how many the pages have ...
    lists: int  # ... and in how many lists


def repetitions(lesson: Lesson) -> list[Repetition]:
    """What may be the record's element, the likeliest first: the finest, and of equals the earliest."""
    keys = [name for name in lesson.fields if all(name in placed for placed in lesson.placed)]
    found = [repetition for key in keys if (repetition := _Climb(lesson, key).repetition())]

    def order(it: Repetition) -> tuple[int, bool, int, int]:
        node = lesson.reading(it.key).spots[0].node
        # What lacks the heading that such records have is a part of something else.
        is_heading = any(each.name in HEADINGS for each in up_to(node, it.records[0]))
        return it.records[0].id, not is_heading, -it.count, node.id

    found.sort(key=order)
    ranked: list[Repetition] = []
    for each in found:
        is_finer = ranked and _is_finer(each, ranked[0], lesson)
        ranked.insert(0 if is_finer else len(ranked), each)
    return ranked


def _is_finer(later: Repetition, earlier: Repetition, lesson: Lesson) -> bool:
    reading = lesson.reading(later.key)
    one, other = later.records[0], earlier.records[0]
    if contains(other, one):
        return one is not other
    if one.parent is not other.parent:
        if one.name == other.name == "dt" and other.parent and contains(other.parent, one):
            return True
        # Rows under a heading are the records, however many headings have none.
        if one.name in ROWS and other.name in HEADINGS and later.count > 1.25 * later.lists:
            return True
        return later.count > earlier.count * (1 if one.name in ROWS else 1.25)
    has_more = sum(contains(one, lesson.reading(name).spots[0].node) for name in lesson.fields) > 1
    is_text = any(it.name in PARAGRAPHS for it in up_to(reading.spots[0].node, one)) and not has_more
    is_bare = one.name == "dd" or (len(one.children) < 2 and not classes(one))
    if one.name not in ROWS and (is_text or (is_bare and is_prose(reading.texts[0]))):
        # Paragraphs under a heading are its description, unless the examples are different ones of them.
        pairs = zip(earlier.records, later.records, strict=True)
        if len({sum(it.name == one.name for it in between(*pair)) for pair in pairs}) == 1:
            return False
    return later.count > earlier.count * (1 if has_more else 1.25)


class _Climb:
    def __init__(self, lesson: Lesson, key: str) -> None:
        self._lesson, self._key = lesson, key
        self._reading = lesson.reading(key)
        self._clues = Clues(self._reading.spots, lesson.values)
        self._peers: list[Spot] | None = None  # the elements like the field's; fewer with each level

    def repetition(self) -> Repetition | None:
        found = None
        for height, level in enumerate(self._clues.levels):
            records = [node for node in level.nodes if node]
            if level.step.optional:
                continue
            if any(contains(*pair) for pair in permutations(records, 2)):
                # Here the examples meet, so the level below is repeated, whatever it looks like.
                return found
            if records[0].parent is None:
                break
            lists = self._lists(height)
            found = Repetition(self._key, records, sum(map(len, lists.values())), len(lists))
            if self._repeats(records, lists):
                return found
        return None

    def _lists(self, height: int) -> _Lists:
        """By parent, the elements at this level that have all that marks the field."""
        selector = self._clues.selector(clue for clue in self._clues.all if self._marks(clue, height))
        if self._peers is None:
            found = (Spot(page, node) for page in self._lesson.pages for node in selector.find(page))
            self._peers = [spot for spot in found if self._reading.cut.value(*spot)]
        self._peers = [spot for spot in self._peers if selector.top(*spot)]
        to_record = replace(selector, steps=selector.steps[: height + 1])
        lists: _Lists = {}
        for record in dict.fromkeys(filter(None, (to_record.top(*spot) for spot in self._peers))):
            lists.setdefault(record.parent, []).append(record)
        return lists

    def _marks(self, clue: Clue, height: int) -> bool:
        if clue.anywhere or clue.level > height:
            return not clue.anywhere and clue.level == height + 1 and clue.kind in ("name", "class")
        match clue.kind:
            case "label":
                # What stands before a list also stands before its first item, and marks nothing.
                is_own = clue.level + clue.up < height + (not self._begins_list(height))
                return clue.grade == Grade.MARKED and is_own
            case "begins":
                return clue.grade == Grade.MARKED
            case "nth":
                return clue.level < height and self._clues.name_at(clue.level) in CELLS
            case "attribute":
                return self._tells_apart(clue)
        return clue.kind in ("name", "class", "plain", "bold")

    def _begins_list(self, height: int) -> bool:
        """Whether an example's element is followed by its like, which has no label of its own."""

        def is_followed(page: Page, node: Node) -> bool:
            after = next(siblings(node, 1), None)
            if after is None or (after.name, classes(after)) != (node.name, classes(node)):
                return False
            is_prose_line = node.name in BLOCK_ELEMENTS and not (classes(node) and node.name in _ITEMS)
            return not is_prose_line and page.label(after).grade < Grade.MARKED

        nodes = zip(self._clues.spots, self._clues.levels[height].nodes, strict=True)
        return any(node is None or node.name in ROWS or is_followed(spot.page, node) for spot, node in nodes)

    def _tells_apart(self, clue: Clue) -> bool:
        """Whether an attribute picks one of several siblings, as in <field name="title">."""
        page = self._clues.spots[0].page
        counts: Counter[Node | None] = Counter()
        for node in page.named(self._clues.levels[clue.level].step.names):
            counts[node.parent] += clue.holds(page, node)
        return max(counts.values(), default=0) == 1 and counts.total() >= max(2, 0.6 * len(counts))

    def _repeats(self, records: list[Node], lists: _Lists) -> bool:
        families = [lists.get(record.parent, [record]) for record in records]
        several = sum(len(each) > 1 for each in lists.values())
        others = self._other_values(records)
        spread = [
            (at, it)
            for at, it in others
            if not (it.id < records[at].id and (it.name in HEADINGS or is_bold(it)))
        ]
        if not several or any(
            contains(it, node) for at, node in spread for it in families[at] if it is not records[at]
        ):
            return False  # alone, or one of the cells or lines that a record's fields are spread over
        first, page = records[0], self._clues.spots[0].page
        if self._reading.cut.following and first is self._reading.spots[0].node:
            return False
        later = [it for at, it in others if (list_ := records[at].parent) and it.id > list_.last_id]
        if len(later) >= len(records) > 1 and len(set(later)) == len(later):
            return False  # each example has a value of its own beyond the end of this list
        if _stand_apart(records, families):
            return True
        if first.name in CELLS:
            return False
        if any(contains(records[at], node) for at, node in others):
            return True
        is_paragraph = any(it.name in PARAGRAPHS for it in up_to(self._reading.spots[0].node, first))
        # Always the second line, say: a field of something larger. Terms and headings begin records.
        is_later = spread == others and all(it in of[1:] for it, of in zip(records, families, strict=True))
        if is_later and others and len(records) > 1 and first.name not in ("dt", *HEADINGS):
            return False
        if first.name not in _ITEMS and (is_paragraph or is_in_sentence(first)):
            return False
        if first.name in _ITEMS or not page.is_html:
            return True
        return 2 * several >= len(lists) and any(len(family) > 1 for family in families)

    def _other_values(self, records: list[Node]) -> list[tuple[int, Node]]:
        """The elements of the other fields, each with its example's number."""
        return [
            (at, spot.node)
            for name in self._lesson.fields
            if name != self._key
            for at, spot in zip(self._lesson.having(name), self._lesson.reading(name).spots, strict=True)
            if not (spot.node is records[at] and self._lesson.reading(name).cut.following)
        ]


def _stand_apart(records: list[Node], families: list[list[Node]]) -> bool:
    """Whether the examples differ in their place among their like, counted from either end."""
    if len({record.parent for record in records}) < len(records):
        return True
    places = [(of.index(it), len(of)) for it, of in zip(records, families, strict=True) if it in of]
    return len({place for place, _ in places}) > 1 and len({length - place for place, length in places}) > 1
