"""From examples and rejections to a rule. A correction changes only what it contradicts.

For an example that the rule does not give, the first of these that fits is taken: new routes for the fields
that differ; a pattern learnt anew, if it keeps the other records; an alternative pattern; the record itself.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, takewhile
from statistics import fmean

from sgmlstore.extraction.learning.corpus import Corpus
from sgmlstore.extraction.learning.features import Features
from sgmlstore.extraction.learning.fields.routes import RouteLearner
from sgmlstore.extraction.learning.fitting import fit, shows_list, with_landmarks
from sgmlstore.extraction.learning.records.distinctions import distinctions
from sgmlstore.extraction.learning.records.rejections import as_example, record_similarity_to, rejecting
from sgmlstore.extraction.learning.records.whole_pages import PageLearner
from sgmlstore.extraction.pages.page import PageNode
from sgmlstore.extraction.pages.text import similarity_to
from sgmlstore.extraction.pages.tree import ancestry, contains, up_to
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.matching import (
    FoundRecord,
    dropped_by,
    follow,
    has_landmarks,
    is_same,
    records_for,
)
from sgmlstore.extraction.rules.rule import Example, Field, FieldRoute, Filter, Given, Rule
from sgmlstore.extraction.rules.selectors import PathStep, Selector
from sgmlstore.text.roles import Role

# A record is probably right if its similarity to the examples is above this, and wrong if below.
_NEUTRAL = 0.65
_LOSS = 0.1  # the extra cost of losing a record that the user has not rejected
_TOLERANCE = 0.05  # how much similarity the records that a correction changes may lose
_NO_ROUTE = (FieldRoute(Selector((PathStep(("none()",)),))),)  # for a field that only literal examples have


def learn_rule(
    corpus: Corpus, examples: Sequence[Example], wrong: Sequence[Example], previous: Rule | None = None
) -> Rule:
    """A rule that gives every example and no wrong record, and otherwise keeps what `previous` gave."""
    examples = _trimmed_alike(corpus, examples)
    as_list = shows_list(examples) or bool(previous and previous.records and len(examples) > 1)
    # The first example, or the first two of a list, define what a record is, so they start a new rule.
    is_teaching = len(examples) <= 1 + shows_list(examples)
    is_new = not previous or (is_teaching and not all(corpus.records_for(previous, it) for it in examples))
    if is_new or (as_list and previous and not previous.records):
        counts = dict.fromkeys((len(examples), min(2, len(examples)), 1))
        fitted = (fit(corpus, examples[:count], as_list) for count in counts)
        previous = next(filter(None, fitted), previous)
    names = dict.fromkeys(given.field for example in examples for given in example.values)
    rule = _with_fields(previous or Rule(()), list(names))
    for example in examples:
        if not corpus.records_for(rule, example):
            rule = _Correction(corpus, rule, example, examples).best()
    rule = rejecting(corpus.matches(replace(rule, filters=())) if wrong else [], rule, examples, wrong)
    return replace(rule, examples=tuple(examples), wrong=tuple(wrong))


def _with_fields(rule: Rule, names: Sequence[str]) -> Rule:
    """The rule with exactly these fields. Its examples are dropped, so that equal patterns compare equal."""
    known = {column.name: column for column in rule.columns}
    columns = tuple(known.get(name, Field(name, _NO_ROUTE)) for name in names)
    return replace(rule, columns=columns, examples=(), wrong=())


def _trimmed_alike(corpus: Corpus, examples: Sequence[Example]) -> list[Example]:
    """If the last example takes only part of an element that earlier ones took whole, trims those too."""
    *earlier, last = examples
    for name, found in corpus.occurrences(last).items() if earlier else ():
        if any(it.is_whole or it.attribute for it in found):
            continue
        training = corpus.trainings(examples)[0]
        alone = [] if training.captures(name) else training.of([-1]).captures(name)
        for capture, at in product(alone[:1], training.having(name)[:-1]):
            it, kind = training.placed[at][name], capture.targets[0].node.name
            node = next((node for node in it.holders if node.name == kind and it.is_whole), None)
            if node and (text := capture.cut.value(it.page, node)):
                values = (replace(v, text=text) if v.field == name else v for v in earlier[at].values)
                earlier[at] = replace(earlier[at], values=tuple(values))
    return [*earlier, last]


class _Correction:
    """The ways to make a rule give one more example."""

    def __init__(self, corpus: Corpus, rule: Rule, example: Example, examples: Sequence[Example]) -> None:
        self._corpus, self._example = corpus, example
        self._kept = [it for it in examples if it is example or corpus.records_for(rule, it)]
        self._training = corpus.trainings(examples, rule.regrouping)[0]
        self._number = examples.index(example)
        if not has_landmarks(self._training.page_of(example), rule.landmarks):
            rule = with_landmarks(corpus, rule, examples)
        self._rule = rule
        self._found = corpus.matches(replace(rule, alternatives=(), filters=(), literals=()))
        self._records = {at: it for at in range(len(examples)) if (it := self._record(at, self._found))}
        self._before = corpus.matches(rule)
        self._layouts = [
            Layout(
                page, [it.record for it in self._found if it.page is page] if rule.records else [page.root]
            )
            for page in self._training.pages
        ]
        # The user now wants this record, so any filter that drops it is removed.
        wanted = self._record(self._number, corpus.matches(replace(rule, filters=())))
        self._rule = replace(
            rule, filters=tuple(it for it in rule.filters if not (wanted and dropped_by([wanted], it)))
        )

    def best(self) -> Rule:
        return next(filter(self._fits, self._options()))

    def _fits(self, rule: Rule) -> bool:
        return all(self._corpus.records_for(rule, it) for it in self._kept)

    def _gain(self, rule: Rule) -> float:
        """How much more like the examples the records become under a new rule. Negative means worse."""
        after = self._corpus.matches(rule)
        looks = record_similarity_to(
            [it for each in self._kept for it in records_for(after, each)[:1]], rule.fields
        )
        changes = Counter((it.page.document, it.texts(rule.fields)) for it in after)
        changes.subtract((it.page.document, it.texts(rule.fields)) for it in self._before)
        gain = sum(n * (looks(texts) - _NEUTRAL + _TOLERANCE) for (_, texts), n in changes.items() if n)
        return gain + _LOSS * sum(n for n in changes.values() if n < 0)

    def _options(self) -> Iterator[Rule]:
        """Candidate rules, from the smallest change to the largest. The last always gives the example."""
        corpus, rule, example = self._corpus, self._rule, self._example
        yield rule
        if record := self._records.get(self._number):
            yield self._rerouted(record)
        elif rule.records and (wider := self._widened(rule.records)) != rule.records:
            option = _Correction(
                corpus, replace(rule, records=wider), example, self._training.examples
            ).best()
            if option.literals == rule.literals and self._gain(option) >= 0:
                yield option
        patterns, pinned = [], replace(example, values=tuple(map(self._pinned, example.values)))
        if rule.records and (anew := fit(corpus, self._kept, as_list=True)):
            patterns.append(_with_fields(anew, rule.fields))
        record = self._record(self._number, corpus.matches(rule))
        other = fit(corpus, [pinned], as_list=True) if rule.records and not record else None
        if other and other.transposed == rule.transposed and rule.lines in ((), other.lines):
            patterns.append(replace(rule, lines=other.lines, alternatives=(*rule.alternatives, other)))
        gains = {it: self._gain(it) for it in patterns if self._fits(it)}
        yield from (it for it in sorted(gains, key=lambda it: -gains[it]) if gains[it] >= 0)
        literals = (*rule.literals, pinned)
        if record and record.values:
            yield replace(
                rule, filters=(*rule.filters, Filter(record=as_example(record, rule))), literals=literals
            )
        yield replace(rule, literals=literals)

    def _widened(self, selector: Selector) -> Selector:
        """The record selector without the conditions that the new example's record fails."""
        placed = self._training.placed[self._number]
        key = next(
            (placed[it.name] for it in self._rule.columns if it.role == "key" and it.name in placed), None
        )
        own = selector.steps[0]
        nodes = [it for it in ancestry(key.node if key else None) if own.allows(it.name)]
        if not (key and nodes):
            return selector
        page = key.page
        node = max(nodes, key=lambda it: sum(each.holds(page, it) for each in own.conditions))
        steps = (
            replace(step, conditions=tuple(it for it in step.conditions if it.holds(page, each)))
            for step, each in takewhile(
                lambda it: it[0].allows(it[1].name), zip(selector.steps, ancestry(node), strict=False)
            )
        )
        within = (
            step for step in selector.within if any(step.matches(page, it) for it in ancestry(node.parent))
        )
        wider = replace(selector, steps=tuple(steps), within=tuple(within))
        # With no class left, it would take every such element of the page.
        return wider if any(step.conditions for step in (*wider.steps, *wider.within)) else selector

    def _pinned(self, given: Given) -> Given:
        """A value of the example, tied to the element in which it was found."""
        it = self._training.placed[self._number].get(given.field)
        return replace(given, offset=it.page.offset(it.node), attribute=it.attribute) if it else given

    def _record(self, number: int, matches: Sequence[FoundRecord]) -> FoundRecord | None:
        """The found record that stands at an example's place, even if its values are wrong."""
        example, placed = self._training.examples[number], self._training.placed[number]
        page = self._training.page_of(example)
        on_page = [it for it in matches if it.page is page]
        if found := records_for(on_page, example):
            return found[0]
        taken = {it for other in self._kept for it in records_for(on_page, other)[:1]}
        if not self._rule.records:
            return None if taken else on_page[0] if on_page else FoundRecord(page, page.root, {})
        inside = [it for it in self._rule.columns if it.routes[0].side == "inside" and it.name in placed]
        for column in sorted(inside, key=lambda it: it.role != "key")[:1]:
            node = placed[column.name].node
            for each in (it for it in on_page if it not in taken and contains(it.record, node)):
                # An item of a list within the record is another record.
                if not any(
                    self._rule.records.top(page, it) or page.role(it) is page.role(each.record) is Role.ITEM
                    for it in up_to(node, each.record)[:-1]
                ):
                    return each
        return None

    def _rerouted(self, record: FoundRecord) -> Rule:
        """The rule with new routes for each field in which this record differs from the example."""
        rule = self._rule
        for given in (it for it in self._example.values if not (record.has(it) and record.is_at(it))):
            old = next(it for it in rule.columns if it.name == given.field)
            for routes in self._routes(old, record, given):
                if self._is_sound(old, routes):
                    new = replace(old, routes=tuple(dict.fromkeys(routes)))
                    rule = replace(rule, columns=tuple(new if it is old else it for it in rule.columns))
                    break
        return rule

    def _is_sound(self, old: Field, routes: Sequence[FieldRoute]) -> bool:
        """Whether new routes give the examples' values, and make other records' values no less plausible."""
        after, before = (
            {record: it.text for layout in self._layouts for record, it in follow(layout, each).items()}
            for each in (routes, old.routes)
        )
        shown = [
            (given, after.get(self._records[at].record, ""))
            for at, example in enumerate(self._training.examples)
            for given in example.values
            if given.field == old.name and at in self._records and example in self._kept
        ]
        looks = similarity_to([text for _, text in shown])
        changes = [
            looks(after.get(it, "")) - looks(text) for it, text in before.items() if after.get(it) != text
        ]
        return all(is_same(given, text) for given, text in shown) and fmean(changes or [0]) >= -_TOLERANCE

    def _routes(self, old: Field, record: FoundRecord, given: Given) -> Iterator[tuple[FieldRoute, ...]]:
        """Routes learnt from all the examples, or else from the new one alone, joined with the old routes."""
        name, value = old.name, record.values.get(old.name)
        for numbers in (list(self._records), [self._number]):
            training = self._training.of(numbers)
            if not (training.having(name) and training.captures(name)):
                continue
            avoided = [it.record for at, it in self._records.items() if value and at not in numbers]
            if self._rule.records:
                learner = RouteLearner(training, [self._records[at].record for at in numbers], avoided)
                new = learner.routes(name, self._layouts, is_key=old.role == "key")
            else:
                new = PageLearner(training, avoided).best(name).routes
            if new and value:
                yield from (new, new + old.routes)
            elif new:
                yield new if old.routes == _NO_ROUTE else old.routes + new
        others = (it for at, it in self._records.items() if at != self._number and name in it.values)
        right = [PageNode(it.page, it.values[name].holder) for it in others]
        if value and not given.text and right:
            # The user says that the field is absent here, so elements like the one that was taken are
            # excluded.
            for each in distinctions(record.page, value.holder, Features(right, [])):
                if unless := each.filter.unless:
                    yield tuple(replace(it, selector=it.selector.without(unless)) for it in old.routes)
