"""Normalised markup: what every reader hands to the loader, whatever the file's syntax.

It is UTF-8 in which `<` and `>` always delimit a token, so that it can be cut without being parsed.

| Token | Means |
| --- | --- |
| `<name a="v" b="">` | a start tag; names keep their prefixes, and `xmlns` is an ordinary attribute |
| `</name>` | an end tag |
| `<name a="v"/>` | both at once; only in XML |
| `</>` | the end of an element that may have no end tag, such as SGML's EMPTY or HTML's `br` |
| `<!...>` | kept only for export: a comment, a processing instruction, or what is outside the top element |
| anything else | character data; it never holds NUL |

The only references are those of `REFERENCES`. `&#38;`, `&#60;` and `&#62;` stand where the document's own
syntax has no references, as in a script or a comment, and are exported as plain characters. `&#xA;` is a
newline at the start of HTML's `pre`, which is exported twice because a parser drops the first.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from sgmlstore.readers.options import Syntax

CHUNK_BYTES = 1 << 18  # about; small, so that the loader can start on a large file early
OMITTED_END = "</>"
LEADING_NEWLINE = "&#xA;"

# Replacing these in this order undoes all escaping.
REFERENCES = (
    ("&lt;", "<"), ("&gt;", ">"), ("&quot;", '"'), ("&#9;", "\t"), ("&#10;", "\n"), ("&#13;", "\r"),
    ("&#60;", "<"), ("&#62;", ">"), (LEADING_NEWLINE, "\n"), ("&#38;", "&amp;"), ("&amp;", "&"),
)  # fmt: skip

# Pairs of an element and an attribute whose values SGML compares without case. "" is any element.
Caseless: TypeAlias = frozenset[tuple[str, str]]
# Where no DTD says which attributes are IDs or refer to them, their usual names do.
_ID_NAMES = "id idref idrefs ref refid refids rid xrefid linkend linkends endterm otherterm startref target"
CASELESS_WITHOUT_DTD: Caseless = frozenset(
    ("", name) for lower in _ID_NAMES.split() for name in (lower, lower.upper())
)

_NAME = re.compile("<([^ />]*)")
_ATTRIBUTE = re.compile(' ([^ ][^ =]*)="([^"]*)"')
_NEEDS_ESCAPING = re.compile('[&<>"\t\n\r]')
_VERBATIM = re.compile("<!([^>]*)>")
_TOKEN = re.compile("<[^>]*>|[^<]+")
_BYTE_REFERENCES = [(reference.encode(), character.encode()) for reference, character in REFERENCES]


class MarkupChunk(NamedTuple):
    """Whole tokens of one document. A long text may go on in the next chunk."""

    syntax: Syntax
    markup: bytes
    ends_document: bool
    caseless: Caseless = frozenset()


def escape_text(text: str) -> str:
    # A parser would turn a literal CR into LF.
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def escape_raw(text: str) -> str:
    """Escapes text that the document's own syntax writes without references."""
    return text.replace("&", "&#38;").replace("<", "&#60;").replace(">", "&#62;")


def escape_attribute(value: str) -> str:
    # A parser would turn a literal tab or newline into a space.
    return escape_text(value).replace('"', "&quot;").replace("\t", "&#9;").replace("\n", "&#10;")


def start_tag(name: str, attributes: Sequence[str] = ()) -> str:
    """`attributes` holds names and values by turns."""
    if not _NEEDS_ESCAPING.search(name + "".join(attributes)):
        return ("<%s" + ' %s="%s"' * (len(attributes) // 2) + ">") % (name, *attributes)
    pairs = zip(attributes[::2], attributes[1::2], strict=True)
    written = "".join([f' {escape_raw(key)}="{escape_attribute(value)}"' for key, value in pairs])
    return f"<{escape_raw(name)}{written}>"


def end_tag(name: str) -> str:
    return f"</{escape_raw(name)}>"


def verbatim(markup: str) -> str:
    return f"<!{escape_raw(markup)}>"


def unescape(text: bytes) -> bytes:
    if b"&" in text:
        for reference, character in _BYTE_REFERENCES:
            text = text.replace(reference, character)
    return text


def unescape_text(text: str) -> str:
    if "&" in text:
        for reference, character in REFERENCES:
            text = text.replace(reference, character)
    return text


def parse_start_tag(token: str) -> tuple[str, list[str]]:
    """The element's name, and its attributes' names and values by turns."""
    name = _NAME.match(token)
    assert name, "a start tag begins with <"
    attributes = [part for pair in _ATTRIBUTE.findall(token, name.end()) for part in pair]
    if "&" in token:
        return unescape_text(name[1]), [*map(unescape_text, attributes)]
    return name[1], attributes


def as_written(markup: str) -> str:
    """Any run of whole tokens in the document's own syntax."""
    markup = markup.replace(OMITTED_END, "")
    if "<!" in markup:
        markup = "".join(_VERBATIM.split(markup))
    if "&#" in markup:
        markup = markup.replace("&#60;", "<").replace("&#62;", ">").replace(LEADING_NEWLINE, "\n\n")
        markup = markup.replace("&#38;", "&")
    return markup


@dataclass(frozen=True, slots=True)
class Verbatim:
    """The content of a `<!...>` token."""

    markup: str


Start: TypeAlias = tuple[str, list[str]]
# A start tag, character data, a verbatim token, an omitted end tag (False) or an end tag (None).
Event: TypeAlias = Start | str | Verbatim | Literal[False] | None


def events_of(markup: str) -> Iterator[Event]:
    """A run of whole tokens as Python values, for code that rewrites markup one token at a time."""
    for token in _TOKEN.findall(markup):
        if token[0] != "<":
            yield unescape_text(token)
        elif token[1] == "/":
            yield False if token == OMITTED_END else None
        elif token[1] == "!":
            yield Verbatim(unescape_text(token[2:-1]))
        else:
            yield parse_start_tag(token)
            if token[-2] == "/":
                yield None
