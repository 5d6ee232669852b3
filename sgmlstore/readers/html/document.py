"""HTML, as the tree that a browser builds. Lexbor does the parsing."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from selectolax.lexbor import LexborNode

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.encoding import BadBytes, Text
from sgmlstore.readers.events import BATCH_EVENTS, Document, Event, Findings, ReadOptions, Verbatim
from sgmlstore.readers.html.parsing import check_page, first_child, parse
from sgmlstore.readers.limits import MAX_PAGE_LENGTH
from sgmlstore.readers.notes import Notes

_VOID_ELEMENTS = frozenset({
    "area", "base", "basefont", "bgsound", "br", "col", "embed", "frame", "hr",
    "img", "input", "keygen", "link", "meta", "param", "source", "track", "wbr",
})  # fmt: skip
# In SVG and MathML no element is void, until one of their elements that hold HTML.
_FOREIGN_TOPS = frozenset({"svg", "math"})
_HTML_HOLDERS = frozenset({"foreignObject", "desc", "title", "mi", "mo", "mn", "ms", "mtext"})
_DOCTYPE = re.compile(r"(?:\s++|<!--.*?-->|<\?[^>]*+>)*+(<!doctype[^>]*+>)", re.IGNORECASE | re.DOTALL)


def read_html(text: Text, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    file = text.source.name
    try:
        page = _whole(text, file)
    except BadBytes as error:
        notes = Notes(options, findings)
        notes.repair("bad bytes", error.cause, "read as U+FFFD", file, error.line)
        notes.finish()
        page = _whole(text.chunks("replace"), file)
    yield Document("html", _events(page, file))


def _whole(chunks: Iterable[str], file: str) -> str:
    parts, length = [], 0
    for chunk in chunks:
        parts.append(chunk)
        length += len(chunk)
        if length > MAX_PAGE_LENGTH:
            raise ReadError(f"an HTML page is longer than {MAX_PAGE_LENGTH:,} characters", file)
    return "".join(parts)


def _events(page: str, file: str) -> Iterator[list[Event]]:
    check_page(page, file)
    document = parse(page).parent
    assert document is not None
    events: list[Event] = []
    append = events.append
    parents: list[tuple[LexborNode, bool]] = []
    is_foreign = False
    node = document.first_child
    while node is not None or parents:
        if node is None:
            append(None)
            node, is_foreign = parents.pop()
        elif node.is_text_node:
            if data := node.text_content:
                append(data)
        elif node.is_element_node:
            name = node.tag or ""
            attributes = node.attributes
            append((name, [part or "" for part in chain(*attributes.items())] if attributes else []))
            if len(name) > limits.MAX_NAME_LENGTH or (
                attributes and max(map(len, attributes)) > limits.MAX_NAME_LENGTH
            ):
                raise ReadError(limits.NAME_TOO_LONG, file)
            if len(parents) >= limits.MAX_DEPTH:
                raise ReadError(limits.TOO_DEEP, file)
            if is_foreign or name not in _VOID_ELEMENTS or node.first_child is not None:
                parents.append((node, is_foreign))
                is_foreign = not _holds_html(name, attributes) if is_foreign else name in _FOREIGN_TOPS
                node = first_child(node) if name == "template" else node.first_child
                continue
            append(False)
        else:
            # Lexbor spells a DOCTYPE without its identifiers, which decide how tables are nested.
            doctype = _DOCTYPE.match(page) if node.tag == "-doctype" else None
            append(Verbatim((doctype[1] if doctype else node.html or "").replace("\0", "\ufffd")))
        node = node.next
        if len(events) >= BATCH_EVENTS:
            yield events.copy()
            events.clear()
    if events:
        yield events


def _holds_html(name: str, attributes: dict[str, str | None]) -> bool:
    return name in _HTML_HOLDERS or (
        name == "annotation-xml" and "html" in (attributes.get("encoding") or "")
    )
