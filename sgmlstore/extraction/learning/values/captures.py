"""From the occurrences of a field to the elements to select, and the cut that gives their values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, product
from statistics import fmean

from sgmlstore.extraction.learning.values.occurrences import Occurrence
from sgmlstore.extraction.pages.page import CELLS, HEADINGS, LINE, Page, PageNode, classes
from sgmlstore.extraction.pages.text import Form, has_words, normalize
from sgmlstore.extraction.pages.tree import ancestry, spaced_text
from sgmlstore.extraction.rules.cuts import LAST, Cut, Mark
from sgmlstore.extraction.rules.selectors import Condition, PathStep
from sgmlstore.storage.tree import Node
from sgmlstore.text.roles import Role

_TOKEN = re.compile(r"[A-Za-zÀ-ɏͰ-ԯ]+|\d+|.")
_MOST_LOOKED_AT = 200
_LONGEST_MARK = 6  # tokens
_SLOTS = (*CELLS, Role.ITEM, Role.TERM, Role.DEFINITION, Role.HEADING)  # elements that hold one value


@dataclass(frozen=True)
class Capture:
    """How the examples of one field are read: the element to select for each, and the cut."""

    targets: list[PageNode]
    cut: Cut
    texts: list[str]
    # Of each example: the text before its value, and after it, that the cut's marks must remove.
    margins: list[tuple[str, str]]

    @cached_property
    def similarity(self) -> Callable[[str], float]:
        """From 0 to 1: how much a text looks like the examples' values."""
        forms = [Form.of(text) for text in self.texts[-3:]]
        return cache(lambda text: max(map(Form.of(text).similarity, forms)))

    def tuned(self, source_texts: Sequence[str]) -> Cut:
        """The cut with the marks that work best on these other texts of the field."""
        cut = replace(self.cut, after=None, before=None, number=False)
        heads = [head for head, _ in self.margins]
        tails = [tail for _, tail in self.margins]
        wholes = [head + text + tail for (head, tail), text in zip(self.margins, self.texts, strict=True)]
        rests = [text + tail for text, tail in zip(self.texts, tails, strict=True)]
        cut = replace(cut, after_optional=any(heads) and not all(heads))
        starts = _marks(heads, self.texts, wholes, rests, side=1)
        ends = _marks(tails, self.texts, rests, self.texts, side=0)
        options = [replace(cut, after=after, before=before) for after, before in product(starts, ends)]
        numbers = (replace(cut, after=after, number=True) for after in (*starts, None) if any(heads + tails))
        options += [it for it in numbers if [it.trim(whole) for whole in wholes] == self.texts]
        texts = list(dict.fromkeys([*wholes, *source_texts]))[:20]
        return max(options, key=lambda option: self._score(option, texts), default=cut)

    def without_trailers(self, targets: Sequence[PageNode], of_pages: bool) -> Capture:
        """Leave out an element that ends several values word for word, though not the examples'.

        Such are a link after labelled text, and a badge after a page's title.
        """
        is_title = of_pages and any(it.name in HEADINGS for it in ancestry(self.targets[0].node))
        holders = [self.cut.holder(node) for _, node in targets if not self.cut.attribute]
        ends = [end for it in holders if len(it.content) > 1 and not isinstance(end := it.content[-1], str)]
        texts = Counter(
            (it.name, it.text) for it in ends if is_title or (self.cut.following and it.name == "a")
        )
        names = Counter(it.name for it in ends)
        # If such elements mostly differ they are data, such as a film's year, even where two are equal.
        trailers = (
            PathStep((name,), (Condition("text", text),))
            for (name, text), count in texts.items()
            if count > max(1, names[name] / 2)
            and self.cut.until_nth == 1
            and all(text not in it for it in self.texts)
        )
        return replace(self, cut=replace(self.cut, until=(*self.cut.until, *trailers)))

    def _score(self, cut: Cut, texts: list[str]) -> tuple[float, int]:
        def score(text: str) -> float:
            value = cut.trim(text)
            is_ended = cut.before is None or value != replace(cut, before=None).trim(text)
            return (1 if is_ended else 0.7) * (1 + self.similarity(value)) if value else 0.0

        marks = [mark for mark in (cut.after, cut.before) if mark]
        # A word is trusted as a mark once it has been seen around several values.
        trusted = [
            len(mark.text) * (1 if len(texts) > 2 or not has_words(mark.text) else -1) for mark in marks
        ]
        fragility = sum(map(_fragility, marks))
        return round(fmean(map(score, texts)) - fragility - 0.05 * cut.number, 2), sum(trusted)


def _fragility(mark: Mark) -> float:
    """Counting is fragile, a bare space says little, and a number is most likely data."""
    return (
        0.03 * (mark.nth != 1)
        + 0.04 * max(0, mark.nth - 1)
        + 0.08 * mark.text.isspace()
        + 0.15 * any(map(str.isdigit, mark.text))
    )


def _marks(
    margins: list[str], values: list[str], wholes: list[str], wanted: list[str], side: int
) -> list[Mark | None]:
    """The marks at which each whole splits so as to leave what is wanted on that side."""
    margin = max(margins, key=len)
    if not margin:
        return [None]
    found = _TOKEN.findall(margin[-100:] if side else margin[:100])
    lengths = range(1, min(len(found), _LONGEST_MARK) + 1)
    texts = ["".join(found[-length:] if side else found[:length]) for length in lengths]

    def leaves(mark: Mark, whole: str) -> str:
        return parts[side].strip() if (parts := mark.split(whole)) else whole

    marks = (
        Mark(text, nth)
        for text in texts
        for nth in dict.fromkeys(
            [margin.count(text) if side else values[margins.index(margin)].count(text) + 1, LAST]
        )
    )
    return [
        mark for mark in marks if [leaves(mark, whole) for whole in wholes] == [it.strip() for it in wanted]
    ]


def _raw_offset(text: str, normalized: int) -> int:
    """The place in a text before which this many normalized characters stand."""
    for place, character in enumerate(text):
        if normalized <= 0:
            return place
        normalized -= len(normalize(character))
    return len(text)


@dataclass(frozen=True)
class _Span:
    """A value as a source_text of its holder's content."""

    occurrence: Occurrence
    holder: Node
    first: int
    last: int
    starts: list[int]  # of each item, in normalized characters

    @classmethod
    def of(cls, occurrence: Occurrence, holder: Node) -> _Span:
        starts = [0]
        for item in holder.content:
            starts.append(starts[-1] + len(normalize(item if isinstance(item, str) else item.text)))
        start = occurrence.offset_in(holder)
        first = next(place for place, end in enumerate(starts[1:]) if end > start)
        last = next(
            place for place, end in enumerate(starts[1:]) if end >= start + len(occurrence.normalized)
        )
        return cls(occurrence, holder, first, last, starts)

    @property
    def page(self) -> Page:
        return self.occurrence.page

    def marker(self) -> Node | None:
        """The element after which the value begins, if that tells where it does."""
        earlier = [item for item in self.holder.content[: self.first] if not isinstance(item, str)]
        if not earlier or not self.occurrence.offset_in(self.holder):
            return None
        shown = [node for node in earlier if node.text or self.page.is_block(node)]
        if not shown:
            return None
        between = self.holder.content[self.page.place(shown[-1]) + 1 : self.first + 1]
        gap = self.occurrence.offset_in(self.holder) - self.starts[self.page.place(shown[-1]) + 1]
        adjacent = not has_words(normalize(spaced_text(between, self.holder))[:gap])
        return shown[-1] if adjacent or self.page.is_block(shown[-1]) else None

    def stop(self) -> Node | None:
        """The element before which it ends."""
        ends_item = self.starts[self.last + 1] == self.occurrence.offset_in(self.holder) + len(
            self.occurrence.normalized
        )
        for item in self.holder.content[self.last + 1 :]:
            if isinstance(item, str):
                ends_item = False
            elif self.page.is_block(item) or (ends_item and item.text):
                return item
        return None

    def passed(self, stops: Sequence[PathStep], marker: Node | None) -> int:
        """How many such elements stand between the start and the end of the value."""
        start = self.page.place(marker) + 1 if marker else 0
        nodes = (item for item in self.holder.content[start : self.last + 1] if not isinstance(item, str))
        return sum(any(step.matches(self.page, node) for step in stops) for node in nodes)


def _like(node: Node, exactly: bool) -> PathStep:
    if node.name in HEADINGS:
        return PathStep(HEADINGS[: HEADINGS.index(node.name) + 1])
    return PathStep((node.name,), tuple(Condition("class", name) for name in classes(node)[:1] if exactly))


def _is_last_link(node: Node) -> bool:
    return (
        node.name == "a" and not classes(node) and node.parent is not None and node.parent.content[-1] is node
    )


def _bounds(spans: list[_Span], markers: list[Node | None]) -> Iterator[tuple[tuple[PathStep, ...], int]]:
    """Ways of saying where the values end, the likeliest first."""
    stops = [stop for span in spans if (stop := span.stop())]
    if not any(markers) and all(map(_is_last_link, stops)) and stops:
        # Such as a link to more: the value may have links of its own.
        yield tuple(dict.fromkeys(_like(stop, True) for stop in stops)), LAST
    # After a label or a break, the next one ends the value.
    page = spans[0].page
    labels = [it for it in markers if it and (page.is_block(it) or page.lead(it).strength)]
    for more in (labels, []):
        for exactly in (False, True):
            steps = tuple(dict.fromkeys(_like(it, exactly or not page.is_block(it)) for it in stops + more))
            if not any(span.passed(steps, marker) for span, marker in zip(spans, markers, strict=True)):
                yield steps, 1
    steps = tuple(dict.fromkeys(_like(stop, True) for stop in stops))
    yield steps, spans[0].passed(steps, markers[0]) + 1
    yield steps, LAST
    yield (), 1


def _capture(
    occurrences: Sequence[Occurrence], nodes: Sequence[Node], cut: Cut, skipped: Sequence[int]
) -> Capture | None:
    texts, margins = [], []
    for occurrence, node, offset in zip(occurrences, nodes, skipped, strict=True):
        source_text = cut.source_text(occurrence.page, node)
        start = _raw_offset(source_text, offset)
        start += source_text[start : start + 1] == " "
        end = start + _raw_offset(source_text[start:], len(occurrence.normalized))
        # Invisible characters at either end are not worth a mark.
        start, end = (
            start if normalize(source_text[:start]) else 0,
            end if normalize(source_text[end:]) else len(source_text),
        )
        texts.append(source_text[start:end])
        margins.append((source_text[:start], source_text[end:]))
    targets = [PageNode(occurrence.page, node) for occurrence, node in zip(occurrences, nodes, strict=True)]
    capture = Capture(targets, cut, texts, margins)
    capture = replace(capture, cut=capture.tuned([]))
    values = (normalize(capture.cut.value(*target) or "") for target in targets)
    return (
        capture
        if all(value == it.normalized for value, it in zip(values, occurrences, strict=True))
        else None
    )


def _read(occurrences: Sequence[Occurrence], holders: Sequence[Node]) -> Capture | None:
    offsets = [occurrence.offset_in(holder) for occurrence, holder in zip(occurrences, holders, strict=True)]
    if occurrences[0].attribute or all(
        it.is_whole and holder in it.holders for it, holder in zip(occurrences, holders, strict=True)
    ):
        return _capture(occurrences, holders, Cut(occurrences[0].attribute), offsets)
    spans = [_Span.of(occurrence, holder) for occurrence, holder in zip(occurrences, holders, strict=True)]
    markers = [span.marker() for span in spans]
    for chosen in ([markers] if all(markers) else []) + [[None] * len(spans)]:
        nodes = [marker or span.holder for marker, span in zip(chosen, spans, strict=True)]
        skipped = [
            offset - (span.starts[span.page.place(marker) + 1] if marker else 0)
            for offset, span, marker in zip(offsets, spans, chosen, strict=True)
        ]
        for until, nth in _bounds(spans, list(chosen)):
            cut = Cut(following=all(chosen), until=until, until_nth=nth)
            if capture := _capture(occurrences, nodes, cut, skipped):
                return capture
    return None


def _is_styling(node: Node, pages: Sequence[Page]) -> bool:
    """Whether an element only styles or links its text. In SGML and XML: if it occurs in sentences."""
    if node.name == LINE:
        return False
    if not pages[0].is_html:
        return any(
            page.is_in_sentence(it) for page in pages for it in page.named([node.name])[:_MOST_LOOKED_AT]
        )
    return not pages[0].is_block(node) and not (classes(node) or "itemprop" in node.attributes)


def captures(occurrences: Sequence[Occurrence], pages: Sequence[Page]) -> list[Capture]:
    """The ways to read these occurrences alike, the likeliest first."""
    if len({it.attribute for it in occurrences}) > 1:
        return []
    first = occurrences[0]
    # A whole element in one example may be a run of several in another.
    chains = [list(islice(ancestry(it.node), len(it.holders) + (not it.attribute))) for it in occurrences]
    ranked = []
    for rank, holder in enumerate(chains[0]):
        holders = [max(chain, key=lambda node: _path_match(node, holder)) for chain in chains]
        widened = sum(node not in it.holders for node, it in zip(holders, occurrences, strict=True))
        if widened < len(occurrences):
            path_match = min(_path_match(node, holder) for node in holders)
            styling = first.is_whole and not first.picked and _is_styling(holder, pages)
            ranked.append((-path_match, styling and rank + 1 < len(first.holders), widened, rank, holders))
    ranked.sort(key=lambda each: each[:4])
    best, *others = ranked
    wider = [each for each in others if each[0] == best[0] and each[3] > best[3] and not each[2]]
    cells = [each for each in wider if first.page.role(each[4][0]) in _SLOTS] or [
        each for each in wider if not first.page.is_block(best[4][0]) and classes(each[4][0])
    ]
    is_settled = first.picked or not first.is_whole or best[4][0].name in HEADINGS
    chosen = [best] if is_settled else [best, *cells[:1]]
    found = [capture for *_, holders in chosen if (capture := _read(occurrences, holders))]
    # Whole elements of different names are a safer bet than texts cut out of the elements around them.
    if not found or (best[2] and (found[0].cut.after or found[0].cut.before)):
        found = [capture for *_, holders in others if (capture := _read(occurrences, holders))][:1] or found
    return found


def _path_match(one: Node, other: Node) -> int:
    if one.name != other.name:
        return 0
    return 1 + (one.parent is not None and other.parent is not None and one.parent.name == other.parent.name)
