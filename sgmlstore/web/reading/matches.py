"""A search's matches in the text of a document. A match may run through tags."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from sgmlstore.ranking.finding import merged
from sgmlstore.ranking.occurrences import all_places
from sgmlstore.ranking.query import read_query
from sgmlstore.snippets.api import Snippet, highlighter
from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.elements.ranges import page_at
from sgmlstore.storage.elements.rendering.trees import StartTagCache
from sgmlstore.storage.pages import END, OMITTED_END, RAW_TEXT, START, TEXT, Page
from sgmlstore.storage.session import Session
from sgmlstore.text.roles import Role, Spacing


class SearchWords(NamedTuple):
    words: str
    plain: bool = False
    exact: bool = False


class MatchPart(NamedTuple):
    """The part of a match that lies in one text."""

    start: int
    end: int
    is_first: bool


class Matcher:
    def __init__(
        self, session: Session, document: DocumentInfo, tags: StartTagCache, search: SearchWords
    ) -> None:
        self._session, self._document, self._tags, self._search = session, document, tags, search
        self._highlight: Callable[[str], Snippet] = highlighter(
            session, search.words, plain=search.plain, exact=search.exact
        )

    def marks(self, pages: Sequence[Page]) -> dict[int, list[MatchPart]]:
        """The marks in each text of some pages in a row, and of their neighbours, by the text's id."""
        ids, texts, gaps = [], [], []
        for id, text, gap in self._texts(self._with_neighbours(pages)):
            ids.append(id)
            texts.append(text)
            gaps.append(gap)
        # A word that a tag runs through is found whole, and by each of its parts.
        spans = merged(
            [*self._spans(texts, gaps), *self._spans(texts, [" "] * len(texts))], if_touching=False
        )
        starts = [0, *accumulate(map(len, texts))]
        marks = defaultdict(list)
        for start, end in spans:
            first = bisect_right(starts, start) - 1
            for index in range(first, bisect_right(starts, end - 1)):
                offset = starts[index]
                marks[ids[index]].append(MatchPart(max(start - offset, 0), end - offset, index == first))
        return marks

    def matches(self, start: int, is_later: bool) -> Iterator[tuple[int, int]]:
        """The matches from `start` on or back: each as the id of its text, and its index in that text."""
        low, high = (start, self._document.last_id) if is_later else (self._document.root, start)
        for place in sorted(self._candidates(low, high), reverse=not is_later):
            if not low <= place <= high:
                continue
            page = page_at(self._session, place, self._document.id)
            ids = range(low, page.last_id + 1) if is_later else range(page.first_id, high + 1)
            found = [
                (id, nth)
                for id, marks in self.marks([page]).items()
                if id in ids
                for nth in range(sum(mark.is_first for mark in marks))
            ]
            yield from sorted(found, reverse=not is_later)
            low, high = (ids.stop, high) if is_later else (low, ids.start - 1)

    def _candidates(self, low: int, high: int) -> list[int]:
        words, plain, exact = self._search
        places = all_places(self._session, read_query(self._session, words, plain=plain, exact=exact).sought)
        found: list[int] = places[(low <= places) & (places <= high)].tolist()
        return found

    def _with_neighbours(self, pages: Sequence[Page]) -> list[Page]:
        def page_with(id: int) -> list[Page]:
            is_inside = self._document.root <= id <= self._document.last_id
            return [page_at(self._session, id, self._document.id)] if is_inside else []

        return [*page_with(pages[0].first_id - 1), *pages, *page_with(pages[-1].last_id + 1)]

    def _texts(self, pages: Sequence[Page]) -> Iterator[tuple[int, str, str]]:
        """Each text that is not hidden, with its id, and a space if the tags before it count as one."""
        open_gaps: list[str] = []
        gap, hidden_depth = "", 0
        for page in pages:
            for id, (kind, piece) in enumerate(zip(page.kinds, page.pieces, strict=True), page.first_id):
                if kind == START:
                    tag = self._tags[piece]
                    hidden_depth += hidden_depth > 0 or tag.role is Role.HIDDEN
                    open_gaps.append(" " if tag.spacing is Spacing.SEPARATES else "")
                    gap = gap or open_gaps[-1]
                elif kind in (END, OMITTED_END):
                    hidden_depth -= hidden_depth > 0
                    gap = (open_gaps.pop() if open_gaps else " ") or gap
                elif kind in (TEXT, RAW_TEXT) and not hidden_depth:
                    yield id, str(page.event(id)), gap
                    gap = ""

    def _spans(self, texts: list[str], gaps: list[str]) -> Iterator[tuple[int, int]]:
        """The matches in the texts with these gaps before them, as offsets in the texts without gaps."""
        pieces = [gap + text for gap, text in zip(gaps, texts, strict=True)]
        starts = [0, *accumulate(map(len, pieces))]
        added = [*accumulate(map(len, gaps))]
        for start, end in self._highlight("".join(pieces)).spans:
            first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
            yield start - added[first], end - added[last]
