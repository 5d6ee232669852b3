"""Learning a rule that finds one record on each page."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from heapq import nsmallest
from statistics import fmean

from sgmlstore.extraction.layout import Layout
from sgmlstore.extraction.learning.bearings import Bearing
from sgmlstore.extraction.learning.clues import PLACES
from sgmlstore.extraction.learning.lesson import USUAL, Lesson
from sgmlstore.extraction.learning.placement import misfits
from sgmlstore.extraction.learning.readings import Reading, readings
from sgmlstore.extraction.learning.routes import learn_routes
from sgmlstore.extraction.learning.sample import Sample
from sgmlstore.extraction.learning.wrappers import wider_is_better
from sgmlstore.extraction.matching import follow
from sgmlstore.extraction.page import Grade, Page, Spot, classes, is_in_sentence
from sgmlstore.extraction.rule import Field, Route, Rule
from sgmlstore.extraction.spelling import LONGEST_LABEL, label_key
from sgmlstore.storage.tree import Node

_MOST_TRIED = 4


@dataclass(frozen=True)
class _Trial:
    """What came of taking one occurrence of a value for the field."""

    routes: tuple[Route, ...]
    values: dict[Page, str]
    merit: float
    is_labelled: bool = False

    def agreement(self, other: _Trial) -> list[bool]:
        return [other.values[page] == value for page, value in self.values.items() if page in other.values]


def _has_label(spot: Spot) -> bool:
    page, node = spot
    label = page.label(node)
    is_headed = label_key(label.text) in page.outline(node)
    return (label.grade > Grade.STRAY and not is_headed) or any(
        colon in node.text[:LONGEST_LABEL] for colon in ":："
    )


class PageLearner:
    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        self._layouts = [Layout(page, [page.root]) for page in lesson.pages]

    def rule(self) -> Rule:
        trials = {name: self._best(name) for name in self._lesson.fields}
        found = Counter(page for trial in trials.values() for page in trial.values)
        like = {page for page, count in found.items() if 2 * count >= len(trials)}
        return Rule(
            tuple(
                Field(
                    name,
                    it.routes,
                    "usual" if len(like & it.values.keys()) >= USUAL * len(like) else "optional",
                )
                for name, it in trials.items()
            )
        )

    def _best(self, name: str) -> _Trial:
        """A value may stand in several places. The best is there on most pages, varies, and is borne out."""
        lesson = self._lesson
        having = lesson.having(name)
        trials = [self._try(name, lesson.readings[name], 0)]
        if len(having) == 1 and len(lesson.pages) > 1:
            placed = lesson.placed[having[0]]
            misfit = misfits(name, lesson.choices[having[0]][name], placed)
            least = misfit.pop(placed[name])
            trials += [
                self._try(name, ways, 0.2 + 0.1 * (misfit[it] - least))
                for it in nsmallest(_MOST_TRIED - 1, misfit, key=misfit.__getitem__)
                if (ways := readings([it], lesson.pages))
            ]

        def merit(trial: _Trial) -> float:
            borne_out = (sum(trial.agreement(other)) for other in trials if other is not trial)
            return trial.merit + 0.6 * max(borne_out, default=0) / len(lesson.pages)

        # A labelled value may be missing from most pages; what fills those gaps but contradicts it is not it.
        best = max(
            (it for it in trials if not trials[0].is_labelled or all(trials[0].agreement(it))), key=merit
        )
        for other in trials:
            agreement = best.agreement(other)
            if len(agreement) > 2 and all(agreement) and other.values.keys() - best.values.keys():
                best = replace(best, routes=best.routes + other.routes, values=other.values | best.values)
        return best

    def _try(self, name: str, ways: list[Reading], handicap: float) -> _Trial:
        routes, *wider = (self._routes(name, reading) for reading in ways)
        routes = next((other for other in wider if wider_is_better(self._layouts, routes, other)), routes)
        values = {it.page: value.text for it in self._layouts for value in follow(it, routes).values()}
        if not values:
            return _Trial(routes, values, -100)
        merit = 3 * len(values) / len(self._layouts) + 2 * fmean(map(ways[0].likeness, values.values()))
        kinds = [{it.kind for it in step.conditions} for step in routes[0].selector.steps]
        # A label or class that needs a place as well is also that of other things, such as related products.
        is_one_of_many = bool(kinds[0] - set(PLACES)) and any(it & set(PLACES) for it in kinds[1:])
        is_worded = any(it & {"label", "begins"} for it in kinds[:3])
        is_labelled = is_worded and not is_one_of_many and _has_label(ways[0].spots[0])
        # What never changes is likely the template's, and a bare link in a sentence is there by chance.
        is_constant = len(values) > 2 and len(set(values.values())) == 1
        is_mention = is_in_sentence(node := ways[0].spots[0].node) and not classes(node)
        merit += 1 if is_labelled else -is_one_of_many - 2.5 * is_constant - 3 * is_mention
        return _Trial(routes, values, merit - handicap - 0.2 * (len(routes) - 1), is_labelled)

    def _routes(self, name: str, reading: Reading) -> tuple[Route, ...]:
        lesson = self._lesson
        without = [*lesson.wrong, *(lesson.examples[at] for at in lesson.lacking(name))]
        known: dict[Node, Node | None] = {lesson.page_of(example).root: None for example in without}
        known |= {spot.page.root: spot.node for spot in reading.spots}
        for example in lesson.examples:
            # An example on the page of a wrong record puts it right, and may leave fields out.
            root = lesson.page_of(example).root
            if known.get(root, root) is None and all(given.field != name for given in example.values):
                del known[root]
        return learn_routes(Sample(reading, Bearing(), self._layouts, known, lesson.values))
