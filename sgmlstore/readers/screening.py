"""Whether a file that was found in a folder, and that nobody named, is a document."""

import re
from collections import deque
from collections.abc import Callable, Iterator

from sgmlstore.errors import ReadError
from sgmlstore.readers.charsets import codec_by_signature
from sgmlstore.readers.suffixes import HTML_SUFFIXES, SGML_SUFFIXES, XML_SUFFIXES, suffix_of

_DOCUMENT_SUFFIXES = (XML_SUFFIXES | HTML_SUFFIXES | SGML_SUFFIXES) - {".svg", ".xsl", ".xslt", ".xsd"}
# These may well hold tags, but they serve documents and are none themselves.
_AUXILIARY = re.compile(
    r"\.(dtd|ent|mod|dcl|decl?|cat|soc|dsl|xslt?|xsd|rng|svgz?|css|m?js|jsx|tsx?|json|md|rst|py|pl|sh|[ch]|pot?)"
)
# A line that starts with a tag or a declaration. Mail addresses and URLs in angle brackets are no tags.
_MARKUP_LINE = re.compile(r"^[ \t]*<(?:[!?]|[^\W\d][\w.:-]*(?:\s|/?>))", re.MULTILINE)
# What OFX, EDGAR and mail put above their markup: fields, their continuations, and an envelope's line.
_HEADER = re.compile(r"(?:\s*+(?:[\w-]++:|-----)[^\n]*+(?:\n[ \t]++\S[^\n]*+)*+)*+\s*+")
_TOP_NAME = re.compile(r"<(?:!doctype\s++)?([^\W\d][\w.:-]*+)", re.IGNORECASE)
# The start of a DTD's module or an entity set.
_DECLARATIONS = re.compile(r"(?:\s++|<\?[^>]*+>)*+<!(?:entity|element|attlist|notation)\s", re.IGNORECASE)
_COMMENT = re.compile(r"<!--(?:[^-]++|-(?!->))*+-->")
_CUT_TAG = re.compile(r"\s*+(?:<[\w.:-]*+)?")  # all that is left where long comments fill the start
_BYTES_LOOKED_AT = 8192


def is_document(path: str, blocks: Callable[[], Iterator[bytes]]) -> bool:
    """By its name if that tells, else by its bytes, which each call of `blocks` gives from their start."""
    suffix = suffix_of(path)
    if suffix in _DOCUMENT_SUFFIXES:
        return True
    if _AUXILIARY.fullmatch(suffix) or path.endswith("~"):
        return False
    try:
        return _holds_a_document(blocks)
    except ReadError:
        return True  # to be reported when it is read


def _holds_a_document(blocks: Callable[[], Iterator[bytes]]) -> bool:
    start = next(blocks(), b"")[:_BYTES_LOOKED_AT]
    text = start.decode(codec_by_signature(start) or "utf-8", "replace").removeprefix("\ufeff")
    # The common case: a folder's files are all looked at before any is loaded.
    if _MARKUP_LINE.match(text) and not text.lstrip().startswith("<!"):
        return True
    text = _COMMENT.sub("", text)
    markup = _MARKUP_LINE.search(text)
    if not markup:
        return len(start) == _BYTES_LOOKED_AT and _CUT_TAG.fullmatch(text) is not None
    if "\0" in text[: markup.end()] or _DECLARATIONS.match(text, markup.start()):
        return False
    if _HEADER.fullmatch(text, 0, markup.start()):
        return True
    # A README or a change log that quotes some markup has prose above it, and goes on after it.
    top = _TOP_NAME.search(text, markup.start())
    end = b"".join(deque(blocks(), maxlen=2)).replace(b"\0", b"").rstrip(b"\x1a \t\r\n")
    return top is not None and end.lower().endswith(f"</{top[1]}>".encode().lower())
