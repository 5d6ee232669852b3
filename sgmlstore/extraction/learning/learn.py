"""From examples to a rule that gives them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.learning.judging import best_rule
from sgmlstore.extraction.learning.lesson import Lesson
from sgmlstore.extraction.learning.lists import ListLearner
from sgmlstore.extraction.learning.occurrences import Finder
from sgmlstore.extraction.learning.pages import PageLearner
from sgmlstore.extraction.learning.placement import placements
from sgmlstore.extraction.learning.repetition import repetitions
from sgmlstore.extraction.page import TITLES, Page, Spot, upwards
from sgmlstore.extraction.rule import Example, Rule

_MOST_TRIED = 3


def learn_rule(
    examples: Sequence[Example],
    wrong: Sequence[Example],
    pages: Mapping[str, Page],
    find_like: Callable[[Sequence[Spot]], list[Page]],
) -> Rule:
    """`pages` are those that the examples name. `find_like` gives other pages with elements like these."""
    finders = {name: Finder(page) for name, page in pages.items()}
    choices, _ = (
        [{it.field: finders[each.document].find(it) for it in each.values if it.text} for each in records]
        for records in (examples, wrong)
    )
    ways = placements(choices)
    sample = [*pages.values(), *find_like([occurrence.spot for occurrence in ways[0][0].values()])]
    lessons = [Lesson(examples, wrong, choices, placed, sample) for placed in ways]
    failures: list[str] = []
    if rule := best_rule(lessons, lambda lesson: _fitting(lesson, failures)):
        return replace(rule, examples=tuple(examples), wrong=tuple(wrong))
    failures.append("the examples need a field in common whose values stand alike, in separate elements")
    raise ExtractionError(f"no rule fits: {failures[0]}")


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
