"""Learning a rule that finds many records on a page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sgmlstore.extraction.learning.features import Features
from sgmlstore.extraction.learning.fields.routes import RouteLearner
from sgmlstore.extraction.learning.records.boilerplate import template_filters
from sgmlstore.extraction.learning.records.distinctions import distinctions
from sgmlstore.extraction.learning.records.repetition import Repetition
from sgmlstore.extraction.learning.records.selection import RecordSelection
from sgmlstore.extraction.learning.training import USUAL, TrainingSet
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.names import HEADINGS, ROWS
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.text import label_key, label_text
from sgmlstore.extraction.pages.tree import ancestry, common_ancestor, up_to
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.matching import follow, lay_out
from sgmlstore.extraction.rules.rule import Field, Rule
from sgmlstore.extraction.rules.selectors import Selector, StepTest
from sgmlstore.storage.elements.tree import Node


class ListLearner(RouteLearner):
    def __init__(self, training: TrainingSet, repetition: Repetition) -> None:
        super().__init__(training, repetition.records)
        self._key = repetition.key

    def rule(self) -> Rule | None:
        """None if no route is found to some field."""
        training, selector = self.training, self._selector()
        candidates = [Layout(page, list(selector.find(page))) for page in training.pages]
        columns = self._columns(candidates)
        for required in [it for it in columns if it.role == "required"][:1]:
            # Elements under no such heading are no records, so their values should not be learnt from.
            headed = [Layout(it.page, list(follow(it, required.routes))) for it in candidates]
            columns = [required if it.name == required.name else it for it in self._columns(headed)]
        if not all(it.routes for it in columns):
            return None
        rule = Rule(tuple(columns), selector)
        if training.pages[0].role(self.records[0]) in ROWS and training.fits(replace(rule, outermost=True)):
            rule = replace(rule, outermost=True)
        found = [it for page in training.pages for it in training.matches(rule, page)]
        examples = [it for it in found if it.record in self.records]
        return replace(rule, filters=template_filters(found, examples, self._key)) if examples else rule

    def _columns(self, candidates: Sequence[Layout]) -> list[Field]:
        key = Field(self._key, self.routes(self._key, candidates, is_key=True), "key")
        layouts = [lay_out(each.page, each.records, key)[0] for each in candidates]
        return [key if name == self._key else self._column(name, layouts) for name in self.training.fields]

    def _selector(self) -> Selector:
        """The selector of the records' own elements."""
        training, targets = self.training, self.training.capture(self._key).targets
        examples = [PageNode(it.page, record) for it, record in zip(targets, self.records, strict=True)]
        key = Features(targets, training.values, self.records)
        by_names = key.selector(it for it in key.all if it.kind == "name")
        holding = {
            PageNode(page, top): node.text
            for page in training.pages
            for node, top in by_names.find(page).items()
        }
        has_classes = any(it.kind == "class" for it in key.all) or bool(classes(self.records[0]))
        features = Features(examples, training.values)
        heights = (
            len(up_to(record, common_ancestor(node, record)))
            for page, node, record, is_shared in self._outside()
            if is_shared and len(page.named([node.name])) > 1
        )
        chosen = RecordSelection(features, holding, max(heights, default=0), has_classes).chosen
        selector, alike = features.selector(chosen), list[PageNode]()
        # A sibling that holds a heading or a value of an example is no record itself.
        for page, node, record, _ in self._outside():
            holder = next((it for it in ancestry(node) if it.parent is record.parent), record)
            if holder is record:
                continue
            sibling = PageNode(page, holder)
            options = [
                it
                for it in distinctions(*sibling, features)
                if it.kind not in ("after", "under", "begins", "text")
            ]
            if selector.top(*sibling) and options:
                _, best, feature = options[0]
                chosen += filter(None, [feature])
                unless = (*selector.unless, *filter(None, [best.unless]))
                selector = replace(features.selector(chosen), unless=unless)
            elif selector.top(*sibling):
                alike.append(sibling)
        by_classes = key.selector(it for it in key.all if it.kind in ("name", "class"))
        alike = [it for it in alike if it.node in by_classes.find(it.page).values()]
        if alike and any(self.position(name).since for name in training.fields):
            return _every_nth(selector, examples, alike, 2 * len(training.fields))
        return selector

    def _outside(self) -> Iterator[tuple[PageTree, Node, Node, bool]]:
        """Each example value outside its record, as its page, element, record, and whether it is shared."""
        for name in self.training.fields:
            if (where := self.position(name)).side != "inside":
                for target, record in zip(
                    self.training.capture(name).targets, self.owners(name), strict=True
                ):
                    yield *target, record, not where.is_own

    def _column(self, name: str, layouts: Sequence[Layout]) -> Field:
        column = Field(name, self.routes(name, layouts))
        if not column.routes:
            return column
        if not column.is_own:
            is_required = self._is_required(column, layouts)
            return (
                replace(column, role="required") if is_required else self._with_other_ranks(column, layouts)
            )
        filled = sum(len(follow(it, column.routes)) for it in layouts)
        # A list is dropped unless some record has most of the usual fields. So in a rule of two fields, one
        # whose element can be empty must not count as usual.
        cells = (node for it in layouts for node in column.routes[0].selector.find(it.page))
        is_pair = len(self.training.fields) == 2 and not column.routes[0].cut.attribute
        is_usual = filled >= USUAL * sum(len(it.records) for it in layouts)
        return (
            replace(column, role="usual")
            if is_usual and (not is_pair or all(it.text for it in cells))
            else column
        )

    def _is_required(self, heading: Field, layouts: Sequence[Layout]) -> bool:
        """Whether the elements that have no such heading are no records at all."""
        route, headed = heading.routes[0], [follow(layout, heading.routes).keys() for layout in layouts]
        if route.side != "before" or not set(self.records) <= set[Node]().union(*headed):
            return False
        if route.outer or (not route.reach and not layouts[0].page.is_html):
            return True  # the term of a list around, or an attribute of an element around
        # What most pages have before their first heading is a fixed part, such as a summary.
        with_both = sum(0 < len(found) < len(it.records) for found, it in zip(headed, layouts, strict=True))
        return with_both >= max(3, 0.6 * sum(map(bool, headed)))

    def _with_other_ranks(self, heading: Field, layouts: Sequence[Layout]) -> Field:
        """Lets headings of other ranks count too, as when one page uses h3 and another h4.

        A heading above the whole list does not count.
        """
        route, example = heading.routes[0], self.training.capture(heading.name).targets[0]
        steps = (
            replace(it, names=HEADINGS[1:]) if it.names[0] in HEADINGS[1:] else it
            for it in route.selector.steps
        )
        wider = replace(route, selector=replace(route.selector, steps=tuple(steps)))
        above_example = example.page.headings.above(example.node)
        filling, nearer = set(), set()
        for layout in layouts if route.side == "before" and wider != route else ():
            found = follow(layout, heading.routes)
            for record, it in follow(layout, [wider]).items():
                if record in found and found[record] != it:
                    if record in self.records:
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
    """Where only position tells the records from the `others`, selects every second, third ... sibling."""
    for period in range(2, most + 1):
        turns, other_turns = ({page.rank(node) % period for page, node in it} for it in (examples, others))
        if len(turns) == 1 and turns.isdisjoint(other_turns):
            own, *upper = selector.steps
            conditions = (*own.conditions, StepTest("every", str(*turns), number=period))
            return replace(selector, steps=(replace(own, conditions=conditions), *upper))
    return selector
