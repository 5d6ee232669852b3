"""Learning a rule that finds many records on a page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.learning.bearings import Bearing, bearing
from sgmlstore.extraction.learning.clues import Clues
from sgmlstore.extraction.learning.exclusion import Narrowing, of_the_template
from sgmlstore.extraction.learning.lesson import USUAL, Lesson
from sgmlstore.extraction.learning.placement import other_places
from sgmlstore.extraction.learning.readings import Reading, readings
from sgmlstore.extraction.learning.repetition import Repetition
from sgmlstore.extraction.learning.routes import learn_routes
from sgmlstore.extraction.learning.sample import Sample
from sgmlstore.extraction.learning.selection import select_records
from sgmlstore.extraction.learning.wrappers import wider_is_better
from sgmlstore.extraction.matching import follow, lay_out
from sgmlstore.extraction.page import HEADINGS, ROWS, TITLES, Spot, classes
from sgmlstore.extraction.rule import Field, Route, Rule
from sgmlstore.extraction.selectors import Selector
from sgmlstore.extraction.spelling import label_key, label_text
from sgmlstore.extraction.walking import common_ancestor, upwards
from sgmlstore.storage.tree import Node

_MOST_EXCLUDED = 6


class ListLearner:
    def __init__(self, lesson: Lesson, repetition: Repetition) -> None:
        self._lesson, self._key, self._records = lesson, repetition.key, repetition.records
        self._readings = {name: lesson.reading(name) for name in lesson.fields}
        self._bearings = {name: self._bearing(name, reading) for name, reading in self._readings.items()}

    def _owners(self, name: str) -> list[Node]:
        return [self._records[at] for at in self._lesson.having(name)]

    def _bearing(self, name: str, reading: Reading) -> Bearing:
        return bearing(self._owners(name), [spot.node for spot in reading.spots], reading.texts)

    def rule(self) -> Rule | None:
        """None if no way is found to some field."""
        lesson = self._lesson
        examples = [
            Spot(it.page, record)
            for it, record in zip(self._readings[self._key].spots, self._records, strict=True)
        ]
        narrowing = self._selection(examples)
        rule = Rule(self._columns(narrowing.selector), narrowing.selector)
        if not all(column.routes for column in rule.columns):
            return None
        outermost = replace(rule, outermost=True)
        if self._records[0].name in ROWS and all(lesson.giving(outermost, it) for it in lesson.examples):
            rule = outermost
        found = {
            Spot(page, each.record): each for page in lesson.pages for each in lesson.matches(rule, page)
        }
        template = list(of_the_template(found, examples, self._key))
        wrong = [spot for each in lesson.wrong for spot in lesson.giving(rule, each) if spot not in examples]
        unwanted = {*template, *wrong}
        right = [spot for spot in found if spot not in unwanted]
        rule = _requiring_headings(rule, wrong, examples)
        for spot in wrong:
            if any(each.record is spot.node for each in lesson.matches(rule, spot.page)):
                narrowing.exclude(spot, right, by_kind=True)
        for spot in islice((it for it in template if narrowing.selector.top(*it)), _MOST_EXCLUDED):
            narrowing.exclude(spot, right, by_kind=False)
        return replace(rule, records=narrowing.selector)

    def _selection(self, examples: Sequence[Spot]) -> Narrowing:
        lesson = self._lesson
        key = Clues(self._readings[self._key].spots, lesson.values, self._records)
        selector = key.selector(clue for clue in key.all if clue.kind == "name")
        holding = [
            Spot(page, top) for page in lesson.pages for top in dict.fromkeys(selector.find(page).values())
        ]
        has_classes = any(clue.kind == "class" for clue in key.all) or bool(classes(self._records[0]))
        narrowing = Narrowing(
            *select_records(examples, holding, lesson.values, self._group_height(), has_classes)
        )
        others = list(self._other_siblings())
        for sibling in filter(narrowing.can_tell, others):
            narrowing.exclude(sibling, examples, by_kind=False)
        marked = key.selector(it for it in key.all if it.kind in ("name", "class"))
        lookalikes = [
            it for it in others if narrowing.selector.top(*it) and it.node in marked.find(it.page).values()
        ]
        if lookalikes and any(where.since for where in self._bearings.values()):
            narrowing.alternate(lookalikes)
        return narrowing

    def _other_siblings(self) -> Iterator[Spot]:
        """The examples' siblings that hold a heading or a value, and so are no records themselves."""
        for name, where in self._bearings.items():
            for (page, node), record in zip(self._readings[name].spots, self._owners(name), strict=True):
                sibling = next((it for it in upwards(node) if it.parent is record.parent), record)
                if where.side != "inside" and sibling is not record:
                    yield Spot(page, sibling)

    def _group_height(self) -> int:
        heights = [0]
        for name, where in self._bearings.items():
            page, node = self._readings[name].spots[0]
            if not where.is_own and len(page.named([node.name])) > 1:
                record = self._owners(name)[0]
                heights.append(list(upwards(record)).index(common_ancestor(node, record)) + 1)
        return max(heights)

    def _columns(self, selector: Selector) -> tuple[Field, ...]:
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
        return learn_routes(Sample(reading, where, layouts, known, self._lesson.values), name == self._key)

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
        if not column.routes:
            return column
        if column.is_own:
            return replace(column, role="usual") if len(_found(column, layouts)) >= USUAL * total else column
        found = _found(column, layouts)
        for other in self._elsewhere(name, layouts) if len(found) < USUAL * total else ():
            if len(more := _found(other, layouts)) > len(found):
                column, found = other, more
        if self._is_required(column, layouts):
            return replace(column, role="required")
        example = self._readings[name].spots[0]
        return _with_other_ranks(column, example, layouts) if len(found) < USUAL * total else column

    def _is_required(self, heading: Field, layouts: Sequence[Layout]) -> bool:
        """Whether what comes under no such heading is something other than a record that lacks one."""
        route, headed = heading.routes[0], [follow(layout, heading.routes).keys() for layout in layouts]
        if route.side != "before" or not set(self._records) <= set[Node]().union(*headed):
            return False
        if route.outer or (not route.reach and not layouts[0].page.is_html):
            return True  # the term of a list around, or an attribute of an element around
        # If most pages have the like before their first heading, it is a fixed part, such as a summary.
        with_both = sum(0 < len(found) < len(it.records) for found, it in zip(headed, layouts, strict=True))
        return with_both >= max(3, 0.6 * sum(map(bool, headed)))

    def _elsewhere(self, name: str, layouts: Sequence[Layout]) -> Iterator[Field]:
        """A heading's text may also stand in a place that more records have."""
        lesson = self._lesson
        having = lesson.having(name)
        # One element shows nothing of its kind, so it must be a title.
        is_single = len(set(self._readings[name].spots)) == 1
        choices = [
            [
                it
                for it in lesson.choices[at][name]
                if it.is_whole and (not is_single or any(node.name in TITLES for node in it.holders))
            ]
            for at in having
        ]
        for occurrences in other_places(name, choices, [lesson.placed[at] for at in having]):
            for reading in readings(occurrences, lesson.pages)[:1]:
                where = self._bearing(name, reading)
                routes = self._learnt(name, reading, where, layouts) if where.side == "before" else ()
                given = (
                    follow(Layout(page, [record]), routes).get(record)
                    for (page, _), record in zip(reading.spots, self._owners(name), strict=True)
                )
                if [value and value.text for value in given] == reading.texts:
                    yield Field(name, routes)


def _with_other_ranks(heading: Field, example: Spot, layouts: Sequence[Layout]) -> Field:
    """On pages with no heading of this rank, another rank stands for it, unless it heads the whole list."""
    route = heading.routes[0]
    steps = tuple(
        replace(step, names=HEADINGS[1:]) if step.names[0] in HEADINGS[1:] else step
        for step in route.selector.steps
    )
    wider = replace(route, selector=replace(route.selector, steps=steps))
    above_example = example.page.outline(example.node)
    gain = 0
    for layout in layouts if route.side == "before" and wider != route else ():
        found = follow(layout, heading.routes)
        texts = {it.text for record, it in follow(layout, [wider]).items() if record not in found}
        gain += sum(-1 if found or label_key(label_text(text)) in above_example else 1 for text in texts)
    # One or two may be chance: the lists of those pages may just not be divided.
    return replace(heading, routes=(*heading.routes, wider)) if gain > 2 else heading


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
