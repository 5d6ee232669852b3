"""The innermost element of any name around a piece of text. No index has that, so pages are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sgmlstore.ranking.id_ranges import IdRange
from sgmlstore.snippets.content.ancestors import lineages_of
from sgmlstore.snippets.content.tag_rows import TagRow, tags_at
from sgmlstore.storage.elements.ranges import page_at
from sgmlstore.storage.pages import END, OMITTED_END, START, parse_start
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of


def innermost_elements(session: Session, ranges: Sequence[IdRange]) -> list[TagRow]:
    """For ranges that begin with a text row, in document order."""
    elements, starts = structure_of(session).elements, list(_open_tags(session, ranges))
    keys = {
        start: (elements[name][0].name_id, document)
        for (start, name), (_, _, document) in zip(starts, ranges, strict=True)
    }
    rows = {row.id: row for row in tags_at(session, keys)}
    found = [rows[start] for start, _ in starts]
    too_small = [number for number, row in enumerate(found) if row.last_id < ranges[number].last]
    lineages = lineages_of(session, [found[number] for number in too_small])
    for number in too_small:
        ancestors = lineages[found[number]].ancestors()
        found[number] = next(row for row in ancestors if row.last_id > ranges[number].last)
    return found


def _open_tags(session: Session, ranges: Sequence[IdRange]) -> Iterator[tuple[int, str]]:
    """For each range, the id and the name of the last start tag before it that is not yet closed."""
    page, previous, found = None, 0, (0, "")
    for first, _, document in ranges:
        event, depth = first, 0
        # If the walk back reaches the previous range at the same depth, both lie in the same element.
        while depth or event != previous:
            event -= 1
            if page is None or not page.first_id <= event <= page.last_id:
                page = page_at(session, event, document)
            kind = page.kinds[event - page.first_id]
            depth += (kind in (END, OMITTED_END)) - (kind == START)
            if depth < 0:
                found = event, parse_start(page.markup(event, event))[0]
                break
        previous = first
        yield found
