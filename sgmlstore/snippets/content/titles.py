"""An element's title: its own, or that of the nearest element around it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.id_ranges import fetch_texts, merged_ranges
from sgmlstore.snippets.content.ancestors import Lineage
from sgmlstore.snippets.content.documents import QuotedDocument
from sgmlstore.snippets.content.kinds import ElementKind, ElementKinds
from sgmlstore.snippets.content.outline import Outline
from sgmlstore.snippets.content.tag_rows import TagRow, read_tags
from sgmlstore.storage.session import Session
from sgmlstore.text.strings import shortened

_LONGEST_TITLE = 300
_PERMALINK = "¶"  # which documentation generators put at the end of each heading
# A title that is no child, as in DocBook's `info/title`, must stand among an element's first text rows.
_FIRST_ROWS = 5


def own_title(outline: Outline, kinds: ElementKinds, ruled: Collection[int]) -> TagRow | None:
    """The first element inside that a path rule calls a title, or else the first heading."""
    top = outline.rows[0]
    if ruled and (found := [row for row in outline.rows[1:] if row.id in ruled]):
        return found[0]
    first = _first_heading(outline.rows, kinds)
    if first is None or (top.has_text and not kinds.is_html):
        return None
    return first if _belongs_to(first, top) or outline.text_rows(first).start < _FIRST_ROWS else None


def enclosing_titles(
    session: Session, lineages: Mapping[TagRow, Lineage], documents: Mapping[int, QuotedDocument]
) -> dict[TagRow, TagRow]:
    """For each element, the title of the nearest element around it that has one before it."""

    def read(ancestors: list[TagRow]) -> Iterator[tuple[TagRow, tuple[TagRow, ...]]]:
        openings = [row.opening for row in ancestors]
        headings = read_tags(session, heading_names(documents.values()), merged_ranges(openings))
        ids = [heading.id for heading in headings]
        for row, (first, last, _) in zip(ancestors, openings, strict=True):
            kinds = documents[row.document].kinds
            title = _first_heading(headings[bisect_left(ids, first) : bisect_right(ids, last)], kinds)
            is_own = title and _belongs_to(title, row) and (kinds.is_html or not row.has_text)
            yield row, (title,) if title and is_own else ()

    titles = {}
    around = {element: lineage.parent for element, lineage in lineages.items() if lineage.parent}
    while around:
        own = cache_of(session).keep_each("own title", [above.row for above in around.values()], read)
        for element, above in around.items():
            for title in own[above.row]:
                if title.id <= element.id:
                    titles[element] = title
        around = {
            element: above.parent
            for element, above in around.items()
            if above.parent and element not in titles
        }
    return titles


def heading_names(documents: Iterable[QuotedDocument]) -> set[int]:
    return {name for document in documents for name in document.kinds.title_names}


def title_texts(session: Session, titles: Iterable[TagRow]) -> dict[TagRow, str]:
    def read(unread: list[TagRow]) -> Iterator[tuple[TagRow, str]]:
        rows = fetch_texts(session, merged_ranges(title.ids for title in unread))
        outline = Outline([], list(rows), list(rows.values()))
        return ((title, _as_title("".join(outline.texts[outline.text_rows(title)]))) for title in unread)

    return cache_of(session).keep_each("title text", titles, read)


def _first_heading(rows: list[TagRow], kinds: ElementKinds) -> TagRow | None:
    return next((row for row in rows if kinds[row.path] is ElementKind.TITLE and row.word_count), None)


def _belongs_to(title: TagRow, element: TagRow) -> bool:
    """Whether a heading names an element: it is its child, or the first in a whole document."""
    return title.parent_id == element.id or not element.up


def _as_title(title: str) -> str:
    return shortened(title.removesuffix(_PERMALINK).strip(), _LONGEST_TITLE)
