"""A stretch of events, sorted by kind and ready to be shredded."""

import re
from dataclasses import dataclass

import numpy as np

from sgmlstore.readers.events import Event, Verbatim
from sgmlstore.storage import pages
from sgmlstore.storage.loading.columns import Array, lengths, objects

# Longer character data is cut, so that a match is rechecked on a short row.
LONGEST_TEXT = 1_000


@dataclass(frozen=True, slots=True)
class DocumentEnd:
    """Stands after the last event of a document. It gets no id."""

    name: str
    source: str


START, END, OMITTED_END, TEXT, RAW_TEXT, VERBATIM = map(
    ord, (pages.START, pages.END, pages.OMITTED_END, pages.TEXT, pages.RAW_TEXT, pages.VERBATIM)
)
_DOCUMENT_END = 0
_KINDS = {
    tuple: START,
    type(None): END,
    bool: OMITTED_END,
    str: TEXT,
    Verbatim: VERBATIM,
    DocumentEnd: _DOCUMENT_END,
}
_DEPTH_STEPS = np.zeros(256, np.int8)
_DEPTH_STEPS[[START, END, OMITTED_END]] = 1, -1, -1
_BEFORE_LAST_SPACE = re.compile(r".+(?=\s)", re.DOTALL)
_BEFORE_LAST_PUNCTUATION = re.compile(r".+(?=[!-/:-@、。])", re.DOTALL)


class Stretch:
    """Events in a row, from one document or many. It may begin and end inside a document."""

    def __init__(self, events: Array, kinds: Array) -> None:
        is_end = kinds == _DOCUMENT_END
        self.document_ends: list[DocumentEnd] = events[is_end].tolist()
        # For each of those, the place of the event after the document's last.
        self.document_stops = np.flatnonzero(is_end) - np.arange(len(self.document_ends))
        self.events, self.kinds = events[~is_end], kinds[~is_end]
        self.size = len(self.kinds)
        self.depth_steps = _DEPTH_STEPS[self.kinds]
        self.starts = np.flatnonzero(self.kinds == START)
        self.ends = np.flatnonzero(self.depth_steps < 0)
        self.texts = np.flatnonzero(self.kinds == TEXT)
        self.is_blank = np.fromiter(map(str.isspace, self.events[self.texts].tolist()), bool, len(self.texts))


def take_stretch(events: list[Event | DocumentEnd], *, more_follow: bool, recut: bool = True) -> Stretch:
    """Takes events from the front of the list: all, or those up to a good place to stop.

    Without `recut`, character data stays in the events that it is in, as it must once it has ids.
    """
    kinds = _kinds(events)
    stop = _shallowest_place(kinds) if more_follow else len(events)
    taken = objects(events)[:stop], kinds[:stop]
    del events[:stop]
    return Stretch(*_cut_long_texts(*_merge_texts(*taken))) if recut else Stretch(*taken)


def _kinds(events: list[Event | DocumentEnd]) -> Array:
    return np.frombuffer(bytes(map(_KINDS.__getitem__, map(type, events))), np.uint8)


def _shallowest_place(kinds: Array) -> int:
    """The last place in the second half at which the fewest elements are open.

    Those that are have lasted half a stretch, which is evidence enough to guess whether they have text.
    """
    depths = np.cumsum(_DEPTH_STEPS[kinds])[len(kinds) // 2 :]
    stop = len(kinds) - int(np.argmin(depths[::-1]))
    # How a start tag is spelt depends on what comes next.
    while stop and kinds[stop - 1] == START:
        stop -= 1
    return stop


def _merge_texts(events: Array, kinds: Array) -> tuple[Array, Array]:
    is_text = kinds == TEXT
    goes_on = np.zeros(len(kinds) + 1, bool)
    goes_on[1:-1] = is_text[1:] & is_text[:-1]
    if not goes_on.any():
        return events, kinds
    for first, last in np.flatnonzero(goes_on[1:] != goes_on[:-1]).reshape(-1, 2).tolist():
        events[first] = "".join(events[first : last + 1])
    return events[~goes_on[:-1]], kinds[~goes_on[:-1]]


def _cut_long_texts(events: Array, kinds: Array) -> tuple[Array, Array]:
    texts = np.flatnonzero(kinds == TEXT)
    long = texts[lengths(events[texts].tolist()) > LONGEST_TEXT]
    if not len(long):
        return events, kinds
    parts = [_cut(text) for text in events[long]]
    copies = np.ones(len(kinds), np.int64)
    copies[long] = lengths(parts)
    events = np.repeat(events, copies)
    events[np.repeat(copies > 1, copies)] = objects([part for cut in parts for part in cut])
    return events, np.repeat(kinds, copies)


def _cut(text: str) -> list[str]:
    parts, start = [], 0
    while len(text) - start > LONGEST_TEXT:
        window = text, start + LONGEST_TEXT // 2, start + LONGEST_TEXT + 1
        found = _BEFORE_LAST_SPACE.match(*window) or _BEFORE_LAST_PUNCTUATION.match(*window)
        stop = found.end() if found else start + LONGEST_TEXT
        parts.append(text[start:stop])
        start = stop
    return [*parts, text[start:]]
