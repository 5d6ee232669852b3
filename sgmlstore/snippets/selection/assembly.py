"""The chosen spans, joined with ellipses and highlighted."""

from collections.abc import Iterator
from itertools import pairwise

from sgmlstore.ranking.finding import Span, merged
from sgmlstore.snippets.content.content import Content
from sgmlstore.snippets.result import Snippet
from sgmlstore.snippets.scoring.sentences import Evidence


def assemble(evidence: Evidence, runs: list[Span]) -> Snippet:
    content = evidence.content
    text = ""
    spans: list[Span] = []
    passages: list[int] = []
    for start, end in _parted_at_headings(content, runs):
        if text or not content.is_boundary(start):
            text += content.ellipsis
        shift = len(text) - start
        text += content.text[start:end].replace("\n", " ")
        spans += [(first + shift, last + shift) for first, last in evidence.matches_within(start, end)]
        passages += range(content.passage_at(start), content.passage_at(end - 1) + 1)
    text = text + "…" if runs and not content.is_boundary(runs[-1][1]) else text.rstrip()
    spans = [(start, end) for start, end in merged(spans) if not evidence.query.is_accident(text[start:end])]
    return Snippet(text, spans, list(dict.fromkeys(content.passages[each].element for each in passages)))


def _parted_at_headings(content: Content, runs: list[Span]) -> Iterator[Span]:
    """A heading has no full stop, so an ellipsis keeps it from running into what follows."""
    for start, end in runs:
        yield from pairwise([start, *content.headings_within(start + 1, end - 1), end])
