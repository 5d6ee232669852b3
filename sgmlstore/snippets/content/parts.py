"""A very large hit is not read whole: its best parts stand for it."""

from __future__ import annotations

from collections import Counter

from sgmlstore.ranking.matching import match_query
from sgmlstore.ranking.query import SearchQuery
from sgmlstore.snippets.content.kinds import ElementKind, ElementKinds
from sgmlstore.snippets.content.outline import TagRow, rows_of
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of

_WORDS_IN_A_PART = 2_000
_NAMES_TRIED = 4
_PARTS_OF_A_NAME = 3


def best_parts(session: Session, whole: TagRow, kinds: ElementKinds, query: SearchQuery) -> list[TagRow]:
    """In document order, and none within another."""
    rows = []
    for name in _part_names(session, whole, kinds):
        matches = match_query(session, query, [name])
        inside = matches.take((matches.ids > whole.id) & (matches.ids < whole.last_id))
        rows += rows_of(session, inside.best(_PARTS_OF_A_NAME).elements)
    parts: list[TagRow] = []
    for row in sorted(rows):
        if not parts or row.id > parts[-1].last_id:
            parts.append(row)
    return parts


def _part_names(session: Session, whole: TagRow, kinds: ElementKinds) -> list[int]:
    """Of the outermost elements in it that are small on average, the names that hold the most text."""
    waiting = list(structure_of(session).nodes[whole.path].children)
    words: Counter[int] = Counter()
    while waiting:
        path = waiting.pop()
        if kinds[path.id] is ElementKind.STOP:
            continue
        if path.word_count > _WORDS_IN_A_PART * path.count and not path.with_text:
            waiting += path.children
        else:
            words[path.name_id] += path.word_count
    return [name for name, _ in words.most_common(_NAMES_TRIED)]
