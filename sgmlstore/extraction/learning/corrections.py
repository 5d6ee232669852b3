"""From examples and rejections to a rule. A correction changes only what it contradicts.

For an example that the rule does not give, the first of these that fits is taken: new routes for the fields
that differ; a pattern learnt anew, if it keeps the other records; an alternative pattern; the record itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean

from sgmlstore.extraction.learning.corpus import Corpus
from sgmlstore.extraction.learning.features import Features
from sgmlstore.extraction.learning.fitting import fit, shows_list, with_landmarks
from sgmlstore.extraction.learning.records.filters import (
    as_example,
    distinctions,
    rank_of,
    rejecting,
    resemblance,
)
from sgmlstore.extraction.learning.records.lists import ListLearner
from sgmlstore.extraction.learning.records.pages import PageLearner
from sgmlstore.extraction.learning.records.repetition import Repetition
from sgmlstore.extraction.learning.values.captures import captures
from sgmlstore.extraction.learning.values.placement import Placed
from sgmlstore.extraction.pages.page import PageNode
from sgmlstore.extraction.pages.text import Form, normalize
from sgmlstore.extraction.pages.tree import contains, up_to
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.matching import Match, dropped, follow, giving, has_landmarks
from sgmlstore.extraction.rules.rule import Example, Field, Filter, Given, Route, Rule
from sgmlstore.extraction.rules.selectors import PathStep, Selector
from sgmlstore.storage.tree import Node

# A record that resembles the examples more than this is likely right, and one that does less, wrong.
_NEUTRAL = 0.55
_TOLERANCE = 0.05  # by how much the records that a correction changes may come to resemble them less
_NO_ROUTE = (Route(Selector((PathStep(("none()",)),))),)  # of a field that only literals have


def learn_rule(
    corpus: Corpus, examples: Sequence[Example], wrong: Sequence[Example], previous: Rule | None = None
) -> Rule:
    """A rule that gives every example and no wrong record, and otherwise keeps what `previous` gave."""
    examples = _trimmed_alike(corpus, examples)
    as_list = shows_list(examples) or bool(previous and previous.records)
    # The first example, or the first two of a list, are no corrections: they show what a record is.
    is_teaching = len(examples) <= 1 + shows_list(examples) and (
        not previous or list(previous.examples) != examples
    )
    if previous is None or is_teaching or (as_list and not previous.records):
        counts = dict.fromkeys((len(examples), min(2, len(examples)), 1))
        fitted = (fit(corpus, examples[:count], as_list) for count in counts)
        previous = next(filter(None, fitted), previous)
    names = dict.fromkeys(given.field for example in examples for given in example.values)
    rule = _with_fields(previous or Rule(()), list(names))
    for example in examples:
        if not corpus.giving(rule, example):
            rule = _Correction(corpus, rule, example, examples).best()
    rule = rejecting(corpus.matches(replace(rule, filters=())) if wrong else [], rule, examples, wrong)
    return replace(rule, examples=tuple(examples), wrong=tuple(wrong))


def _with_fields(rule: Rule, names: Sequence[str]) -> Rule:
    """The rule with just these fields in this order, and without the examples, which change no record."""
    columns = {column.name: column for column in rule.columns}
    return replace(
        rule,
        columns=tuple(columns.get(name, Field(name, _NO_ROUTE)) for name in names),
        examples=(),
        wrong=(),
    )


def _trimmed_alike(corpus: Corpus, examples: Sequence[Example]) -> list[Example]:
    """If the last example takes a part of an element that earlier ones took whole, they are trimmed too."""
    *earlier, last = examples
    for name, found in corpus.occurrences(last).items() if earlier else ():
        if any(it.is_whole or it.attribute for it in found):
            continue
        training = corpus.trainings(examples)[0]
        for capture in (
            [] if training.captures(name) else captures([training.placed[-1][name]], training.pages)[:1]
        ):
            for at in training.having(name)[:-1]:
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
        self._kept = [it for it in examples if it is example or corpus.giving(rule, it)]
        self._training = corpus.trainings(examples, rule.regrouping)[0]
        self._number = examples.index(example)
        if not has_landmarks(self._training.page_of(example), rule.landmarks):
            rule = with_landmarks(corpus, rule, examples)
        self._rule = rule
        self._found = corpus.matches(replace(rule, alternatives=(), filters=(), literals=()))
        self._records = {at: it for at in range(len(examples)) if (it := self._record(at, self._found))}
        self._before = corpus.matches(rule)
        # Whatever filter keeps this record out, the user now wants it.
        wanted = self._record(self._number, corpus.matches(replace(rule, filters=())))
        self._rule = replace(
            rule, filters=tuple(it for it in rule.filters if not (wanted and dropped([wanted], it)))
        )

    def best(self) -> Rule:
        return next(filter(self._fits, self._options()))

    def _fits(self, rule: Rule) -> bool:
        return all(self._corpus.giving(rule, it) for it in self._kept)

    def _gain(self, rule: Rule) -> float:
        """How much more the records that a rule changes resemble the examples; negative if it does harm."""
        after = self._corpus.matches(rule)
        looks = resemblance([it for each in self._kept for it in giving(after, each)[:1]], rule.fields)
        counts: Counter[object] = Counter()
        worth: dict[object, Match] = {}
        for sign, matches in ((1, after), (-1, self._before)):
            for it in matches:
                counts[key := (it.page.document, *map(it.text, rule.fields))] += sign
                worth[key] = it
        return sum(
            n * (looks(worth[key]) - _NEUTRAL) + _TOLERANCE * abs(n) / 2 for key, n in counts.items() if n
        )

    def _options(self) -> Iterator[Rule]:
        corpus, rule, example = self._corpus, self._rule, self._example
        yield rule
        if record := self._records.get(self._number):
            yield self._rerouted(record)
        patterns = []
        if rule.records and (anew := fit(corpus, self._kept, as_list=True)):
            patterns.append(_with_fields(anew, rule.fields))
        record = self._record(self._number, corpus.matches(rule))
        other = fit(corpus, [example], as_list=True) if rule.records and not record else None
        if other and other.transposed == rule.transposed and rule.lines in ((), other.lines):
            patterns.append(replace(rule, lines=other.lines, alternatives=(*rule.alternatives, other)))
        gains = {it: self._gain(it) for it in patterns if self._fits(it)}
        yield from (it for it in sorted(gains, key=lambda it: -gains[it]) if gains[it] >= 0)
        literals = (*rule.literals, _pinned(example, self._training.placed[self._number]))
        if record and record.values:
            yield replace(
                rule, filters=(*rule.filters, Filter(record=as_example(record, rule))), literals=literals
            )
        yield replace(rule, literals=literals)

    def _record(self, number: int, matches: Sequence[Match]) -> Match | None:
        """The record that stands where an example does, whatever values it was given."""
        example, placed = self._training.examples[number], self._training.placed[number]
        page = self._training.page_of(example)
        on_page = [it for it in matches if it.page is page]
        if found := giving(on_page, example):
            return found[0]
        taken = {it for other in self._kept for it in giving(on_page, other)[:1]}
        if not self._rule.records:
            return None if taken else on_page[0] if on_page else Match(page, page.root, {})
        inside = [it for it in self._rule.columns if it.routes[0].side == "inside" and it.name in placed]
        for column in sorted(inside, key=lambda it: it.role != "key")[:1]:
            node = placed[column.name].node
            for each in (it for it in on_page if it not in taken and contains(it.record, node)):
                # An item of a list within the record is another record.
                if [it.name for it in up_to(node, each.record)].count(each.record.name) == 1:
                    return each
        return None

    def _rerouted(self, record: Match) -> Rule:
        """The rule with other routes to each field that this record has wrong."""
        rule = self._rule
        for given in (it for it in self._example.values if not (record.has(it) and record.is_at(it))):
            old = next(it for it in rule.columns if it.name == given.field)
            for routes in self._routes(old, record, given):
                column = replace(old, routes=tuple(dict.fromkeys(routes)))
                if self._is_sound(column, old):
                    rule = replace(rule, columns=tuple(column if it is old else it for it in rule.columns))
                    break
        return rule

    def _is_sound(self, new: Field, old: Field) -> bool:
        """Whether a field gives what the examples show, and values no less like theirs than it did before."""
        after, before = (
            {
                record: it.text
                for layout in self._layouts
                for record, it in follow(layout, column.routes).items()
            }
            for column in (new, old)
        )
        forms = []
        for at, record in self._records.items():
            text, example = after.get(record.record, ""), self._training.examples[at]
            for given in (it for it in example.values if it.field == old.name and example in self._kept):
                forms.append(Form.of(text))
                if normalize(text).casefold() != normalize(given.text or "").casefold():
                    return False
        changes = [
            max(map(Form.of(after.get(record, "")).similarity, forms))
            - max(map(Form.of(text).similarity, forms))
            for record, text in before.items()
            if after.get(record) != text
        ]
        return fmean(changes or [0]) >= -_TOLERANCE

    @cached_property
    def _layouts(self) -> list[Layout]:
        return [
            Layout(
                page,
                [it.record for it in self._found if it.page is page] if self._rule.records else [page.root],
            )
            for page in self._training.pages
        ]

    def _routes(self, old: Field, record: Match, given: Given) -> Iterator[tuple[Route, ...]]:
        """Routes learnt from all the examples, or else from the new one alone, joined with the old routes."""
        value = record.values.get(old.name)
        for numbers in (list(self._records), [self._number]):
            avoided = [it.record for at, it in self._records.items() if value and at not in numbers]
            if new := self._learn(old.name, numbers, avoided):
                yield from (
                    [new, new + old.routes]
                    if value
                    else [new if old.routes == _NO_ROUTE else old.routes + new]
                )
        if value and not given.text:
            # The record lacks the field, so what was taken for it is of another kind.
            shown = (it for at, it in self._records.items() if at != self._number and old.name in it.values)
            right = [PageNode(it.page, it.values[old.name].holder) for it in shown]
            options = distinctions(record.page, value.holder, Features(right, [])) if right else ()
            for _, option, _ in sorted(options, key=lambda it: rank_of(it[0])):
                if unless := option.unless:
                    yield tuple(
                        replace(it, selector=replace(it.selector, unless=(*it.selector.unless, unless)))
                        for it in old.routes
                    )

    def _learn(self, name: str, numbers: Sequence[int], avoided: Sequence[Node]) -> tuple[Route, ...]:
        training = self._training.of(numbers)
        if not training.having(name) or not training.captures(name):
            return ()
        if not self._rule.records:
            return PageLearner(training, avoided).routes(name)
        key = next((it.name for it in self._rule.columns if it.role == "key"), "")
        repetition = Repetition(key, [self._records[at].record for at in numbers])
        return ListLearner(training, repetition, avoided).column(name, self._layouts).routes


def _pinned(example: Example, placed: Placed) -> Example:
    """The example with each value tied to its element."""
    values = (
        replace(given, offset=it.page.stored_ids(it.node).start - it.page.root.id, attribute=it.attribute)
        if (it := placed.get(given.field))
        else given
        for given in example.values
    )
    return replace(example, values=tuple(values))
