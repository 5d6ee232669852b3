"""The outline of a document: its sections' headings, each with its level."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, select

from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.storage.elements.ranges import Range, texts_in
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import PathNode, structure_of
from sgmlstore.storage.tables import Tables
from sgmlstore.text.roles import Role, Vocabulary, local_name
from sgmlstore.text.strings import shortened

_MOST_ENTRIES = 5_000
_MOST_OF_A_NAME = 20_000
_LONGEST_TITLE = 120
_IDS_OF_A_TITLE = 60
_NUMBERED_HEADING = re.compile("h([1-6])")


class _Row(NamedTuple):
    id: int
    span: int
    path: PathNode
    text: str | None  # if it is short


class _Entry(NamedTuple):
    element: int  # the section, or the heading where that states its own level
    level: int
    heading: _Row


def outline(session: Session, document: DocumentInfo) -> dict[str, Any]:
    """Where there are too many headings, the deepest levels are left out, and then the last entries."""
    vocabulary = document_vocabulary(session, document.id)
    entries = list(_entries(_sections_and_headings(session, document, vocabulary), vocabulary))
    sizes = Counter(entry.level for entry in entries)
    while len(sizes) > 2 and sizes.total() > _MOST_ENTRIES:
        del sizes[max(sizes)]
    shown = [entry for entry in entries if entry.level in sizes][:_MOST_ENTRIES]
    titled = ((entry, _title(session, document, entry.heading)) for entry in shown)
    return {
        "entries": [
            {"at": each.element, "level": each.level, "title": title} for each, title in titled if title
        ],
        "is_whole": len(shown) == len(entries),
    }


def _sections_and_headings(session: Session, document: DocumentInfo, vocabulary: Vocabulary) -> list[_Row]:
    structure, statement = structure_of(session), session.database.statement(_elements_named)
    place = {
        "document": document.id,
        "first": document.root,
        "last": document.last_id,
        "most": _MOST_OF_A_NAME,
    }
    rows = [
        _Row(id, span, structure.nodes[path], text)
        for name, paths in structure.elements.items()
        if vocabulary.role(name) in (Role.SECTION, Role.HEADING)
        for id, span, path, text in session.fetch(statement, {"name": paths[0].name_id, **place})
    ]
    return sorted(rows, key=lambda row: row.id)


def _entries(rows: list[_Row], vocabulary: Vocabulary) -> Iterator[_Entry]:
    sections: list[_Row] = []  # those that are open
    titled: set[int] = set()
    previous_end = 0
    for row in rows:
        while sections and sections[-1].id + sections[-1].span < row.id:
            sections.pop()
        if vocabulary.role(row.path.name) is Role.SECTION:
            sections.append(row)
        elif numbered := _NUMBERED_HEADING.fullmatch(local_name(row.path.name)):
            yield _Entry(row.id, int(numbered[1]), row)
        elif sections and sections[-1].id not in titled and _heads_a_section(row.path, vocabulary):
            titled.add(sections[-1].id)
            yield _Entry(sections[-1].id, sum(section.id in titled for section in sections), row)
        elif sections and row.path.parent is sections[-1].path and row.id > previous_end + 2:
            # Some vocabularies put several headings in one section. One right after another is a subtitle.
            yield _Entry(row.id, sum(section.id in titled for section in sections) + 1, row)
        elif not sections and vocabulary.name != "html" and _heads_a_section(row.path, vocabulary):
            yield _Entry(row.id, row.path.depth, row)
        previous_end = row.id + row.span


def _heads_a_section(heading: PathNode, vocabulary: Vocabulary) -> bool:
    """The title of a table, an example or a list does not."""
    roles = (vocabulary.role(above.name) for above in list(heading.upwards())[1:])
    return next((role for role in roles if role not in (None, Role.METADATA)), Role.SECTION) is Role.SECTION


def _title(session: Session, document: DocumentInfo, heading: _Row) -> str:
    if heading.text is not None:
        return heading.text
    ids = Range(heading.id, heading.id + min(heading.span, _IDS_OF_A_TITLE), document.id, document.id)
    return shortened("".join(text for _, text in texts_in(session, ids)).strip(), _LONGEST_TITLE)


def _elements_named(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return (
        select(tag.id, tag.span, tag.path, tag.value)
        .where(tag.name == bindparam("name"), tag.document == bindparam("document"))
        .where(tag.id.between(bindparam("first"), bindparam("last")))
        .order_by(tag.id)
        .limit(bindparam("most"))
    )
