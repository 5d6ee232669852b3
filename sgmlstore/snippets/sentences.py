"""Stage 3: sentences are scored by the query's words, related words and entities, in their context.

A word counts for more the rarer it is in this text. A sentence also draws on the terms that it lacks
but that its neighbours, its passage and its cluster have.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from heapq import nlargest
from math import exp, log, sqrt
from operator import or_
from typing import NamedTuple

from sgmlstore.snippets.boundaries import FULL_STOPS, sentence_starts
from sgmlstore.snippets.clusters import cluster_starts
from sgmlstore.snippets.content import Content
from sgmlstore.snippets.entities import Recogniser
from sgmlstore.snippets.finding import Finder, Span
from sgmlstore.snippets.query import Query

# Log-odds that a sentence holds the answer; benchmarks/snippets.py measures what they achieve.
_OWN, _OWN_SHARE = 2.0, 3.0
_PREVIOUS, _NEXT, _PASSAGE, _CLUSTER = 0.6, 0.3, 1.1, 0.15
_EXACT_WORD, _STOP_WORD, _WORD_PAIR = 1.5, 1.4, 1.0
_ASKED_ENTITY, _ANY_ENTITY = 1.5, 0.1
_LENGTH, _LATENESS = 0.6, 0.9
_MINOR, _FRAGMENT = 2.5, 1.2
_UNSEEN = 1.0

# Shorter sentences than this get no credit for being short.
_SHORT = 70


class Match(NamedTuple):
    start: int
    end: int
    clue: int


@dataclass(slots=True)
class Sentence:
    """A candidate for the snippet. `odds` is 1 for the best; entities that the query names are left out."""

    number: int
    start: int
    end: int
    odds: float
    matches: list[Match]
    entities: list[tuple[int, int, str]]


class _Totals(dict[int, float]):
    """The weight of a set of clues, which is given as bits."""

    def __init__(self, weights: list[float]) -> None:
        self._weights = weights

    def __missing__(self, clues: int) -> float:
        total = self[clues] = sum(weight for bit, weight in enumerate(self._weights) if clues >> bit & 1)
        return total


class Evidence:
    """Where a query's clues stand in a content, and what that says for each sentence."""

    def __init__(self, content: Content, query: Query, recogniser: Recogniser) -> None:
        self.content, self.query, self._recogniser = content, query, recogniser
        self.starts = starts = sentence_starts(content.text)
        self.clusters = cluster_starts(content.gaps)
        # Text without spaces says as much in half the characters.
        unspaced = not content.text.isascii() and content.text.count(" ") * 15 < len(content.text)
        self.density, self.ellipsis = (2, "…") if unspaced else (1, "… ")
        self._finder = Finder(content.text)
        self._matches: dict[int, list[Match]] = defaultdict(list)
        self._clues: dict[int, int] = defaultdict(int)
        self.weights: list[float] = []
        for number, clue in enumerate(query.clues):
            holders = set()
            for start, end in clue.find(self._finder, query.language):
                sentence = bisect_right(starts, start) - 1
                holders.add(sentence)
                if clue.shown:
                    self._matches[sentence].append(Match(start, end, number))
            for sentence in holders:
                self._clues[sentence] |= 1 << number
            self.weights.append(clue.weight * log(1 + len(starts) / (len(holders) + 0.5)) if holders else 0)
        self._total = _Totals(self.weights)
        self._whole = sum(self.weights) or 1
        # Long questions gather more evidence than short ones, but are not surer in proportion.
        self._scale = 1 / sqrt(self._whole)

    def best_sentences(self, count: int) -> list[Sentence]:
        """The likeliest sentences, best first; none if no clue was found."""
        scores = self._scores_in_context()
        shortlist = [self.sentence(number) for number in nlargest(count, scores, key=scores.__getitem__)]
        if not shortlist:
            return []
        for sentence in shortlist:
            scores[sentence.number] += self._score_of_wording(sentence)
        best = max(shortlist, key=lambda sentence: scores[sentence.number])
        for sentence in shortlist:
            unseen = self._total[self._clues[sentence.number] & ~self._clues[best.number]]
            behind = scores[best.number] - scores[sentence.number] - _UNSEEN * unseen / self._whole
            sentence.odds = 1 if sentence is best else min(exp(-max(behind, 0)), 0.95)
        return sorted(shortlist, key=lambda sentence: -sentence.odds)

    def sentence(self, number: int, odds: float = 0) -> Sentence:
        start, end = self.starts[number : number + 2]
        return Sentence(number, start, end, odds, self._matches.get(number, []), [])

    def matches_within(self, start: int, end: int) -> list[Span]:
        """The matches that lie wholly in this stretch, in order."""
        numbers = range(bisect_right(self.starts, start) - 1, bisect_right(self.starts, end))
        found = (match for number in numbers for match in self._matches.get(number, ()))
        return sorted((first, last) for first, last, _ in found if start <= first and last <= end)

    def boundary_before(self, offset: int) -> int:
        """The last boundary between sentences that is not past this offset."""
        return self.starts[bisect_right(self.starts, offset) - 1]

    def is_boundary(self, offset: int) -> bool:
        return self.boundary_before(offset) == offset

    def shown_length(self, start: int, end: int) -> int:
        """The characters that a stretch takes, with the ellipsis after each heading."""
        return end - start + len(self.ellipsis) * len(self.content.headings_within(start + 1, end))

    def _scores_in_context(self) -> dict[int, float]:
        content, starts, total, clues = self.content, self.starts, self._total, self._clues
        places = {}
        in_passage: dict[int, int] = defaultdict(int)
        in_cluster: dict[int, int] = defaultdict(int)
        for number in sorted(clues):
            passage = content.passage_at(starts[number])
            cluster = bisect_right(self.clusters, passage)
            places[number] = passage, cluster
            in_passage[passage] |= clues[number]
            in_cluster[cluster] |= clues[number]
        ordinary = reduce(or_, (found for each, found in in_passage.items() if each not in content.minor), 0)
        own_weight = _OWN * self._scale + _OWN_SHARE / self._whole
        scores = {}
        for number, (passage, cluster) in places.items():
            own, around = clues[number], in_passage[passage]
            if passage in content.minor and not own & ~ordinary:
                continue
            start, end = starts[number], starts[number + 1]
            context = _CLUSTER * total[in_cluster[cluster] & ~around]
            if lacking := around & ~own:
                context += (
                    _PASSAGE * total[lacking]
                    + _PREVIOUS * total[clues.get(number - 1, 0) & lacking]
                    + _NEXT * total[clues.get(number + 1, 0) & lacking]
                )
            score = own_weight * total[own] + self._scale * context - _LATENESS * number / len(starts)
            if end - start > _SHORT:
                score -= _LENGTH * log((end - start) / _SHORT)
            if passage in content.minor:
                score -= _MINOR
            elif not content.text.endswith(FULL_STOPS, start, end):
                score -= _FRAGMENT
            scores[number] = score
        return scores

    def _score_of_wording(self, sentence: Sentence) -> float:
        """What only a closer look shows: the query's own word forms and order, and entities."""
        query, start = self.query, sentence.start
        holds = f" {self._finder.folded[start : sentence.end]} ".__contains__
        wording = (
            _EXACT_WORD * sum(map(holds, query.exact_words))
            + _STOP_WORD * sum(map(holds, query.stop_words))
            + _WORD_PAIR * sum(map(holds, query.pairs))
        )
        for first, last, kind in self._recogniser(self.content.text[start : sentence.end].rstrip()):
            first, last = start + first, start + last
            if not any(match.start < last and first < match.end for match in sentence.matches):
                sentence.entities.append((first, last, kind))
        kinds = {kind for _, _, kind in sentence.entities}
        entities = _ASKED_ENTITY * (query.asks_for in kinds) + _ANY_ENTITY * bool(kinds)
        return query.weights.query * self._scale * wording + query.weights.entity * entities
