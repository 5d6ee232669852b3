"""Finding the element that is repeated once for each record.

From each field's elements the paths are climbed together, level by level, until a level repeats or the
examples reach their common ancestor.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import permutations, takewhile

from sgmlstore.extraction.learning.features import Feature, Features
from sgmlstore.extraction.learning.training import TrainingSet
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.labels import LabelStrength
from sgmlstore.extraction.pages.names import CELLS, HEADINGS, PARAGRAPHS, ROWS
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.text import is_prose
from sgmlstore.extraction.pages.tree import ancestry, between, contains, siblings, up_to
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.roles import Role

# Elements that make a list wherever there are several.
_ITEMS = (*ROWS, Role.HEADING, Role.DEFINITION, Role.SECTION, Role.TABLE)

_LONGEST_ITEM = 80  # characters; a longer paragraph is prose, even without a full stop

_Lists = dict[Node | None, list[Node]]


@dataclass(frozen=True)
class Repetition:
    key: str  # the field from which the climb started
    records: list[Node]  # the examples' own
    count: int = 0  # how many such elements the pages have
    lists: int = 0  # how many lists they are in


def repetitions(training: TrainingSet) -> list[Repetition]:
    """The elements that may be the records, best first: the innermost, and of equals the earliest."""
    keys = [name for name in training.fields if all(name in placed for placed in training.placed)]
    found = [repetition for key in keys if (repetition := _RepetitionSearch(training, key).repetition())]

    def order(it: Repetition) -> tuple[int, bool, int, int]:
        node = training.capture(it.key).targets[0].node
        # Prefer a heading as the key: an element without one is usually part of something else.
        is_heading = any(each.name in HEADINGS for each in up_to(node, it.records[0]))
        return it.records[0].id, not is_heading, -it.count, node.id

    found.sort(key=order)
    ranked: list[Repetition] = []
    for each in found:
        is_finer = ranked and _is_finer(each, ranked[0], training)
        ranked.insert(0 if is_finer else len(ranked), each)
    return ranked


def _is_finer(later: Repetition, earlier: Repetition, training: TrainingSet) -> bool:
    """Whether the elements of `later` are the records, and those of `earlier` only head groups of them."""
    capture = training.capture(later.key)
    role = training.pages[0].role
    one, other = later.records[0], earlier.records[0]
    if contains(other, one):
        return one is not other
    if one.parent is not other.parent:
        if role(one) is role(other) is Role.TERM and other.parent and contains(other.parent, one):
            return True
        # Rows under a heading are the records, however many headings have none.
        if role(one) in ROWS and other.name in HEADINGS and later.count > 1.25 * later.lists:
            return True
        return later.count > earlier.count * (1 if role(one) in ROWS else 1.25)
    has_more = sum(contains(one, training.capture(name).targets[0].node) for name in training.fields) > 1
    roles = set(map(role, up_to(capture.targets[0].node, one)))
    is_sentence = any(len(it) > _LONGEST_ITEM or it[-1] in ".:。" for it in capture.texts)
    is_text = not has_more and (Role.VERBATIM in roles or (is_sentence and roles.intersection(PARAGRAPHS)))
    is_bare = role(one) is Role.DEFINITION or (len(one.children) < 2 and not classes(one))
    if role(one) not in ROWS and (is_text or (is_bare and is_prose(capture.texts[0]))):
        # Paragraphs under a heading are its description, unless the examples are different ones of them.
        pairs = zip(earlier.records, later.records, strict=True)
        if len({sum(it.name == one.name for it in between(*pair)) for pair in pairs}) == 1:
            return False
    return later.count > earlier.count * (1 if has_more else 1.25)


class _RepetitionSearch:
    """Climbs from one field's elements to the first level that repeats."""

    def __init__(self, training: TrainingSet, key: str) -> None:
        self._training, self._key = training, key
        self._capture = training.capture(key)
        self._features = Features(self._capture.targets, training.values)
        self._page = self._capture.targets[0].page
        self._peers: list[PageNode] | None = None  # elements like the field's; each level narrows them down

    def repetition(self) -> Repetition | None:
        found = None
        for height, level in enumerate(self._features.levels):
            records = [node for node in level.nodes if node]
            if level.step.optional:
                continue
            if any(contains(*pair) for pair in permutations(records, 2)):
                # The examples have reached a common ancestor, so the level below it is the repeated one.
                return found
            if records[0].parent is None:
                break
            lists = self._lists(height)
            found = Repetition(self._key, records, sum(map(len, lists.values())), len(lists))
            if self._repeats(records, lists, height):
                return found
        return None

    def _lists(self, height: int) -> _Lists:
        """The elements at this level that contain something like the field, grouped by their list."""
        selector = self._features.selector(
            feature for feature in self._features.all if self._identifies_field(feature, height)
        )
        if self._peers is None:
            found = (PageNode(page, node) for page in self._training.pages for node in selector.find(page))
            self._peers = [target for target in found if self._capture.cut.value(*target)]
        self._peers = [target for target in self._peers if selector.top(*target)]
        to_record = replace(selector, steps=selector.steps[: height + 1])
        lists: _Lists = {}
        for record in dict.fromkeys(filter(None, (to_record.top(*target) for target in self._peers))):
            lists.setdefault(self._list_of(record, height), []).append(record)
        return lists

    def _list_of(self, record: Node, height: int) -> Node | None:
        """The element around a record, passing over wrappers that only some of the examples have."""
        wrappers = [
            it.step for it in takewhile(lambda it: it.step.optional, self._features.levels[height + 1 :])
        ]
        return next(
            (it for it in ancestry(record.parent) if not any(step.allows(it.name) for step in wrappers)), None
        )

    def _identifies_field(self, feature: Feature, height: int) -> bool:
        """Whether a feature should hold of the field in every record, if the records are at this level."""
        if feature.anywhere or feature.level > height:
            return not feature.anywhere and feature.level == height + 1 and feature.kind in ("name", "class")
        match feature.kind:
            case "label":
                # What stands before a list also stands before its first item, and marks nothing.
                is_own = feature.level + feature.up < height + (not self._begins_list(height))
                return feature.strength == LabelStrength.STRONG and is_own
            case "begins":
                return feature.strength == LabelStrength.STRONG
            case "nth":
                return (
                    feature.level < height
                    and self._page.vocabulary.role(self._features.name_at(feature.level)) in CELLS
                )
            case "attribute":
                return self._picks_one(feature)
        return feature.kind in ("name", "class", "plain", "bold")

    def _begins_list(self, height: int) -> bool:
        """Whether an example's element is followed by a similar one that has no label of its own."""

        def is_followed(page: PageTree, node: Node) -> bool:
            after = next(siblings(node, 1), None)
            if after is None or (after.name, classes(after)) != (node.name, classes(node)):
                return False
            is_prose_line = page.is_block(node) and not (classes(node) and page.role(node) in _ITEMS)
            return not is_prose_line and page.labels.before(after).strength < LabelStrength.STRONG

        nodes = zip(self._features.targets, self._features.levels[height].nodes, strict=True)
        return any(
            node is None or target.page.role(node) in ROWS or is_followed(target.page, node)
            for target, node in nodes
        )

    def _picks_one(self, feature: Feature) -> bool:
        """Whether an attribute picks one of several siblings, as in <field name="title">."""
        page = self._page
        counts: Counter[Node | None] = Counter()
        for node in page.named(self._features.levels[feature.level].step.names):
            counts[node.parent] += bool(feature.condition and feature.condition.holds(page, node))
        return max(counts.values(), default=0) == 1 and counts.total() >= max(2, 0.6 * len(counts))

    def _repeats(self, records: list[Node], lists: _Lists, height: int) -> bool:
        """Whether the examples' elements at this level are items of a list, and not parts of one record."""
        families = [lists.get(self._list_of(record, height), [record]) for record in records]
        several = sum(len(each) > 1 for each in lists.values())
        others = self._other_values(records)
        spread = [(at, it) for at, it in others if it.id >= records[at].id or not self._is_heading(it)]
        if not several or any(
            contains(it, node) for at, node in spread for it in families[at] if it is not records[at]
        ):
            return False  # nothing repeats, or the repeats are the cells of a single record
        first, page = records[0], self._page
        if self._capture.cut.following and first is self._capture.targets[0].node:
            return False
        later = [it for at, it in others if (list_ := records[at].parent) and it.id > list_.last_id]
        is_telling = len(records) > 1 or len(families[0]) == 1  # one item of many may just share a footer
        if is_telling and len(later) >= len(records) and len(set(later)) == len(later):
            return False  # each example has a value of its own beyond the end of this list
        if _differ_in_place(records, families):
            return True
        if page.role(first) in CELLS:
            return False
        if any(contains(records[at], node) for at, node in others):
            return True
        roles = set(map(page.role, up_to(self._capture.targets[0].node, first)))
        is_paragraph = roles.intersection(PARAGRAPHS) and roles.isdisjoint(ROWS)
        # If no example is first in its list, it is a field of something larger, unless it is a term or
        # heading.
        is_later = spread == others and all(it in of[1:] for it, of in zip(records, families, strict=True))
        if is_later and others and len(records) > 1 and page.role(first) not in (Role.TERM, Role.HEADING):
            return False
        if page.role(first) not in _ITEMS and (is_paragraph or page.is_in_sentence(first)):
            return False
        if page.role(first) in _ITEMS or not page.is_html:
            return True
        return 2 * several >= len(lists) and any(len(family) > 1 for family in families)

    def _is_heading(self, node: Node) -> bool:
        return self._page.is_bold(node) or any(it.name in HEADINGS for it in ancestry(node))

    def _other_values(self, records: list[Node]) -> list[tuple[int, Node]]:
        """The elements of the other fields' values, each with its example's index."""
        return [
            (at, target.node)
            for name in self._training.fields
            if name != self._key
            for at, target in zip(
                self._training.having(name), self._training.capture(name).targets, strict=True
            )
            if not (target.node is records[at] and self._training.capture(name).cut.following)
        ]


def _differ_in_place(records: list[Node], families: list[list[Node]]) -> bool:
    """Whether the examples differ in their place in their lists, counted from either end."""
    if len({record.parent for record in records}) < len(records):
        return True
    places = [(of.index(it), len(of)) for it, of in zip(records, families, strict=True) if it in of]
    return len({place for place, _ in places}) > 1 and len({length - place for place, length in places}) > 1
