"""The best matches of a search, each with its title and a snippet."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sgmlstore.errors import Error
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.matching import Matches, match_query
from sgmlstore.ranking.query import SearchQuery, read_query
from sgmlstore.search.nesting import without_repeats
from sgmlstore.search.scope import SearchScope, split_at_except
from sgmlstore.search.suggestions import suggestion_for
from sgmlstore.snippets.api import Recogniser, Snippet, Summariser
from sgmlstore.snippets.content.reader import ElementReader
from sgmlstore.snippets.content.tag_rows import TagRow, rows_of
from sgmlstore.storage.database import Database
from sgmlstore.storage.elements.element import Element
from sgmlstore.storage.session import Session

if TYPE_CHECKING:
    from sgmlstore.dql.runner import Parameters, Runner

_FIRST_TRIED, _GROWTH = 100, 8


@dataclass(frozen=True, slots=True)
class Hit:
    """`title` is the element's own, or that of the nearest element around it; `document` is a name."""

    element: Element
    score: float
    snippet: Snippet
    title: str | None
    document: str
    path: str


class Hits(list[Hit]):
    """A page of hits, the best first, and what is known about all of them."""

    total: int | None  # the hits on all pages; None if the search was told not to count
    facets: dict[str, dict[Any, int]]  # for each facet, how many hits have each value, the commonest first
    suggestion: str | None  # the likely search, if one of the words is in no document
    interpretation: str  # how the search was read


def search(
    database: Database,
    runner: Callable[[], Runner],
    words: str,
    *,
    within: str | None = None,
    where: str | None = None,
    params: Parameters = None,
    facets: str | Iterable[str] = (),
    plain: bool = False,
    exact: bool = False,
    limit: int = 10,
    offset: int = 0,
    total: bool = True,
    length: int | None = None,
    entities: Recogniser | None = None,
    timeout: float | None = None,
) -> Hits:
    """The elements named `within`, or else the documents, that best match. All comes from one snapshot."""
    check_count("limit", limit)
    check_count("offset", offset)
    if isinstance(within, str) and split_at_except(within)[1] is not None:
        raise Error(
            f"a search ranks whole elements, so within cannot be {within!r}; a concordance takes EXCEPT, "
            "and so does DQL, as in WHERE TEXT(sp EXCEPT stage) MATCH 'words'"
        )
    with database.read(timeout) as session:
        query = read_query(session, words, plain=plain, exact=exact)
        summariser = Summariser(session, query, length, entities)
        scope = SearchScope(runner, session, within, where, params, facets)
        matches = match_query(session, query, scope.name_ids)
        matches = _passing(matches, scope, query, None if total or scope.facets else offset + limit)
        page = matches.best(offset + limit).take(slice(offset, None))
        reader = ElementReader(session, _rows_of_hits(session, page))
        contents, places = reader.contents(parts_for=query), reader.places()
        hits = Hits()
        hits.total = len(matches) if total else None
        hits.facets = {facet: scope.count_values(facet, matches.ids) for facet in scope.facets}
        hits.suggestion, hits.interpretation = suggestion_for(session, query), str(query)
    # The caller's recogniser may use the store, so it runs after the connection has gone back to the pool.
    for element, score, content, place in zip(
        page.ids.tolist(), page.scores.tolist(), contents, places, strict=True
    ):
        hits.append(Hit(Element(database, element), score, summariser.snippet(content), *place))
    return hits


def check_count(name: str, count: object) -> None:
    if type(count) is not int or not 0 <= count <= 2**62:
        raise Error(f"{name} must be a whole number from 0 to 2**62, not {count!r}")


def _rows_of_hits(session: Session, page: Matches) -> list[TagRow]:
    """They are kept, as their contents and titles are, so that the same page again takes no statement."""
    key = "rows", page.ids.tobytes()
    return cache_of(session).keep(key, lambda: rows_of(session, page.elements), lambda rows: 300 * len(rows))


def _passing(matches: Matches, scope: SearchScope, query: SearchQuery, enough: int | None) -> Matches:
    """The matches that are hits. With `enough`, only the best are filtered, until that many pass."""
    if scope.has_filter and enough is not None and not matches.may_nest:
        tried = max(_FIRST_TRIED, enough)
        while tried < len(matches):
            best = matches.best(tried)
            if len(best := best.take(scope.passes(best.ids))) >= enough:
                return best
            tried *= _GROWTH
    if scope.has_filter:
        matches = matches.take(scope.passes(matches.ids))
    return without_repeats(matches, query.sought) if matches.may_nest else matches
