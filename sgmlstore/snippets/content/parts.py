"""A large hit is not read whole: the paragraphs, speeches or records that match best stand for it."""

from __future__ import annotations

from functools import partial
from typing import Any

from sqlalchemy import Select, bindparam

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.id_ranges import id_list, is_in_id_list
from sgmlstore.ranking.matching import match_among
from sgmlstore.ranking.query import SearchQuery
from sgmlstore.ranking.stored_elements import packed_elements, read_elements
from sgmlstore.snippets.content.kinds import ElementKind, ElementKinds
from sgmlstore.snippets.content.tag_rows import TagRow, rows_of
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of
from sgmlstore.storage.tables import Tables

_WORDS_IN_A_PART = 200
_PARTS_READ = 12


def best_parts(
    session: Session, whole: TagRow, kinds: ElementKinds, query: SearchQuery
) -> list[list[TagRow]]:
    """Runs of parts that follow each other, in document order."""
    read = partial(_parts_of, session, whole, kinds)
    parts = cache_of(session).keep(("parts", whole.id), read, Elements.size)
    best = match_among(session, query, parts).best(_PARTS_READ)
    positions = parts.ids.searchsorted(best.ids).tolist()
    rows = dict(zip(positions, rows_of(session, best.elements), strict=True))
    runs: list[list[TagRow]] = []
    for position in sorted(rows):
        if position - 1 not in rows:
            runs.append([])
        runs[-1].append(rows[position])
    return runs


def _parts_of(session: Session, whole: TagRow, kinds: ElementKinds) -> Elements:
    """The outermost elements in it that have text of their own, or whose path has short ones on average."""

    found, waiting = [], list(structure_of(session).nodes[whole.path].children)
    while waiting:
        path = waiting.pop()
        if kinds[path.id] is ElementKind.STOP:
            continue
        if path.word_count > _WORDS_IN_A_PART * path.count and not path.with_text:
            waiting += path.children
        else:
            found.append(path)
    names, paths = {path.name_id for path in found}, [path.id for path in found]
    listed = {"listed": id_list(session, names), "paths": id_list(session, paths)}
    return read_elements(session, _at_paths, listed | whole.ids._asdict())


def _at_paths(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return packed_elements(tables).where(
        is_in_id_list(tables, tag.name),
        is_in_id_list(tables, tag.path, "paths"),
        tag.document == bindparam("document"),
        tag.id.between(bindparam("first"), bindparam("last")),
    )
