"""The elements around some others, read a level at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sgmlstore.ranking.id_ranges import IdRange
from sgmlstore.snippets.content.outline import TagRow, read_tags
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of


class Ancestors:
    def __init__(self, session: Session, elements: Iterable[TagRow]) -> None:
        self._paths = structure_of(session).nodes
        level = list(elements)
        self._rows = {row.id: row for row in level}
        while level := [row for row in level if row.up and row.parent_id not in self._rows]:
            names = {parent.name_id for row in level if (parent := self._paths[row.path].parent)}
            parents = {IdRange(row.parent_id, row.parent_id, row.document) for row in level}
            level = read_tags(session, names, sorted(parents))
            self._rows.update((row.id, row) for row in level)

    def of(self, row: TagRow) -> Iterator[TagRow]:
        """From the parent up."""
        while row.up:
            row = self._rows[row.id - row.up]
            yield row

    def path(self, element: TagRow) -> str:
        """Its place, such as /book/chapter[2]/title."""
        steps = [
            f"/{self._paths[row.path].name}{f'[{row.position}]' if row.position else ''}"
            for row in (element, *self.of(element))
        ]
        return "".join(reversed(steps))
