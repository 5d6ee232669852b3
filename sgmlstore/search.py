"""Ranked search: DQL's MATCH and SCORE(), with a title and a snippet for each hit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sgmlstore.dql.lexemes import NAME, quoted
from sgmlstore.errors import Error, NotFound, QueryError
from sgmlstore.snippets.api import Recogniser, Snippet, StoredElement, Summariser
from sgmlstore.storage.element import Element
from sgmlstore.text.search_terms import without_stop_words

if TYPE_CHECKING:
    from sgmlstore.storage.database import Database

_PARTS_OF_A_NAME = 3
_INSIDE = "AND ID(x) > :start AND ID(x) < :stop"
_WRITTEN_NAME = re.compile(f'{NAME}|"[^"]+"')


@dataclass(frozen=True, slots=True)
class Hit:
    """`title` is the element's own, or that of the nearest element around it; `document` is a name."""

    element: Element
    score: float
    snippet: Snippet
    title: str | None
    document: str
    path: str


def search(
    database: Database,
    run_query: Callable[..., Iterable[Any]],
    words: str,
    *,
    within: str | None = None,
    limit: int = 10,
    offset: int = 0,
    length: int | None = None,
    entities: Recogniser | None = None,
) -> list[Hit]:
    """The elements named `within`, or else the documents, that best match, the best first."""
    if not isinstance(words, str):
        raise Error(f"the words to look for must be a string, not {type(words).__name__}")
    if not isinstance(within, str | None):
        raise Error(f"within must be an element's name, not {type(within).__name__}")
    for name, count in ("limit", limit), ("offset", offset):
        if type(count) is not int or not 0 <= count <= 2**62:
            raise Error(f"{name} must be a whole number from 0 to 2**62, not {count!r}")
    sought = without_stop_words(words)

    def best(source: str, where: str = "", **values: int) -> list[Any]:
        dql = f"SELECT ID(x), SCORE() FROM {source} x WHERE x MATCH :words {where} ORDER BY 2 DESC"
        try:
            return list(run_query(f"{dql} LIMIT :n OFFSET :skip", {"words": sought, **values}))
        except QueryError as error:
            raise QueryError(error.cause) from None  # the caller wrote no DQL to point into

    def hit(summariser: Summariser, stored: StoredElement, parts: Sequence[int] = ()) -> Hit:
        snippet, (title, path) = summariser.snippet(stored, parts), stored.title_and_path()
        return Hit(
            Element(database, stored.id), scores[stored.id], snippet, title, stored.document.name, path
        )

    scores: dict[int, float] = dict(map(tuple, best(_source(within), n=limit, skip=offset)))
    hits: dict[int, Hit] = {}
    large = []
    with database.read() as session:
        summariser = Summariser(session, words, length, entities)
        for element_id in scores:
            with suppress(NotFound):  # deleted since it was ranked
                stored = summariser.element(element_id)
                if names := stored.part_names():
                    large.append((element_id, stored.last_id, names))
                else:
                    hits[element_id] = hit(summariser, stored)
    # Ranked between sessions: threads that each held one connection and waited for another would deadlock.
    for element_id, last_id, names in large:
        parts = []
        for name in names:
            with suppress(QueryError):  # the last element of that name was deleted meanwhile
                parts += best(
                    quoted(name), _INSIDE, n=_PARTS_OF_A_NAME, skip=0, start=element_id, stop=last_id
                )
        with database.read() as session, suppress(NotFound):
            summariser = Summariser(session, words, length, entities)
            hits[element_id] = hit(summariser, summariser.element(element_id), [part for part, _ in parts])
    return [hits[element_id] for element_id in scores if element_id in hits]


def _source(within: str | None) -> str:
    """What FROM names. Anything but a plain name is quoted, so that it can never be more than a name."""
    if not within:
        return "/*"
    return within if _WRITTEN_NAME.fullmatch(within) else quoted(within)
