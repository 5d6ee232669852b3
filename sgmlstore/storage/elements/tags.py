"""An element's row in the tag table, found from its id alone."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Select, bindparam, select

from sgmlstore.storage.documents.lookup import DocumentInfo, document_around, no_element
from sgmlstore.storage.elements.ranges import Range, page_at
from sgmlstore.storage.pages import START, parse_start
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


class Tag(NamedTuple):
    id: int
    document: DocumentInfo
    name: str
    attributes: list[str]  # names and values by turns
    span: int
    up: int
    position: int
    text: str | None  # unless it has to be joined from the text rows
    lineage: str

    @property
    def ids(self) -> Range:
        return Range(self.id, self.id + self.span, self.document.id, self.document.id)


def _at_id(tables: Tables, *columns: Any) -> Select[Any]:
    tag = tables.tag.c
    return (
        select(*columns)
        .join_from(tables.tag, tables.name, tables.name.c.id == tag.name)
        .where(tag.document == bindparam("document"), tag.id == bindparam("id"))
    )


def _by_name(tables: Tables) -> Select[Any]:
    tag, structure = tables.tag.c, tables.structure
    return (
        _at_id(tables, tag.span, tag.up, tag.position, tag.value, tag.long_value, structure.c.lineage)
        .join(structure, structure.c.id == tag.path)
        .where(tables.name.c.name == bindparam("name"))
    )


def _by_name_id(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return _at_id(tables, tables.name.c.name, tag.position, tag.up).where(tag.name == bindparam("name"))


def read_tag(session: Session, element_id: int) -> Tag:
    # The table is keyed by name first, and the element's page knows the name.
    document = document_around(session, element_id)
    page = page_at(session, element_id, document.id)
    offset = element_id - page.first_id
    if page.kinds[offset] == START:
        name, attributes = parse_start(page.pieces[offset])
        key = {"document": document.id, "id": element_id, "name": name}
        for span, up, position, short, long, lineage in session.fetch(
            session.database.statement(_by_name), key
        ):
            text = long if short is None else short
            return Tag(element_id, document, name, attributes, span, up, position, text, lineage)
    raise no_element(element_id)


def path_of(session: Session, tag: Tag) -> str:
    """The element's place, such as /book/chapter[2]/title."""
    statement = session.database.statement(_by_name_id)
    element_id, steps = tag.id, []
    for name_id in reversed(json.loads(tag.lineage)):
        rows = session.fetch(statement, {"document": tag.document.id, "id": element_id, "name": name_id})
        if not rows:
            raise no_element(tag.id)
        [(name, position, up)] = rows
        steps.append(f"/{name}[{position}]" if position else f"/{name}")
        element_id -= up
    return "".join(reversed(steps))
