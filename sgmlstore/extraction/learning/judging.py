"""Choosing among the list rules that give the examples, by what they give on the other pages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf
from statistics import fmean

from sgmlstore.extraction.learning.lesson import Lesson
from sgmlstore.extraction.learning.readings import Reading
from sgmlstore.extraction.rule import Rule

# What a rule must gain over the first: for each later placement of the examples, and each later repetition.
_LATER_PLACEMENT, _LATER_REPETITION = 0.3, 0.5


def best_rule(lessons: Sequence[Lesson], rules_of: Callable[[Lesson], Iterable[Rule]]) -> Rule | None:
    """Lessons and their rules come likeliest first. A rule that could not win is not learnt."""
    best, least, later = None, inf, 0
    for lesson in lessons:
        floor = later * _LATER_PLACEMENT
        if floor < least:
            floor += sum(_awkwardness(ways[0]) for ways in lesson.readings.values() if ways)
        for rule in rules_of(lesson) if floor < least else ():
            if not lesson.shows_list:
                return rule
            if (cost := floor + _flaws(rule, lesson)) < least:
                best, least = rule, cost
            if (floor := floor + _LATER_REPETITION) >= least:
                break
        later += best is not None
    return best


def _awkwardness(reading: Reading) -> float:
    """A value is more often a whole element than a part of one, and a field's elements have one name."""
    cut, names = reading.cut, {node.name for _, node in reading.spots}
    return 0.5 * bool(cut.after) + 0.5 * bool(cut.before) + 0.2 * cut.following + (len(names) > 1)


def _flaws(rule: Rule, lesson: Lesson) -> float:
    """0 if every value lies in a likely place, and every record has them all."""
    records = [it.values for page in lesson.pages for it in lesson.matches(rule, page)]
    gaps = fmean(1 - len(values) / len(rule.columns) for values in records)
    alternates = any(it.kind == "every" for it in (rule.records.steps[0].conditions if rule.records else ()))
    # A heading is often shared by the records after it, but hardly anything by those before it.
    footers = sum(column.routes[0].side == "after" for column in rule.columns)
    return gaps + footers + 0.3 * alternates
