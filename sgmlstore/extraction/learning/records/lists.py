"""Learning a rule that finds many records on a page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sgmlstore.extraction.learning.features import Features
from sgmlstore.extraction.learning.fields.positions import ExamplePosition, position_of
from sgmlstore.extraction.learning.fields.routes import learn_routes, wider_is_better
from sgmlstore.extraction.learning.fields.sample import Sample
from sgmlstore.extraction.learning.records.filters import distinctions, rank_of, template_filters
from sgmlstore.extraction.learning.records.repetition import Repetition
from sgmlstore.extraction.learning.records.selection import select_records
from sgmlstore.extraction.learning.training import USUAL, Training
from sgmlstore.extraction.learning.values.captures import Capture, captures
from sgmlstore.extraction.learning.values.placement import other_places
from sgmlstore.extraction.pages.page import HEADINGS, ROWS, TITLES, PageNode, classes
from sgmlstore.extraction.pages.text import label_key, label_text
from sgmlstore.extraction.pages.tree import ancestry, common_ancestor
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.matching import follow, lay_out
from sgmlstore.extraction.rules.rule import Field, Route, Rule
from sgmlstore.extraction.rules.selectors import Condition, Selector
from sgmlstore.storage.tree import Node


class ListLearner:
    """`avoided` has records in which the routes should find nothing."""

    def __init__(self, training: Training, repetition: Repetition, avoided: Sequence[Node] = ()) -> None:
        self._training, self._key, self._records = training, repetition.key, repetition.records
        self._avoided = avoided

    def _owners(self, name: str) -> list[Node]:
        return [self._records[at] for at in self._training.having(name)]

    def _position(self, name: str, capture: Capture | None = None) -> ExamplePosition:
        capture = capture or self._training.capture(name)
        return position_of(self._owners(name), [it.node for it in capture.targets], capture.texts)

    def rule(self) -> Rule | None:
        """None if no route is found to some field."""
        training, selector = self._training, self._selector()
        candidates = [Layout(page, list(selector.find(page))) for page in training.pages]
        key = Field(self._key, self._routes(self._key, candidates), "key")
        layouts = [lay_out(each.page, each.records, key)[0] for each in candidates]
        columns = [key if name == self._key else self.column(name, layouts) for name in training.fields]
        if not all(it.routes for it in columns):
            return None
        rule = Rule(tuple(columns), selector)
        if training.pages[0].role(self._records[0]) in ROWS and training.fits(replace(rule, outermost=True)):
            rule = replace(rule, outermost=True)
        found = [it for page in training.pages for it in training.matches(rule, page)]
        examples = [it for it in found if it.record in self._records]
        return replace(rule, filters=template_filters(found, examples, self._key)) if examples else rule

    def _selector(self) -> Selector:
        training, targets = self._training, self._training.capture(self._key).targets
        examples = [PageNode(it.page, record) for it, record in zip(targets, self._records, strict=True)]
        key = Features(targets, training.values, self._records)
        by_names = key.selector(it for it in key.all if it.kind == "name")
        holding = {
            PageNode(page, top): node.text
            for page in training.pages
            for node, top in by_names.find(page).items()
        }
        has_classes = any(it.kind == "class" for it in key.all) or bool(classes(self._records[0]))
        features, chosen = select_records(
            examples, holding, training.values, self._group_height(), has_classes
        )
        selector, alike = features.selector(chosen), list[PageNode]()
        for sibling in self._other_siblings():
            options = [it for it in distinctions(*sibling, features) if it[0] not in ("begins", "text")]
            if selector.top(*sibling) and options:
                _, best, feature = min(options, key=lambda option: rank_of(option[0]))
                chosen += filter(None, [feature])
                unless = (*selector.unless, *filter(None, [best.unless]))
                selector = replace(features.selector(chosen), unless=unless)
            elif selector.top(*sibling):
                alike.append(sibling)
        by_classes = key.selector(it for it in key.all if it.kind in ("name", "class"))
        alike = [it for it in alike if it.node in by_classes.find(it.page).values()]
        if alike and any(self._position(name).since for name in training.fields):
            return _every_nth(selector, examples, alike, 2 * len(training.fields))
        return selector

    def _other_siblings(self) -> Iterator[PageNode]:
        """The examples' siblings that hold a heading or a value, and so are no records themselves."""
        for name in self._training.fields:
            where = self._position(name)
            for (page, node), record in zip(
                self._training.capture(name).targets, self._owners(name), strict=True
            ):
                sibling = next((it for it in ancestry(node) if it.parent is record.parent), record)
                if where.side != "inside" and sibling is not record:
                    yield PageNode(page, sibling)

    def _group_height(self) -> int:
        heights = [0]
        for name in self._training.fields:
            where = self._position(name)
            page, node = self._training.capture(name).targets[0]
            if not where.is_own and len(page.named([node.name])) > 1:
                record = self._owners(name)[0]
                heights.append(list(ancestry(record)).index(common_ancestor(node, record)) + 1)
        return max(heights)

    def _learnt(
        self, name: str, capture: Capture, where: ExamplePosition, layouts: Sequence[Layout]
    ) -> tuple[Route, ...]:
        known: dict[Node, Node | None] = dict.fromkeys(self._avoided)
        known |= {self._records[at]: None for at in self._training.lacking(name)}
        known |= zip(self._owners(name), (target.node for target in capture.targets), strict=True)
        return learn_routes(Sample(capture, where, layouts, known, self._training.values), name == self._key)

    def _routes(self, name: str, layouts: Sequence[Layout]) -> tuple[Route, ...]:
        routes = self._learnt(name, self._training.capture(name), self._position(name), layouts)
        for wider in self._training.captures(name)[1:]:
            where = self._position(name, wider)
            other = (
                self._learnt(name, wider, where, layouts) if where.side == self._position(name).side else ()
            )
            if wider_is_better(layouts, routes, other):
                return other
        return routes

    def column(self, name: str, layouts: Sequence[Layout]) -> Field:
        column = Field(name, self._routes(name, layouts))
        total = sum(len(layout.records) for layout in layouts)
        if not column.routes:
            return column
        if column.is_own:
            filled = _found(column, layouts)
            # A cell that is there but empty shows that records may lack the field.
            cells = (node for it in layouts for node in column.routes[0].selector.find(it.page))
            is_usual = len(filled) >= USUAL * total and (
                len(self._training.fields) > 2
                or bool(column.routes[0].cut.attribute)
                or all(it.text for it in cells)
            )
            return replace(column, role="usual") if is_usual else column
        found = _found(column, layouts)
        for other in self._elsewhere(name, layouts) if len(found) < USUAL * total else ():
            if len(more := _found(other, layouts)) > len(found):
                column, found = other, more
        if self._is_required(column, layouts):
            return replace(column, role="required")
        example = self._training.capture(name).targets[0]
        return self._with_other_ranks(column, example, layouts)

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
        training = self._training
        having = training.having(name)
        # One element shows nothing of its kind, so it must be a title.
        is_single = len(set(self._training.capture(name).targets)) == 1
        choices = [
            [
                it
                for it in training.choices[at][name]
                if it.is_whole and (not is_single or any(it.page.role(node) in TITLES for node in it.holders))
            ]
            for at in having
        ]
        for occurrences in other_places(name, choices, [training.placed[at] for at in having]):
            for capture in captures(occurrences, training.pages)[:1]:
                where = self._position(name, capture)
                routes = self._learnt(name, capture, where, layouts) if where.side == "before" else ()
                given = (
                    follow(Layout(page, [record]), routes).get(record)
                    for (page, _), record in zip(capture.targets, self._owners(name), strict=True)
                )
                if [value and value.text for value in given] == capture.texts:
                    yield Field(name, routes)

    def _with_other_ranks(self, heading: Field, example: PageNode, layouts: Sequence[Layout]) -> Field:
        """Headings of other ranks stand for the examples' too, unless they head the whole list."""
        route = heading.routes[0]
        steps = (
            replace(it, names=HEADINGS[1:]) if it.names[0] in HEADINGS[1:] else it
            for it in route.selector.steps
        )
        wider = replace(route, selector=replace(route.selector, steps=tuple(steps)))
        above_example = example.page.outline(example.node)
        filling, nearer = set(), set()
        for layout in layouts if route.side == "before" and wider != route else ():
            found = follow(layout, heading.routes)
            for record, it in follow(layout, [wider]).items():
                if record in found and found[record] != it:
                    if record in self._records:
                        return heading  # the examples pass over such headings
                    nearer.add(it.text)
                elif record not in found and label_key(label_text(it.text)) not in above_example:
                    filling.add(it.text)
        # One or two may be chance: the lists of those pages may just not be divided.
        routes = (*heading.routes, wider) if len(filling) > 2 else heading.routes
        return replace(heading, routes=(wider,) if len(nearer) > 2 else routes)


def _every_nth(
    selector: Selector, examples: Sequence[PageNode], others: Sequence[PageNode], most: int
) -> Selector:
    """Where only their turn tells records from these siblings, take every second, or every third ..."""
    for period in range(2, most + 1):
        turns, other_turns = ({page.rank(node) % period for page, node in it} for it in (examples, others))
        if len(turns) == 1 and turns.isdisjoint(other_turns):
            own, *upper = selector.steps
            conditions = (*own.conditions, Condition("every", str(*turns), number=period))
            return replace(selector, steps=(replace(own, conditions=conditions), *upper))
    return selector


def _found(column: Field, layouts: Sequence[Layout]) -> list[Node]:
    return [value.holder for layout in layouts for value in follow(layout, column.routes).values()]
