"""The chosen spans, joined with ellipses and highlighted."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from sgmlstore.ranking.finding import Span, merged
from sgmlstore.snippets.content.content import Content, Passage
from sgmlstore.snippets.result import Snippet
from sgmlstore.snippets.scoring.query import SnippetQuery


def assemble(content: Content, runs: list[Span], matches: list[Span], query: SnippetQuery) -> Snippet:
    text = ""
    spans: list[Span] = []
    passages: list[Passage] = []
    for start, end in _parted_at_headings(content, runs):
        if text or not content.is_boundary(start):
            text += content.ellipsis
        shift = len(text) - start
        text += content.text[start:end].replace("\n", " ")
        begun = matches[bisect_left(matches, (start,)) : bisect_left(matches, (end,))]
        spans += [(first + shift, last + shift) for first, last in begun if last <= end]
        passages += content.passages[content.passage_at(start) : content.passage_at(end - 1) + 1]
    text = text + "…" if runs and not content.is_boundary(runs[-1][1]) else text.rstrip()
    quoted = list(dict.fromkeys([passage.element for passage in passages]))
    return Snippet(text, query.without_accidents(text, merged(spans)), quoted)


def _parted_at_headings(content: Content, runs: list[Span]) -> Iterator[Span]:
    """A heading has no full stop, so an ellipsis keeps it from running into what follows."""
    for start, end in runs:
        yield from pairwise([start, *content.headings_within(start + 1, end - 1), end])
