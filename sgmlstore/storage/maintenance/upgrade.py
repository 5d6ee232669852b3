"""What is left to do after the migration from format 1 has reshaped and emptied the tables."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlalchemy import bindparam, delete, select, update

from sgmlstore.readers.markup import CASELESS_WITHOUT_DTD
from sgmlstore.readers.options import PAGE_SYNTAXES
from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.elements.ranges import Range, pages_in
from sgmlstore.storage.maintenance.rebuild import rebuild
from sgmlstore.storage.maintenance.stored_pages import PagedDocument, stored_documents
from sgmlstore.storage.shredding.pieces import DocumentKind
from sgmlstore.text.roles import OPENING, vocabulary_of
from sgmlstore.text.words import words

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_COMMENT = re.compile("<!--.*?-->", re.DOTALL)


def finish_upgrade(session: Session, on_progress: Callable[[int, int], object]) -> None:
    documents = [
        document._replace(kind=_kind_of(session, document)) for document in stored_documents(session)
    ]
    table = session.database.tables.document
    by_vocabulary: dict[str, list[int]] = {}
    for document in documents:
        by_vocabulary.setdefault(document.kind.vocabulary, []).append(document.id)
    for vocabulary, ids in by_vocabulary.items():
        chosen = is_listed(session.database.tables, table.c.id, "ids")
        statement = session.database.prepare(
            update(table).where(chosen).values(vocabulary=bindparam("found"))
        )
        session.fetch(statement, {"ids": listed(session, ids), "found": vocabulary})
    _fold_synonyms_again(session)
    rebuild(session, documents, on_progress)


def _kind_of(session: Session, document: PagedDocument) -> DocumentKind:
    syntax, opening = document.kind.syntax, ""
    if syntax not in PAGE_SYNTAXES:
        # No piece is shorter than one character, but for an omitted end tag.
        last_id = min(document.root + OPENING, document.last_id)
        for page in pages_in(session, Range(document.root, last_id, document.id, document.id)):
            opening += page.markup(document.root, last_id)
            if len(opening) >= OPENING:
                break
    # The DTD is not at hand.
    caseless = CASELESS_WITHOUT_DTD if syntax == "sgml" else frozenset()
    return DocumentKind(syntax, vocabulary_of(syntax, _COMMENT.sub("", opening)).name, caseless)


def _fold_synonyms_again(session: Session) -> None:
    table = session.database.tables.related_word
    stored = session.fetch(session.database.prepare(select(table.c.word, table.c.related)))
    pairs = {(" ".join(words(word)), " ".join(words(related))) for word, related in stored}
    session.connection.execute(delete(table))
    session.copy(table, ("word", "related"), sorted((a, b) for a, b in pairs if a and b and a != b))
