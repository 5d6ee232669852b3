"""Synonyms: Solr's synonyms format, and the table that holds them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Select, bindparam, delete, select

from sgmlstore.errors import ReadError
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.languages import decomposed, stem, stem_beginnings
from sgmlstore.storage.constants import LAST_CHARACTER
from sgmlstore.storage.tables import Tables
from sgmlstore.text.search_terms import Term
from sgmlstore.text.words import is_unspaced, words

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# A line relates each of its entries to each other one, so its cost is their number squared.
MOST_ENTRIES = 200
LONGEST_ENTRY = 200
_MOST_SYNONYMS = 100
_MOST_WORDS_LOOKED_UP = 100

_ESCAPED = re.compile(r"\\([\\,=>#])")


class Synonym(NamedTuple):
    term: Term
    of: tuple[Term, ...]  # the terms of the search that it may stand for


def parse_synonyms(lines: Iterable[str], file: str = "") -> Iterator[tuple[str, str]]:
    """Each word or phrase, folded, with one that it suggests: `a, b, c` both ways, `a, b => c` one way."""
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        # The tokenizer drops punctuation, so an escaped comma or arrow only has to stop being syntax.
        sides = [_entries(side) for side in _ESCAPED.sub(" ", line).split("=>")]
        if len(sides) > 2:
            raise ReadError("a line of synonyms may have only one =>", file, number)
        if len(sides) == 2 and not all(sides):
            raise ReadError("=> needs words on both sides", file, number)
        if any(len(side) > MOST_ENTRIES for side in sides):
            raise ReadError(f"a list of synonyms may have at most {MOST_ENTRIES} entries", file, number)
        if any(len(entry) > LONGEST_ENTRY for side in sides for entry in side):
            raise ReadError(f"a synonym may have at most {LONGEST_ENTRY} characters", file, number)
        yield from ((word, other) for word in sides[0] for other in sides[-1] if word != other)


def _entries(side: str) -> list[str]:
    return [entry for entry in (" ".join(words(part)) for part in side.split(",")) if entry]


def store_synonyms(session: Session, pairs: set[tuple[str, str]], replace: bool) -> None:
    table = session.database.tables.related_word
    if replace:
        session.connection.execute(delete(table))
    else:
        pairs = pairs.difference(all_synonyms(session))
    session.copy(table, ("word", "related"), sorted(pairs))


def _all(tables: Tables) -> Select[Any]:
    return select(tables.related_word).order_by(*tables.related_word.c)


def _any(tables: Tables) -> Select[Any]:
    return select(tables.related_word.c.word).limit(1)


def _between(tables: Tables) -> Select[Any]:
    word = tables.related_word.c.word
    return _all(tables).where(word >= bindparam("low"), word <= bindparam("high"))


def all_synonyms(session: Session) -> list[tuple[str, str]]:
    return [(word, related) for word, related in session.fetch(session.database.statement(_all))]


def synonyms_of(session: Session, terms: Sequence[Term], language: str) -> tuple[Synonym, ...]:
    """What the words of a search suggest, alone or side by side, whatever their inflection."""
    if not cache_of(session).keep("has synonyms", lambda: session.fetch(session.database.statement(_any))):
        return ()
    sought = _words_in_order(terms)[:_MOST_WORDS_LOOKED_UP]
    stems = [stem(word, language) for word, _ in sought]
    found: dict[Term, dict[Term, None]] = {}
    prefixes = {decomposed(beginning) for each in stems for beginning in stem_beginnings(each, language)}
    for prefix in sorted(prefixes | {word for word, _ in sought}):
        bounds = {"low": prefix, "high": prefix + LAST_CHARACTER}
        for entry, related in session.fetch(session.database.statement(_between), bounds):
            wanted, phrase = [stem(word, language) for word in entry.split()], tuple(related.split())
            synonym = Term(phrase, stemmed=len(phrase) == 1 and not is_unspaced(related))
            for start in range(len(stems)):
                if stems[start : start + len(wanted)] == wanted:
                    sources = (term for _, holders in sought[start : start + len(wanted)] for term in holders)
                    found.setdefault(synonym, {}).update(dict.fromkeys(sources))
    return tuple(Synonym(term, tuple(sources)) for term, sources in found.items())[:_MOST_SYNONYMS]


def _words_in_order(terms: Sequence[Term]) -> list[tuple[str, list[Term]]]:
    """Each word with the terms that have it. Pairs of unspaced characters overlap by one."""
    found: list[tuple[str, list[Term]]] = []
    reached = 0
    for term in terms:
        overlaps = term.span[0] < reached and found[-1][0] == term.words[0]
        if overlaps:
            found[-1][1].append(term)
        found += [(word, [term]) for word in term.words[overlaps:]]
        reached = term.span[1]
    return found
