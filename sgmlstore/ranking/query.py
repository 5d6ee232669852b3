"""A search as it is understood: its terms, less stop words, with their synonyms."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial

from sgmlstore.errors import Error
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.languages import composed, stop_words
from sgmlstore.ranking.patterns import Pattern, pattern_of
from sgmlstore.ranking.settings import Weights, language_of, weights_of
from sgmlstore.ranking.synonyms import Synonym, synonyms_of
from sgmlstore.ranking.word_index import sample_of
from sgmlstore.storage.session import Session
from sgmlstore.text.search_terms import Term, parse_search

# About what the analysis of a search takes in memory.
BYTES_FOR_A_CHARACTER = 500
_LONGEST_OPTION = 12
_IDENTIFIER = re.compile(r"[^\W_][_.][^\W_]")


@dataclass(frozen=True, eq=False)
class SearchQuery:
    """Its `str` says in words how the search was read."""

    text: str
    language: str
    weights: Weights
    terms: tuple[Term, ...]
    ignored: tuple[Term, ...] = ()  # stop words
    synonyms: tuple[Synonym, ...] = ()

    @cached_property
    def wanted(self) -> list[Term]:
        """The terms that a hit may or must have."""
        return [term for term in self.terms if term.sign != "-"]

    @cached_property
    def patterns(self) -> dict[Term, Pattern]:
        """For every term and synonym."""
        terms = *self.terms, *(synonym.term for synonym in self.synonyms)
        return {term: pattern_of(term, self.language) for term in terms}

    @cached_property
    def sought(self) -> list[Pattern]:
        """What to highlight: the wanted terms and their synonyms."""
        terms = *self.wanted, *(synonym.term for synonym in self.synonyms)
        return list(dict.fromkeys(self.patterns[term] for term in terms))

    def written(self, term: Term) -> str:
        return self.text[slice(*term.span)]

    def __str__(self) -> str:
        required, optional, excluded = (
            [self._described(term) for term in self.terms if term.sign == sign] for sign in ("+", "", "-")
        )
        parts = {
            "all of": required,
            "ranked higher with" if required else "any of": optional,
            "none of": excluded,
            "synonyms": [" ".join(synonym.term.words) for synonym in self.synonyms],
            "ignored": list(map(self.written, self.ignored)),
        }
        return "; ".join(f"{label}: {', '.join(each)}" for label, each in parts.items() if each) or "no words"

    def _described(self, term: Term) -> str:
        written = self.written(term)
        if term.near:
            return f'"{written}"~{term.gap}'
        if term.edits:
            return f"{written}~{term.edits}"
        written += "*" * term.prefix
        return written if len(term.words) == 1 and (term.stemmed or term.prefix) else f'"{written}"'


def read_query(
    session: Session, text: str, *, plain: bool = False, exact: bool = False, compounds: bool = False
) -> SearchQuery:
    """With `plain` no character is an operator. With `exact` words count only as they are written.

    With `exact` or `compounds`, `o'clock` and `mod_ssl` are phrases.
    """
    if not isinstance(text, str):
        raise Error(f"the words to look for must be a string, not {type(text).__name__}")
    options = text, plain, exact, exact or compounds
    size = BYTES_FOR_A_CHARACTER * len(text)
    return cache_of(session).keep(("query", options), partial(_read_query, session, *options), lambda _: size)


def _read_query(session: Session, text: str, plain: bool, exact: bool, compounds: bool) -> SearchQuery:
    language, weights = language_of(session), weights_of(session)
    parsed = parse_search(text, plain=plain, exact=exact, compounds=compounds)
    terms = [_unless_option(session, term) for term in parsed]
    listed = stop_words(language)
    ignored = [
        term for term in terms if term.is_plain_word and composed(text[slice(*term.span)]).lower() in listed
    ]
    if len(ignored) == sum(term.sign != "-" for term in terms):
        ignored = []
    dropped = set(ignored)
    kept = tuple(term for term in terms if term not in dropped)
    if exact:
        return SearchQuery(text, language, weights, tuple(map(_as_written, kept)), tuple(ignored))
    open_terms = [term for term in terms if term.sign != "-" and not (term.is_quoted or term.prefix)]
    synonyms = synonyms_of(session, open_terms, language) if weights.related else ()
    synonyms = tuple(
        Synonym(term, sources)
        for term, of in synonyms
        if (sources := tuple(t for t in of if t not in dropped))
    )
    kept += () if compounds else _identifiers(text, plain, set(terms))
    return SearchQuery(text, language, weights, kept, tuple(ignored), synonyms)


def _identifiers(text: str, plain: bool, known: set[Term]) -> tuple[Term, ...]:
    """`shared_buffers` and `9.6` as phrases, so that the whole outranks its scattered parts."""
    joined = parse_search(text, plain=plain, compounds=True) if _IDENTIFIER.search(text) else ()
    return tuple(
        term
        for term in joined
        if term not in known and not term.sign and _IDENTIFIER.search(text, *term.span)
    )


def _as_written(term: Term) -> Term:
    return replace(term, stemmed=False, accented=() if term.edits else term.accented)


def _unless_option(session: Session, term: Term) -> Term:
    """Reads `-xzf` as an option, not an exclusion, if most documents write the word after a hyphen."""
    word = term.words[0]
    if term.sign != "-" or not term.stemmed or not word.isascii() or len(word) > _LONGEST_OPTION:
        return term
    before = [text[max(0, start - 2) : start] for text, start, _ in sample_of(session, word)]
    options = sum(each.endswith("-") and not each[:-1].isalnum() for each in before)
    return replace(term, sign="", is_option=True) if 2 * options > len(before) else term
