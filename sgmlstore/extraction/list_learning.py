"""Learning a rule that finds many records on a page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from sgmlstore.extraction.clues import Clues
from sgmlstore.extraction.cut_learning import Reading, readings
from sgmlstore.extraction.field_learning import Bearing, FieldLearner
from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.lesson import USUAL, Lesson
from sgmlstore.extraction.matching import follow, lay_out, match
from sgmlstore.extraction.page import TITLES, Spot, above, common_ancestor, is_bold, upwards
from sgmlstore.extraction.record_selection import RecordSelection
from sgmlstore.extraction.repetition import Repetition, bearing
from sgmlstore.extraction.rule import OWN_SIDES, Field, Route, Rule
from sgmlstore.extraction.wrappers import wider_is_better
from sgmlstore.storage.tree import Node

_MOST_EXCLUDED = 6
_MOST_TRIED = 3


class ListLearner:
    def __init__(self, lesson: Lesson, repetition: Repetition, chosen: Mapping[str, Reading]) -> None:
        self._lesson, self._key, self._records = lesson, repetition.key, repetition.records
        self._readings = chosen
        self._bearings = {name: self._bearing(name, reading) for name, reading in chosen.items()}

    def _owners(self, name: str) -> list[Node]:
        return [
            record
            for record, placed in zip(self._records, self._lesson.placed, strict=True)
            if name in placed
        ]

    def _bearing(self, name: str, reading: Reading) -> Bearing:
        return bearing(self._owners(name), [spot.node for spot in reading.spots], reading.texts)

    def rule(self) -> Rule:
        lesson, key = self._lesson, self._readings[self._key]
        examples = [Spot(spot.page, record) for spot, record in zip(key.spots, self._records, strict=True)]
        clues = Clues(key.spots, lesson.values, self._records)
        has_classes = any(clue.kind == "class" for clue in clues.all)
        selection = RecordSelection(
            examples, self._holding(clues), lesson.values, self._group_height(), has_classes
        )
        for name, where in self._bearings.items():
            # A sibling that holds a heading or a value is not a record itself.
            spots = self._readings[name].spots
            branches = (
                where.tops
                if where.since
                else [above(it.node, where.reach - 1) for it in spots if where.reach]
            )
            for spot, branch, record in zip(spots, branches, self._owners(name), strict=False):
                if branch and branch.parent is record.parent:
                    selection.exclude(Spot(spot.page, branch), examples, insist=True)
        rule = Rule(self._columns(selection), selection.selector)
        if self._records[0].name in ("li", "dt", "tr"):
            outermost = replace(rule, outermost=True)
            rule = (
                outermost if all(lesson.giving(outermost, example) for example in lesson.examples) else rule
            )
        found = [Spot(page, each.record) for page in lesson.pages for each in match(rule, page)]
        template = list(_template(found, examples))
        wrong = [
            spot for example in lesson.wrong for spot in lesson.giving(rule, example) if spot not in examples
        ]
        unwanted = {*template, *wrong}
        right = [spot for spot in found if spot not in unwanted]
        rule = _requiring_headings(rule, wrong, examples)
        for spot in wrong:
            if any(each.record is spot.node for each in match(rule, spot.page)):
                selection.exclude(spot, right, insist=True)
        for spot in islice((it for it in template if selection.selector.top(*it)), _MOST_EXCLUDED):
            selection.exclude(spot, right, insist=False)
        return replace(rule, records=selection.selector)

    def _holding(self, clues: Clues) -> list[Spot]:
        selector = clues.selector(it for it in clues.all if it.kind == "name")
        return [
            Spot(page, top)
            for page in self._lesson.pages
            for top in dict.fromkeys(selector.find(page).values())
        ]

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
        return tuple(
            key if name == self._key else self._column(name, layouts) for name in self._lesson.fields
        )

    def _learnt(
        self, name: str, reading: Reading, where: Bearing, layouts: Sequence[Layout]
    ) -> tuple[Route, ...]:
        known: dict[Node, Node | None] = {self._records[at]: None for at in self._lesson.lacking(name)}
        known |= zip(self._owners(name), (spot.node for spot in reading.spots), strict=True)
        return tuple(
            FieldLearner(reading, where, layouts, known, self._lesson.values, name == self._key).routes()
        )

    def _routes(self, name: str, layouts: Sequence[Layout]) -> tuple[Route, ...]:
        routes = self._learnt(name, self._readings[name], self._bearings[name], layouts)
        for wider in self._lesson.readings[name][1:]:
            where = self._bearing(name, wider)
            other = (
                self._learnt(name, wider, where, layouts) if where.side == self._bearings[name].side else ()
            )
            if wider_is_better(layouts, routes, other):
                return other
        return routes

    def _column(self, name: str, layouts: Sequence[Layout]) -> Field:
        column = Field(name, self._routes(name, layouts))
        total = sum(len(layout.records) for layout in layouts)
        if column.is_own:
            return replace(column, role="usual") if len(_found(column, layouts)) >= USUAL * total else column
        found = _found(column, layouts)
        for other in self._elsewhere(name, layouts) if len(found) < USUAL * total else ():
            if len(more := _found(other, layouts)) > len(found):
                column, found = other, more
        route = column.routes[0]
        scopes = Counter(above(node, route.reach) for node in set(found))
        if route.side != "before" or self._lesson.lacking(name):
            return column
        if not route.reach and not layouts[0].page.is_html:
            return replace(column, role="required")
        return (
            replace(column, role="divider") if route.reach and max(scopes.values(), default=0) > 1 else column
        )

    def _elsewhere(self, name: str, layouts: Sequence[Layout]) -> Iterator[Field]:
        """A value that all examples share, such as a title, may also stand in a place that more pages have."""
        owners, spots = self._owners(name), self._readings[name].spots
        choices = next(it[name] for it in self._lesson.choices if name in it)
        titles = [it for it in choices if it.is_whole and any(node.name in TITLES for node in it.holders)]
        for occurrence in (
            sorted(titles, key=lambda it: it.doubt)[:_MOST_TRIED] if len(set(spots)) == 1 else ()
        ):
            for reading in readings([occurrence] * len(owners))[:1]:
                where = self._bearing(name, reading)
                if where.side not in OWN_SIDES:
                    yield Field(name, self._learnt(name, reading, where, layouts))


def _requiring_headings(rule: Rule, wrong: Sequence[Spot], examples: Sequence[Spot]) -> Rule:
    """If a wrong record lacks a heading that every example has, then so do all that are wrong like it."""

    def has(spot: Spot, column: Field) -> bool:
        return bool(follow(Layout(spot.page, [spot.node]), column.routes))

    def is_telling(column: Field) -> bool:
        return (
            not column.is_own
            and not all(has(it, column) for it in wrong)
            and all(has(it, column) for it in examples)
        )

    return replace(
        rule, columns=tuple(replace(it, role="required") if is_telling(it) else it for it in rule.columns)
    )


def _found(column: Field, layouts: Sequence[Layout]) -> list[Node]:
    return [value.holder for layout in layouts for value in follow(layout, column.routes).values()]


def _template(found: Sequence[Spot], examples: Sequence[Spot]) -> Iterator[Spot]:
    """Records that are no data: lists that every page has word for word, and header rows."""
    lists: dict[Node, list[Spot]] = defaultdict(list)
    for spot in found:
        lists[spot.node.parent or spot.node].append(spot)
    own = {spot.node.parent for spot in examples}
    wordings = {parent: tuple(spot.node.text[:100] for spot in spots[:5]) for parent, spots in lists.items()}
    pages_with = Counter(
        wording for wording, _ in {(wordings[parent], it[0].page) for parent, it in lists.items()}
    )
    firsts = Counter(wording[0] for wording in wordings.values() if len(wording) > 1)
    pages = len({spot.page for spot in found})
    example_wordings = {wordings.get(parent) for parent in own if parent}
    for parent, spots in lists.items():
        wording = wordings[parent]
        if wording not in example_wordings and pages_with[wording] >= max(3, 0.7 * pages):
            yield from spots
        elif spots[0].node.name == "tr" and all(it.node.text[:100] != wording[0] for it in examples):
            heads_most = firsts[wording[0]] >= max(2, 0.7 * len(lists)) and len(set(wordings.values())) > 1
            if heads_most or (is_bold(spots[0].node) and not is_bold(examples[0].node)):
                yield spots[0]
