"""The list of documents, and reading one. A request names a document by an element's id, never by a name."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from flask import Blueprint

from sgmlstore.storage.documents.lookup import DocumentInfo, document_around, list_documents
from sgmlstore.storage.documents.metadata import read_metadata
from sgmlstore.storage.elements.tags import path_of, read_tag
from sgmlstore.storage.session import Session
from sgmlstore.web import inputs
from sgmlstore.web.labels import document_labels
from sgmlstore.web.reading.links import find_anchor
from sgmlstore.web.reading.matches import SearchWords
from sgmlstore.web.reading.outline import outline
from sgmlstore.web.reading.windows import WINDOW_SIZES, Windows, ancestry
from sgmlstore.web.rows import PAGE_ROWS, page_of

routes = Blueprint("documents", __name__)

_FACTS = ("name", "syntax", "root", "last_id", "root_name", "elements", "is_html")


def _described(session: Session, documents: Sequence[DocumentInfo]) -> list[dict[str, Any]]:
    labels, metadata = document_labels(session), read_metadata(session, {each.source for each in documents})
    return [
        {key: getattr(each, key) for key in _FACTS}
        | {"label": labels[each.name], "meta": list(metadata.get(each.source, {}).items())}
        for each in documents
    ]


@routes.get("/documents")
def listing() -> dict[str, Any]:
    """`find` is looked for in the names, and in the metadata as `key=value`."""
    wanted = inputs.text("find", "").casefold()
    with inputs.current_store().database.read() as session:
        by_metadata = {
            source
            for source, values in (read_metadata(session) if wanted else {}).items()
            if any(wanted in f"{key}={value}".casefold() for key, value in values.items())
        }
        found = [
            it for it in list_documents(session) if wanted in it.name.casefold() or it.source in by_metadata
        ]
        page, more = page_of(found)
        return {
            "documents": _described(session, page),
            "more": more,
            "page_rows": PAGE_ROWS,
            "total": len(found),
        }


@routes.get("/element")
def element() -> dict[str, Any]:
    """Where an element stands, or the `anchor` in its document: the document, and the steps of the path."""
    with inputs.current_store().database.read() as session:
        tag = read_tag(session, inputs.number("id"))
        if anchored := find_anchor(session, tag.document.id, inputs.text("anchor", "")):
            tag = read_tag(session, anchored)
        steps = zip(ancestry(session, tag), path_of(session, tag).split("/")[1:], strict=True)
        return {
            "id": tag.id,
            "last": tag.id + tag.span,
            "document": _described(session, [tag.document])[0],
            "steps": [{"element": each.id, "step": step} for each, step in steps],
        }


def _windows(session: Session, at: int) -> Windows:
    search = SearchWords(inputs.text("words", ""), inputs.flag("plain"), inputs.flag("exact"))
    return Windows(session, document_around(session, at), search)


@routes.get("/window")
def window() -> dict[str, Any]:
    at, size = inputs.number("at"), WINDOW_SIZES[inputs.choice("toward", WINDOW_SIZES)]
    with inputs.current_store().database.read() as session:
        return _windows(session, at).read(at, size)


@routes.get("/match")
def match() -> dict[str, int | None]:
    """The nearest match from `at` on or back, after `skip` others: its text's id, and its index there."""
    store, at = inputs.current_store(), inputs.number("at")
    is_later = inputs.choice("toward", ("later", "earlier")) == "later"
    with store.database.read(store.timeout) as session:
        matcher = _windows(session, at).matcher
        matches = matcher.matches(at, is_later) if matcher else ()
        text, nth = next(islice(matches, inputs.number("skip", 0), None), (None, None))
    return {"at": text, "nth": nth}


@routes.get("/outline")
def headings() -> dict[str, Any]:
    with inputs.current_store().database.read() as session:
        return outline(session, document_around(session, inputs.number("at")))
