"""The search that was probably meant, when one of its words is in no document."""

from __future__ import annotations

from functools import partial

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.languages import composed, decomposed
from sgmlstore.ranking.occurrences import candidates_for
from sgmlstore.ranking.patterns import WordPattern, near_spellings
from sgmlstore.ranking.query import SearchQuery
from sgmlstore.ranking.word_index import all_words, frequencies, sample_of, words_like
from sgmlstore.storage.session import Session
from sgmlstore.text.search_terms import usual_edits
from sgmlstore.text.words import is_unspaced, word_spans

_SHORTEST = 3
# Each correction compares a word with the whole lexicon.
_MOST_CORRECTED = 10


def suggestion_for(session: Session, query: SearchQuery) -> str | None:
    """The search's text with each unknown word replaced by the nearest stored one, if there is any."""
    text, corrections = query.text, {}
    for start, end, word in _unknown_words(session, query)[:_MOST_CORRECTED]:
        if nearest := cache_of(session).keep(("nearest", word), partial(_nearest, session, word)):
            corrections[start, end] = nearest.capitalize() if text[start:end].istitle() else nearest
    for (start, end), nearest in sorted(corrections.items(), reverse=True):
        text = text[:start] + nearest + text[end:]
    return text if corrections else None


def _unknown_words(session: Session, query: SearchQuery) -> list[tuple[int, int, str]]:
    explained = {term for synonym in query.synonyms for term in synonym.of}
    candidates = candidates_for(session, query.patterns.values())
    found = []
    for term in query.wanted:
        if term in explained or len(candidates[query.patterns[term]].in_one_row):
            continue
        patterns, offset = query.patterns[term].words, term.span[0]
        for (start, end, word), pattern in zip(word_spans(query.written(term)), patterns, strict=False):
            if _may_be_misspelt(word, pattern) and not words_like(session, pattern):
                found.append((offset + start, offset + end, composed(word)))
    return found


def _may_be_misspelt(word: str, pattern: WordPattern) -> bool:
    return len(word) >= _SHORTEST and not (pattern.is_prefix or word.isdigit() or is_unspaced(word))


def _nearest(session: Session, word: str) -> str:
    """The commonest of the nearest stored words, with its accents. It is empty if none is near."""
    distances = near_spellings(word, all_words(session), usual_edits(word))
    if not distances:
        return ""
    fewest = min(distances.values())
    counts = frequencies(session, [decomposed(other) for other in distances if distances[other] == fewest])
    best = max(sorted(counts), key=counts.__getitem__)
    # The index has folded words, so the accents come from the text.
    written = [text[start:end].lower() for text, start, end in sample_of(session, best)]
    return max(sorted(set(written)), key=written.count, default=composed(best))
