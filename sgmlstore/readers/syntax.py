"""Chooses the reader for a file by its name and its first characters."""

import re
from itertools import islice
from typing import NamedTuple

from sgmlstore.readers.decoding.text import Text
from sgmlstore.readers.options import Syntax
from sgmlstore.sources.source import Source
from sgmlstore.sources.suffixes import HTML_SUFFIXES, SGML_SUFFIXES, XML_SUFFIXES

# Comments, processing instructions and lines of text may stand above the DOCTYPE or the first tag.
_START = re.compile(
    r"""(?:[^<]++|<!--.*?(?:--\s*+>|\Z)|<\?[^>]*+>?|<(?!!doctype\s|!sgml\s|[^\W\d][\w.:-]*+[\s/>]))*+
    (?:<!(?P<declaration>doctype|sgml)\s++(?P<type>[^\s\[>]*+)(?P<identifiers>[^\[>]*+)
      |<(?P<name>[\w.:-]++)(?P<attributes>[^>]*+))?""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_XML_DECLARATION = re.compile(r"\s*<\?xml\s")
_SIGNS_OF_XML = re.compile(r"""\sxmlns[:=]|(?:["']|<[\w:.-]++)\s*+/>""")
_FIELD = re.compile(r"<([\w.-]++)>[^<\s][^<]*+(?=<)")
_END_TAG = re.compile(r"</([\w.-]++)")
_START_TAG = re.compile(r"<([A-Za-z][\w.:-]*+)[\s/>]")
_HTML_OPENERS = re.compile(
    r"article|blockquote|br|center|div|dl|form|h[1-6]|header|img|link|main|meta|nav|ol|p|pre|script|section"
    r"|span|style|table|title|ul",
    re.IGNORECASE,
)
_PAGE_START = re.compile(
    rb"(?:[^<]++|<!--.*?-->|<\?[^>]*+>)*+<(?:!doctype\s++html|html|head|body)[\s>]", re.DOTALL | re.IGNORECASE
)
# What an HTML parser would misread: a CDATA section outside a script, or `<a/>` for an element with content.
_XML_ONLY = re.compile(
    r"""<(?:script|style)[^<>]*+(?<!/)>.*?(?:</s|\Z)
      | (<!\[CDATA\[ | <(?!(?:area|base|br|col|hr|img|input|link|meta|param)\b)\w[^<>]*+(?<=/)>)""",
    re.VERBOSE | re.DOTALL,
)
_MAX_CHUNKS_ABOVE = 200
_HTML_TOPS = ("html", "head", "body")


class SyntaxChoice(NamedTuple):
    syntax: Syntax
    has_dtd: bool = False  # it has a DOCTYPE, or is plainly DocBook
    xml_if_well_formed: bool = False


def is_web_page(source: Source, wanted: Syntax | None) -> bool:
    """Whether a file is to be decoded as browsers would. This is asked before its syntax can be chosen."""
    if wanted or source.suffix in HTML_SUFFIXES | XML_SUFFIXES:
        return wanted == "html" if wanted else source.suffix in HTML_SUFFIXES
    return _PAGE_START.match(next(source.blocks(), b"")) is not None


def choose_syntax(text: Text, wanted: Syntax | None) -> SyntaxChoice:
    suffix = text.source.suffix
    if wanted in ("xml", "html"):
        return SyntaxChoice(wanted)
    if wanted is None and suffix in XML_SUFFIXES:
        return SyntaxChoice("xml")
    start = _START.match(text.head)
    assert start
    if start.lastgroup is None and not text.is_short:  # a long licence, say, stands above the markup
        start = _START.match("".join(islice(text.chunks("replace"), _MAX_CHUNKS_ABOVE)))
        assert start
    has_doctype = start["declaration"] is not None
    if wanted == "sgml":
        return SyntaxChoice("sgml", has_doctype or _is_docbook(text))
    is_html = (start["type"] or "").lower() == "html" or (start["name"] or "").lower() in _HTML_TOPS
    says_xml = _XML_DECLARATION.match(text.head) is not None
    if suffix in HTML_SUFFIXES:
        return SyntaxChoice("html", xml_if_well_formed=says_xml and is_html and _needs_xml_parser(text))
    if is_html:
        is_fragment = (start["name"] or "html").lower() != "html"
        return SyntaxChoice("html", xml_if_well_formed=says_xml or is_fragment)
    has_namespaces = "xmlns" in (start["attributes"] or "")
    if says_xml and not (has_doctype or has_namespaces) and _omits_end_tags(text.head):
        return SyntaxChoice("sgml", xml_if_well_formed=True)
    if says_xml or (has_namespaces and suffix not in SGML_SUFFIXES):
        return SyntaxChoice("xml")
    if not has_doctype and suffix not in SGML_SUFFIXES and _is_piece_of_html(start["name"], text.head):
        return SyntaxChoice("html", xml_if_well_formed=True)
    has_dtd = has_doctype or _is_docbook(text)
    if has_dtd and suffix in SGML_SUFFIXES:
        # SGML can be well-formed by chance and still mean another tree, so it must show signs of XML.
        return SyntaxChoice(
            "sgml", True, "XML" in (start["identifiers"] or "") or bool(_SIGNS_OF_XML.search(text.head))
        )
    return SyntaxChoice("sgml", has_dtd, xml_if_well_formed=True)


def _needs_xml_parser(page: Text) -> bool:
    chunks = [page.head] if page.is_short else page.chunks("replace")
    return any(any(_XML_ONLY.findall(chunk)) for chunk in chunks)


def _omits_end_tags(head: str) -> bool:
    """Some programs put an XML declaration above SGML. Three names without end tags are no mere mistake."""
    return len(set(_FIELD.findall(head)) - set(_END_TAG.findall(head))) >= 3


def _is_piece_of_html(first_name: str | None, head: str) -> bool:
    """Whether it is a fragment or a page without `<html>`: it starts like one, and has only HTML's names."""
    if not _HTML_OPENERS.fullmatch(first_name or ""):
        return False
    from lxml.html.defs import tags

    return {name.lower() for name in _START_TAG.findall(head)} <= tags | {"main", "picture", "template"}


def _is_docbook(text: Text) -> bool:
    from sgmlstore.readers.sgml.docbook import looks_like_docbook

    return looks_like_docbook(text.head)
