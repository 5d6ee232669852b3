"""The Search view: a page of hits with their facets, or of the concordance."""

from collections import Counter
from itertools import islice
from typing import Any

from flask import Blueprint

from sgmlstore.errors import Error
from sgmlstore.web import inputs
from sgmlstore.web.labels import DocumentLabels, document_labels
from sgmlstore.web.rows import PAGE_ROWS

routes = Blueprint("search", __name__)

PAGE_HITS = 10
_MOST_FACET_VALUES = 12
_CONTEXT_WIDTH = 60


def _options() -> dict[str, Any]:
    """`where` is the user's condition, and `chosen` the values of facets that hits must have."""
    where, chosen = inputs.text("where", "").strip(), inputs.items("chosen", list)
    if any(len(pair) != 2 or type(pair[1]) not in (str, int, float) for pair in chosen):
        raise Error("each of chosen must be a facet and a value")
    conditions = [f"{inputs.checked(facet, str, 'a facet')} = :v{n}" for n, (facet, _) in enumerate(chosen)]
    if where:
        conditions.append(f"({where}\n)" if chosen else where)
    return {
        "within": inputs.text("within", "").strip() or None,
        "where": " AND ".join(conditions) or None,
        "params": {f"v{n}": value for n, (_, value) in enumerate(chosen)},
        "plain": inputs.flag("plain"),
        "exact": inputs.flag("exact"),
    }


def _labels() -> DocumentLabels:
    with inputs.current_store().database.read() as session:
        return document_labels(session)


def _facet(written: str, counts: dict[Any, int]) -> dict[str, Any]:
    values = [{"value": value, "count": count} for value, count in islice(counts.items(), _MOST_FACET_VALUES)]
    return {"facet": written, "values": values, "more": len(counts) - len(values)}


@routes.route("/search", methods=["GET", "POST"])
def search() -> dict[str, Any]:
    """A hit's `passage` is the first element that its snippet quotes."""
    offset = inputs.number("offset", 0)
    hits = inputs.current_store().search(
        inputs.text("words"), facets=inputs.items("facets", str), limit=PAGE_HITS, offset=offset, **_options()
    )
    labels = _labels()
    return {
        "hits": [
            {
                "element": hit.element.id,
                "passage": next(iter(hit.snippet.elements), hit.element.id),
                "title": hit.title,
                "document": hit.document,
                "label": labels[hit.document],
                "path": hit.path,
                "snippet": list(hit.snippet.parts()),
            }
            for hit in hits
        ],
        "total": hits.total,
        "facets": [_facet(written, counts) for written, counts in hits.facets.items()],
        "suggestion": hits.suggestion,
        "interpretation": hits.interpretation,
        "more": offset + PAGE_HITS < (hits.total or 0),
        "page_rows": PAGE_HITS,
    }


@routes.post("/concordance")
def concordance() -> dict[str, Any]:
    """A line's `nth` says how many lines of its element come before it."""
    offset = inputs.number("offset", 0)
    found = inputs.current_store().concordance(
        inputs.text("words"), width=_CONTEXT_WIDTH, limit=offset + PAGE_ROWS + 1, **_options()
    )
    labels, seen, lines = _labels(), Counter[int](), []
    for line in found[: offset + PAGE_ROWS]:
        texts = {key: getattr(line, key) for key in ("left", "match", "right", "document", "path")}
        element = line.element.id
        lines.append({**texts, "element": element, "nth": seen[element], "label": labels[line.document]})
        seen[element] += 1
    return {"lines": lines[offset:], "more": len(found) > len(lines), "page_rows": PAGE_ROWS}
