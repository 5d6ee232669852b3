"""Giving each line of an element a node of its own, so that lines can be records as list items are."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from sgmlstore.extraction.page import CELLS, HEADINGS, LINE, Page, classes, is_bold
from sgmlstore.extraction.regrouping.groups import Group, regrouped
from sgmlstore.extraction.selectors import Condition, Step, position, previous
from sgmlstore.extraction.spelling import is_prose
from sgmlstore.extraction.walking import spaced_text, upwards
from sgmlstore.storage.ranges import Range, pages_in
from sgmlstore.storage.session import Session
from sgmlstore.storage.tree import Node
from sgmlstore.text.runs import BLOCK_ELEMENTS

BREAKS = frozenset({"br", "lb", "sbr", "newline"})
_LISTINGS = frozenset({"pre", "programlisting", "screen", "literallayout", "verb"})
_APART = BREAKS | BLOCK_ELEMENTS
_WORD = re.compile(r" ?\S+")


def _is_listing(node: Node) -> bool:
    """Whether the line ends of its source count. Highlighters wrap a whole listing in a further element."""
    is_wrapped = node.parent is not None and node.parent.content == [node]
    return node.name in _LISTINGS or (is_wrapped and any(it.name in _LISTINGS for it in upwards(node)))


def _has_lines(node: Node) -> bool:
    return any(child.name in BREAKS for child in node.children) or _is_listing(node)


def _marks(page: Page, holder: Node) -> tuple[Condition, ...]:
    """What shows that an element is a list even if it has one line only: a class, a column or a heading."""
    if classes(holder):
        return (Condition("class", classes(holder)[0]),)
    if holder.name in CELLS:
        return (Condition("nth", number=position(page, holder)),)
    before = previous(holder)
    return (Condition("after", before),) if before.partition(".")[0] in HEADINGS else ()


def holder_of_lines(page: Page, node: Node) -> Step | None:
    """The kind of element in one of whose lines this one's text stands, if it stands in a line."""
    for each in upwards(node):
        if _has_lines(each):
            return Step((each.name,), _marks(page, each))
        if each.name in BLOCK_ELEMENTS:
            break
    return None


def _is_list_of_one(page: Page, node: Node, holders: Sequence[Step]) -> bool:
    is_marked = any(step.conditions and step.matches(page, node) for step in holders)
    return is_marked and (bool(classes(node)) or not is_prose(node.text))


def in_lines(session: Session, page: Page, holders: Sequence[Step]) -> Page:
    """The page with the lines of such elements as nodes."""
    named = page.named({name for step in holders for name in step.names})
    parted = [node for node in named if _has_lines(node) or _is_list_of_one(page, node, holders)]
    contents = {
        node: _with_line_ends(session, page, node) if _is_listing(node) else node.content for node in parted
    }
    return regrouped(page, {node: list(_grouped(node, content)) for node, content in contents.items()})


def _grouped(holder: Node, content: Sequence[Node | str | None]) -> Iterator[Node | str]:
    """Lines and blocks. None stands for the end of a line in the source."""
    is_first = True
    for is_apart, run in groupby(
        content, lambda it: not isinstance(it, str) and (not it or it.name in _APART)
    ):
        items = [it for it in run if isinstance(it, str) or (it and it.name not in BREAKS)]
        if is_apart:
            is_first = is_first or bool(items)
            yield from items
        elif spaced_text(items, holder):
            line = Group(LINE, items)
            yield from items if is_first and _is_caption(line, holder) else [line]
            is_first = False
        else:
            yield from items


def _is_caption(line: Group, holder: Node) -> bool:
    """Whether a first line introduces the others: it ends in a colon, or it alone is bold."""
    is_all_bold = all(isinstance(item, Node) and (is_bold(item) or not item.text) for item in line.content)
    return line.text.endswith((":", "：")) or (is_all_bold and sum(map(is_bold, holder.children)) == 1)


def _ink(text: str) -> int:
    return sum(map(len, text.split()))


def _with_line_ends(session: Session, page: Page, listing: Node) -> list[Node | str | None]:
    """A tree's white space is collapsed, so the line ends are read from the stored markup."""
    ids = Range(listing.id, listing.last_id, page.document.id, page.document.id)
    source = "".join(
        event
        for stored in pages_in(session, ids)
        for event in stored.events(listing.id, listing.last_id)
        if isinstance(event, str)
    )
    ends = set(accumulate(map(_ink, source.split("\n"))))
    content: list[Node | str | None] = []
    seen = 0
    for item in listing.content:
        for piece in _WORD.findall(item) if isinstance(item, str) else [item]:
            if isinstance(piece, str) and content and isinstance(content[-1], str):
                content[-1] += piece
            else:
                content.append(piece)
            seen += _ink(piece if isinstance(piece, str) else piece.text)
            if seen in ends:
                content.append(None)
    return content
