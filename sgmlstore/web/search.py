"""The Search view: a page of hits."""

from typing import Any

from flask import Blueprint

from sgmlstore.web import given

routes = Blueprint("search", __name__)

PAGE_HITS = 10


@routes.get("/search")
def search() -> dict[str, Any]:
    """`quoted` is the first element that a hit's snippet quotes."""
    hits = given.current_store().search(
        given.text("words"),
        within=given.text("within", "").strip(),
        limit=PAGE_HITS + 1,
        offset=given.number("offset", 0),
    )
    return {
        "hits": [
            {
                "element": hit.element.id,
                "quoted": next(iter(hit.snippet.elements), hit.element.id),
                "title": hit.title,
                "document": hit.document,
                "path": hit.path,
                "snippet": list(hit.snippet.parts()),
            }
            for hit in hits[:PAGE_HITS]
        ],
        "more": len(hits) > PAGE_HITS,
        "page_rows": PAGE_HITS,
    }
