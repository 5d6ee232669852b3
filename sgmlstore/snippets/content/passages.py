"""Stage 1: an element's content, less its stop elements, cut into passages."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, compress, pairwise

from sgmlstore.snippets.content.content import Passage
from sgmlstore.snippets.content.kinds import ElementKind, ElementKinds
from sgmlstore.snippets.content.outline import Outline, read_attributes
from sgmlstore.snippets.content.tag_rows import TagRow
from sgmlstore.snippets.content.titles import own_title
from sgmlstore.snippets.settings.rules import RuledElements
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of
from sgmlstore.text.characters import is_letter_or_digit

_ARIA_ROLES_LEFT_OUT = ("navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar")
_STOP_ATTRIBUTES = frozenset({("aria-hidden", "true"), *(("role", role) for role in _ARIA_ROLES_LEFT_OUT)})
_MENU_LIKE = re.compile(
    r"(?<![a-z])(?:nav\w{0,20}|\w{0,20}menu|sidebar|breadcrumbs?|footer|toc|cookies?|pagination)(?![a-z])",
    re.I,
)
# A passage with this much of its text in links is a menu's entry.
_MOSTLY = 0.7
# In running text, an element that only holds others is a passage of its own if it has more words than this:
# a list is, a key combination is not.
_FEW_WORDS = 8
_HEADINGS = frozenset({ElementKind.HEADING, ElementKind.TITLE})
_HTML_BLOCKS = _HEADINGS | {ElementKind.BLOCK, ElementKind.MAIN}


def read_passages(
    session: Session, outline: Outline, kinds: ElementKinds, ruled: RuledElements
) -> Iterator[Passage]:
    return _PassageReader(session, outline, kinds, ruled).read()


class _PassageReader:
    def __init__(self, session: Session, outline: Outline, kinds: ElementKinds, ruled: RuledElements) -> None:
        self._session, self._outline, self._kinds, self._ruled = session, outline, kinds, ruled
        self._title = own_title(outline, kinds, ruled.title)
        self._texts = list(outline.texts)
        # A flag for each text row: whether it is part of the title, a link or something like a menu.
        self._minor = bytearray(len(self._texts))

    def read(self) -> Iterator[Passage]:
        self._choose_rows()
        if not any(self._texts) and not (self._ruled.content or self._ruled.stop):
            # A page that is all navigation is still better shown than not.
            self._texts = self._outline.texts
        return self._passages()

    def _choose_rows(self) -> None:
        outline, kinds, ruled = self._outline, self._kinds, self._ruled
        inner = outline.rows[1:]
        content = [row for row in outline.rows if row.id in ruled.content] if ruled.content else []
        stops = kinds.among(inner, ElementKind.STOP)
        minor = [self._title] if self._title else []
        if kinds.is_html:
            main, unwanted, menus = self._by_attributes()
            content = content or [row for row in inner if row.id in main] + kinds.among(
                inner, ElementKind.MAIN
            )
            stops += [row for row in inner if row.id in unwanted]
            minor += [row for row in inner if row.id in menus] + kinds.among(inner, ElementKind.LINK)
        # An element that contains the content is not left out, whatever its name.
        wanted = sorted(row.id for row in content)
        stops = [row for row in stops if bisect_left(wanted, row.id) == bisect_left(wanted, row.last_id)]
        stops += [row for row in inner if row.id in ruled.stop] if ruled.stop else []
        if content:
            kept = [""] * len(self._texts)
            for rows in self._text_rows(content + ([self._title] if self._title else [])):
                kept[rows] = self._texts[rows]
            self._texts = kept
        for rows in self._text_rows(stops):
            self._leave_out(rows)
        for rows in self._text_rows(minor):
            self._minor[rows] = b"\1" * (rows.stop - rows.start)

    def _by_attributes(self) -> tuple[set[int], set[int], set[int]]:
        """The ids of the elements that a page marks as content, marks as no content, and names like menus."""
        main, unwanted, menus = set(), set(), set()
        names = "role", "hidden", "aria-hidden", "class", "id"
        for element, name, value in read_attributes(self._session, names, [self._outline.rows[0].ids]):
            if (name, value) == ("role", "main"):
                main.add(element)
            elif name == "hidden" or (name, value) in _STOP_ATTRIBUTES:
                unwanted.add(element)
            elif name in ("class", "id") and _MENU_LIKE.search(value):
                menus.add(element)
        # A name such as `has-sidebar` is also given to what wraps the whole page.
        half = self._outline.rows[0].word_count / 2
        return main, unwanted, menus - {row.id for row in self._outline.rows if row.word_count > half}

    def _text_rows(self, elements: list[TagRow]) -> list[slice]:
        """The text rows of each element that does not lie in another of them."""
        found, reached = [], -1
        for row in sorted(elements):
            if row.id > reached:
                reached = row.last_id
                found.append(self._outline.text_rows(row))
        return found

    def _leave_out(self, rows: slice) -> None:
        texts = self._texts
        if (
            rows.start < rows.stop < len(texts)
            and texts[rows.stop]
            and is_letter_or_digit(texts[rows.stop][0])
        ):
            texts[rows.stop] = " " + texts[rows.stop]
        texts[rows] = [""] * (rows.stop - rows.start)

    def _blocks(self) -> list[tuple[int, TagRow]]:
        """Where each piece of running text begins: its first text row, and the block that it lies in.

        A block is an element whose parent has no text of its own, or one whose name says so.
        """
        outline, kinds, ids = self._outline, self._kinds, self._outline.ids
        top, html, block = outline.rows[0], kinds.is_html, ElementKind.BLOCK
        holders = set() if top.has_text or html else {top.id}
        open_blocks = [top]
        end = top.last_id
        starts = [(0, top)]
        for row in outline.rows[1:]:
            element, span, up, path, has_text, word_count, _, _ = row
            if html:
                if kinds[path] not in _HTML_BLOCKS:
                    continue
            elif not (
                element - up in holders
                or (kind := kinds[path]) is block
                or (not has_text and word_count > _FEW_WORDS and not kind)
            ):
                continue
            while end < element:
                open_blocks.pop()
                starts.append((bisect_left(ids, end), open_blocks[-1]))
                end = open_blocks[-1].last_id
            if not has_text:
                holders.add(element)
            open_blocks.append(row)
            end = element + span
            starts.append((bisect_left(ids, element), row))
        while len(open_blocks) > 1:
            closed = open_blocks.pop()
            starts.append((bisect_left(ids, closed.last_id), open_blocks[-1]))
        starts.append((len(ids), top))
        return starts

    def _passages(self) -> Iterator[Passage]:
        texts, minor, paths, kinds = self._texts, self._minor, structure_of(self._session).nodes, self._kinds
        last_depth = common = 0
        for (first, row), (stop, _) in pairwise(self._blocks()):
            depth = paths[row.path].depth
            if depth < common:
                common = depth
            if first < stop and (text := "".join(texts[first:stop]).lstrip()):
                tags = _tag_offsets(texts[first:stop], len(text))
                is_heading = kinds[row.path] in _HEADINGS
                is_minor = minor.find(1, first, stop) >= 0 and (
                    sum(map(len, compress(texts[first:stop], minor[first:stop]))) >= _MOSTLY * len(text)
                )
                # HTML's sections are often flat, so a heading widens the gap before it.
                yield Passage(
                    text, row.id, last_depth + depth - 2 * common + is_heading, is_heading, is_minor, tags
                )
                last_depth = common = depth


def _tag_offsets(texts: list[str], length: int) -> list[int]:
    """Where one row touches the next, in the joined text after its leading space is taken off."""
    if len(texts) == 1:
        return []
    starts = accumulate(map(len, texts), initial=length - sum(map(len, texts)))
    return [start for start, text in zip(starts, texts, strict=False) if start > 0 and text[:1].strip()]
