"""HTML, as the tree that a browser builds."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from sgmlstore.readers.encoding import Text
from sgmlstore.readers.events import BATCH_EVENTS, Document, Event, Findings, ReadOptions, Verbatim

VOID_ELEMENTS = frozenset(
    "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr".split()
)


def read_html(text: Text, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    yield Document("html", _events(LexborHTMLParser("".join(text))))


def _events(page: LexborHTMLParser) -> Iterator[list[Event]]:
    events: list[Event] = []
    parents = []
    assert page.root and page.root.parent
    node = page.root.parent.first_child
    while node is not None or parents:
        if node is None:
            events.append(None)
            node = parents.pop().next
            continue
        if node.is_text_node:
            if data := node.text_content:
                events.append(data)
        elif not node.is_element_node:
            events.append(Verbatim(node.html or ""))
        else:
            name = node.tag or ""
            events.append((name, [part or "" for pair in node.attributes.items() for part in pair]))
            if name not in VOID_ELEMENTS:
                parents.append(node)
                node = (node.template_fragments()[0] if name == "template" else node).first_child
                continue
            events.append(False)
        node = node.next
        if len(events) >= BATCH_EVENTS:
            yield events
            events = []
    yield events
