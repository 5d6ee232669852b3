"""The calls of lexbor."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode


def parse(page: str) -> LexborHTMLParser:
    # With events on, `selectedcontent` would get a copy of the chosen option.
    return LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS)


def content_of(element: LexborNode) -> LexborNode:
    """The node that holds an element's children. An HTML template keeps them in a fragment of its own."""
    if element.tag == "template" and element.first_child is None:
        return next(iter(element.template_fragments()), element)
    return element
