"""The Structure view: the tree a branch at a time, and the query that a name starts."""

import glob
import re
from collections import Counter
from fnmatch import fnmatchcase
from heapq import nlargest
from typing import Any

from flask import Blueprint
from sqlalchemy import func, select

from sgmlstore.dql.syntax.lexemes import AFTER_OPERAND, BEFORE_OPERAND, NAME, name_of, quoted
from sgmlstore.dql.syntax.names import matching
from sgmlstore.errors import NotFound
from sgmlstore.storage.documents.metadata import metadata_keys
from sgmlstore.storage.structure import PathNode, Structure, structure_of
from sgmlstore.text.roles import Role, vocabulary_named
from sgmlstore.web import inputs
from sgmlstore.web.advice import load_command
from sgmlstore.web.api.paths import describe, is_attribute, sample
from sgmlstore.web.rows import page_of

routes = Blueprint("structure", __name__)

_MOST_NAMES = 300
_MOST_SECTIONS = 6


@routes.get("/overview")
def overview() -> dict[str, Any]:
    """The store's size, its commonest names, and what could be tried first."""
    database = inputs.current_store().database
    with database.read() as session:
        document = session.database.tables.document.c
        totals = select(func.count(document.id), func.coalesce(func.sum(document.elements), 0))
        documents, elements = session.connection.execute(totals).one()
        structure, keys = structure_of(session), metadata_keys(session)
    counts = Counter({name: sum(node.count for node in nodes) for name, nodes in structure.elements.items()})
    titled = _titled_names(structure, counts)
    words = {
        name: sum(node.word_count for node in structure.elements[name] if node.parent) for name in titled
    }
    sections = nlargest(_MOST_SECTIONS, filter(words.get, titled), key=words.__getitem__)
    return {
        "store": database.name,
        "load_command": load_command(database),
        "metadata_keys": keys,
        "documents": documents,
        "elements": int(elements),
        "paths": sum(map(len, structure.elements.values())),
        "names": [name for name, _ in counts.most_common(_MOST_NAMES)],
        "sections": sections,
        "queries": _first_queries(structure, {name: titled[name] for name in sections[:1]}),
    }


def _titled_names(structure: Structure, counts: Counter[str]) -> dict[str, str]:
    """The names of elements that mostly have one heading, each with the heading's name."""
    common = vocabulary_named("common")
    pairs: Counter[tuple[str, str]] = Counter()
    for name, nodes in structure.elements.items():
        for node in nodes if common.role(name) is Role.HEADING else ():
            if node.parent and node.with_text and not node.repeated:
                pairs[node.parent.name, name] += node.count
    titled = {parent: name for (parent, name), count in pairs.items() if 2 * count > counts[parent]}
    titled.pop("head", None)  # HTML's has a title, and nothing else to read
    return titled


def _first_queries(structure: Structure, titled: dict[str, str]) -> list[str]:
    queries = []
    for pair in titled.items():
        section, title = (_in_dql(name, structure) for name in pair)
        queries += [
            f"SELECT {section}/{title} FROM {section}",
            f"SELECT {section}/{title}, LENGTH({section}) AS size FROM {section} ORDER BY size DESC",
        ]
    if structure.roots:
        queries.append("SELECT NAME(x), COUNT(*) FROM * x GROUP BY NAME(x) ORDER BY 2 DESC")
    return queries


@routes.get("/structure")
def branch() -> dict[str, Any]:
    """The children of the path `parent`; or the commonest paths that `find` describes."""
    parent, wanted = inputs.number("parent", 0), inputs.text("find", "").casefold()
    with inputs.current_store().database.read() as session:
        structure = structure_of(session)
        if wanted:
            nodes = _paths_like(structure, wanted)
        else:
            nodes = _node(structure, parent).children if parent else structure.roots
        page, _ = page_of(nodes)
        paths = describe(session, page)
        for node, path in zip(page, paths, strict=True):
            path["sample"] = sample(session, node)
            if wanted and node.parent:
                path["above"] = node.parent.path
    return {"paths": paths, "total": len(nodes)}


def _paths_like(structure: Structure, wanted: str) -> list[PathNode]:
    """A part of a name, of an `@attribute`, or of a path such as `chapter/title` or `/book//title`."""
    above, slash, last = wanted.rpartition("/")
    nodes = [
        node
        for mark, by_name in (("", structure.elements), ("@", structure.attributes))
        for name, each in by_name.items()
        if last in mark + name.casefold() or (mark and last.startswith(mark) and last[1:] in name.casefold())
        for node in each
    ]
    if slash:
        pattern = "*" * (not wanted.startswith("/")) + glob.escape(above + slash).replace("//", "/*")
        nodes = [
            it for it in nodes if fnmatchcase(f"{it.parent.path if it.parent else ''}/".casefold(), pattern)
        ]
    return sorted(
        nodes, key=lambda node: (last not in (node.name.casefold(), f"@{node.name.casefold()}"), -node.count)
    )


@routes.get("/structure/query")
def first_query() -> dict[str, str]:
    """A query with a row for each element or attribute of one path, and for no other."""
    with inputs.current_store().database.read() as session:
        structure = structure_of(session)
    top, *steps = (
        "@" * is_attribute(node) + _in_dql(node.name, structure, is_attribute(node))
        for node in reversed(list(_node(structure, inputs.number("path")).upwards()))
    )
    return {"dql": f"SELECT {'/'.join([top, *steps])} FROM /{top}"}


def _node(structure: Structure, path: int) -> PathNode:
    if path not in structure.nodes:
        raise NotFound("no stored document has this path any more; reload the page")
    return structure.nodes[path]


def _in_dql(name: str, structure: Structure, as_attribute: bool = False) -> str:
    """In double quotes, unless it means this name alone without them."""
    is_plain = re.fullmatch(NAME, name) and name.upper() not in (*BEFORE_OPERAND, *AFTER_OPERAND)
    if is_plain and matching(name_of(name), structure, attributes=as_attribute) == {name}:
        return name
    return quoted(name)
