"""The Query view: help for the editor, pages of rows, downloads, and where the names met."""

from collections import defaultdict
from heapq import nlargest
from typing import Any

from flask import Blueprint, Response

from sgmlstore.dql.completion import complete
from sgmlstore.dql.lexemes import lexemes
from sgmlstore.formats import render
from sgmlstore.storage.structure import enclosing, structure_of
from sgmlstore.web import given
from sgmlstore.web.paths import describe
from sgmlstore.web.rows import DOWNLOADS, PAGE_ROWS, cell, download, page_of

routes = Blueprint("query", __name__)

_MOST_COMPLETIONS = 50
_MOST_MARKS = 12  # for each name
_LONGEST_MARKUP = 10_000


@routes.post("/query/assist")
def assist() -> dict[str, Any]:
    """Offsets count code points."""
    dql = given.text("dql")
    with given.current_store().database.read() as session:
        structure = structure_of(session)
    completions = complete(dql, min(given.number("cursor"), len(dql)), structure)[:_MOST_COMPLETIONS]
    return {
        "lexemes": [(each.kind, each.start, each.end) for each in lexemes(dql)],
        "completions": completions,
    }


@routes.post("/query/rows")
def rows() -> dict[str, Any]:
    as_markup = given.choice("form", ("table", "markup")) == "markup"
    with given.current_store().query(
        given.text("dql"), elements="markup" if as_markup else "element"
    ) as result:
        page, more = page_of(result)
    if as_markup:
        spelt = ("".join(render("markup", result.columns, [row], kinds=result.kinds)) for row in page)
        cells = [[cell(markup.removesuffix("\n"), _LONGEST_MARKUP)] for markup in spelt]
    else:
        cells = [[cell(value) for value in row] for row in page]
    return {
        "columns": result.columns,
        "rows": cells,
        "more": more,
        "page_rows": PAGE_ROWS,
        "hints": list(result.hints),
    }


@routes.get("/query/download")
def download_rows() -> Response:
    format = given.choice("format", DOWNLOADS)
    result = given.current_store().query(
        given.text("dql"), elements="markup" if format == "markup" else "text"
    )
    response = download("rows", format, result.columns, result.tuples(), result.kinds)
    response.call_on_close(result.close)
    return response


@routes.post("/query/explain")
def explain() -> dict[str, Any]:
    """`paths` is the part of the structure that leads to each name's commonest meeting places."""
    store = given.current_store()
    explanation = store.explain(given.text("dql"))
    marks = defaultdict(list)
    with store.database.read() as session:
        nodes = structure_of(session).nodes
        for index, meeting in enumerate(explanation.meetings):
            places = (nodes[path] for path in meeting.paths if path in nodes)
            for node in nlargest(_MOST_MARKS, places, key=lambda node: node.count):
                marks[node].append(index)
        shown = sorted(enclosing(marks).union(marks), key=lambda node: node.id)
        paths = describe(session, shown)
    return {
        "meetings": [{"name": each.name, "description": each.description} for each in explanation.meetings],
        "paths": [{**path, "marks": marks.get(node, [])} for node, path in zip(shown, paths, strict=True)],
        "sql": "\n".join(explanation.lines()[len(explanation.meetings) + 1 :]),
    }
