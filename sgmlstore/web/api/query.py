"""The Query view: help for the editor, pages of rows, downloads, and where the names met."""

from collections import defaultdict
from heapq import nlargest
from typing import Any, Literal

from flask import Blueprint, Response

from sgmlstore.dql.syntax.completion import complete
from sgmlstore.dql.syntax.lexemes import lexemes
from sgmlstore.formats import render
from sgmlstore.storage.structure import enclosing, structure_of
from sgmlstore.web import inputs
from sgmlstore.web.api.paths import describe
from sgmlstore.web.downloads import DOWNLOADS, download
from sgmlstore.web.rows import LONGEST_CELL, PAGE_ROWS, cell, counting_limit, page_of, total_of

routes = Blueprint("query", __name__)

_MOST_COMPLETIONS = 50
_MOST_MARKS = 12  # for each name
_LONGEST_MARKUP = 10_000
_WORDS = ("name", "attribute", "function", "keyword")
_FORMATTED_KINDS = ("markup", "markdown", "raw_text")


@routes.post("/query/assist")
def assist() -> dict[str, Any]:
    """Offsets count code points. A completion replaces the rest of the word too, up to `word_end`."""
    dql = inputs.text("dql")
    with inputs.current_store().database.read() as session:
        structure = structure_of(session)
    cursor, found = min(inputs.number("cursor"), len(dql)), list(lexemes(dql))
    ends = (each.end for each in found if each.start < cursor < each.end and each.kind in _WORDS)
    return {
        "lexemes": [(each.kind, each.start, each.end) for each in found],
        "completions": complete(dql, cursor, structure)[:_MOST_COMPLETIONS],
        "word_end": next(ends, cursor),
    }


@routes.post("/query/rows")
def rows() -> dict[str, Any]:
    as_markup = inputs.choice("form", ("table", "markup")) == "markup"
    with inputs.current_store().query(
        inputs.text("dql"), elements="markup" if as_markup else "element"
    ) as result:
        page, more = page_of(result)
    if as_markup:
        rendered = ("".join(render("markup", result.columns, [row], kinds=result.kinds)) for row in page)
        cells = [[cell(markup.removesuffix("\n"), _LONGEST_MARKUP)] for markup in rendered]
    else:
        limits = [_LONGEST_MARKUP if kind in _FORMATTED_KINDS else LONGEST_CELL for kind in result.kinds]
        cells = [list(map(cell, row, limits)) for row in page]
    return {
        "columns": result.columns,
        "formatted": [kind in _FORMATTED_KINDS for kind in result.kinds],
        "rows": cells,
        "more": more,
        "page_rows": PAGE_ROWS,
        "hints": list(result.hints),
    }


@routes.post("/query/total")
def total() -> dict[str, Any]:
    with inputs.current_store().query(inputs.text("dql"), timeout=counting_limit()) as result:
        return total_of(result.tuples())


@routes.route("/query/download", methods=["GET", "POST"])
def download_rows() -> Response:
    format = inputs.choice("format", DOWNLOADS)
    elements: Literal["markup", "text"] = "markup" if format == "markup" else "text"
    with inputs.current_store().query(inputs.text("dql"), elements=elements) as result:
        return download("rows", format, result.columns, result.tuples(), result.kinds)


@routes.post("/query/explain")
def explain() -> dict[str, Any]:
    """`paths` is the part of the structure that leads to each name's commonest meeting places."""
    store = inputs.current_store()
    explanation = store.explain(inputs.text("dql"))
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
        "plan": explanation.plan,
        "explicit": explanation.explicit,
        "sql": explanation.sql,
    }
