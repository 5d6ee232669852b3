"""An element's title: its own, or that of the nearest element around it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping

from sgmlstore.ranking.id_ranges import IdRange, fetch_texts, merged_ranges
from sgmlstore.snippets.content.ancestors import Ancestors
from sgmlstore.snippets.content.kinds import Kind, Kinds, kinds_of
from sgmlstore.snippets.content.outline import Outline, TagRow, read_tags
from sgmlstore.storage.session import Session

_LONGEST_TITLE = 300
_PERMALINK = "¶"  # which documentation generators put at the end of each heading
# A title that is no child, as in DocBook's `info/title`, must stand among an element's first text rows.
_FIRST_ROWS = 5
# How far into an enclosing element its title is looked for.
_HEADER_IDS = 1000


def own_title(outline: Outline, kinds: Kinds, ruled: Collection[int]) -> TagRow | None:
    """The first element inside that a path rule calls a title, or else the first heading."""
    top = outline.rows[0]
    if ruled and (found := [row for row in outline.rows[1:] if row.id in ruled]):
        return found[0]
    first = _first_heading(outline.rows, kinds)
    if first is None or (top.has_text and not kinds.is_html):
        return None
    return first if _belongs_to(first, top) or outline.text_rows(first).start < _FIRST_ROWS else None


def enclosing_titles(
    session: Session, elements: Iterable[TagRow], ancestors: Ancestors
) -> dict[TagRow, TagRow]:
    """For each element, the title of the nearest element around it that has one before it."""
    titles = {}
    climbs = {element: ancestors.of(element) for element in elements}
    while around := {element: above for element, climb in climbs.items() if (above := next(climb, None))}:
        kinds = {element: kinds_of(session, element.document) for element in around}
        openings = {
            element: IdRange(above.id, min(element.id, above.id + _HEADER_IDS), above.document)
            for element, above in around.items()
        }
        names = {name for each in kinds.values() for name in each.title_names}
        headings = read_tags(session, names, merged_ranges(openings.values()))
        for element, above in around.items():
            first, last, _ = openings[element]
            title = _first_heading(
                headings[bisect_left(headings, (first,)) : bisect_left(headings, (last + 1,))], kinds[element]
            )
            if title and _belongs_to(title, above) and (kinds[element].is_html or not above.has_text):
                titles[element] = title
                del climbs[element]
    return titles


def title_texts(session: Session, titles: Mapping[TagRow, TagRow]) -> dict[TagRow, str]:
    rows = fetch_texts(session, merged_ranges(title.ids for title in titles.values()))
    outline = Outline([], list(rows), list(rows.values()))
    return {
        element: _shortened("".join(outline.texts[outline.text_rows(title)]))
        for element, title in titles.items()
    }


def _first_heading(rows: list[TagRow], kinds: Kinds) -> TagRow | None:
    return next((row for row in rows if kinds[row.path] is Kind.TITLE and row.word_count), None)


def _belongs_to(title: TagRow, element: TagRow) -> bool:
    """A child does; so does a document's first title, however deep in its header."""
    return title.parent_id == element.id or not element.up


def _shortened(title: str) -> str:
    title = title.removesuffix(_PERMALINK).strip()
    return title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"
