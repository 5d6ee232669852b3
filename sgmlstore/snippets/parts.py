"""A very large element is not read whole for a search: its best parts stand for it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sgmlstore.snippets.kinds import Kind, kinds_of
from sgmlstore.snippets.outline import Outline
from sgmlstore.storage.structure import structure_of
from sgmlstore.storage.tags import Tag, read_tag

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_WORDS_IN_A_PART = 2_000
_NAMES_TRIED = 4


def part_names(session: Session, whole: Tag) -> list[str]:
    """Of the outermost elements in it that are small on average, the names that hold the most text."""
    structure = structure_of(session)
    kinds, waiting = kinds_of(structure, False), structure.roots
    for name_id in json.loads(whole.lineage):
        waiting = [child for path in waiting if path.name_id == name_id for child in path.children]
    words: Counter[str] = Counter()
    while waiting:
        path = waiting.pop()
        if kinds[path.id] is Kind.STOP:
            continue
        if path.word_count > _WORDS_IN_A_PART * path.count and not path.with_text:
            waiting += path.children
        else:
            words[path.name] += path.word_count
    return [name for name, _ in words.most_common(_NAMES_TRIED)]


def outlines_of(session: Session, parts: Iterable[int]) -> Iterator[Outline]:
    """In document order, less those that lie within another."""
    reached = 0
    for part in sorted(parts):
        if part > reached:
            tag = read_tag(session, part)
            reached = tag.ids.last_id
            yield Outline(session, tag)
