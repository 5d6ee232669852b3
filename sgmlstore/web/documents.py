"""The list of documents, and reading one. A request names a document by an element's id, never by a name."""

from typing import Any

from flask import Blueprint

from sgmlstore.storage.documents import DocumentInfo, document_around, list_documents
from sgmlstore.storage.tags import path_of, read_tag
from sgmlstore.web import given
from sgmlstore.web.marking import marker
from sgmlstore.web.rows import PAGE_ROWS, page_of
from sgmlstore.web.window import REACHES, ancestry, window

routes = Blueprint("documents", __name__)


def _described(document: DocumentInfo) -> dict[str, Any]:
    facts = {key: getattr(document, key) for key in ("name", "syntax", "root", "root_name", "elements")}
    return {**facts, "is_html": document.is_html}


@routes.get("/documents")
def listing() -> dict[str, Any]:
    wanted = given.text("find", "").casefold()
    with given.current_store().database.read() as session:
        page, more = page_of(each for each in list_documents(session) if wanted in each.name.casefold())
    return {"documents": list(map(_described, page)), "more": more, "page_rows": PAGE_ROWS}


@routes.get("/element")
def element() -> dict[str, Any]:
    """Where an element stands: its document, and the steps of its path, each with its element."""
    with given.current_store().database.read() as session:
        tag = read_tag(session, given.number("id"))
        steps = zip(ancestry(session, tag), path_of(session, tag).split("/")[1:], strict=True)
        return {
            "document": _described(tag.document),
            "steps": [{"element": each.id, "step": step} for each, step in steps],
        }


@routes.get("/window")
def part() -> dict[str, Any]:
    at, reach = given.number("at"), REACHES[given.choice("toward", REACHES)]
    with given.current_store().database.read() as session:
        return window(
            session, document_around(session, at), at, reach, marker(session, given.text("words", ""))
        )
