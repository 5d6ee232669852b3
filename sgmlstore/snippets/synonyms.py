"""Related words: Solr's synonyms format, and the table that holds them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, bindparam, delete, select

from sgmlstore.errors import ReadError
from sgmlstore.storage.constants import LAST_CHARACTER
from sgmlstore.storage.tables import Tables
from sgmlstore.text.search_terms import Term, parse_search, stem, stem_prefix
from sgmlstore.text.words import is_unspaced, words

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# A line relates each of its entries to each other one, so its cost is their number squared.
MOST_ENTRIES = 200
LONGEST_ENTRY = 200
_MOST_RELATED = 100

_ESCAPED = re.compile(r"\\([\\,=>#])")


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


def related_terms(session: Session, query: str, language: str) -> tuple[Term, ...]:
    """What the words and phrases of a query suggest, whatever their inflection."""
    if not session.fetch(session.database.statement(_any)):
        return ()
    unwanted = {word for term in parse_search(query) if term.sign == "-" for word in term.words}
    stems = [stem(word, language) for word in words(query)[:_MOST_RELATED] if word not in unwanted]
    asked = f" {' '.join(stems)} "
    found: dict[Term, None] = {}
    for prefix in dict.fromkeys(map(stem_prefix, stems)):
        bounds = {"low": prefix, "high": prefix + LAST_CHARACTER}
        for entry, related in session.fetch(session.database.statement(_between), bounds):
            if f" {' '.join(stem(word, language) for word in entry.split())} " in asked:
                phrase = tuple(related.split())
                found[Term(phrase, stemmed=len(phrase) == 1 and not is_unspaced(related))] = None
    return tuple(islice(found, _MOST_RELATED))
