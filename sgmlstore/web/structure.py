"""The Structure view: the tree a branch at a time, and the query that a name starts."""

import re
from collections import Counter
from heapq import nlargest
from typing import Any

from flask import Blueprint
from sqlalchemy import func, select

from sgmlstore.dql.lexemes import AFTER_OPERAND, BEFORE_OPERAND, NAME, name_of, quoted
from sgmlstore.dql.names import matching
from sgmlstore.errors import NotFound
from sgmlstore.storage.structure import PathNode, Structure, structure_of
from sgmlstore.web import given
from sgmlstore.web.paths import describe, sample
from sgmlstore.web.rows import page_of

routes = Blueprint("structure", __name__)

_MOST_NAMES = 300
_MOST_SECTIONS = 6
_TITLES = ("title", "head", "heading")


@routes.get("/overview")
def overview() -> dict[str, Any]:
    """The store's size, its commonest names, and what could be tried first."""
    with given.current_store().database.read() as session:
        document = session.database.tables.document.c
        totals = select(func.count(document.id), func.coalesce(func.sum(document.elements), 0))
        documents, elements = session.connection.execute(totals).one()
        structure = structure_of(session)
    counts = Counter({name: sum(node.count for node in nodes) for name, nodes in structure.elements.items()})
    titled = {
        pair[0]: pair[1] for pair, label in structure.text_children.items() if label and pair[1] in _TITLES
    }
    titled.pop("head", None)  # HTML's has a title, and nothing else to read
    words = {
        name: sum(node.word_count for node in structure.elements[name] if node.parent) for name in titled
    }
    sections = nlargest(_MOST_SECTIONS, filter(words.get, titled), key=words.__getitem__)
    return {
        "documents": documents,
        "elements": int(elements),
        "paths": sum(map(len, structure.elements.values())),
        "names": [name for name, _ in counts.most_common(_MOST_NAMES)],
        "sections": sections,
        "queries": _first_queries(structure, {name: titled[name] for name in sections[:1]}),
    }


def _first_queries(structure: Structure, titled: dict[str, str]) -> list[str]:
    queries = []
    for pair in titled.items():
        section, title = (_spelt(name, structure) for name in pair)
        queries += [
            f"SELECT {section}/{title} FROM {section}",
            f"SELECT {section}/{title}, LENGTH({section}) AS size FROM {section} ORDER BY size DESC",
        ]
    if structure.roots:
        queries.append("SELECT NAME(x), COUNT(*) FROM * x GROUP BY NAME(x) ORDER BY 2 DESC")
    return queries


@routes.get("/structure")
def branch() -> dict[str, Any]:
    """The children of the path `parent`; or the commonest paths whose last name holds `find`."""
    parent, wanted = given.number("parent", 0), given.text("find", "").casefold()
    with given.current_store().database.read() as session:
        structure = structure_of(session)
        if wanted:
            nodes = [
                node
                for name, each in structure.elements.items()
                if wanted in name.casefold()
                for node in each
            ]
            nodes.sort(key=lambda node: (node.name.casefold() != wanted, -node.count))
        else:
            nodes = _node(structure, parent).children if parent else structure.roots
        page, _ = page_of(nodes)
        paths = describe(session, page)
        for node, path in zip(page, paths, strict=True):
            path["sample"] = sample(session, node)
            if wanted and node.parent:
                path["above"] = node.parent.path
    return {"paths": paths, "total": len(nodes)}


@routes.get("/structure/query")
def first_query() -> dict[str, str]:
    with given.current_store().database.read() as session:
        structure = structure_of(session)
    node = _node(structure, given.number("path"))
    if node.parent is None:
        return {"dql": f"SELECT * FROM /{_spelt(node.name, structure)}"}
    parent = _spelt(node.parent.name, structure)
    if node in node.parent.attributes:
        step = "@" + _spelt(node.name, structure, is_attribute=True)
    else:
        step = _spelt(node.name, structure)
    return {"dql": f"SELECT {parent}/{step} FROM {parent}"}


def _node(structure: Structure, path: int) -> PathNode:
    if path not in structure.nodes:
        raise NotFound("no stored document has this path any more; reload the page")
    return structure.nodes[path]


def _spelt(name: str, structure: Structure, is_attribute: bool = False) -> str:
    """In double quotes, unless it means this name alone without them."""
    is_plain = re.fullmatch(NAME, name) and name.upper() not in (*BEFORE_OPERAND, *AFTER_OPERAND)
    if is_plain and matching(name_of(name), structure, attributes=is_attribute) == {name}:
        return name
    return quoted(name)
