"""Finding the element that is repeated once for each record, and where each field lies from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, takewhile

from sgmlstore.extraction.clues import Clue, Clues
from sgmlstore.extraction.cut_learning import Reading
from sgmlstore.extraction.field_learning import Bearing
from sgmlstore.extraction.page import (
    CELLS,
    HEADINGS,
    PARAGRAPHS,
    Grade,
    Page,
    common_ancestor,
    contains,
    is_in_sentence,
    siblings,
    upwards,
)
from sgmlstore.extraction.spelling import is_prose
from sgmlstore.storage.tree import Node

_ITEMS = frozenset(
    {"li", "tr", "dt", "dd", "dl", "option", "article", "section", "table", "figure", *HEADINGS}
)

# For each field, its element in each example that has it, by the example's number.
Nodes = Mapping[str, Mapping[int, Node]]


@dataclass(frozen=True)
class Repetition:
    key: str  # the field that it was found from
    records: list[Node]  # the examples' own
    count: int  # how many the sample has


class _Climb:
    """The way up from one field's elements, to the lowest level that repeats."""

    def __init__(
        self,
        key: str,
        readings: Mapping[str, Reading],
        nodes: Nodes,
        pages: Sequence[Page],
        values: Sequence[str],
    ) -> None:
        reading = readings[key]
        self._following = {name for name, each in readings.items() if each.cut.following}
        self._key, self._reading, self._nodes, self._pages = key, reading, nodes, pages
        self._clues = Clues(reading.spots, values)
        self._is_html = reading.spots[0].page.is_html

    def repetition(self) -> Repetition | None:
        found = None
        for height, level in enumerate(self._clues.levels):
            records = [node for node in level.nodes if node]
            if level.step.optional:
                continue
            if len(set(records)) < len(records) or any(
                contains(*pair) or contains(*pair[::-1]) for pair in combinations(records, 2)
            ):
                # Here the examples meet, so the level below is repeated, whatever it looks like.
                return found
            if records[0].parent is None:
                break
            lists = self._lists(height)
            found = Repetition(self._key, records, sum(map(len, lists.values())))
            if self._repeats(records, lists):
                return found
        return None

    def _lists(self, height: int) -> dict[Node | None, list[Node]]:
        """By parent, the elements at this level that have all that marks the field."""

        def marks(clue: Clue) -> bool:
            if (
                clue.anywhere
                or clue.level > height + 1
                or (clue.level > height and clue.kind not in ("name", "class"))
            ):
                return False
            if clue.kind in ("label", "begins"):
                return clue.grade == Grade.MARKED and (
                    clue.kind == "begins" or self._is_own_label(clue, height)
                )
            if clue.kind == "nth":
                return clue.level < height and self._clues.levels[clue.level].step.names[0] in CELLS
            return clue.kind in ("name", "class", "plain", "bold") or (
                clue.kind == "attribute" and self._tells_apart(clue)
            )

        selector = self._clues.selector(filter(marks, self._clues.all))
        to_record = replace(selector, steps=selector.steps[: height + 1])
        lists: dict[Node | None, dict[Node, None]] = {}
        for page in self._pages:
            for node in selector.find(page):
                if self._reading.cut.value(page, node) and (record := to_record.top(page, node)):
                    lists.setdefault(record.parent, {})[record] = None
        return {parent: list(records) for parent, records in lists.items()}

    def _is_own_label(self, clue: Clue, height: int) -> bool:
        """A label before a list, or its header row, also stands before its first item: that one marks nothing."""
        is_item = self._clues.levels[height].step.names[0] in ("li", "tr", "dt")
        return clue.level + clue.up < height + (not is_item)

    def _tells_apart(self, clue: Clue) -> bool:
        """Whether an attribute picks one of several siblings, as in <field name="title">."""
        node, page = self._clues.levels[clue.level].nodes[0], self._clues.spots[0].page
        if node is None or clue.condition is None:
            return False
        counts: Counter[Node | None] = Counter()
        for each in page.named([node.name]):
            counts[each.parent] += clue.condition.holds(page, each)
        return max(counts.values()) == 1 and counts.total() >= max(2, 0.6 * len(counts))

    def _repeats(self, records: list[Node], lists: dict[Node | None, list[Node]]) -> bool:
        several = sum(len(each) > 1 for each in lists.values())
        peers = [lists.get(record.parent, [record]) for record in records]
        others = [
            (node, records[at], peers[at])
            for name, nodes in self._nodes.items()
            if name != self._key
            for at, node in nodes.items()
            if not (node is records[at] and name in self._following)
        ]
        if not several or any(
            peer is not own and contains(peer, node) for node, own, family in others for peer in family
        ):
            return False
        name = records[0].name
        if self._key in self._following and records[0] is self._reading.spots[0].node:
            return len({record.parent for record in records}) < len(records)
        if any(contains(own, node) for node, own, _ in others):
            return name not in CELLS or len(records) > 1 and self._stand_apart(records, peers)
        if len(records) > 1 and self._stand_apart(records, peers):
            return True
        if (
            name in CELLS
            or any(node.name in PARAGRAPHS for node in _between(self._reading.spots[0].node, records[0]))
            and name not in _ITEMS
        ):
            return False
        if (
            all(record in family[1:] for record, family in zip(records, peers, strict=True))
            and others
            and len(records) > 1
        ):
            return False
        if not self._is_html or name in _ITEMS:
            return not is_in_sentence(records[0])
        return (
            2 * several >= len(lists) and not is_in_sentence(records[0]) and all(len(it) > 1 for it in peers)
        )

    @staticmethod
    def _stand_apart(records: list[Node], peers: list[list[Node]]) -> bool:
        """Whether the examples differ in their place among their like, from either end."""
        places = [
            (family.index(it), len(family)) for it, family in zip(records, peers, strict=True) if it in family
        ]
        if len({record.parent for record in records}) < len(records):
            return True
        return (
            len({place for place, _ in places}) > 1 and len({length - place for place, length in places}) > 1
        )


def _between(inner: Node, outer: Node) -> list[Node]:
    return [*takewhile(lambda node: node is not outer, upwards(inner)), outer]


def repetitions(
    readings: Mapping[str, Reading], nodes: Nodes, count: int, pages: Sequence[Page], values: Sequence[str]
) -> list[Repetition]:
    """What may be the record's element, the likeliest first: the finest, and of equals the earliest."""
    climbs = (_Climb(name, readings, nodes, pages, values) for name in readings if len(nodes[name]) == count)
    found = [repetition for climb in climbs if (repetition := climb.repetition())]
    found.sort(key=lambda it: (it.records[0].id, -it.count, nodes[it.key][0].id))
    ranked: list[Repetition] = []
    for each in found:
        is_finer = ranked and _is_finer(each, ranked[0], readings[each.key])
        ranked.insert(0 if is_finer else len(ranked), each)
    return ranked


def _is_finer(later: Repetition, earlier: Repetition, reading: Reading) -> bool:
    one, other = later.records[0], earlier.records[0]
    if one is other:
        return False
    if contains(other, one):
        return True
    if one.parent is other.parent and one.name not in ("li", "tr", "dt") and is_prose(reading.texts[0]):
        # Paragraphs under a heading are its description, unless an example is a later one.
        before = (
            takewhile(lambda it, last=last: it is not last, siblings(it, -1))
            for it, last in zip(later.records, earlier.records, strict=True)
        )  # type: ignore[misc]
        places = Counter(sum(it.name == one.name for it in run) for run in before)
        if len(places) == 1 and (one.name in PARAGRAPHS or one.name == "dd" or not one.children[1:]):
            return False
    return later.count > 1.25 * earlier.count or (
        one.parent is not other.parent and one.name in ("li", "tr", "dt") and later.count > earlier.count
    )


def bearing(records: Sequence[Node], nodes: Sequence[Node], texts: Sequence[str]) -> Bearing:
    """Where the values of a field lie from their records, going by their common ancestors."""
    pairs = list(zip(records, nodes, strict=True))
    if all(contains(record, node) for record, node in pairs):
        return Bearing("inside", tops=records)
    record, node = pairs[0]
    paths = [_between(node, common_ancestor(node, record)) for record, node in pairs]
    reach = len(paths[0]) - 1
    if node.id < record.id:
        return Bearing("before", reach)
    if all(path[-1] is record.parent for path, record in zip(paths, records, strict=True)):
        branches = [path[-2] for path in paths]
        gaps = [
            list(takewhile(lambda it, end=branch: it is not end, siblings(record, 1)))  # type: ignore[misc]
            for record, branch in zip(records, branches, strict=True)
        ]
        adjacent = [list(takewhile(lambda it: it.name == record.name, gap)) for gap in gaps]
        interrupted = any(
            it.name == record.name for gap, run in zip(gaps, adjacent, strict=True) for it in gap[len(run) :]
        )
        is_single = all(
            sum(it.name == branch.name for it in path[-1].children) == 1
            for branch, path in zip(branches, paths, strict=True)
        )
        if (
            is_single
            and record.name != "dt"
            and record.name not in HEADINGS
            and (interrupted or any(adjacent))
        ):
            return Bearing("after", reach)
        if branches[0].name == record.name or not interrupted:
            shared = any(adjacent) or is_single or (record.name == "dt" and any(map(is_prose, texts)))
            side = "shared" if shared and record.name not in (branches[0].name, *HEADINGS) else "beside"
            return Bearing(side, tops=branches, since=record.name)  # type: ignore[arg-type]
    return Bearing("after", reach)
