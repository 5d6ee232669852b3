"""A sentence's worth, shared out among its phrases."""

from bisect import bisect_right
from itertools import pairwise
from math import exp
from operator import mul

from sgmlstore.ranking.finding import Span
from sgmlstore.snippets.content.boundaries import phrase_starts
from sgmlstore.snippets.scoring.sentences import Evidence, Sentence
from sgmlstore.snippets.selection.packing import Piece

# Log-odds that a phrase holds the answer.
_NEAR_MATCHES, _NEAR_TERM_AFTER, _AFTER_TERM_BEFORE, _IS_MATCH = 2.2, 2.0, 1.0, -1.5
_ASKED_ENTITY, _ANY_ENTITY = 2.2, 0.7
# The distances, in characters of English, over which nearness fades.
_FAR, _NEAR = 80, 20

# A shorter sentence says too little to be worth as much as its odds.
_FULL_SENTENCE = 50
# For keywords, a sentence that takes at most this much of the budget is never cut.
_WHOLE = 0.6


def pieces_of(sentence: Sentence, evidence: Evidence, budget: int) -> list[Piece]:
    """The parts of a sentence, each worth its chance of holding the answer, and its matches."""
    content, weights, style = evidence.content, evidence.weights, evidence.query.style
    cuts = _cuts(sentence, evidence, budget)
    starts = [start for start, _ in cuts]
    spans = list(pairwise([*starts, sentence.end]))
    odds = [(end - start) ** 0.8 for start, end in spans]
    if style.seeks_answer:
        odds = list(map(mul, odds, map(exp, _log_odds(sentence, evidence, spans))))
    worth = sentence.odds * min(1, content.density * (sentence.end - sentence.start) / _FULL_SENTENCE)
    share = worth / sum(odds)
    pieces = [
        Piece(start, end, end - start, each * share) for each, (start, end) in zip(odds, spans, strict=True)
    ]
    pieces[-1].length = content.shown_length(*spans[-1])
    for (before, after), (_, at_clause) in zip(pairwise(pieces), cuts[1:], strict=True):
        before.cut_after = after.cut_before = style.clause_cut if at_clause else style.phrase_cut
    # Only a term's first match counts: to see it again tells the reader nothing more.
    firsts = {match.keyword: match.start for match in reversed(sentence.matches)}
    whole = sum(weights[keyword] for keyword in firsts)
    for keyword, start in firsts.items():
        pieces[bisect_right(starts, start) - 1].worth += worth * style.matches * weights[keyword] / whole
    return pieces


def _cuts(sentence: Sentence, evidence: Evidence, budget: int) -> list[tuple[int, bool]]:
    """Where a sentence may be cut. Without an answer to reach, only a long one is, and into long parts."""
    content = evidence.content
    if evidence.query.style.seeks_answer:
        return phrase_starts(content.text, sentence.start, sentence.end)
    if not sentence.matches or sentence.end - sentence.start <= _WHOLE * budget:
        return [(sentence.start, True)]
    least = min(_FULL_SENTENCE // content.density, budget // 3)
    first, *others = phrase_starts(content.text, sentence.start, sentence.end)
    cuts = [first]
    for start, at_clause in others:
        if start - cuts[-1][0] >= (least // 2 if at_clause else least) and sentence.end - start >= least // 2:
            cuts.append((start, at_clause))
    return cuts


def _log_odds(sentence: Sentence, evidence: Evidence, phrases: list[Span]) -> list[float]:
    query, weights = evidence.query, evidence.weights
    places: dict[int, list[Span]] = {}
    for start, end, keyword in sentence.matches:
        places.setdefault(keyword, []).append((start, end))
    whole = sum(weights[keyword] for keyword in places)
    matched = {offset for start, end, _ in sentence.matches for offset in range(start, end)}
    logs = []
    for start, end in phrases:
        value = _IS_MATCH * len(matched.intersection(range(start, end))) / (end - start)
        for keyword, spans in places.items():
            distance = evidence.content.density * max(
                0, min([max(start - last, first - end) for first, last in spans])
            )
            value += _NEAR_MATCHES * weights[keyword] / whole * exp(-distance / _FAR)
            if keyword == query.term_after:
                value += _NEAR_TERM_AFTER * exp(-distance / _NEAR)
            elif keyword == query.term_before and spans[0][0] < end:
                value += _AFTER_TERM_BEFORE * exp(-distance / _NEAR)
        kinds = {kind for first, _, kind in sentence.entities if start <= first < end}
        entities = _ASKED_ENTITY * (query.asks_for in kinds) + _ANY_ENTITY * bool(kinds)
        logs.append(value + query.weights.entity * entities)
    return logs
