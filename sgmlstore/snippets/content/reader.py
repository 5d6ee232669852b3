"""Reading stored elements for their snippets and titles, many in each statement.

What was read stays in the store's cache, because a search is usually followed by a similar one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice
from typing import NamedTuple

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.query import SearchQuery
from sgmlstore.snippets.content.ancestors import lineages_of
from sgmlstore.snippets.content.content import Content, Passage
from sgmlstore.snippets.content.cross_references import add_link_texts
from sgmlstore.snippets.content.documents import QuotedDocument, documents_of
from sgmlstore.snippets.content.outline import Outline, read_openings, read_outlines
from sgmlstore.snippets.content.parts import best_parts
from sgmlstore.snippets.content.passages import read_passages
from sgmlstore.snippets.content.tag_rows import TagRow
from sgmlstore.snippets.content.titles import enclosing_titles, heading_names, own_title, title_texts
from sgmlstore.snippets.settings.rules import RuledElements, ruled_elements, rules_of
from sgmlstore.storage.session import Session

_MOST_IDS_READ_WHOLE = 3_000
_BYTES_FOR_A_CHARACTER = 8
_WIDE_GAP = 100


class Place(NamedTuple):
    title: str | None
    document: str
    path: str


class ElementReader:
    def __init__(self, session: Session, elements: Sequence[TagRow]) -> None:
        self._session, self._elements, self._cache = session, elements, cache_of(session)
        self._outlines: dict[TagRow, Outline] = {}

    def contents(self, parts_for: SearchQuery | None = None) -> list[Content]:
        """With a search, a large element gives the content of only its best parts."""
        found: dict[TagRow, Content] = {}
        for row in self._elements:
            if parts_for and self._may_be_cut(row):
                read = partial(self._best_content, row, parts_for)
                if (content := self._cache.keep(("best content", row.id, parts_for), read, _size_of)).text:
                    found[row] = content
                    continue
            if content := self._cache.get(("content", row.id)):
                found[row] = content
        unread = [row for row in self._elements if row not in found]
        self._read(unread)
        for row in unread:
            content = found[row] = Content(self._passages(self._outlines[row]))
            self._cache.put(("content", row.id), content, _size_of(content))
        return [found[row] for row in self._elements]

    def places(self) -> list[Place]:
        found = self._cache.keep_each("place", self._elements, self._read_places)
        return [found[row] for row in self._elements]

    def _read_places(self, rows: list[TagRow]) -> Iterator[tuple[TagRow, Place]]:
        session, documents, ruled = self._session, self._documents, self._ruled
        self._read([row for row in rows if ruled[row.document].title or not self._may_be_cut(row)])
        large = [row for row in rows if row not in self._outlines]
        openings = read_openings(session, large, heading_names(documents.values())) if large else []
        outlines = self._outlines | dict(zip(large, openings, strict=True))
        lineages = lineages_of(session, rows)
        titles = {
            row: title
            for row in rows
            if (title := own_title(outlines[row], documents[row.document].kinds, ruled[row.document].title))
        }
        titles |= enclosing_titles(
            session, {row: lineages[row] for row in rows if row not in titles}, documents
        )
        texts = title_texts(session, titles.values())
        for row in rows:
            text = texts[titles[row]] if row in titles else None
            yield row, Place(text, documents[row.document].name, lineages[row].path)

    @cached_property
    def _documents(self) -> dict[int, QuotedDocument]:
        return documents_of(self._session, [row.document for row in self._elements])

    @cached_property
    def _ruled(self) -> dict[int, RuledElements]:
        """By document."""
        rules = rules_of(self._session)
        return {
            number: ruled_elements(self._session, rules, document.name, document.root)
            for number, document in self._documents.items()
        }

    def _read(self, rows: list[TagRow]) -> None:
        if unread := [row for row in rows if row not in self._outlines]:
            self._outlines.update(zip(unread, read_outlines(self._session, unread), strict=True))

    def _may_be_cut(self, row: TagRow) -> bool:
        if row.span <= _MOST_IDS_READ_WHOLE:
            return False
        # In HTML the attributes say what is content, and elsewhere a rule's paths may. Ranking knows neither.
        ruled = self._ruled[row.document]
        return not (self._documents[row.document].kinds.is_html or ruled.content or ruled.stop)

    def _best_content(self, whole: TagRow, query: SearchQuery) -> Content:
        runs = best_parts(self._session, whole, self._documents[whole.document].kinds, query)
        outlines = iter(read_outlines(self._session, list(chain.from_iterable(runs))))
        passages: list[Passage] = []
        for run in runs:
            # A minor passage is never quoted, so no snippet reads on across what was left out.
            passages += [Passage("…", whole.id, _WIDE_GAP, False, True, [])] if passages else []
            passages += [
                passage for outline in islice(outlines, len(run)) for passage in self._passages(outline)
            ]
        return Content(passages)

    def _passages(self, outline: Outline) -> Iterator[Passage]:
        session, top = self._session, outline.rows[0]
        kinds, ruled = self._documents[top.document].kinds, self._ruled[top.document]
        if ruled.content and any(
            row.id in ruled.content for row in lineages_of(session, [top])[top].ancestors()
        ):
            ruled = ruled._replace(content=frozenset({top.id}))
        return read_passages(session, add_link_texts(session, outline, kinds), kinds, ruled)


def _size_of(content: Content) -> int:
    return _BYTES_FOR_A_CHARACTER * len(content.text)
