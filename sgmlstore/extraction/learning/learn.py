"""From examples to a rule that gives them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, starmap

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.documents import like_pages
from sgmlstore.extraction.learning.judging import best_rule
from sgmlstore.extraction.learning.lesson import Lesson
from sgmlstore.extraction.learning.lists import ListLearner
from sgmlstore.extraction.learning.occurrences import Finder
from sgmlstore.extraction.learning.pages import PageLearner
from sgmlstore.extraction.learning.placement import placements
from sgmlstore.extraction.learning.repetition import repetitions
from sgmlstore.extraction.page import LINE, TITLES, Page
from sgmlstore.extraction.regrouping.columns import go_down_a_column, transposed
from sgmlstore.extraction.regrouping.lines import BREAKS, holder_of_lines, in_lines
from sgmlstore.extraction.rule import Example, Rule
from sgmlstore.extraction.selectors import Step
from sgmlstore.extraction.walking import upwards
from sgmlstore.storage.documents import find_document
from sgmlstore.storage.session import Session
from sgmlstore.storage.tree import read_trees

_MOST_TRIED = 3


def learn_rule(session: Session, examples: Sequence[Example], wrong: Sequence[Example]) -> Rule:
    names = dict.fromkeys(example.document for example in (*examples, *wrong))
    pages = [Page(*read) for read in read_trees(session, [find_document(session, name) for name in names])]
    lessons = _lessons(examples, wrong, pages)
    pages += like_pages(session, [it.spot for it in lessons[0].placed[0].values()], names)
    failures: list[str] = []
    rule = _best([replace(lesson, pages=pages) for lesson in lessons], failures)
    if lessons[0].shows_list and (rule is None or _misses_first_lines(rule)):
        rule = _regrouped_rule(session, lessons[0], pages) or rule
    if rule is None:
        failures.append(
            "the examples need a field in common whose values stand alike, in separate elements or lines"
        )
        raise ExtractionError(f"no rule fits: {failures[0]}")
    return replace(rule, examples=tuple(examples), wrong=tuple(wrong))


def _lessons(examples: Sequence[Example], wrong: Sequence[Example], pages: Sequence[Page]) -> list[Lesson]:
    """One for each likely placement of the examples' values, the best first."""
    named = {example.document for example in (*examples, *wrong)}
    finders = {page.document.name: Finder(page) for page in pages if page.document.name in named}
    # The wrong records are looked for too, so that one which is not on its page is reported.
    choices, _ = (
        [{it.field: finders[each.document].find(it) for it in each.values if it.text} for each in records]
        for records in (examples, wrong)
    )
    return [Lesson(examples, wrong, choices, placed, tuple(pages)) for placed in placements(choices)]


def _best(lessons: Sequence[Lesson], failures: list[str]) -> Rule | None:
    return best_rule(lessons, lambda lesson: _fitting(lesson, failures))


def _misses_first_lines(rule: Rule) -> bool:
    """Whether a list rule goes by the break before a line, which a first line lacks, or by words instead."""
    routes = [route for column in rule.columns for route in column.routes]
    headings = [route for route in routes if route.side == "before"]
    if any(not it.reach and _is_break(it.cut.until) for it in headings):
        return False  # the first line is the heading of the others
    selectors = [rule.records, *(route.selector for route in headings)]
    return any(it and _is_break(it.steps[:1]) for it in selectors) or any(
        it.cut.after_optional for it in routes
    )


def _is_break(steps: Sequence[Step]) -> bool:
    return any(name in BREAKS for step in steps for name in step.names)


def _regrouped_rule(session: Session, lesson: Lesson, pages: Sequence[Page]) -> Rule | None:
    """A rule whose records are columns or lines, if one fits. The pages cannot be used afterwards."""

    def rule_for(name: str, regrouped: list[Page]) -> Rule | None:
        try:
            rule = _best(_lessons(lesson.examples, lesson.wrong, regrouped), [])
        except ExtractionError:  # a value that ran across cells is no longer in one piece
            return None
        return rule if rule and rule.records and rule.records.steps[0].names == (name,) else None

    examples = [[occurrence.spot for occurrence in placed.values()] for placed in lesson.placed]
    if all(map(go_down_a_column, examples)):
        rule = rule_for("tr", [transposed(page) for page in pages])
        return rule and replace(rule, transposed=True)
    if holders := tuple(dict.fromkeys(filter(None, starmap(holder_of_lines, chain(*examples))))):
        rule = rule_for(LINE, [in_lines(session, page, holders) for page in pages])
        return rule and replace(rule, lines=holders)
    return None


def _fitting(lesson: Lesson, failures: list[str]) -> Iterator[Rule]:
    """The rules that give the examples and no wrong record. Why others do not is added to `failures`."""
    if unreadable := [name for name in lesson.fields if not lesson.readings[name]]:
        failures.append(
            f"the examples of {unreadable[0]!r} are not cut from their elements in the same way; "
            "give whole elements, or parts that have the same text beside them"
        )
        return
    for rule in _rules(lesson):
        if failure := _failure(rule, lesson):
            failures.append(failure)
        else:
            yield rule


def _rules(lesson: Lesson) -> Iterator[Rule]:
    if lesson.shows_list:
        learners = (ListLearner(lesson, it) for it in repetitions(lesson)[:_MOST_TRIED])
        yield from filter(None, (learner.rule() for learner in learners))
        return
    for repetition in repetitions(lesson)[:1]:
        if not _names_page(lesson, repetition.key):
            rule = ListLearner(lesson, repetition).rule()
            if rule and _is_plainly_a_list(rule, lesson):
                yield rule
    yield PageLearner(lesson).rule()


def _names_page(lesson: Lesson, name: str) -> bool:
    """Whether a value is also the page's title, so that the page is about it alone."""
    return any(
        len(it.page.named([holder.name])) == 1
        for it in lesson.choices[0][name]
        for holder in it.holders
        if it.page.is_html and it.is_whole and holder.name in ("h1", "title")
    )


def _is_plainly_a_list(rule: Rule, lesson: Lesson) -> bool:
    """With one example a page, a list is meant only if the pages are full of records like it."""
    own = {column.name: column for column in rule.columns if column.is_own}
    shared = [lesson.reading(name).spots[0] for name in lesson.fields if name not in own]
    titled = all(not page.is_html or any(it.name in TITLES for it in upwards(node)) for page, node in shared)
    if (shared and (len(own) < 2 or not titled)) or 2 * sum(
        it.role == "optional" for it in own.values()
    ) > len(own):
        return False
    counts = [
        sum(2 * len(own.keys() & it.values) > len(own) for it in lesson.matches(rule, page))
        for page in lesson.pages
    ]
    return counts[0] > 1 and 2 * sum(count > 1 for count in counts) >= sum(count > 0 for count in counts)


def _failure(rule: Rule, lesson: Lesson) -> str:
    for number, example in enumerate(lesson.examples, 1):
        if not all(column.routes for column in rule.columns) or not lesson.giving(rule, example):
            return (
                f"the values of example {number} do not lie as those of a record would; are they all of one?"
            )
    for number, example in enumerate(lesson.wrong, 1):
        if found := lesson.giving(rule, example):
            is_example = any(found[0] in lesson.giving(rule, each) for each in lesson.examples)
            why = "is also an example" if is_example else "cannot be told from the examples"
            return f"wrong record {number} {why}"
    return ""
