"""Choosing, among the patterns that give all the examples, the one that does best on the similar pages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, starmap
from math import inf
from statistics import fmean

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.learning.corpus import Corpus
from sgmlstore.extraction.learning.records.lists import ListLearner
from sgmlstore.extraction.learning.records.repetition import repetitions
from sgmlstore.extraction.learning.records.whole_pages import PageLearner
from sgmlstore.extraction.learning.training import TrainingSet
from sgmlstore.extraction.pages.names import LINE, TITLES
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.text import DIGIT
from sgmlstore.extraction.pages.transposing import go_down_a_column
from sgmlstore.extraction.pages.tree import ancestry
from sgmlstore.extraction.rules.lines import holder_of_lines
from sgmlstore.extraction.rules.matching import FoundRecord, has_landmarks
from sgmlstore.extraction.rules.rule import Example, Rule
from sgmlstore.extraction.rules.selectors import PathStep
from sgmlstore.text.roles import Role

_MOST_REPETITIONS = 3
# A list rule costs this much more for each placement, and each repetition, that ranks above its own.
_LATER_PLACEMENT, _LATER_REPETITION = 0.3, 0.5
_MOST_LANDMARKS, _ENOUGH_LANDMARKS, _FEW_LANDMARKS = 20, 8, 5


def shows_list(examples: Sequence[Example]) -> bool:
    """Whether two of the examples are on one page."""
    return len({example.document for example in examples}) < len(examples)


def fit(corpus: Corpus, examples: Sequence[Example], as_list: bool) -> Rule | None:
    """None if no single pattern gives all the examples."""
    trainings = corpus.trainings(examples)
    rule = _list_rule(trainings) if as_list else _page_or_list_rule(trainings)
    if as_list and (rule is None or _misses_first_lines(rule, trainings[0].pages[0])):
        rule = _regrouped_rule(corpus, trainings[0]) or rule
    return rule and with_landmarks(corpus, rule, examples)


def with_landmarks(corpus: Corpus, rule: Rule, examples: Sequence[Example]) -> Rule:
    """Restricts a rule to its site, by the landmarks that nearly all of its pages have."""
    rule, shown = replace(rule, landmarks=()), {it.document for it in examples}
    pages = list(dict.fromkeys(it.page for it in corpus.matches(rule)))
    own = [list(page.landmarks()) for page in corpus.pages(rule.regrouping) if page.document.name in shown]
    counts = Counter(landmark for page in pages for landmark in page.landmarks())
    common = (it for it in own[0] if counts[it] >= 0.8 * len(pages) and not DIGIT.search(it))
    landmarks = tuple(it for it in common if all(it in each for each in own))[:_MOST_LANDMARKS]
    if len(pages) < 3:
        # Two pages cannot tell the template's classes from the content's, but the template's come first.
        landmarks = landmarks[:_FEW_LANDMARKS] if len(landmarks) >= _ENOUGH_LANDMARKS else ()
    is_proven = len(landmarks) >= _ENOUGH_LANDMARKS or all(has_landmarks(page, landmarks) for page in pages)
    return replace(rule, landmarks=landmarks) if is_proven else rule


def _can_cut(training: TrainingSet) -> bool:
    return all(map(training.captures, training.fields))


def _page_or_list_rule(trainings: Sequence[TrainingSet]) -> Rule | None:
    """The rule for one example a page. It is a list rule only where that is plainly meant."""
    trainings = list(filter(_can_cut, trainings))
    for training in sorted(trainings, key=_cost_of_cuts)[:1]:
        for repetition in repetitions(training)[:1]:
            choices = chain.from_iterable(it[repetition.key] for it in training.choices)
            # A value that is also the page's title shows that the page is about it alone.
            if not any(it.names_page and it.is_whole for it in choices):
                rule = ListLearner(training, repetition).rule()
                if rule and training.fits(rule) and _is_plainly_a_list(rule, training):
                    return rule
    for training in trainings:
        if (rule := PageLearner(training).rule()) and training.fits(rule):
            return rule
    return None


def _is_plainly_a_list(rule: Rule, training: TrainingSet) -> bool:
    """With one example a page, a list is meant only if the pages are full of records like it."""
    own = {column.name: column for column in rule.columns if column.is_own}
    shared = [name for name in training.fields if name not in own]
    if 2 * sum(it.role == "optional" for it in own.values()) > len(own):
        return False
    found = [training.matches(rule, page) for page in training.pages]
    for name in shared:
        # A shared value must vary on the page, as headings do, or be the title above records of several
        # fields.
        page, node = training.capture(name).targets[0]
        is_title = not page.is_html or any(page.role(it) in TITLES for it in ancestry(node))
        if len({it.text(name) for it in found[0]} - {None}) < 2 and not (is_title and len(own) > 1):
            return False
    # Only distinct keys count, or a navigation bar that is repeated at the bottom would be a list.
    key = next(it.name for it in rule.columns if it.role == "key")
    counts = [
        len({it.text(key) for it in each if 2 * len(own.keys() & it.values) > len(own)}) for each in found
    ]
    return counts[0] > 1 and 2 * sum(count > 1 for count in counts) >= sum(count > 0 for count in counts)


def _list_rule(trainings: Sequence[TrainingSet]) -> Rule | None:
    """The list rule of least cost. A candidate is skipped if its cost is already too high before learning."""
    best, least, later = None, inf, 0
    for training in trainings:
        floor = later * _LATER_PLACEMENT
        if floor >= least or not _can_cut(training):
            continue
        floor += _cost_of_cuts(training)
        for rule in _list_rules(training) if floor < least else ():
            matches = [it for page in training.pages for it in training.matches(rule, page)]
            if (cost := floor + _flaws(rule, matches)) < least:
                best, least = rule, cost
            if (floor := floor + _LATER_REPETITION) >= least:
                break
        later += best is not None
    return best


def _list_rules(training: TrainingSet) -> Iterator[Rule]:
    rules = (ListLearner(training, it).rule() for it in repetitions(training)[:_MOST_REPETITIONS])
    return (rule for rule in rules if rule and training.fits(rule))


def _cost_of_cuts(training: TrainingSet) -> float:
    """A penalty for values that are only part of an element, and for a field in elements of several names."""
    return sum(
        0.5 * (bool(it.cut.after) + bool(it.cut.before))
        + 0.2 * it.cut.following
        + (len({n.name for _, n in it.targets}) > 1)
        for it in map(training.capture, training.fields)
    )


def _flaws(rule: Rule, matches: Sequence[FoundRecord]) -> float:
    """A penalty for missing values and unlikely layouts. It is 0 if every record has all the fields."""
    gaps = fmean(1 - len(it.values) / len(rule.columns) for it in matches)
    alternates = any(it.kind == "every" for it in (rule.records.steps[0].conditions if rule.records else ()))
    # A heading is often shared by the records after it, but hardly anything by those before it.
    footers = sum(column.routes[0].side == "after" for column in rule.columns)
    return gaps + footers + 0.3 * alternates


def _misses_first_lines(rule: Rule, page: PageTree) -> bool:
    """Whether a list rule finds a line by the <br> or the words before it, and so misses each first line."""

    def is_break(steps: Sequence[PathStep]) -> bool:
        return any(page.vocabulary.role(name) is Role.BREAK for step in steps for name in step.names)

    routes = [route for column in rule.columns for route in column.routes]
    headings = [route for route in routes if route.side == "before"]
    if any(not it.reach and is_break(it.cut.until) for it in headings):
        return False  # the first line is the heading of the others
    selectors = [rule.records, *(route.selector for route in headings)]
    return any(it and is_break(it.steps[:1]) for it in selectors) or any(
        it.cut.after_optional and it.is_own for it in routes
    )


def _regrouped_rule(corpus: Corpus, training: TrainingSet) -> Rule | None:
    """A rule whose records are table columns or lines, if one fits."""
    examples = [[occurrence.target for occurrence in placed.values()] for placed in training.placed]
    transposed = all(map(go_down_a_column, examples))
    holders = () if transposed else starmap(holder_of_lines, chain(*examples))
    lines = tuple(dict.fromkeys(filter(None, holders)))
    if not (lines or transposed):
        return None
    try:
        rule = _list_rule(corpus.trainings(training.examples, (lines, transposed)))
    except ExtractionError:  # a value that ran across cells is no longer in one piece
        return None
    if rule and rule.records and rule.records.steps[0].names == ("tr" if transposed else LINE,):
        return replace(rule, lines=lines, transposed=transposed)
    return None
