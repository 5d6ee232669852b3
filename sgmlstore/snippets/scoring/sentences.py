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

from sgmlstore.ranking.finding import Span
from sgmlstore.snippets.content.content import Content
from sgmlstore.snippets.scoring.entities import Recogniser, entities_of
from sgmlstore.snippets.scoring.query import SnippetQuery

# Log-odds that a sentence holds the answer; benchmarks/snippets.py measures what they achieve.
_OWN, _OWN_SHARE = 2.0, 3.0
_PREVIOUS, _NEXT, _PASSAGE, _CLUSTER = 0.6, 0.3, 1.1, 0.15
_EXACT_WORD, _STOP_WORD, _WORD_PAIR = 1.5, 1.4, 1.0
_ASKED_ENTITY, _ANY_ENTITY = 2.2, 0.1
_LENGTH, _LATENESS = 0.6, 0.9
_MINOR, _FRAGMENT = 2.5, 1.2

# Shorter sentences than this get no credit for being short.
_SHORT = 70


class Match(NamedTuple):
    start: int
    end: int
    keyword: int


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
    """The weight of a set of keywords, which is given as bits."""

    def __init__(self, weights: list[float]) -> None:
        self._weights = weights

    def __missing__(self, keywords: int) -> float:
        total = self[keywords] = sum(
            weight for bit, weight in enumerate(self._weights) if keywords >> bit & 1
        )
        return total


class KeywordSpans(NamedTuple):
    """Where a query's keywords stand in a content."""

    of_keywords: list[list[Span]]
    shown: list[Span]  # of the keywords that are highlighted, in order


def find_keywords(content: Content, query: SnippetQuery) -> KeywordSpans:
    found = [content.finder.find(keyword.pattern) for keyword in query.keywords]
    shown = [
        span for keyword, spans in zip(query.keywords, found, strict=True) if keyword.shown for span in spans
    ]
    return KeywordSpans(found, sorted(shown))


class Evidence:
    """What the matches in a content say for each of its sentences."""

    def __init__(
        self, content: Content, query: SnippetQuery, spans: KeywordSpans, recogniser: Recogniser
    ) -> None:
        self.content, self.query, self._recogniser = content, query, recogniser
        starts = content.sentences
        self._matches: dict[int, list[Match]] = defaultdict(list)
        self._keywords: dict[int, int] = defaultdict(int)
        self.weights: list[float] = []
        for number, keyword in enumerate(query.keywords):
            holders = set()
            for start, end in spans.of_keywords[number]:
                sentence = bisect_right(starts, start) - 1
                holders.add(sentence)
                if keyword.shown:
                    self._matches[sentence].append(Match(start, end, number))
            for sentence in holders:
                self._keywords[sentence] |= 1 << number
            self.weights.append(
                keyword.weight * log(1 + len(starts) / (len(holders) + 0.5)) if holders else 0
            )
        self._total = _Totals(self.weights)
        self._whole = sum(self.weights) or 1
        # Long questions gather more evidence than short ones, but are not surer in proportion.
        self._scale = 1 / sqrt(self._whole)

    def best_sentences(self, count: int) -> list[Sentence]:
        """The likeliest sentences, best first; none if no keyword was found."""
        scores = self._scores_in_context()
        shortlist = [self.sentence(number) for number in nlargest(count, scores, key=scores.__getitem__)]
        if not shortlist:
            return []
        for sentence in shortlist:
            scores[sentence.number] += self._score_of_wording(sentence)
        best = max(shortlist, key=lambda sentence: scores[sentence.number])
        for sentence in shortlist:
            unseen = self._total[self._keywords[sentence.number] & ~self._keywords[best.number]]
            behind = (
                scores[best.number]
                - scores[sentence.number]
                - self.query.style.novelty * unseen / self._whole
            )
            sentence.odds = (
                1 if sentence is best else min(exp(-self.query.style.sureness * max(behind, 0)), 0.95)
            )
        shortlist.sort(key=lambda sentence: -sentence.odds)
        for better, sentence in enumerate(shortlist):
            sentence.odds *= self.query.style.repetition ** min(better, 3)
        return shortlist

    def sentence(self, number: int, odds: float = 0) -> Sentence:
        start, end = self.content.sentences[number : number + 2]
        return Sentence(number, start, end, odds, self._matches.get(number, []), [])

    def _scores_in_context(self) -> dict[int, float]:
        content, starts, total, keywords = self.content, self.content.sentences, self._total, self._keywords
        passages, places = content.passages, {}
        in_passage: dict[int, int] = defaultdict(int)
        in_cluster: dict[int, int] = defaultdict(int)
        for number in sorted(keywords):
            passage = content.passage_at(starts[number])
            cluster = bisect_right(content.clusters, passage)
            places[number] = passage, cluster
            in_passage[passage] |= keywords[number]
            in_cluster[cluster] |= keywords[number]
        ordinary = reduce(
            or_, (found for each, found in in_passage.items() if not passages[each].is_minor), 0
        )
        own_weight = _OWN * self._scale + _OWN_SHARE / self._whole
        scores = {}
        for number, (passage, cluster) in places.items():
            own, around = keywords[number], in_passage[passage]
            if passages[passage].is_minor and not own & ~ordinary:
                continue
            start, end = starts[number], starts[number + 1]
            context = _CLUSTER * total[in_cluster[cluster] & ~around]
            if lacking := around & ~own:
                context += (
                    _PASSAGE * total[lacking]
                    + _PREVIOUS * total[keywords.get(number - 1, 0) & lacking]
                    + _NEXT * total[keywords.get(number + 1, 0) & lacking]
                )
            score = own_weight * total[own] + self._scale * context - _LATENESS * number / len(starts)
            if end - start > _SHORT:
                score -= _LENGTH * log((end - start) / _SHORT)
            if passages[passage].is_minor:
                score -= _MINOR
            elif not content.is_prose(end):
                score -= _FRAGMENT
            scores[number] = score
        return scores

    def _score_of_wording(self, sentence: Sentence) -> float:
        """What only a closer look shows: the query's own word forms and order, and entities."""
        query, start = self.query, sentence.start
        holds = f" {self.content.finder.folded[start : sentence.end]} ".__contains__
        wording = (
            _EXACT_WORD * sum(map(holds, query.exact_words))
            + _STOP_WORD * sum(map(holds, query.stop_words))
            + _WORD_PAIR * sum(map(holds, query.pairs))
        )
        for first, last, kind in entities_of(
            self.content.text[start : sentence.end].rstrip(), self._recogniser
        ):
            first, last = start + first, start + last
            if not any(match.start < last and first < match.end for match in sentence.matches):
                sentence.entities.append((first, last, kind))
        kinds = {kind for _, _, kind in sentence.entities}
        entities = _ASKED_ENTITY * (query.asks_for in kinds) + _ANY_ENTITY * bool(kinds)
        return query.weights.query * self._scale * wording + query.weights.entity * entities
