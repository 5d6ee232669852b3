"""A sentence's worth, shared out among its phrases."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from math import exp
from operator import mul

from sgmlstore.snippets.boundaries import phrase_starts
from sgmlstore.snippets.finding import Span
from sgmlstore.snippets.packing import Piece
from sgmlstore.snippets.query import Query
from sgmlstore.snippets.sentences import Evidence, Sentence

# Log-odds that a phrase holds the answer.
_NEAR_MATCHES, _NEAR_TERM_AFTER, _AFTER_TERM_BEFORE, _IS_MATCH = 2.2, 2.0, 1.0, -1.5
_ASKED_ENTITY, _ANY_ENTITY = 2.2, 0.7
# The distances, in characters of English, over which nearness fades.
_FAR, _NEAR = 80, 20

# A shorter sentence says too little to be worth as much as its odds.
_FULL_SENTENCE = 50


@dataclass(frozen=True, slots=True)
class Style:
    """How to trade coverage for fluency. The best sentence is worth 1."""

    matches: float  # what showing a sentence's matches adds to its worth
    clause_cut: float
    phrase_cut: float
    jump: float  # the price of a further stretch of the text
    choice: float  # how many budgets' worth of sentences are considered


# A question has one answer, and a cut may pay to reach it. Keywords want their words in fluent context.
_FOR_QUESTIONS = Style(matches=0.12, clause_cut=0.015, phrase_cut=0.05, jump=0.1, choice=3)
_FOR_KEYWORDS = Style(matches=1, clause_cut=0.15, phrase_cut=0.3, jump=0.6, choice=1.5)


def style_of(query: Query) -> Style:
    return _FOR_QUESTIONS if query.is_question else _FOR_KEYWORDS


def phrases_of(sentence: Sentence, evidence: Evidence) -> list[Piece]:
    """The phrases of a sentence, each worth its chance of holding the answer, and its matches."""
    weights, style = evidence.weights, style_of(evidence.query)
    boundaries = phrase_starts(evidence.content.text, sentence.start, sentence.end)
    starts = [start for start, _ in boundaries]
    spans = list(pairwise([*starts, sentence.end]))
    odds = [(end - start) ** 0.8 for start, end in spans]
    if evidence.query.is_question:
        odds = list(map(mul, odds, map(exp, _log_odds(sentence, evidence, spans))))
    worth = sentence.odds * min(1, evidence.density * (sentence.end - sentence.start) / _FULL_SENTENCE)
    share = worth / sum(odds)
    pieces = [
        Piece(start, end, end - start, each * share) for each, (start, end) in zip(odds, spans, strict=True)
    ]
    pieces[-1].length = evidence.shown_length(*spans[-1])
    for (before, after), (_, at_clause) in zip(pairwise(pieces), boundaries[1:], strict=True):
        before.cut_after = after.cut_before = style.clause_cut if at_clause else style.phrase_cut
    # Only a term's first match counts: to see it again tells the reader nothing more.
    firsts = {match.clue: match.start for match in reversed(sentence.matches)}
    for clue, start in firsts.items():
        share = weights[clue] / sum(weights[each] for each in firsts)
        pieces[bisect_right(starts, start) - 1].worth += worth * style.matches * share
    return pieces


def _log_odds(sentence: Sentence, evidence: Evidence, phrases: list[Span]) -> list[float]:
    query, weights = evidence.query, evidence.weights
    places: dict[int, list[Span]] = {}
    for start, end, clue in sentence.matches:
        places.setdefault(clue, []).append((start, end))
    whole = sum(weights[clue] for clue in places)
    matched = {offset for start, end, _ in sentence.matches for offset in range(start, end)}
    logs = []
    for start, end in phrases:
        value = _IS_MATCH * len(matched.intersection(range(start, end))) / (end - start)
        for clue, spans in places.items():
            distance = evidence.density * max(
                0, min([max(start - last, first - end) for first, last in spans])
            )
            value += _NEAR_MATCHES * weights[clue] / whole * exp(-distance / _FAR)
            if clue == query.term_after:
                value += _NEAR_TERM_AFTER * exp(-distance / _NEAR)
            elif clue == query.term_before and spans[0][0] < end:
                value += _AFTER_TERM_BEFORE * exp(-distance / _NEAR)
        kinds = {kind for first, _, kind in sentence.entities if start <= first < end}
        entities = _ASKED_ENTITY * (query.asks_for in kinds) + _ANY_ENTITY * bool(kinds)
        logs.append(value + query.weights.entity * entities)
    return logs
