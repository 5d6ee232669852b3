"""Learning a rule that finds many records on a page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from sgmlstore.extraction.clues import Clues
from sgmlstore.extraction.cut_learning import Reading
from sgmlstore.extraction.field_learning import Bearing, FieldLearner
from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.lesson import USUAL, Lesson
from sgmlstore.extraction.matching import follow, lay_out, match
from sgmlstore.extraction.page import Spot, common_ancestor, upwards
from sgmlstore.extraction.record_selection import RecordSelection
from sgmlstore.extraction.repetition import Repetition, bearing
from sgmlstore.extraction.rule import OWN_SIDES, Field, Route, Rule
from sgmlstore.extraction.wrappers import wider_is_better
from sgmlstore.storage.tree import Node

_MOST_EXCLUDED = 6


class ListLearner:
    def __init__(self, lesson: Lesson, repetition: Repetition, readings: Mapping[str, Reading]) -> None:
        self._lesson, self._key, self._records = lesson, repetition.key, repetition.records
        self._readings = readings
        self._bearings = {name: self._bearing(name, reading) for name, reading in readings.items()}

    def _owners(self, name: str) -> list[Node]:
        return [record for record, placed in zip(self._records, self._lesson.placed, strict=True) if name in placed]

    def _bearing(self, name: str, reading: Reading) -> Bearing:
        return bearing(self._owners(name), [spot.node for spot in reading.spots], reading.texts)

    def rule(self) -> Rule:
        lesson, key = self._lesson, self._readings[self._key]
        examples = [Spot(spot.page, record) for spot, record in zip(key.spots, self._records, strict=True)]
        selection = RecordSelection(examples, self._holding_key(), lesson.values, self._group_height())
        for name, where in self._bearings.items():
            if where.since:
                for spot, branch in zip(self._readings[name].spots, where.tops, strict=True):
                    selection.exclude(Spot(spot.page, branch), examples, insist=True)
        rule = Rule(self._columns(selection), selection.selector)
        found = [Spot(page, each.record) for page in lesson.pages for each in match(rule, page)]
        template = list(_template(found, examples))
        wrong = [spot for example in lesson.wrong for spot in lesson.giving(rule, example) if spot not in examples]
        unwanted = {*template, *wrong}
        right = [spot for spot in found if spot not in unwanted]
        for spot in wrong:
            selection.exclude(spot, right, insist=True)
        for spot in islice((it for it in template if selection.selector.top(*it)), _MOST_EXCLUDED):
            selection.exclude(spot, right, insist=False)
        return replace(rule, records=selection.selector)

    def _holding_key(self) -> list[Spot]:
        clues = Clues(self._readings[self._key].spots, self._lesson.values, self._records)
        selector = clues.selector(it for it in clues.all if it.kind == "name")
        return [Spot(page, top) for page in self._lesson.pages for top in dict.fromkeys(selector.find(page).values())]

    def _group_height(self) -> int:
        heights = [0]
        for name, where in self._bearings.items():
            page, node = self._readings[name].spots[0]
            if where.side not in OWN_SIDES and len(page.named([node.name])) > 1:
                record = self._owners(name)[0]
                heights.append(list(upwards(record)).index(common_ancestor(node, record)) + 1)
        return max(heights)

    def _columns(self, selection: RecordSelection) -> tuple[Field, ...]:
        selector = selection.selector
        candidates = [Layout(page, list(selector.find(page))) for page in self._lesson.pages]
        key = Field(self._key, self._routes(self._key, candidates), "key")
        layouts = [lay_out(each.page, each.records, key)[0] for each in candidates]
        return tuple(key if name == self._key else self._column(name, layouts) for name in self._lesson.fields)

    def _routes(self, name: str, layouts: Sequence[Layout]) -> tuple[Route, ...]:
        def learnt(reading: Reading, where: Bearing) -> tuple[Route, ...]:
            known: dict[Node, Node | None] = {self._records[at]: None for at in self._lesson.lacking(name)}
            known |= zip(self._owners(name), (spot.node for spot in reading.spots), strict=True)
            learner = FieldLearner(reading, where, layouts, known, self._lesson.values)
            return tuple(learner.routes(is_key=name == self._key))

        routes = learnt(self._readings[name], self._bearings[name])
        for wider in self._lesson.readings[name][1:]:
            where = self._bearing(name, wider)
            if where.side == self._bearings[name].side and wider_is_better(layouts, routes, other := learnt(wider, where)):
                return other
        return routes

    def _column(self, name: str, layouts: Sequence[Layout]) -> Field:
        column = Field(name, self._routes(name, layouts))
        values = [value.holder for layout in layouts for value in follow(layout, column.routes).values()]
        if column.is_own:
            return replace(column, role="usual") if len(values) >= USUAL * sum(len(it.records) for it in layouts) else column
        # Where headings divide one run of records, what comes before the first heading is not of the list.
        reach = column.routes[0].reach
        scopes = Counter(next(islice(upwards(node), reach, None), None) for node in set(values))
        divides = column.routes[0].side == "before" and reach and max(scopes.values(), default=0) > 1
        encloses = not reach and not layouts[0].page.is_html
        return replace(column, role="required") if (divides or encloses) and not self._lesson.lacking(name) else column


def _template(found: Sequence[Spot], examples: Sequence[Spot]) -> Iterator[Spot]:
    """Records that are no data: lists that every page has word for word, and header rows."""
    lists: dict[Node, list[Spot]] = defaultdict(list)
    for spot in found:
        lists[spot.node.parent or spot.node].append(spot)
    own = {spot.node.parent for spot in examples}
    wordings = {parent: tuple(spot.node.text[:100] for spot in spots[:5]) for parent, spots in lists.items()}
    pages_with = Counter(wording for wording, _ in {(wordings[parent], it[0].page) for parent, it in lists.items()})
    firsts = Counter(wording[0] for wording in wordings.values() if len(wording) > 1)
    pages = len({spot.page for spot in found})
    example_wordings = {wordings.get(parent) for parent in own if parent}
    for parent, spots in lists.items():
        wording = wordings[parent]
        if wording not in example_wordings and pages_with[wording] >= max(3, 0.7 * pages):
            yield from spots
        elif spots[0].node.name == "tr" and all(it.node.text[:100] != wording[0] for it in examples):
            heads_most = firsts[wording[0]] >= max(2, 0.7 * len(lists)) and len(set(wordings.values())) > 1
            if heads_most or (_is_bold(spots[0].node) and not _is_bold(examples[0].node)):
                yield spots[0]


def _is_bold(row: Node) -> bool:
    cells = [cell for cell in row.children if cell.text]
    return all(
        cell.name == "th" or any(it.name in ("b", "strong") and it.text == cell.text for it in cell.children)
        for cell in cells
    )
