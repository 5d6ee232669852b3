"""Giving each line of an element a node of its own, so that lines can be records as list items are."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from sgmlstore.extraction.pages.columns import transposed
from sgmlstore.extraction.pages.groups import Group, regrouped
from sgmlstore.extraction.pages.page import CELLS, HEADINGS, LINE, Page, classes
from sgmlstore.extraction.pages.text import is_prose
from sgmlstore.extraction.pages.tree import ancestry, spaced_text
from sgmlstore.extraction.rules.selectors import Condition, PathStep, previous, sibling_number
from sgmlstore.storage.elements.ranges import Range, pages_in
from sgmlstore.storage.elements.tree import Node
from sgmlstore.storage.session import Session
from sgmlstore.text.roles import Role

Regrouping = tuple[tuple[PathStep, ...], bool]  # a rule's `lines` and `transposed`

_WORD = re.compile(r" ?\S+")


def _is_listing(page: Page, node: Node) -> bool:
    """Whether the line ends of its source count. Highlighters wrap a whole listing in a further element."""
    is_wrapped = node.parent is not None and node.parent.content == [node]
    return Role.VERBATIM in map(page.role, ancestry(node) if is_wrapped else [node])


def _has_lines(page: Page, node: Node) -> bool:
    return Role.BREAK in map(page.role, node.children) or _is_listing(page, node)


def _marks(page: Page, holder: Node) -> tuple[Condition, ...]:
    """What shows that an element is a list even if it has one line only: a class, a column or a heading."""
    if classes(holder):
        return (Condition("class", classes(holder)[0]),)
    if page.role(holder) in CELLS:
        return (Condition("nth", number=sibling_number(page, holder)),)
    before = previous(holder)
    return (Condition("after", before),) if before.partition(".")[0] in HEADINGS else ()


def holder_of_lines(page: Page, node: Node) -> PathStep | None:
    """A step that selects the element around this one that is divided into lines, if there is one."""
    for each in ancestry(node):
        if _has_lines(page, each):
            return PathStep((each.name,), _marks(page, each))
        if page.is_block(each):
            break
    return None


def _is_list_of_one(page: Page, node: Node, holders: Sequence[PathStep]) -> bool:
    is_marked = any(step.conditions and step.matches(page, node) for step in holders)
    return is_marked and (bool(classes(node)) or not is_prose(node.text))


def regroup(session: Session, page: Page, regrouping: Regrouping) -> Page:
    """The page as a rule of lines or of table columns reads it. It takes over the tree of the page given."""
    holders, is_transposed = regrouping
    return _in_lines(session, page, holders) if holders else transposed(page) if is_transposed else page


def _in_lines(session: Session, page: Page, holders: Sequence[PathStep]) -> Page:
    """The page with the lines of such elements as nodes."""
    named = page.named({name for step in holders for name in step.names})
    parted = [node for node in named if _has_lines(page, node) or _is_list_of_one(page, node, holders)]
    contents = {
        node: _with_line_ends(session, page, node) if _is_listing(page, node) else node.content
        for node in parted
    }
    return regrouped(page, {node: list(_grouped(page, node, content)) for node, content in contents.items()})


def _grouped(page: Page, holder: Node, content: Sequence[Node | str | None]) -> Iterator[Node | str]:
    """Lines and blocks. None stands for the end of a line in the source."""
    is_first = True
    for is_separator, run in groupby(
        content, lambda it: not isinstance(it, str) and (not it or page.is_block(it))
    ):
        items = [it for it in run if isinstance(it, str) or (it and page.role(it) is not Role.BREAK)]
        if is_separator:
            is_first = is_first or bool(items)
            yield from items
        elif spaced_text(items, holder):
            line = Group(LINE, items)
            yield from items if is_first and _is_caption(page, line, holder) else [line]
            is_first = False
        else:
            yield from items


def _is_caption(page: Page, line: Group, holder: Node) -> bool:
    """Whether a first line introduces the others: it ends in a colon, or it alone is bold."""
    is_all_bold = all(
        isinstance(item, Node) and (page.is_bold(item) or not item.text) for item in line.content
    )
    return line.text.endswith((":", "：")) or (is_all_bold and sum(map(page.is_bold, holder.children)) == 1)


def _visible_length(text: str) -> int:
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
