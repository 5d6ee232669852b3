"""What the examples' elements have in common, as separate features from which a selector can be made."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sgmlstore.extraction.learning.alignment import align, path_of
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.labels import Label, LabelStrength
from sgmlstore.extraction.pages.names import CELLS, HEADINGS, TITLES
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.text import is_prose, label_key, label_text, tokens
from sgmlstore.extraction.pages.tree import contains
from sgmlstore.extraction.rules.selectors import ANY, PathStep, Selector, StepTest, previous, sibling_number
from sgmlstore.extraction.time_limit import check_time
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.roles import Role

POSITION_KINDS = ("nth", "last", "after")
TEXT_KINDS = ("label", "begins", "under", "column")

_NAMING_ATTRIBUTES = re.compile("id|itemprop|itemtype|property|rel|role|name|headers|slot|colspan|data-.*")
_LABELLED_LEVELS = 4
_LONGEST_ATTRIBUTE = 60


@dataclass(frozen=True, slots=True)
class Feature:
    level: int  # how many steps above the element
    condition: StepTest | None = None  # if None, the feature is that the path's names match up to this level
    anywhere: bool = False  # it may hold of an ancestor at any level
    strength: LabelStrength = LabelStrength.NONE  # of a label
    up: int = 0  # for a label: it precedes the ancestor this many levels above `level`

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
    def is_attribute(self) -> bool:
        return self.kind in ("class", "attribute")

    @property
    def is_label(self) -> bool:
        return self.strength > LabelStrength.NONE and self.kind != "column"

    @property
    def is_identifying(self) -> bool:
        """Whether it says what the element is, not merely where."""
        return not self.anywhere and (
            self.strength > LabelStrength.NONE or (self.is_attribute and self.level < 2)
        )

    @property
    def is_numbered(self) -> bool:
        return any(map(str.isdigit, self.value))


class Features:
    """The features that all `targets` have. A signature is a bit mask of those that hold of an element.

    If `tops` has an ancestor for each target, such as its record, the paths end there and are "rooted".
    `values` are the examples' texts, which must not be mistaken for labels. See `sibling_number` for `since`.
    """

    def __init__(
        self, targets: Sequence[PageNode], values: Iterable[str], tops: Sequence[Node] = (), since: str = ""
    ) -> None:
        self.targets = targets
        self.is_rooted = bool(tops)
        self.levels = align([path_of(it.node, tops[at] if tops else None) for at, it in enumerate(targets)])
        # The one heading in a record may have another rank on other pages.
        headings = targets[0].page.named(HEADINGS) if tops else ()
        if sum(contains(tops[0], it) for it in headings) == 1:
            for at, level in enumerate(self.levels[:-1]):
                if level.step.names[0] in HEADINGS:
                    self.levels[at] = replace(level, step=replace(level.step, names=HEADINGS))
        self._values = list(values)
        self._value_keys = {label_key(label_text(value)) for value in self._values} - {""}
        # Values such as versions and dates, which have no words and so no key.
        self._value_numbers = {label_text(it, numbers=True) for it in self._values if not label_text(it)} - {
            ""
        }
        self._since = since
        self._own_classes = set(classes(targets[0].node))
        self._lowest = Selector(tuple(level.step for level in self.levels[:3]))
        self.all = list(self._common())  # bit i of a signature is for the feature at i
        self._at: dict[int, list[tuple[int, StepTest | None]]] = defaultdict(list)
        self._around: dict[str, list[tuple[int, StepTest | None]]] = defaultdict(list)
        for bit, feature in enumerate(self.all):
            if feature.anywhere:
                for name in self.levels[feature.level].step.names:
                    self._around[name].append((1 << bit, feature.condition))
            else:
                self._at[feature.level].append((1 << bit, feature.condition))
        self._paths: dict[tuple[Node, int], tuple[int, Node | None]] = {}
        self._surroundings: dict[Node | None, int] = {None: 0}

    def name_at(self, level: int) -> str:
        return self.levels[level].step.names[0]

    def is_made_of_title(self, feature: Feature) -> bool:
        """Whether a feature is an id that was generated from a heading, and so differs from page to page."""
        node = self.levels[feature.level].nodes[0]
        if not (feature.is_id and node):
            return False
        role = self.targets[0].page.role
        title = next((it for it in (node, *node.children[:3]) if role(it) in TITLES), None)
        words = label_text(title.text).casefold().split()[:2] if title else []
        return title is node or any(word in feature.value.casefold() for word in words)

    def mask(self, features: Iterable[Feature]) -> int:
        chosen = set(features)
        return sum(1 << bit for bit, feature in enumerate(self.all) if feature in chosen)

    def of(self, mask: int) -> list[Feature]:
        return [feature for bit, feature in enumerate(self.all) if mask >> bit & 1]

    def is_promising(self, node: Node) -> bool:
        """A quick filter: whether an element has a class of the examples, or their three lowest names."""
        if not self._own_classes.isdisjoint(classes(node)):
            return True
        return self._lowest.climb(node, lambda step, each: step.allows(each.name)) is not None

    def signature(self, page: PageTree, node: Node, branch: Node | None = None) -> int:
        """Which features hold of an element. A rooted path must end at `branch`."""
        check_time()
        bits, top = self._along(page, node, 0)
        if self.is_rooted and top is not branch:
            bits &= ~sum(bit for bit, _ in self._at[len(self.levels) - 1])
        return bits | self._surrounding(page, node.parent) if self._around else bits

    def _along(self, page: PageTree, node: Node | None, level: int) -> tuple[int, Node | None]:
        """The features that hold from this level upwards, and the element at the last level."""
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

    def _surrounding(self, page: PageTree, node: Node | None) -> int:
        """The bits of the `anywhere` features that hold of a node or of one of its ancestors."""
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

    def selector(self, features: Iterable[Feature]) -> Selector:
        chosen = set(features)
        ordered = [feature for feature in self.all if feature in chosen]
        height = max((feature.level for feature in ordered if not feature.anywhere), default=0)

        def step(level: int, anywhere: bool) -> PathStep:
            conditions = (it.condition for it in ordered if (it.level, it.anywhere) == (level, anywhere))
            return replace(self.levels[level].step, conditions=tuple(filter(None, conditions)))

        steps = tuple(step(level, False) for level in range(height + 1))
        around = dict.fromkeys(
            it.level for it in ordered if it.anywhere and replace(it, anywhere=False) not in chosen
        )
        within = tuple(step(level, True) for level in around)
        return Selector(steps, within, rooted=self.is_rooted and height == len(self.levels) - 1)

    def _common(self) -> Iterator[Feature]:
        """The features of the first target that hold of all the others too, level by level."""
        worded: set[str] = set()
        nearest = None
        for height, level in enumerate(self.levels):
            if level.step.optional:
                continue
            yield Feature(height)
            targets = [
                PageNode(it.page, node) for it, node in zip(self.targets, level.nodes, strict=True) if node
            ]
            surrounds = height > 0 and not self.is_rooted and ANY not in level.step.names
            if surrounds and not targets[0].page.is_html:
                yield Feature(height, anywhere=True)
            for feature in self._described(targets[0], height):
                condition = feature.condition or StepTest("plain")
                is_data = feature.kind in TEXT_KINDS and self._is_data(condition)
                if is_data or not all(condition.holds(*it) for it in targets):
                    continue
                if surrounds and (feature.is_attribute or (feature.kind == "begins" and feature.strength)):
                    yield replace(feature, anywhere=True)
                if feature.kind in ("label", "begins"):
                    is_repeated = label_key(condition.value) in worded and targets[0].node.name != "dd"
                    if is_repeated or height + feature.up >= _LABELLED_LEVELS:
                        continue
                    # Only the nearest strong label is the value's own. Those further out label something
                    # larger.
                    if nearest not in (None, label_text(condition.value)):
                        feature = replace(feature, strength=LabelStrength.NONE)
                    elif feature.strength == LabelStrength.STRONG:
                        nearest = label_text(condition.value)
                    worded.add(label_key(condition.value))
                yield feature

    def _is_data(self, wording: StepTest) -> bool:
        """Whether a supposed label repeats an example's value, and so is really data."""
        key = label_key(label_text(wording.value))
        if not key or key in self._value_keys:
            return True
        if any(f" {number} " in f" {wording.value} " for number in self._value_numbers):
            return True
        if wording.kind == "begins" and any(value.startswith(key) for value in self._value_keys):
            return not any(value.startswith(f"{wording.value}:") for value in self._values)
        return any(
            len(value) > 3 and (key.endswith(value) or key.startswith(value)) for value in self._value_keys
        )

    def _described(self, target: PageNode, height: int) -> Iterator[Feature]:
        """Every feature of one element, which stands `height` levels above a value."""
        page, node = target
        # `room` is the number of levels left below the record. The record itself tells no field from another.
        room = len(self.levels) - 1 - height + bool(self._since) if self.is_rooted else len(self.levels)
        if not room:
            return
        for name in classes(node):
            # such a class is data, as in <tr class=method><td>Method
            if label_key(name) not in self._value_keys:
                yield Feature(height, StepTest("class", name))
        for name, value in node.attributes.items():
            is_naming = (
                _NAMING_ATTRIBUTES.fullmatch(name)
                if page.is_html
                else not name.startswith(("class", "xmlns"))
            )
            if is_naming and len(value) <= _LONGEST_ATTRIBUTE and value not in self._values:
                yield Feature(height, StepTest("attribute", value, name))
        if height < 2:
            yield Feature(height, StepTest("plain"))
        if not height and page.role(node) not in (Role.STRONG, Role.HEADER_CELL):
            yield Feature(height, StepTest("bold"))
        if node.parent is None:
            return
        since = self._since if room == 1 else ""
        yield Feature(height, StepTest("nth", key=since, number=(nth := sibling_number(page, node, since))))
        if nth > 1 and not since:
            yield Feature(height, StepTest("last"))
        lead = page.labels.leading(node)
        for words in _wordings(lead):
            yield Feature(height, StepTest("begins", words), strength=lead.strength)
        if height < _LABELLED_LEVELS:
            if before := previous(node):
                yield Feature(height, StepTest("after", before))
            label = page.labels.before(node)
            if label.up < room and not (label.up and page.role(node) in (Role.ITEM, Role.ROW)):
                # Within a record, a weak label is usually just the value of another field.
                is_value = self.is_rooted and label.strength == LabelStrength.WEAK
                strength = LabelStrength.NONE if is_value else label.strength
                for words in _wordings(label):
                    yield Feature(height, StepTest("label", words), strength=strength, up=label.up)
        if page.role(node) in CELLS and len(node.parent.children) > 2:
            yield Feature(
                height, StepTest("column", label_text(page.columns.header(node))), False, LabelStrength.STRONG
            )
        if not height:
            for heading in () if self.is_rooted else page.headings.above(node).values():
                yield Feature(height, StepTest("under", heading))
            if (text := node.text).endswith(":"):
                yield Feature(height, StepTest("has", ":"))
            elif len(text) < 80 and any(map(str.isdigit, text)) and not is_prose(text):
                for token in list(dict.fromkeys(tokens(text)))[:5]:
                    yield Feature(height, StepTest("has", token))


def _wordings(label: Label) -> Iterable[str]:
    """A label's words without its numbers, and also with them if they may matter, as in "ISBN-13:"."""
    has_number = label.strength == LabelStrength.STRONG and label.text.lstrip()[:1].isalpha()
    return dict.fromkeys([label_text(label.text), label_text(label.text, has_number)])


def _holding(conditions: list[tuple[int, StepTest | None]], page: PageTree, node: Node) -> int:
    return sum([bit for bit, condition in conditions if condition is None or condition.holds(page, node)])
