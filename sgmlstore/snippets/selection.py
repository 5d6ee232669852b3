"""Stage 4: the material of most worth that fits the budget, ellipses included."""

from collections.abc import Iterator
from itertools import chain

from sgmlstore.snippets.boundaries import LONGEST_SENTENCE, cut_at_word
from sgmlstore.snippets.finding import Span
from sgmlstore.snippets.packing import pack
from sgmlstore.snippets.phrases import phrases_of, style_of
from sgmlstore.snippets.sentences import Evidence, Sentence

_SHORTLIST = 6
_LEAST_ODDS = 0.03
# What the sentences around the best one are worth, so that room to spare goes to its context.
_CONTEXT, _CONTEXT_OF_HEADING, _FADING = 0.1, 0.8, 0.9
# From this budget on, any sentence fits, and none is cut.
_AMPLE = LONGEST_SENTENCE + 50
# Whole sentences that fill this much of the budget are not followed by part of another.
_FULL_ENOUGH = 0.6


def default_length(evidence: Evidence) -> int:
    """A longer text has more clusters and gets a longer snippet."""
    return min(150 + 10 * len(evidence.clusters), 400) // evidence.density


def choose(evidence: Evidence, budget: int) -> list[Span]:
    """Stretches of the content's text, in order. If the text has a match, so has one of them."""
    best = evidence.best_sentences(max(_SHORTLIST, budget // 100))
    if not best:
        return _reading_on(evidence, evidence.content.lead(), budget)
    candidates = _candidates(evidence, best, budget)
    if budget >= _AMPLE:
        runs = _whole_sentences(evidence, candidates, budget)
    else:
        candidates.sort(key=lambda sentence: sentence.start)
        pieces = [piece for sentence in candidates for piece in phrases_of(sentence, evidence)]
        runs = pack(pieces, budget, len(evidence.ellipsis), style_of(evidence.query).jump)
    matches = [match for sentence in best for match in sentence.matches]
    if matches and not any(start <= match.start < end for match in matches for start, end in runs):
        return _reading_on(evidence, matches[0].start, budget)
    return runs or _reading_on(evidence, best[0].start, budget)


def _candidates(evidence: Evidence, best: list[Sentence], budget: int) -> list[Sentence]:
    """The best sentences and, if they leave room, those around the very best."""
    chosen: dict[int, Sentence] = {}
    size = 0
    for sentence in best:
        if size > style_of(evidence.query).choice * budget or sentence.odds < _LEAST_ODDS:
            break
        chosen[sentence.number] = sentence
        size += sentence.end - sentence.start
    context = budget - (best[0].end - best[0].start)
    for sentence in _context(evidence, best[0]):
        if context <= 0:
            break
        sentence = chosen.setdefault(sentence.number, sentence)
        context -= sentence.end - sentence.start
    return list(chosen.values())


def _context(evidence: Evidence, best: Sentence) -> Iterator[Sentence]:
    odds = _CONTEXT_OF_HEADING if evidence.content.headings_within(best.end, best.end) else _CONTEXT
    for number in chain(range(best.number + 1, len(evidence.starts) - 1), reversed(range(best.number))):
        if evidence.content.passage_at(evidence.starts[number]) not in evidence.content.minor:
            yield evidence.sentence(number, odds)
            odds *= _FADING


def _whole_sentences(evidence: Evidence, candidates: list[Sentence], budget: int) -> list[Span]:
    starts: set[int] = set()
    ends: set[int] = set()
    ellipsis = len(evidence.ellipsis)
    room = budget + ellipsis
    for sentence in sorted(candidates, key=lambda sentence: -sentence.odds):
        start, end = sentence.start, sentence.end
        joined = {start} & ends | {end} & starts
        length = evidence.shown_length(start, end) + ellipsis * (1 - len(joined))
        if length <= room:
            room -= length
            starts.add(start)
            ends.add(end)
    return list(zip(sorted(starts - ends), sorted(ends - starts), strict=True))


def _reading_on(evidence: Evidence, start: int, budget: int) -> list[Span]:
    """As much from here on as fits, up to the end of a sentence or at least of a word."""
    content = evidence.content
    limit = start + budget - (0 if evidence.is_boundary(start) else len(evidence.ellipsis))
    limit -= len(evidence.ellipsis) * len(content.headings_within(start + 1, limit))
    limit = min(limit, content.next_minor(start))
    # The space after a last sentence is not shown; after a cut, one character goes to the ellipsis.
    end = evidence.boundary_before(limit + content.text.startswith((" ", "\n"), limit))
    if end - start < (limit - start) * _FULL_ENOUGH:
        end = cut_at_word(content.text, start, limit - 1)
    return [(start, end)] if end > start else []
