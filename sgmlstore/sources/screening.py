"""Whether a file that was found in a folder or an archive, and that nobody named, is a document."""

import codecs
import re
from collections import deque
from contextlib import suppress

from sgmlstore.errors import ReadError
from sgmlstore.sources.database_files import IsDatabase
from sgmlstore.sources.source import Source
from sgmlstore.sources.streams import peek
from sgmlstore.sources.suffixes import HTML_SUFFIXES, SGML_SUFFIXES, XML_SUFFIXES

_DOCUMENT_SUFFIXES = (XML_SUFFIXES | HTML_SUFFIXES | SGML_SUFFIXES) - {".svg", ".xsl", ".xslt", ".xsd"}
# These may well hold tags, but they only support documents.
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
# Programs and packages that are zip files.
_PROGRAMS = frozenset({".jar", ".war", ".ear", ".apk", ".whl", ".egg", ".nupkg", ".vsix", ".xpi"})
HEAD_BYTES = 8192


def told_by_name(source: Source) -> bool | None:
    """Whether it is a document, or None if only its content can tell."""
    suffix = source.suffix
    if suffix in _DOCUMENT_SUFFIXES:
        return True
    if suffix in _PROGRAMS or _AUXILIARY.fullmatch(suffix) or source.name.endswith("~"):
        return False
    return None


def head_of(source: Source) -> bytes:
    """The first HEAD_BYTES, or as many of them as can be read."""
    head = b""
    with suppress(ReadError):
        for chunk in source.chunks():
            head += chunk
            if len(head) >= HEAD_BYTES:
                break
    return head[:HEAD_BYTES]


def is_document(source: Source, head: bytes) -> bool:
    """Judges by content. A file that cannot be read counts as one, so that its error is reported."""
    try:
        return _holds_a_document(source, head or peek(source.chunks(), 1)[0])
    except IsDatabase:
        return False
    except ReadError:
        return True


def starts_with_markup(head: bytes) -> bool:
    return _text_of(head).lstrip().startswith("<")


def is_binary(head: bytes) -> bool:
    return "\0" in _text_of(head) and not starts_with_markup(head)


def _holds_a_document(source: Source, head: bytes) -> bool:
    text = _text_of(head)
    # The common case comes first, because all of a folder's files are looked at before any is loaded.
    if _MARKUP_LINE.match(text) and not text.lstrip().startswith("<!"):
        return True
    text = _COMMENT.sub("", text)
    markup = _MARKUP_LINE.search(text)
    if not markup:
        return len(head) == HEAD_BYTES and _CUT_TAG.fullmatch(text) is not None
    if "\0" in text[: markup.end()] or _DECLARATIONS.match(text, markup.start()):
        return False
    if _HEADER.fullmatch(text, 0, markup.start()):
        return True
    # A README or a change log that quotes some markup has prose above it, and goes on after it.
    top = _TOP_NAME.search(text, markup.start())
    end = b"".join(deque(source.blocks(), maxlen=2)).replace(b"\0", b"").rstrip(b"\x1a \t\r\n")
    return top is not None and end.lower().endswith(f"</{top[1]}>".encode().lower())


def _text_of(head: bytes) -> str:
    """Good enough to see tags in, since every encoding but UTF-16 and UTF-32 writes them in ASCII."""
    if 0 in head[:4] or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
            first = head[:4].decode(codec, "replace")
            if first[0] == "\ufeff" or (first.isascii() and "\0" not in first):
                return head.decode(codec, "replace").removeprefix("\ufeff")
    return head.decode("utf-8-sig", "replace")
