"""Pieces to the rows of the page table."""

from collections.abc import Iterator

import numpy as np

from sgmlstore.storage.pages import PIECES_PER_MARK, NamespaceChange, pack_page
from sgmlstore.storage.shredding.columns import Array, Columns, objects, run_starts
from sgmlstore.storage.shredding.nesting import Nesting
from sgmlstore.storage.shredding.pieces import START, Pieces
from sgmlstore.storage.shredding.start_tags import StartTags

PAGE_BYTES = 12_000


class Pager:
    """Makes the pages of one batch after another."""

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._in_force: dict[str, str] = {}
        self._most_in_force = 0  # characters, anywhere in the batch
        # For each open element that declares namespaces: its id, and what they were before it.
        self._shadowed: list[tuple[int, list[tuple[str, str | None]]]] = []

    def pages(self, nesting: Nesting, tags: StartTags) -> Columns:
        """Page rows without their documents. No page reaches past a document's end or the batch's."""
        pieces = nesting.pieces
        changes = list(self._namespace_changes(nesting, tags))[::-1]
        # Every page repeats what is in force, which must not come to outweigh its pieces.
        stops = _page_stops(pieces, max(PAGE_BYTES, self._most_in_force))
        contents, start = [], 0
        for stop in stops.tolist():
            first, last = pieces.offsets[start], pieces.offsets[stop]
            marks = (np.append(pieces.offsets[start:stop:PIECES_PER_MARK], last) - first).astype("<u4")
            namespaces = self._namespaces_of_page(changes, start, stop)
            contents.append(
                pack_page(namespaces, pieces.kinds[start:stop].data, marks.data, pieces.data[first:last].data)
            )
            start = stop
        return Columns(id=stops - 1 + nesting.first_id, content=objects(contents))

    def _namespace_changes(self, nesting: Nesting, tags: StartTags) -> Iterator[NamespaceChange]:
        """The changes in the batch, in order, each at the place of the tag after which it holds."""
        ids = nesting.elements["id"]
        used = np.flatnonzero(np.bincount(tags.attribute_names)).tolist()
        xmlns = [name for name in used if self._names[name].partition(":")[0] == "xmlns"]
        chosen = np.isin(tags.attribute_names, xmlns)
        declared: dict[int, list[tuple[str, str]]] = {}
        for element, name, value in zip(
            ids[nesting.new][tags.owners[chosen]].tolist(),
            tags.attribute_names[chosen].tolist(),
            tags.attribute_values[chosen].tolist(),
            strict=True,
        ):
            declared.setdefault(element, []).append((self._names[name], tags.values[value]))
        closing = np.isin(ids[nesting.ended], [*declared, *(element for element, _ in self._shadowed)])
        places = [element - nesting.first_id for element in declared] + nesting.ends[closing].tolist()
        now: dict[str, str | None] = dict(self._in_force)
        self._most_in_force = size = sum(map(_declaration_size, now, now.values()))
        for place in sorted(places):
            changed: list[tuple[str, str | None]]
            if nesting.pieces.kinds[place] == START:
                changed = [*declared[place + nesting.first_id]]
                self._shadowed.append(
                    (place + nesting.first_id, [(name, now.get(name)) for name, _ in changed])
                )
            else:
                changed = self._shadowed.pop()[1]
            for name, value in changed:
                if now.get(name) != value:
                    size += _declaration_size(name, value) - _declaration_size(name, now.get(name))
                    self._most_in_force = max(self._most_in_force, size)
                    now[name] = value
                    yield place, name, value

    def _namespaces_of_page(
        self, changes: list[NamespaceChange], start: int, stop: int
    ) -> list[NamespaceChange]:
        """Takes the page's changes from the end of the list."""
        listed: list[NamespaceChange] = [(0, name, value) for name, value in self._in_force.items()]
        while changes and changes[-1][0] < stop:
            place, name, value = changes.pop()
            if place + 1 < stop:
                listed.append((place + 1 - start, name, value))
            if value is None:
                del self._in_force[name]
            else:
                self._in_force[name] = value
        return listed


def _declaration_size(name: str, value: str | None) -> int:
    return 0 if value is None else len(name) + len(value)


def _page_stops(pieces: Pieces, page_size: int) -> Array:
    """The place after each page's last piece. Pages are measured from the start of their document."""
    document_starts = np.concatenate(([0], pieces.document_stops))
    origins = np.repeat(pieces.offsets[document_starts], np.diff(document_starts, append=pieces.size))
    is_first = run_starts((pieces.offsets[:-1] - origins) // page_size) | run_starts(origins)
    return np.flatnonzero(np.append(is_first, True))[1:]
