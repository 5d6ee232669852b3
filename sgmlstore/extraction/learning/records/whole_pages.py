"""Learning a rule that finds one record on each page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from itertools import islice
from statistics import fmean

from sgmlstore.extraction.learning.features import POSITION_KINDS
from sgmlstore.extraction.learning.fields.routes import RouteLearner
from sgmlstore.extraction.learning.training import USUAL, TrainingSet
from sgmlstore.extraction.learning.values.captures import Capture, captures
from sgmlstore.extraction.learning.values.placement import placement_costs
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.labels import LabelStrength
from sgmlstore.extraction.pages.names import ROWS, TITLES
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.text import LONGEST_LABEL, label_key, label_text, similarity_to
from sgmlstore.extraction.pages.tree import ancestry, siblings
from sgmlstore.extraction.rules.cuts import Cut
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.matching import follow
from sgmlstore.extraction.rules.rule import Field, FieldRoute, Rule
from sgmlstore.extraction.rules.selectors import PathStep, Selector, StepTest
from sgmlstore.storage.elements.tree import Node

_MOST_TRIED = 4
_ALIKE = 0.7


@dataclass(frozen=True)
class _Candidate:
    """The routes learnt from one occurrence of an example's value, and what they find on each page."""

    target: PageNode
    routes: tuple[FieldRoute, ...]
    values: dict[PageTree, str]
    score: float
    is_labelled: bool = False

    def agreement(self, other: _Candidate) -> list[bool]:
        return [other.values[page] == value for page, value in self.values.items() if page in other.values]


class PageLearner(RouteLearner):
    def __init__(self, training: TrainingSet, avoided: Sequence[Node] = ()) -> None:
        super().__init__(training, [training.page_of(it).root for it in training.examples], avoided)
        self._layouts = [Layout(page, [page.root]) for page in training.pages]

    def rule(self) -> Rule | None:
        best = {name: self.best(name) for name in self.training.fields}
        found = Counter(page for candidate in best.values() for page in candidate.values)
        like = {page for page, count in found.items() if 2 * count >= len(best)}
        usual = {name for name, it in best.items() if len(like & it.values.keys()) >= USUAL * len(like)}
        columns = [
            Field(name, it.routes, "usual" if name in usual else "optional") for name, it in best.items()
        ]
        return Rule(tuple(columns)) if all(it.routes for it in columns) else None

    def best(self, name: str) -> _Candidate:
        """Chooses among a value's occurrences. The best is on most pages, varies, and agrees with others."""
        training = self.training
        having = training.having(name)
        candidates = [self._try(name, training.captures(name), 0)]
        is_settled = candidates[0].is_labelled and len(candidates[0].values) == len(training.pages)
        if len(having) == 1 and len(training.pages) > 1 and not is_settled:
            placed = training.placed[having[0]]
            costs = placement_costs(name, training.choices[having[0]][name], placed)
            least = costs.pop(placed[name])
            costs |= {it: least for it in costs if it.names_page and it.node.name != "title"}
            candidates += [
                self._try(name, ways, 0.2 + 0.1 * (costs[it] - least))
                for it in nsmallest(_MOST_TRIED - 1, costs, key=costs.__getitem__)
                if (ways := captures([it], training.pages))
            ]

        def score(candidate: _Candidate) -> float:
            agreed = (sum(candidate.agreement(other)) for other in candidates if other is not candidate)
            return candidate.score + 0.6 * max(agreed, default=0) / len(training.pages)

        # A labelled occurrence is trusted even if most pages lack it, so a rival must never contradict it.
        best = max(
            (it for it in candidates if not candidates[0].is_labelled or all(candidates[0].agreement(it))),
            key=score,
        )
        for other in candidates:
            agreement = best.agreement(other)
            if len(agreement) > 2 and all(agreement):
                best = self._filled(best, other.routes)
        page, node = best.target
        if (label := page.labels.before(node)).strength == LabelStrength.STRONG and best.routes:
            # On other pages, the same label may stand before another kind of element.
            condition = StepTest("label", label_text(label.text, numbers=True))
            for kind in sorted(set(self._after_label(best, label.text)) - {node.name}):
                route = FieldRoute(Selector((PathStep((kind,), (condition,)),)))
                if all(
                    best.values.get(it.page, v.text) == v.text
                    for it in self._layouts
                    for v in follow(it, [route]).values()
                ):
                    best = self._filled(best, (route,))
        return best

    def _after_label(self, best: _Candidate, label: str) -> Iterator[str]:
        """The names of the elements that follow a label on the pages that lack a value."""
        for page in self.training.pages:
            if page not in best.values and best.routes[0].cut == Cut():
                for node in page.elements():
                    if label in node.content or f" {label}" in node.content:
                        follower = (next(siblings(it, 1), None) for it in islice(ancestry(node), 3))
                        yield from (it.name for it in islice(filter(None, follower), 1))

    def _filled(self, best: _Candidate, routes: tuple[FieldRoute, ...]) -> _Candidate:
        """Adds further routes if they give plausible values on the pages that have none yet."""
        gaps = (it for it in self._layouts if it.page not in best.values)
        values = {it.page: value.text for it in gaps for value in follow(it, routes).values()}
        if fmean(list(map(similarity_to(best.values.values()), values.values())) or [0]) < _ALIKE:
            return best
        return replace(best, routes=best.routes + routes, values=best.values | values)

    def _try(self, name: str, ways: list[Capture], handicap: float) -> _Candidate:
        """Learns routes for one occurrence and scores them, less `handicap`."""
        routes = self.routes(name, self._layouts, ways)
        values = {it.page: value.text for it in self._layouts for value in follow(it, routes).values()}
        if not values:
            return _Candidate(ways[0].targets[0], routes, values, -100)
        score = 3 * len(values) / len(self._layouts) + 2 * fmean(map(ways[0].similarity, values.values()))
        page, node = target = ways[0].targets[0]
        kinds = [{it.kind for it in step.conditions} for step in routes[0].selector.steps]
        label, placed = page.labels.before(node), [not it.isdisjoint(POSITION_KINDS) for it in kinds]
        # An element that only a position singles out is probably one of many, such as a related product.
        in_row = any(
            is_placed and page.role(it) in ROWS for is_placed, it in zip(placed, ancestry(node), strict=False)
        )
        needs_position = in_row or (kinds[0].difference(POSITION_KINDS) and any(placed[1:]))
        has_twin = not page.is_block(node) and node.name in (it.name for it in islice(siblings(node, 1), 2))
        is_one_of_many = bool(needs_position) or has_twin
        is_heading = label_key(label_text(label.text)) in page.headings.above(node)
        has_label = (label.strength and not is_heading) or not {":", "："}.isdisjoint(
            node.text[:LONGEST_LABEL]
        )
        is_labelled = has_label and not is_one_of_many and any(it & {"label", "begins"} for it in kinds[:3])
        # A value that never changes belongs to the template, and one within a sentence is a chance mention.
        is_constant = len(values) > 2 and len(set(values.values())) == 1
        follows_words = (
            not (label.strength or label.up or page.is_block(node)) and len(label.text.split()) > 2
        )
        is_mention = (follows_words or page.is_in_sentence(node)) and not classes(node)
        score += 1 if is_labelled else -is_one_of_many - 2.5 * is_constant - 3 * is_mention
        score += 0.5 * any(page.role(it) in TITLES and it.name != "title" for it in islice(ancestry(node), 2))
        score -= handicap + 0.2 * (len(routes) - 1)
        return _Candidate(target, routes, values, score, is_labelled)
