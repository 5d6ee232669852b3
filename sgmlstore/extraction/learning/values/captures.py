"""Working out, from the chosen occurrences of a field, which element to select and how to cut its text."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, islice, product, starmap
from statistics import fmean
from typing import NamedTuple

from sgmlstore.extraction.learning.values.occurrences import Occurrence
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.names import CELLS, HEADINGS, LINE
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.text import has_words, normalize, similarity_to
from sgmlstore.extraction.pages.tree import ancestry, spaced_text
from sgmlstore.extraction.rules.cuts import LAST, Cut, Delimiter
from sgmlstore.extraction.rules.selectors import PathStep, StepTest
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.roles import Role

# Delimiters are made of whole tokens. An identifier is one token, since two can end alike by chance.
_TOKEN = re.compile(r"[A-Za-zÀ-ɏͰ-ԯ]+(?:_[A-Za-z]+)*|\d+|.")
_MOST_LOOKED_AT = 200
_LONGEST_DELIMITER = 6  # tokens
_SLOTS = (*CELLS, Role.ITEM, Role.TERM, Role.DEFINITION, Role.HEADING)  # elements that hold one value


@dataclass(frozen=True)
class Capture:
    """For one field: the element to select for each example, and the cut that gives the value from it."""

    targets: list[PageNode]
    cut: Cut
    texts: list[str]
    # For each example, the text before and after its value, which the cut's delimiters must remove.
    margins: list[tuple[str, str]]

    @cached_property
    def similarity(self) -> Callable[[str], float]:
        """From 0 to 1: how much a text looks like the examples' values."""
        return similarity_to(self.texts[-3:])

    def tuned(self, source_texts: Sequence[str]) -> Cut:
        """The cut, with the delimiters that work best on these texts from other records."""
        cut = replace(self.cut, after=None, before=None, number=False)
        heads = [head for head, _ in self.margins]
        tails = [tail for _, tail in self.margins]
        wholes = [head + text + tail for (head, tail), text in zip(self.margins, self.texts, strict=True)]
        rests = [text + tail for text, tail in zip(self.texts, tails, strict=True)]
        cut = replace(cut, after_optional=any(heads) and not all(heads))
        starts = _delimiters(heads, self.texts, wholes, rests, side=1)
        ends = _delimiters(tails, self.texts, rests, self.texts, side=0)
        options = [replace(cut, after=after, before=before) for after, before in product(starts, ends)]
        numbers = (replace(cut, after=after, number=True) for after in (*starts, None) if any(heads + tails))
        options += [it for it in numbers if [it.trim(whole) for whole in wholes] == self.texts]
        texts = list(dict.fromkeys([*wholes, *source_texts]))[:20]
        return max(options, key=lambda option: self._score(option, texts), default=cut)

    def without_trailers(self, targets: Sequence[PageNode], of_pages: bool) -> Capture:
        """Cuts off a trailing element that several values end in word for word, and the examples do not.

        It is meant for a "more" link after labelled text, and a badge after a page's title.
        """
        is_title = of_pages and any(it.name in HEADINGS for it in ancestry(self.targets[0].node))
        holders = [self.cut.holder(node) for _, node in targets if not self.cut.attribute]
        ends = [end for it in holders if len(it.content) > 1 and not isinstance(end := it.content[-1], str)]
        ends = [it for it in ends if is_title or (self.cut.following and it.name == "a")]
        names = Counter(it.name for it in ends)
        # If such elements mostly differ they are data, such as a film's year, even where two are equal.
        trailers = (
            PathStep((name,), (StepTest("text", text),))
            for (name, text), count in Counter((it.name, it.text) for it in ends).items()
            if count > max(1, names[name] / 2) and self.cut.until_nth == 1 and text not in "".join(self.texts)
        )
        return replace(self, cut=replace(self.cut, until=(*self.cut.until, *trailers)))

    def _score(self, cut: Cut, texts: list[str]) -> tuple[float, int]:
        def score(text: str) -> float:
            value = cut.trim(text)
            is_ended = cut.before is None or value != replace(cut, before=None).trim(text)
            return (1 if is_ended else 0.7) * (1 + self.similarity(value)) if value else 0.0

        delimiters = [delimiter for delimiter in (cut.after, cut.before) if delimiter]
        # Ties go to the longer delimiter, but a word is trusted only once it has been tried on several texts.
        trust = sum(
            len(it.text) * (1 if len(texts) > 2 or not has_words(it.text) else -1) for it in delimiters
        )
        return round(
            fmean(map(score, texts)) - sum(map(_fragility, delimiters)) - 0.05 * cut.number, 2
        ), trust


def _fragility(delimiter: Delimiter) -> float:
    """A penalty for a delimiter that has to be counted, is only a space, or has digits and may be data."""
    counting = 0.03 * (delimiter.nth != 1) + 0.04 * max(0, delimiter.nth - 1)
    return counting + 0.08 * delimiter.text.isspace() + 0.15 * any(map(str.isdigit, delimiter.text))


def _delimiters(
    margins: list[str], values: list[str], wholes: list[str], wanted: list[str], side: int
) -> list[Delimiter | None]:
    """The delimiters that split each of `wholes` so that `wanted` is left before (side 0) or after (1)."""
    if not (margin := max(margins, key=len)):
        return [None]
    found = _TOKEN.findall(margin[-100:] if side else margin[:100])
    delimiters: list[Delimiter | None] = []
    for length in range(1, min(len(found), _LONGEST_DELIMITER) + 1):
        text = "".join(found[-length:] if side else found[:length])
        count = margin.count(text) if side else values[margins.index(margin)].count(text) + 1
        for delimiter in (Delimiter(text, count), Delimiter(text, LAST)):
            left = [parts[side].strip() if (parts := delimiter.split(it)) else it for it in wholes]
            delimiters += [delimiter] * (left == [it.strip() for it in wanted])
    return delimiters


class _ValueSpan:
    """Where a value lies among the children and texts of its holder. Offsets count normalized characters."""

    def __init__(self, occurrence: Occurrence, holder: Node) -> None:
        self.occurrence, self.page, self.holder = occurrence, occurrence.page, holder
        lengths = (len(normalize(it if isinstance(it, str) else it.text)) for it in holder.content)
        self._ends = list(accumulate(lengths))
        self._start = occurrence.offset_in(holder)
        self._end = self._start + len(occurrence.normalized)
        self._first, self._last = bisect_right(self._ends, self._start), bisect_left(self._ends, self._end)

    def offset_after(self, marker: Node | None) -> int:
        return self._start - (self._ends[self.page.place(marker)] if marker else 0)

    def marker(self) -> Node | None:
        """The element after which the value begins, such as a bold label or a line break."""
        earlier = (it for it in reversed(self.holder.content[: self._first]) if not isinstance(it, str))
        marker = next((it for it in earlier if it.text or self.page.is_block(it)), None)
        if not (marker and self._start):
            return None
        between = self.holder.content[self.page.place(marker) + 1 : self._first + 1]
        gap = normalize(spaced_text(between, self.holder))[: self.offset_after(marker)]
        return marker if self.page.is_block(marker) or not has_words(gap) else None

    def stop(self) -> Node | None:
        """The element before which it ends."""
        is_adjacent = self._ends[self._last] == self._end
        for item in self.holder.content[self._last + 1 :]:
            if isinstance(item, str):
                is_adjacent = False
            elif self.page.is_block(item) or (is_adjacent and item.text):
                return item
        return None

    def passed(self, stops: Sequence[PathStep], marker: Node | None) -> int:
        """How many such elements stand between the marker and the end of the value."""
        items = self.holder.content[self.page.place(marker) + 1 if marker else 0 : self._last + 1]
        return sum(any(step.matches(self.page, it) for step in stops) for it in items if isinstance(it, Node))


def _step_for(node: Node, with_class: bool) -> PathStep:
    if node.name in HEADINGS:
        return PathStep(HEADINGS[: HEADINGS.index(node.name) + 1])
    return PathStep((node.name,), tuple(StepTest("class", it) for it in classes(node)[:with_class]))


def _endings(
    spans: list[_ValueSpan], markers: Sequence[Node | None]
) -> Iterator[tuple[tuple[PathStep, ...], int]]:
    """Ways of saying at which element the values end, the likeliest first."""
    page, stops = spans[0].page, [stop for span in spans if (stop := span.stop())]
    exact = tuple(dict.fromkeys(_step_for(it, True) for it in stops))
    are_last = all(it.parent and it.parent.content[-1] is it and not classes(it) for it in stops)
    if {page.role(it) for it in stops} == {Role.LINK} and are_last and not any(markers):
        yield exact, LAST  # a closing link such as "more"; the value may have links of its own
    # A value that begins after a label or a break ends at the next one.
    labels = [it for it in markers if it and (page.is_block(it) or page.labels.leading(it).strength)]
    for more, with_class in product((labels, []), (False, True)):
        steps = tuple(
            dict.fromkeys(_step_for(it, with_class or not page.is_block(it)) for it in stops + more)
        )
        if not any(span.passed(steps, marker) for span, marker in zip(spans, markers, strict=True)):
            yield steps, 1
    yield from [(exact, spans[0].passed(exact, markers[0]) + 1), (exact, LAST), ((), 1)]


def _with_cut(cut: Cut, places: Sequence[tuple[Occurrence, Node, int]]) -> Capture | None:
    """The capture that gives exactly the examples' values with this cut, or None if no delimiters do.

    `places` has each occurrence, its element, and its offset in the cut's source text.
    """
    texts, margins = [], []
    for occurrence, node, offset in places:
        text = cut.source_text(occurrence.page, node)
        counts = [0, *accumulate(len(normalize(character)) for character in text)]
        # Invisible characters at either end are not worth a delimiter.
        start = bisect_right(counts, offset) - 1 if offset else 0
        end = offset + len(occurrence.normalized)
        end = bisect_left(counts, end) if end < counts[-1] else len(text)
        texts.append(text[start:end])
        margins.append((text[:start], text[end:]))
    capture = Capture([PageNode(it.page, node) for it, node, _ in places], cut, texts, margins)
    cut = capture.tuned([])
    is_exact = all(normalize(cut.value(it.page, node) or "") == it.normalized for it, node, _ in places)
    return replace(capture, cut=cut) if is_exact else None


def _from_holders(occurrences: Sequence[Occurrence], holders: Sequence[Node]) -> Capture | None:
    pairs = list(zip(occurrences, holders, strict=True))
    if occurrences[0].attribute or all(it.is_whole and holder in it.holders for it, holder in pairs):
        return _with_cut(
            Cut(occurrences[0].attribute), [(it, node, it.offset_in(node)) for it, node in pairs]
        )
    spans = list(starmap(_ValueSpan, pairs))
    found = [span.marker() for span in spans]
    for markers in [found] * all(found) + [[None] * len(spans)]:
        places = [
            (it.occurrence, m or it.holder, it.offset_after(m)) for it, m in zip(spans, markers, strict=True)
        ]
        for until, nth in _endings(spans, markers):
            if capture := _with_cut(Cut(following=all(markers), until=until, until_nth=nth), places):
                return capture
    return None


def _is_styling(node: Node, pages: Sequence[PageTree]) -> bool:
    """Whether an element only styles or links its text. In SGML and XML: if it occurs in sentences."""
    if pages[0].is_html or node.name == LINE:
        return not (
            node.name == LINE or pages[0].is_block(node) or classes(node) or "itemprop" in node.attributes
        )
    return any(page.is_in_sentence(it) for page in pages for it in page.named([node.name])[:_MOST_LOOKED_AT])


class _Holders(NamedTuple):
    """One element for each example that could be selected. These tuples sort with the likeliest first."""

    mismatch: int
    is_styling: bool
    widened: int  # how many hold more than their value
    height: int
    nodes: list[Node]


def _mismatch(one: Node, other: Node) -> int:
    return 2 if one.name != other.name else (one.parent or one).name != (other.parent or other).name


def captures(occurrences: Sequence[Occurrence], pages: Sequence[PageTree]) -> list[Capture]:
    """The ways to cut all these occurrences alike: the likeliest, and perhaps one from a wider element."""
    if len({it.attribute for it in occurrences}) > 1:
        return []
    first, page, options = occurrences[0], occurrences[0].page, []
    # A whole element in one example may be a run of several in another.
    chains = [list(islice(ancestry(it.node), len(it.holders) + (not it.attribute))) for it in occurrences]
    for height, holder in enumerate(chains[0]):
        nodes = [min(chain, key=partial(_mismatch, holder)) for chain in chains]
        widened = sum(node not in it.holders for node, it in zip(nodes, occurrences, strict=True))
        if widened < len(nodes):
            is_inner = first.is_whole and not first.picked and height + 1 < len(first.holders)
            mismatch = max(_mismatch(holder, node) for node in nodes)
            options.append(
                _Holders(mismatch, is_inner and _is_styling(holder, pages), widened, height, nodes)
            )
    best, *others = sorted(options)
    wider = [
        it for it in others if it.mismatch == best.mismatch and it.height > best.height and not it.widened
    ]
    cells = [it for it in wider if page.role(it.nodes[0]) in _SLOTS]
    cells += [it for it in wider if classes(it.nodes[0]) and not page.is_block(best.nodes[0])]
    is_settled = first.picked or not first.is_whole or best.nodes[0].name in HEADINGS
    found = [
        it for each in [best, *cells[: not is_settled]] if (it := _from_holders(occurrences, each.nodes))
    ]
    # Whole elements of different names are a safer bet than texts cut out of the elements around them.
    if not found or (best.widened and (found[0].cut.after or found[0].cut.before)):
        return [it for each in others if (it := _from_holders(occurrences, each.nodes))][:1] or found
    # A link that ends a line in the examples may be only the beginning of other values, as in Box<Item>.
    lines = [it.holders[-1].parent for it in occurrences]
    if not (is_settled or cells or page.is_block(best.nodes[0])) and all(
        line and line.content[-1] in it.holders for line, it in zip(lines, occurrences, strict=True)
    ):
        found += filter(None, [_from_holders(occurrences, list(filter(None, lines)))])
    return found
