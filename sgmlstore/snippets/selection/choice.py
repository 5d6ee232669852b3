"""Stage 4: the material of most worth that fits the budget, ellipses included."""

from collections.abc import Iterator
from itertools import chain

from sgmlstore.ranking.finding import Span
from sgmlstore.snippets.content.boundaries import LONGEST_SENTENCE, cut_at_word
from sgmlstore.snippets.content.content import Content
from sgmlstore.snippets.scoring.sentences import Evidence, Sentence
from sgmlstore.snippets.selection.packing import pack
from sgmlstore.snippets.selection.phrases import pieces_of

_LEAST_ODDS = 0.03
# What the sentences around the best one are worth, so that room to spare goes to its context.
_CONTEXT, _CONTEXT_OF_HEADING, _FADING = 0.1, 0.8, 0.9
# From this budget on, any sentence fits, and none is cut.
_AMPLE = LONGEST_SENTENCE + 50
# Whole sentences that fill this much of the budget are not followed by part of another.
_FULL_ENOUGH = 0.6


def default_length(content: Content) -> int:
    """A longer text has more clusters and gets a longer snippet."""
    return min(150 + 10 * len(content.clusters), 400) // content.density


def choose(evidence: Evidence, budget: int) -> list[Span]:
    """Spans of the content's text, in order. If the text has a match, so has one of them."""
    content = evidence.content
    best = evidence.best_sentences(max(evidence.query.style.shortlist, budget // 100))
    if not best:
        return _reading_on(content, content.lead(), budget)
    candidates = _candidates(evidence, best, budget)
    if budget >= _AMPLE:
        runs = _whole_sentences(content, candidates, budget)
    else:
        candidates.sort(key=lambda sentence: sentence.start)
        pieces = [piece for sentence in candidates for piece in pieces_of(sentence, evidence, budget)]
        runs = pack(pieces, budget, len(content.ellipsis), evidence.query.style.jump)
    matches = [match for sentence in best for match in sentence.matches]
    if matches and not any(start <= match.start < end for match in matches for start, end in runs):
        return _reading_on(content, matches[0].start, budget)
    return _topped_up(content, runs, budget) if runs else _reading_on(content, best[0].start, budget)


def _candidates(evidence: Evidence, best: list[Sentence], budget: int) -> list[Sentence]:
    """The best sentences and, if they leave room, those around the very best."""
    chosen: dict[int, Sentence] = {}
    size = 0
    for sentence in best:
        if size > evidence.query.style.choice * budget or sentence.odds < _LEAST_ODDS:
            break
        chosen[sentence.number] = sentence
        size += sentence.end - sentence.start
    context = budget - (best[0].end - best[0].start)
    for sentence in _context(evidence, best[0], budget):
        if context <= 0:
            break
        known = chosen.setdefault(sentence.number, sentence)
        known.odds = max(known.odds, sentence.odds)
        context -= sentence.end - sentence.start
    return list(chosen.values())


def _context(evidence: Evidence, best: Sentence, budget: int) -> Iterator[Sentence]:
    content = evidence.content
    odds = _CONTEXT_OF_HEADING if content.headings_within(best.end, best.end) else _CONTEXT
    # Prose is not followed into the next heading or table, unless there is room for everything.
    only_prose = content.is_prose(best.end) and budget < min(_AMPLE, len(content.text) - 1)
    for number in chain(range(best.number + 1, len(content.sentences) - 1), reversed(range(best.number))):
        if not content.passages[content.passage_at(content.sentences[number])].is_minor:
            sentence = evidence.sentence(number, odds)
            if only_prose and not content.is_prose(sentence.end):
                return
            yield sentence
            odds = max(odds * _FADING, _LEAST_ODDS / 10)


def _whole_sentences(content: Content, candidates: list[Sentence], budget: int) -> list[Span]:
    starts: set[int] = set()
    ends: set[int] = set()
    ellipsis = len(content.ellipsis)
    room = budget + ellipsis
    for sentence in sorted(candidates, key=lambda sentence: -sentence.odds):
        start, end = sentence.start, sentence.end
        joined = {start} & ends | {end} & starts
        length = content.shown_length(start, end) + ellipsis * (1 - len(joined))
        if length <= room:
            room -= length
            starts.add(start)
            ends.add(end)
    return list(zip(sorted(starts - ends), sorted(ends - starts), strict=True))


def _topped_up(content: Content, runs: list[Span], budget: int) -> list[Span]:
    """A snippet that leaves much of its room empty goes on into a sentence that did not fit whole."""
    *others, (start, end) = runs
    used = sum(content.shown_length(*run) + len(content.ellipsis) for run in runs)
    if used >= _FULL_ENOUGH * budget:
        return runs
    room = budget - used + content.shown_length(start, end) - len(content.ellipsis)
    longer = _reading_on(content, start, room)
    return others + longer if longer and longer[0][1] > end else runs


def _reading_on(content: Content, start: int, budget: int) -> list[Span]:
    """As much from here on as fits, up to the end of a sentence or at least of a word."""
    limit = start + budget - (0 if content.is_boundary(start) else len(content.ellipsis))
    for heading_end in content.headings_within(start + 1, limit):
        if heading_end <= limit:
            limit = max(limit - len(content.ellipsis), heading_end - 1)
    limit = min(limit, content.next_minor(start))
    if limit <= start:
        return []
    # The space after a last sentence is not shown; after a cut, one character goes to the ellipsis.
    end = content.sentences[content.sentence_at(limit + content.text.startswith((" ", "\n"), limit))]
    if end - start < (limit - start) * _FULL_ENOUGH:
        end = cut_at_word(content.text, start, limit - 1)
    return [(start, end)] if end > start else []
