"""Giving each line of an element a node of its own, so that lines can be records as list items are."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.names import CELLS, HEADINGS, LINE
from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.text import is_prose
from sgmlstore.extraction.pages.transposing import transposed
from sgmlstore.extraction.pages.tree import ancestry, spaced_text
from sgmlstore.extraction.pages.virtual_nodes import VirtualNode, regrouped
from sgmlstore.extraction.rules.selectors import PathStep, StepTest, previous, sibling_number
from sgmlstore.storage.elements.ranges import Range, pages_in
from sgmlstore.storage.elements.tree import Node
from sgmlstore.storage.session import Session
from sgmlstore.text.roles import Role

Regrouping = tuple[tuple[PathStep, ...], bool]  # a rule's `lines` and `transposed`

_WORD = re.compile(r" ?\S+")


def _is_listing(page: PageTree, node: Node) -> bool:
    """Whether an element is preformatted, or is a highlighter's wrapper that fills such an element."""
    is_wrapped = node.parent is not None and node.parent.content == [node]
    return Role.VERBATIM in map(page.role, ancestry(node) if is_wrapped else [node])


def _has_lines(page: PageTree, node: Node) -> bool:
    return Role.BREAK in map(page.role, node.children) or _is_listing(page, node)


def _list_signs(page: PageTree, holder: Node) -> tuple[StepTest, ...]:
    """Tests that identify an element as a list even where it has only one line: class, column or heading."""
    if classes(holder):
        return (StepTest("class", classes(holder)[0]),)
    if page.role(holder) in CELLS:
        return (StepTest("nth", number=sibling_number(page, holder)),)
    before = previous(holder)
    return (StepTest("after", before),) if before.partition(".")[0] in HEADINGS else ()


def holder_of_lines(page: PageTree, node: Node) -> PathStep | None:
    """A step that selects the nearest ancestor that has several lines, if there is one in this block."""
    for each in ancestry(node):
        if _has_lines(page, each):
            return PathStep((each.name,), _list_signs(page, each))
        if page.is_block(each):
            break
    return None


def _is_list_of_one(page: PageTree, node: Node, holders: Sequence[PathStep]) -> bool:
    is_marked = any(step.conditions and step.matches(page, node) for step in holders)
    return is_marked and (bool(classes(node)) or not is_prose(node.text))


def regroup(session: Session, page: PageTree, regrouping: Regrouping) -> PageTree:
    """The page with the lines or the transposed tables that a rule needs. The given one is used up."""
    holders, is_transposed = regrouping
    return _in_lines(session, page, holders) if holders else transposed(page) if is_transposed else page


def _in_lines(session: Session, page: PageTree, holders: Sequence[PathStep]) -> PageTree:
    """The page with a virtual node for each line of the elements that `holders` select."""
    named = page.named({name for step in holders for name in step.names})
    parted = [node for node in named if _has_lines(page, node) or _is_list_of_one(page, node, holders)]
    contents = {
        node: _with_line_ends(session, page, node) if _is_listing(page, node) else node.content
        for node in parted
    }
    return regrouped(page, {node: list(_grouped(page, node, content)) for node, content in contents.items()})


def _grouped(page: PageTree, holder: Node, content: Sequence[Node | str | None]) -> Iterator[Node | str]:
    """The content with each line wrapped in a virtual node. None in `content` is a line end in a listing."""
    is_first = True
    for is_separator, run in groupby(
        content, lambda it: not isinstance(it, str) and (not it or page.is_block(it))
    ):
        items = [it for it in run if isinstance(it, str) or (it and page.role(it) is not Role.BREAK)]
        if is_separator:
            is_first = is_first or bool(items)
            yield from items
        elif spaced_text(items, holder):
            line = VirtualNode(LINE, items)
            yield from items if is_first and _is_caption(page, line, holder) else [line]
            is_first = False
        else:
            yield from items


def _is_caption(page: PageTree, line: VirtualNode, holder: Node) -> bool:
    """Whether a first line introduces the others: it ends in a colon, or it alone is bold."""
    is_all_bold = all(
        isinstance(item, Node) and (page.is_bold(item) or not item.text) for item in line.content
    )
    return line.text.endswith((":", "：")) or (is_all_bold and sum(map(page.is_bold, holder.children)) == 1)


def _visible_length(text: str) -> int:
    return sum(map(len, text.split()))


def _with_line_ends(session: Session, page: PageTree, listing: Node) -> list[Node | str | None]:
    """A tree's white space is collapsed, so the line ends are read from the stored markup."""
    ids = Range(listing.id, listing.last_id, page.document.id, page.document.id)
    source = "".join(
        event
        for stored in pages_in(session, ids)
        for event in stored.events(listing.id, listing.last_id)
        if isinstance(event, str)
    )
    ends = set(accumulate(map(_visible_length, source.split("\n"))))
    content: list[Node | str | None] = []
    seen = 0
    for item in listing.content:
        for piece in _WORD.findall(item) if isinstance(item, str) else [item]:
            if isinstance(piece, str) and content and isinstance(content[-1], str):
                content[-1] += piece
            else:
                content.append(piece)
            seen += _visible_length(piece if isinstance(piece, str) else piece.text)
            if seen in ends:
                content.append(None)
    return content
