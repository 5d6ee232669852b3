"""A search's words in the text of a document that a hit has opened."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from sgmlstore.snippets.finding import Finder, merged
from sgmlstore.snippets.query import MOST_TERMS, Clue
from sgmlstore.snippets.result import Snippet
from sgmlstore.snippets.settings import language_of
from sgmlstore.storage.session import Session
from sgmlstore.text.search_terms import parse_search, ranked_terms

# Gives a text in pieces, each with whether it is a match.
Marker: TypeAlias = Callable[[str], Iterable[tuple[str, bool]]]


def marker(session: Session, words: str) -> Marker:
    clues = [Clue(term, 1) for term in ranked_terms(parse_search(words))[:MOST_TERMS]]
    language = language_of(session)

    def mark(text: str) -> Iterable[tuple[str, bool]]:
        if not clues or text.isspace():
            return [(text, False)]
        finder = Finder(text)
        spans = merged(span for clue in clues for span in clue.find(finder, language))
        return Snippet(text, spans, []).parts()

    return mark
