"""Paths of the structure as the tree shows them: with up-to-date counts, and a sample of their text."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, bindparam, select

from sgmlstore.storage.elements.ranges import Range, texts_in
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import PathNode
from sgmlstore.storage.tables import Tables
from sgmlstore.text.strings import shortened

_MOST_ATTRIBUTES = 30
_LONGEST_SAMPLE = 160
_SAMPLED_IDS = 60


def _count(tables: Tables) -> Select[Any]:
    return select(tables.structure.c["count"]).where(tables.structure.c.id == bindparam("path"))


def _first_with_text(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return (
        select(tag.id, tag.span, tag.document, tag.value, tag.long_value)
        .where(tag.name == bindparam("name"), tag.path == bindparam("path"), tag.has_text)
        .order_by(*tables.tag.primary_key)
        .limit(1)
    )


def is_attribute(node: PathNode) -> bool:
    return node.parent is not None and node in node.parent.attributes


def _written_name(node: PathNode) -> str:
    return f"@{node.name}" if is_attribute(node) else node.name


def describe(session: Session, nodes: Sequence[PathNode]) -> list[dict[str, Any]]:
    # The cached structure has the right shape, but its counts may be old.
    count = session.database.statement(_count)
    return [
        {
            "id": node.id,
            "parent": node.parent.id if node.parent else 0,
            "name": _written_name(node),
            "count": session.fetch(count, {"path": node.id})[0][0],
            "children": len(node.children),
            "attributes": [
                {"id": each.id, "name": f"@{each.name}"} for each in node.attributes[:_MOST_ATTRIBUTES]
            ],
            "more_attributes": max(len(node.attributes) - _MOST_ATTRIBUTES, 0),
        }
        for node in nodes
    ]


def sample(session: Session, node: PathNode) -> dict[str, Any] | None:
    """The first element at a path that has text of its own."""
    statement = session.database.statement(_first_with_text)
    rows = (
        session.fetch(statement, {"name": node.name_id, "path": node.id})
        if node.with_text and not is_attribute(node)
        else []
    )
    for element, span, document, short, long in rows:
        opening = Range(element, element + min(span, _SAMPLED_IDS), document, document)
        text = short or long or "".join(text for _, text in texts_in(session, opening)).lstrip()
        return {"element": element, "text": shortened(text, _LONGEST_SAMPLE)}
    return None
