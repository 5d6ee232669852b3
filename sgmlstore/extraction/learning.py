"""From examples to a rule that gives them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.lesson import Lesson
from sgmlstore.extraction.list_learning import ListLearner
from sgmlstore.extraction.matching import match
from sgmlstore.extraction.occurrences import Finder
from sgmlstore.extraction.page import TITLES, Page, Spot, upwards
from sgmlstore.extraction.page_learning import PageLearner
from sgmlstore.extraction.placement import place
from sgmlstore.extraction.repetition import Repetition, repetitions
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
    placed = place(choices)
    like = find_like([occurrence.spot for occurrence in placed[0].values()])
    lesson = Lesson(examples, wrong, choices, placed, [*pages.values(), *like])
    failure = "the examples have no field in common whose values stand in separate elements"
    for rule in _rules(lesson):
        if not (failure := _failure(rule, lesson)):
            return replace(rule, examples=tuple(examples), wrong=tuple(wrong))
    raise ExtractionError(f"no rule fits: {failure}")


def _rules(lesson: Lesson) -> Iterator[Rule]:
    readings = {name: ways[0] for name, ways in lesson.readings.items()}
    nodes = {
        name: dict(
            zip(
                (at for at, it in enumerate(lesson.placed) if name in it),
                (it.node for it in reading.spots),
                strict=True,
            )
        )
        for name, reading in readings.items()
    }
    repeated = repetitions(readings, nodes, len(lesson.examples), lesson.pages, lesson.values)
    one_a_page = len({example.document for example in lesson.examples}) == len(lesson.examples)
    for repetition in repeated[: 1 if one_a_page else _MOST_TRIED]:
        if not one_a_page:
            yield ListLearner(lesson, repetition, readings).rule()
        elif not _names_page(lesson, repetition):
            rule = ListLearner(lesson, repetition, readings).rule()
            if _is_plainly_a_list(rule, lesson):
                yield rule
    if one_a_page:
        yield PageLearner(lesson).rule()


def _names_page(lesson: Lesson, repetition: Repetition) -> bool:
    """Whether the repeated value is also the page's title, so that the page is about it alone."""
    return any(
        len(it.page.named([holder.name])) == 1
        for it in lesson.choices[0][repetition.key]
        for holder in it.holders
        if it.page.is_html and holder.name in ("h1", "title")
    )


def _is_plainly_a_list(rule: Rule, lesson: Lesson) -> bool:
    """With one example a page, a list is meant only if the pages are full of records like it."""
    own = {column.name for column in rule.columns if column.is_own}
    shared = [lesson.readings[column.name][0].spots[0] for column in rule.columns if not column.is_own]
    titled = all(
        not page.is_html or any(above.name in TITLES for above in upwards(node)) for page, node in shared
    )
    if not all(column.routes for column in rule.columns) or (shared and (len(own) < 2 or not titled)):
        return False
    usual = {it.name for it in rule.columns if it.name in own and it.role != "optional"}
    counts = [
        sum(len(own & it.values.keys()) > len(own) / 2 for it in match(rule, page)) for page in lesson.pages
    ]
    return (
        counts[0] > 1
        and 2 * len(usual) >= len(own)
        and 2 * sum(it > 1 for it in counts) >= sum(it > 0 for it in counts)
    )


def _failure(rule: Rule, lesson: Lesson) -> str:
    for number, example in enumerate(lesson.examples, 1):
        if not all(column.routes for column in rule.columns) or not lesson.giving(rule, example):
            return f"the values of example {number} do not make one record in the way that the others do"
    wanted = (
        {spot for example in lesson.examples for spot in lesson.giving(rule, example)} if lesson.wrong else ()
    )
    for number, example in enumerate(lesson.wrong, 1):
        if found := lesson.giving(rule, example):
            why = "is also an example" if found[0] in wanted else "cannot be told from the examples"
            return f"wrong record {number} {why}"
    return ""
