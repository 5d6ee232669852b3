"""A search's words in the text of a document that a hit has opened."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from sgmlstore.snippets.api import highlighter
from sgmlstore.storage.session import Session

# Gives a text in pieces, each with whether it is a match.
Marker: TypeAlias = Callable[[str], Iterable[tuple[str, bool]]]


def marker(session: Session, words: str) -> Marker:
    highlight = highlighter(session, words)
    return lambda text: highlight(text).parts()
