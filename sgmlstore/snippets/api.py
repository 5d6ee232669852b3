"""Snippets of stored elements: the five stages, in order."""

from __future__ import annotations

import os
from collections.abc import Callable

from sgmlstore.errors import Error
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.finding import Finder, merged
from sgmlstore.ranking.query import BYTES_FOR_A_CHARACTER, SearchQuery, read_query
from sgmlstore.snippets.content.content import Content
from sgmlstore.snippets.content.reader import ElementReader
from sgmlstore.snippets.content.tag_rows import tags_at
from sgmlstore.snippets.result import Snippet
from sgmlstore.snippets.scoring.entities import Recogniser, recognise
from sgmlstore.snippets.scoring.query import MOST_TERMS, SnippetQuery
from sgmlstore.snippets.scoring.sentences import Evidence, find_keywords
from sgmlstore.snippets.selection.assembly import assemble
from sgmlstore.snippets.selection.choice import choose, default_length
from sgmlstore.snippets.settings.saved import save_snippet
from sgmlstore.snippets.settings.search_settings import SearchSettings
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents.lookup import document_around, find_document
from sgmlstore.storage.elements.element import Element
from sgmlstore.storage.elements.tags import read_tag
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of

__all__ = ["Recogniser", "SearchSettings", "Snippet", "Summariser", "highlighter", "snippet", "snippet_of"]


class Summariser:
    """Makes the snippets for one search."""

    def __init__(
        self,
        session: Session,
        query: SearchQuery,
        length: int | None = None,
        entities: Recogniser | None = None,
    ) -> None:
        if length is not None and (type(length) is not int or length < 1):
            raise Error(f"a snippet's length must be a whole number of at least 1, not {length!r}")
        self._length, self._recogniser = length, entities or recognise
        size = BYTES_FOR_A_CHARACTER * len(query.text)
        self._query = cache_of(session).keep(("keywords", query), lambda: SnippetQuery(query), lambda _: size)

    def snippet(self, content: Content) -> Snippet:
        if not content.text:
            return Snippet("", [], [])
        budget, spans = self._length or default_length(content), find_keywords(content, self._query)
        if content.fits_whole(budget):
            runs = [(0, len(content.text))]
        else:
            runs = choose(Evidence(content, self._query, spans, self._recogniser), budget)
        return assemble(content, runs, spans.shown, self._query)


def snippet_of(
    session: Session,
    element_id: int,
    query: str,
    length: int | None = None,
    entities: Recogniser | None = None,
) -> Snippet:
    tag = read_tag(session, element_id)
    name = structure_of(session).elements[tag.name][0].name_id
    [content] = ElementReader(session, tags_at(session, {tag.id: (name, tag.document.id)})).contents()
    return Summariser(session, read_query(session, query), length, entities).snippet(content)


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


def highlighter(
    session: Session, words: str, *, plain: bool = False, exact: bool = False
) -> Callable[[str], Snippet]:
    """A function that gives any text whole, with the matches of a search. It no longer needs the session."""
    patterns = read_query(session, words, plain=plain, exact=exact).sought[:MOST_TERMS]

    def highlight(text: str) -> Snippet:
        finder = Finder(text)
        return Snippet(text, merged(span for pattern in patterns for span in finder.find(pattern)), [])

    return highlight
