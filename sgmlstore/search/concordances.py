"""A line for each occurrence of a search's words, with the text on both sides."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from sgmlstore.ranking import bm25
from sgmlstore.ranking.arrays import ints
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.excerpts import Excerpt, excerpts_around
from sgmlstore.ranking.finding import Span, merged
from sgmlstore.ranking.id_ranges import IdRange
from sgmlstore.ranking.matching import loosened, match_query
from sgmlstore.ranking.occurrences import all_places, rarest_word
from sgmlstore.ranking.patterns import Pattern
from sgmlstore.ranking.query import SearchQuery, read_query
from sgmlstore.search.hits import check_count
from sgmlstore.search.innermost import innermost_elements
from sgmlstore.search.scope import SearchScope, split_at_except
from sgmlstore.snippets.content.ancestors import lineages_of
from sgmlstore.snippets.content.documents import documents_of
from sgmlstore.snippets.content.tag_rows import TagRow, rows_of
from sgmlstore.storage.database import Database
from sgmlstore.storage.elements.element import Element
from sgmlstore.storage.session import Session
from sgmlstore.text.words import words as words_of

if TYPE_CHECKING:
    from sgmlstore.dql.runner import Parameters, Runner


@dataclass(frozen=True, slots=True)
class ConcordanceLine:
    """`left + match + right` is the text as it stands. `element` is the innermost one that fits `within`."""

    left: str
    match: str
    right: str
    element: Element
    document: str
    path: str


def concordance(
    database: Database,
    runner: Callable[[], Runner],
    words: str,
    *,
    within: str | None = None,
    where: str | None = None,
    params: Parameters = None,
    width: int = 40,
    plain: bool = False,
    exact: bool = False,
    limit: int | None = None,
    timeout: float | None = None,
) -> list[ConcordanceLine]:
    """In document order, each with at most `width` characters of its element's text on either side."""
    check_count("width", width)
    check_count("limit", limit or 0)
    with database.read(timeout) as session:
        query = read_query(session, words, plain=plain, exact=exact, compounds=True)
        within, exceptions = split_at_except(within)
        scope = SearchScope(runner, session, within, where, params, exceptions=exceptions)
        elements = _elements(session, scope, query, exceptions is not None)
        left_out = scope.left_out(elements.ids)
        if left_out is not None and any(term.sign for term in query.terms):
            elements = _obeying_signs(session, query, elements, left_out)
        lines = list(islice(_lines(session, query, elements, left_out, width), limit))
        holders = _holders(session, elements, [line[3:] for line in lines], any_name=not within)
        documents = documents_of(session, [row.document for row in holders])
        places = {
            row: (Element(database, row.id), documents[row.document].name, lineage.path)
            for row, lineage in lineages_of(session, set(holders)).items()
        }
    return [ConcordanceLine(*line[:3], *places[row]) for line, row in zip(lines, holders, strict=True)]


def _holders(
    session: Session, elements: Elements, places: list[tuple[int, int]], any_name: bool
) -> list[TagRow]:
    """For each first and last text row, the innermost of the elements around it, or of all elements."""
    firsts, lasts = ints(places).reshape(-1, 2).T
    positions = elements.innermost(firsts, lasts)
    if any_name:
        documents = elements.documents[positions].tolist()
        return innermost_elements(session, list(map(IdRange, firsts.tolist(), lasts.tolist(), documents)))
    distinct, numbers = np.unique(positions, return_inverse=True)
    rows = rows_of(session, elements.take(distinct))
    return [rows[number] for number in numbers.tolist()]


def _elements(session: Session, scope: SearchScope, query: SearchQuery, has_exceptions: bool) -> Elements:
    """The elements that match. With EXCEPT they are only candidates, to be checked against the text."""
    matches = match_query(session, loosened(query) if has_exceptions else query, scope.name_ids)
    return (matches.take(scope.passes(matches.ids)) if scope.has_filter else matches).elements


def _obeying_signs(session: Session, query: SearchQuery, elements: Elements, left_out: Elements) -> Elements:
    """Those in which `+must` and `-not` hold for the text that remains."""
    postings, collection = {}, bm25.Collection.of(elements.lengths)
    for pattern in query.patterns.values():
        rows = [
            excerpt.rows_of(span)
            for excerpt, spans in _found(session, [pattern], elements, left_out, 0)
            for span in spans
        ]
        holders, counts = elements.count(*ints(rows).reshape(-1, 2).T)
        postings[pattern] = bm25.postings_of(holders, counts, elements.lengths, collection)
    return elements.take(bm25.scored(query, postings)[0])


def _lines(
    session: Session, query: SearchQuery, elements: Elements, left_out: Elements | None, width: int
) -> Iterator[tuple[str, str, str, int, int]]:
    """The three texts of each line, and the first and the last text row of its match."""
    for excerpt, spans in _found(session, query.sought, elements, left_out, width):
        text = excerpt.text
        for start, end in spans:
            left, right = text[max(0, start - width) : start].lstrip(), text[end : end + width].rstrip()
            yield left, text[start:end], right, *excerpt.rows_of((start, end))


def _found(
    session: Session, patterns: list[Pattern], elements: Elements, left_out: Elements | None, width: int
) -> Iterator[tuple[Excerpt, list[Span]]]:
    """Excerpts with all the occurrences, and at least `width` characters around each."""
    if left_out is None:
        places = all_places(session, patterns)
    else:
        # The index knows no phrase that runs over what is left out.
        places = all_places(session, [Pattern((rarest_word(session, each),)) for each in patterns])
        places = places[left_out.innermost(places, places) < 0]
    other_words = max((len(pattern.words) + pattern.gap - 1 for pattern in patterns), default=0)

    def is_enough(text: str) -> bool:
        # The rest of a phrase may lie at either end.
        ends = text[: len(text) - width], text[width:]
        return len(text) > width and not (
            other_words and any(len(words_of(end)) <= other_words for end in ends)
        )

    for excerpt in excerpts_around(session, places, elements, is_enough, left_out):
        spans = (span for pattern in patterns for span in excerpt.finder.find(pattern))
        yield excerpt, merged(spans, if_touching=False)
