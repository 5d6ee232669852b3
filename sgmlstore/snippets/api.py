"""Snippets of stored elements: the five stages, in order."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from sgmlstore.errors import Error
from sgmlstore.snippets.assembly import assemble
from sgmlstore.snippets.entities import Recogniser, recognise
from sgmlstore.snippets.query import Query
from sgmlstore.snippets.result import Snippet
from sgmlstore.snippets.saved import save_snippet
from sgmlstore.snippets.selection import choose, default_length
from sgmlstore.snippets.sentences import Evidence
from sgmlstore.snippets.settings import SearchSettings, language_of, rules_of, weights_of
from sgmlstore.snippets.stored import StoredElement
from sgmlstore.snippets.synonyms import related_terms
from sgmlstore.storage.documents import document_around, find_document
from sgmlstore.storage.element import Element

if TYPE_CHECKING:
    from sgmlstore.storage.database import Database
    from sgmlstore.storage.session import Session

__all__ = ["Recogniser", "SearchSettings", "Snippet", "StoredElement", "Summariser", "snippet", "snippet_of"]

# SNIPPET() asks with the same query for row after row.
_query = lru_cache(maxsize=16)(Query)


class Summariser:
    """Makes the snippets for one query, with the settings of one snapshot."""

    def __init__(
        self, session: Session, query: str, length: int | None = None, entities: Recogniser | None = None
    ) -> None:
        if not isinstance(query, str):
            raise Error(f"the words to look for must be a string, not {type(query).__name__}")
        if length is not None and (type(length) is not int or length < 1):
            raise Error(f"a snippet's length must be a whole number of at least 1, not {length!r}")
        language = language_of(session)
        self._query = _query(query, language, weights_of(session), related_terms(session, query, language))
        self._session, self._rules = session, rules_of(session)
        self._length, self._recogniser = length, entities or recognise

    def element(self, element_id: int) -> StoredElement:
        return StoredElement(self._session, element_id, self._rules)

    def snippet(self, element: StoredElement, parts: Sequence[int] = ()) -> Snippet:
        content = element.content(parts)
        if not content.text:
            return Snippet("", [], [])
        evidence = Evidence(content, self._query, self._recogniser)
        return assemble(evidence, choose(evidence, self._length or default_length(content)))


def snippet_of(
    session: Session,
    element_id: int,
    query: str,
    length: int | None = None,
    entities: Recogniser | None = None,
) -> Snippet:
    summariser = Summariser(session, query, length, entities)
    return summariser.snippet(summariser.element(element_id))


def snippet(
    database: Database,
    target: str | os.PathLike[str] | int | Element,
    query: str,
    *,
    length: int | None = None,
    entities: Recogniser | None = None,
    save: bool = False,
) -> Snippet:
    """The snippet of a document, given by name or path, or of an element."""
    with database.write() if save else database.read() as session:
        if isinstance(target, str | os.PathLike):
            element_id = find_document(session, target).root
        elif isinstance(target, Element | int):
            element_id = target.id if isinstance(target, Element) else target
        else:
            raise Error(
                f"a snippet is of a document's name, an element or its id, not {type(target).__name__}"
            )
        made = snippet_of(session, element_id, query, length, entities)
        if save:
            save_snippet(session, document_around(session, element_id).id, query, made)
        return made
