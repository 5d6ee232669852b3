"""A MATCH's text as needles: each word with the stored words of its stem."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sgmlstore.dql.limits import MAX_SEARCH_TERMS
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.word_queries import Needle, Word
from sgmlstore.storage.session import Session
from sgmlstore.storage.settings import get_setting
from sgmlstore.storage.vocabulary import words_with_prefix
from sgmlstore.text.search_terms import DEFAULT_LANGUAGE, Term, parse_search, ranked_terms, stem, stem_prefix

_ALL = 2**31 - 1


class Wanted(NamedTuple):
    """An element matches if it has each of `all_of` and nothing of `none_of`."""

    all_of: tuple[Needle, ...]
    none_of: Needle
    # The terms that add to its score, and whether having one of them is all that `all_of` asks.
    ranked: tuple[Needle, ...] = ()
    is_all_ranked: bool = False


def _merged(needles: Iterable[Needle]) -> Needle:
    return Needle(tuple(dict.fromkeys(phrase for needle in needles for phrase in needle.phrases)))


def wanted_by(session: Session, text: str, more_words: Callable[[Sequence[str]], Iterable[str]]) -> Wanted:
    """`more_words` gives words that the vocabulary may lack, for some beginnings."""
    terms = parse_search(text)
    if len(terms) > MAX_SEARCH_TERMS:
        raise Mistake(f"the search has {len(terms):,} terms; the limit is {MAX_SEARCH_TERMS}")
    language = get_setting(session, "language", DEFAULT_LANGUAGE)
    stems = {term: stem(term.words[0], language) for term in terms if term.stemmed}
    extra = list(more_words([stem_prefix(each) for each in stems.values()])) if stems else []

    def needle(term: Term) -> Needle:
        if not term.stemmed:
            return Needle((tuple(map(Word, term.words)),))
        known = {term.words[0], *words_with_prefix(session, stem_prefix(stems[term]), _ALL), *extra}
        return Needle(tuple((Word(word),) for word in sorted(known) if stem(word, language) == stems[term]))

    needles = {term: needle(term) for term in terms}
    required = tuple(dict.fromkeys(needles[term] for term in terms if term.sign == "+"))
    plain = _merged(needles[term] for term in terms if not term.sign)
    ranked = tuple(dict.fromkeys(needles[term] for term in ranked_terms(terms)))
    return Wanted(
        required or (plain,),
        _merged(needles[term] for term in terms if term.sign == "-"),
        ranked,
        not required and _merged(ranked) == plain,
    )
