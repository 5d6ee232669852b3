"""All that the examples of a field have in common, as separate clues that a selector may use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sgmlstore.extraction.learning.alignment import align, path_of
from sgmlstore.extraction.page import CELLS, TITLES, Grade, Page, Spot, classes
from sgmlstore.extraction.selectors import ANY, Condition, Selector, Step, position, previous
from sgmlstore.extraction.spelling import is_prose, label_key, label_text, tokens
from sgmlstore.extraction.time_limit import check_time
from sgmlstore.storage.tree import Node

PLACES = ("nth", "last", "after")
WORDINGS = ("label", "begins", "under", "column")

_TELLING_ATTRIBUTES = (
    "id",
    "itemprop",
    "itemtype",
    "property",
    "rel",
    "role",
    "name",
    "headers",
    "slot",
    "colspan",
)
_LABELLED_LEVELS = 4
_LONGEST_ATTRIBUTE = 60


@dataclass(frozen=True, slots=True)
class Clue:
    level: int  # how many steps above the element
    condition: Condition | None = None  # without one: the names fit up to this level
    anywhere: bool = False  # it holds of some element around, at whatever level
    grade: Grade = Grade.STRAY  # of a wording
    up: int = 0  # a label stands this many levels above `level`

    @property
    def kind(self) -> str:
        return self.condition.kind if self.condition else "name"

    @property
    def value(self) -> str:
        return self.condition.value if self.condition else ""

    @property
    def is_id(self) -> bool:
        return self.condition is not None and self.condition.key in ("id", "xml:id")

    @property
    def is_trait(self) -> bool:
        return self.kind in ("class", "attribute")

    @property
    def is_label(self) -> bool:
        return self.grade > Grade.STRAY and self.kind != "column"

    @property
    def is_firm(self) -> bool:
        """Whether it says what the element is, not merely where."""
        return not self.anywhere and (self.grade > Grade.STRAY or (self.is_trait and self.level < 2))

    @property
    def is_numbered(self) -> bool:
        return any(map(str.isdigit, self.value))

    def holds(self, page: Page, node: Node) -> bool:
        return self.condition is None or self.condition.holds(page, node)


class Clues:
    """`tops` are where the paths end, if below the top. No wording in `values` is taken for a label."""

    def __init__(
        self, spots: Sequence[Spot], values: Iterable[str], tops: Sequence[Node] = (), since: str = ""
    ) -> None:
        self.spots = spots
        self.is_rooted = bool(tops)
        self.levels = align([path_of(spot.node, tops[at] if tops else None) for at, spot in enumerate(spots)])
        self._values = list(values)
        self._value_keys = {label_key(label_text(value)) for value in self._values} - {""}
        self._since = since
        self._own_classes = set(classes(spots[0].node))
        self._lowest = Selector(tuple(level.step for level in self.levels[:3]))
        self.all = list(self._common())  # bit i of a signature is for the clue at i
        self._at: dict[int, list[tuple[int, Condition | None]]] = defaultdict(list)
        self._around: dict[str, list[tuple[int, Condition | None]]] = defaultdict(list)
        for bit, clue in enumerate(self.all):
            if clue.anywhere:
                for name in self.levels[clue.level].step.names:
                    self._around[name].append((1 << bit, clue.condition))
            else:
                self._at[clue.level].append((1 << bit, clue.condition))
        self._paths: dict[tuple[Node, int], tuple[int, Node | None]] = {}
        self._surroundings: dict[Node | None, int] = {None: 0}

    def name_at(self, level: int) -> str:
        return self.levels[level].step.names[0]

    def is_made_of_title(self, clue: Clue) -> bool:
        """Whether a clue is an id that belongs to its heading, and so differs from page to page."""
        node = self.levels[clue.level].nodes[0]
        if not (clue.is_id and clue.condition and node):
            return False
        title = next((it for it in (node, *node.children[:3]) if it.name in TITLES), None)
        words = label_text(title.text).casefold().split()[:2] if title else []
        return title is node or any(word in clue.condition.value.casefold() for word in words)

    def mask(self, clues: Iterable[Clue]) -> int:
        chosen = set(clues)
        return sum(1 << bit for bit, clue in enumerate(self.all) if clue in chosen)

    def of(self, mask: int) -> list[Clue]:
        return [clue for bit, clue in enumerate(self.all) if mask >> bit & 1]

    def is_promising(self, node: Node) -> bool:
        """A quick first look: whether an element has a class of the examples', or lies in the same names."""
        if not self._own_classes.isdisjoint(classes(node)):
            return True
        return self._lowest.climb(node, lambda step, each: step.allows(each.name)) is not None

    def signature(self, page: Page, node: Node, branch: Node | None = None) -> int:
        """Which clues hold of an element. A rooted path must end at `branch`."""
        check_time()
        bits, top = self._along(page, node, 0)
        if self.is_rooted and top is not branch:
            bits &= ~sum(bit for bit, _ in self._at[len(self.levels) - 1])
        return bits | self._surrounding(page, node.parent) if self._around else bits

    def _along(self, page: Page, node: Node | None, level: int) -> tuple[int, Node | None]:
        if node is None or level == len(self.levels):
            return 0, None
        if (node, level) not in self._paths:
            step = self.levels[level].step
            bits, top = self._along(page, node, level + 1) if step.optional else (0, None)
            if step.allows(node.name):
                above, end = self._along(page, node.parent, level + 1)
                above |= _holding(self._at[level], page, node)
                if above.bit_count() >= bits.bit_count():
                    bits, top = above, node if level == len(self.levels) - 1 else end
            self._paths[node, level] = bits, top
        return self._paths[node, level]

    def _surrounding(self, page: Page, node: Node | None) -> int:
        unknown = []
        while node not in self._surroundings and node is not None:
            unknown.append(node)
            node = node.parent
        bits = self._surroundings[node]
        for each in reversed(unknown):
            if each.name in self._around:
                bits |= _holding(self._around[each.name], page, each)
            self._surroundings[each] = bits
        return bits

    def selector(self, clues: Iterable[Clue]) -> Selector:
        chosen = set(clues)
        ordered = [clue for clue in self.all if clue in chosen]
        height = max((clue.level for clue in ordered if not clue.anywhere), default=0)

        def step(level: int, anywhere: bool) -> Step:
            conditions = (it.condition for it in ordered if (it.level, it.anywhere) == (level, anywhere))
            return replace(self.levels[level].step, conditions=tuple(filter(None, conditions)))

        steps = tuple(step(level, False) for level in range(height + 1))
        around = dict.fromkeys(
            it.level for it in ordered if it.anywhere and replace(it, anywhere=False) not in chosen
        )
        within = tuple(step(level, True) for level in around)
        return Selector(steps, within, rooted=self.is_rooted and height == len(self.levels) - 1)

    def _common(self) -> Iterator[Clue]:
        worded: set[str] = set()
        labelled = False
        for height, level in enumerate(self.levels):
            if level.step.optional:
                continue
            yield Clue(height)
            spots = [
                Spot(spot.page, node) for spot, node in zip(self.spots, level.nodes, strict=True) if node
            ]
            surrounds = height > 0 and not self.is_rooted and ANY not in level.step.names
            if surrounds and not spots[0].page.is_html:
                yield Clue(height, anywhere=True)
            for clue in self._described(spots[0], height):
                condition = clue.condition or Condition("plain")
                if (clue.kind in WORDINGS and self._is_data(condition)) or not all(
                    condition.holds(*it) for it in spots
                ):
                    continue
                if surrounds and (clue.is_trait or (clue.kind == "begins" and clue.grade)):
                    yield replace(clue, anywhere=True)
                if clue.kind in ("label", "begins"):
                    is_repeated = label_key(condition.value) in worded and spots[0].node.name != "dd"
                    if is_repeated or height + clue.up >= _LABELLED_LEVELS:
                        continue
                    # The nearest label is the value's; those beyond belong to other things.
                    clue = replace(clue, grade=Grade.STRAY) if labelled else clue
                    labelled = labelled or clue.grade == Grade.MARKED
                    worded.add(label_key(condition.value))
                yield clue

    def _is_data(self, wording: Condition) -> bool:
        key = label_key(wording.value)
        if not key or key in self._value_keys:
            return True
        if wording.kind == "begins" and any(value.startswith(key) for value in self._value_keys):
            return not any(value.startswith(f"{wording.value}:") for value in self._values)
        return any(
            len(value) > 3 and (key.endswith(value) or key.startswith(value)) for value in self._value_keys
        )

    def _described(self, spot: Spot, height: int) -> Iterator[Clue]:
        page, node = spot
        # A record's own element, and what stands around it, say nothing of its fields.
        room = len(self.levels) - 1 - height + bool(self._since) if self.is_rooted else len(self.levels)
        if not room:
            return
        for name in classes(node):
            yield Clue(height, Condition("class", name))
        for name, value in node.attributes.items():
            telling = name in _TELLING_ATTRIBUTES or name.startswith("data-")
            if not page.is_html:
                telling = name != "class" and not name.startswith("xmlns")
            if telling and len(value) <= _LONGEST_ATTRIBUTE and value not in self._values:
                yield Clue(height, Condition("attribute", value, name))
        if height < 2:
            yield Clue(height, Condition("plain"))
        if not height and node.name not in ("b", "strong", "th"):
            yield Clue(height, Condition("bold"))
        if node.parent is None:
            return
        since = self._since if room == 1 else ""
        yield Clue(height, Condition("nth", key=since, number=(nth := position(page, node, since))))
        if nth > 1 and not since:
            yield Clue(height, Condition("last"))
        lead = page.lead(node)
        yield Clue(height, Condition("begins", lead.text), grade=lead.grade)
        if height < _LABELLED_LEVELS:
            if before := previous(node):
                yield Clue(height, Condition("after", before))
            if (label := page.label(node)).up < room and (node.name not in ("li", "tr") or not label.up):
                # Within a record, what stands apart before a value is mostly another value.
                grade = Grade.STRAY if self.is_rooted and label.grade == Grade.APART else label.grade
                yield Clue(height, Condition("label", label.text), grade=grade, up=label.up)
        if node.name in CELLS and len(node.parent.children) > 2:
            yield Clue(height, Condition("column", page.column(node)), grade=Grade.MARKED)
        if not height:
            for heading in () if self.is_rooted else page.outline(node).values():
                yield Clue(height, Condition("under", heading))
            if len(text := node.text) < 80 and any(map(str.isdigit, text)) and not is_prose(text):
                for token in list(dict.fromkeys(tokens(text)))[:5]:
                    yield Clue(height, Condition("has", token))


def _holding(conditions: list[tuple[int, Condition | None]], page: Page, node: Node) -> int:
    return sum([bit for bit, condition in conditions if condition is None or condition.holds(page, node)])
