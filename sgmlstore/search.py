"""Ranked search: DQL's MATCH and SCORE(), with a title and a snippet for each hit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sgmlstore.errors import Error, NotFound, QueryError
from sgmlstore.snippets.api import Recogniser, Snippet, Summariser
from sgmlstore.storage.element import Element
from sgmlstore.text.search_terms import without_stop_words

if TYPE_CHECKING:
    from sgmlstore.storage.database import Database

_PLAIN_NAME = re.compile(r'(?!.*--)[^\W\d][\w-]*(?::[^\W\d][\w-]*)?|"[^"]+"')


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
    for name, count in ("limit", limit), ("offset", offset):
        if type(count) is not int or not 0 <= count < 2**62:
            raise Error(f"{name} must be a whole number that is not negative, not {count!r}")
    ranking = f"SELECT ID(x), SCORE() FROM {_source(within)} x WHERE x MATCH :words ORDER BY 2 DESC"
    try:
        ranked = list(
            run_query(
                f"{ranking} LIMIT :n OFFSET :skip",
                {"words": without_stop_words(words), "n": limit, "skip": offset},
            )
        )
    except QueryError as error:
        raise QueryError(error.cause) from None  # the caller wrote no DQL to point into
    hits = []
    with database.read() as session:
        summariser = Summariser(session, words, length, entities)
        for element_id, score in ranked:
            try:
                stored = summariser.element(element_id)
            except NotFound:  # deleted since it was ranked
                continue
            snippet, (title, path) = summariser.snippet(stored), stored.title_and_path()
            hits.append(Hit(Element(database, element_id), score, snippet, title, stored.document.name, path))
    return hits


def _source(within: str | None) -> str:
    """What FROM names. Anything but a plain name is quoted, so that it can never be more than a name."""
    if not within:
        return "/*"
    return within if _PLAIN_NAME.fullmatch(within) else '"' + within.replace('"', '""') + '"'
