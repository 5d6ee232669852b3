"""Checks a store: the pages are shredded again, and every other table must hold just what comes out.

Rows are compared by a sum of their hashes for each document, so memory does not grow with the rows.
"""

from __future__ import annotations

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Table, select

from sgmlstore.storage.citus import across_nodes
from sgmlstore.storage.constants import COUNTS
from sgmlstore.storage.maintenance.index_checks import index_problems, word_index_entries
from sgmlstore.storage.maintenance.replay import CHECKED_TABLES, WORD_INDEX, Expected, replay
from sgmlstore.storage.maintenance.stored_pages import PagedDocument, stored_documents
from sgmlstore.storage.session import Session, SessionSource

_NAMED = 3


def check(database: SessionSource) -> list[str]:
    """What is wrong in one snapshot of the store, a line for each problem."""
    with database.read() as first, across_nodes(first) as session:
        documents = stored_documents(session)
        expected = replay(session, documents)
        return [
            *index_problems(session),
            *_document_problems(session, documents, expected),
            *_source_problems(session, documents, expected),
            *_structure_problems(session, expected),
            *_vocabulary_problems(session, expected),
        ]


def _rows(session: Session, table: Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    statement = session.database.prepare(
        select(*(table.c[name] for name in columns)) if columns else select(table)
    )
    for rows in session.stream(statement):
        yield from rows


def _document_problems(session: Session, documents: list[PagedDocument], expected: Expected) -> Iterator[str]:
    tables = session.database.tables
    names = {document: name for document, name, *_ in documents}
    last_ids = [document.last_id for document in documents]
    found: Counter[tuple[str, int]] = Counter()
    for name in CHECKED_TABLES:
        table = getattr(tables, name)
        place = table.c.keys().index("id" if name == "document" else "document")
        for row in _rows(session, table):
            found[name, row[place]] += hash(row)
    for entry in word_index_entries(session):
        number = bisect_left(last_ids, entry[1])
        is_inside = number < len(documents) and documents[number].first_id <= entry[1]
        found[WORD_INDEX, documents[number].id if is_inside else 0] += hash(entry)
    for table in (tables.page, tables.saved_snippet):
        if orphans := {document for (document,) in _rows(session, table, "document")} - names.keys():
            yield f"the {table.name} table has rows of documents that are not stored: {_some(orphans)}"
    for document in sorted(expected.unreadable):
        yield f"{names[document]}: its pages are damaged or missing"
    for name, document in sorted(found.keys() | expected.sums.keys(), key=lambda key: key[::-1]):
        what = name if name == WORD_INDEX else f"{name} table"
        if document not in names:
            yield f"the {what} has rows of a document that is not stored"
        elif found[name, document] != expected.sums[name, document] and document not in expected.unreadable:
            yield f"{names[document]}: the {what} disagrees with its pages"
    for next_document, next_id in _rows(session, tables.state, "next_document", "next_id"):
        if documents and (next_document <= documents[-1].id or next_id <= max(last_ids)):
            yield "the state table would give out ids that are in use"


def _source_problems(session: Session, documents: list[PagedDocument], expected: Expected) -> Iterator[str]:
    used: dict[str, set[int]] = {}
    for document, _, source, *_ in documents:
        used.setdefault(source, set()).update(expected.names[document])
    for source, names in _rows(session, session.database.tables.source, "name", "names"):
        if source not in used:
            yield f"{source}: it is in the source table, but has no document"
        elif not used.pop(source) <= set(json.loads(names)):
            yield f"{source}: the source table lacks some of its names"
    for source in used:
        yield f"{source}: it is missing from the source table"


def _structure_problems(session: Session, expected: Expected) -> Iterator[str]:
    if expected.unreadable:
        return
    tables = session.database.tables
    lineages: dict[int, list[int]] = {0: []}
    names, wrong = set(), set(expected.counts)
    columns = "id", "parent", "name", "is_attribute", "depth", "lineage", *COUNTS
    for path, parent, name, is_attribute, depth, lineage, *counts in sorted(
        _rows(session, tables.structure, *columns)
    ):
        above = lineages.get(parent, [0])
        lineages[path] = above if is_attribute else [*above, name]
        names.add(name)
        wrong.add(path)
        is_placed = depth == len(above) + 1 and lineage == json.dumps(lineages[path], separators=(",", ":"))
        if is_placed and counts == list(expected.counts.get(path, [0] * len(COUNTS))):
            wrong.remove(path)
    if wrong:
        yield f"the structure table disagrees with the documents, at the paths with ids {_some(wrong)}"
    if unused := {name for name_id, name in _rows(session, tables.name) if name_id not in names}:
        yield f"the name table has names that no path has: {_some(unused)}"


def _vocabulary_problems(session: Session, expected: Expected) -> Iterator[str]:
    if not expected.unreadable:
        stored = _rows(session, session.database.tables.vocabulary, "word", "count")
        wrong = {word for word, count in stored if expected.words.pop(word, None) != count}
        if wrong := wrong | expected.words.keys():
            yield f"the vocabulary disagrees with the documents, at {_some(wrong)}"


def _some(items: set[Any]) -> str:
    more = f" and {len(items) - _NAMED:,} more" if len(items) > _NAMED else ""
    return ", ".join(map(repr, sorted(items)[:_NAMED])) + more
