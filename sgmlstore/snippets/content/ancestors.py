"""The elements around some others. They stay in the store's cache, because many hits share them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sgmlstore.ranking.cache import cache_of
from sgmlstore.snippets.content.tag_rows import TagRow, tags_upwards
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of


class Lineage(NamedTuple):
    """An element with those around it."""

    row: TagRow
    parent: Lineage | None
    step: str  # such as /chapter[2]

    def ancestors(self) -> Iterator[TagRow]:
        """From the parent up."""
        above = self.parent
        while above:
            yield above.row
            above = above.parent

    @property
    def path(self) -> str:
        """Its place, such as /book/chapter[2]/title."""
        steps, above = [self.step], self.parent
        while above:
            steps.append(above.step)
            above = above.parent
        return "".join(reversed(steps))


def lineages_of(session: Session, elements: Collection[TagRow]) -> dict[TagRow, Lineage]:
    cache, paths = cache_of(session), structure_of(session).nodes
    known: dict[int, Lineage] = {}
    read: dict[int, TagRow] = {}
    level = list(elements)
    while level:
        unread = {}
        for row in level:
            parent, parent_path = row.parent_id, paths[row.path].parent
            if parent_path and parent not in known and parent not in read:
                if lineage := cache.get(("lineage", parent)):
                    known[parent] = lineage
                else:
                    unread[parent] = parent_path.name_id, row.document
        level = tags_upwards(session, unread)
        read.update((row.id, row) for row in level)

    def lineage_of(row: TagRow) -> Lineage:
        name = paths[row.path].name
        step = f"/{name}[{row.position}]" if row.position else f"/{name}"
        return Lineage(row, known[row.parent_id] if row.up else None, step)

    for element in sorted(read):
        known[element] = lineage_of(read[element])
        cache.put(("lineage", element), known[element])
    return {row: lineage_of(row) for row in elements}
