"""Bytes to text: by the encoding that is given, declared or, failing both, detected."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sgmlstore.errors import ReadError
from sgmlstore.readers.events import Findings
from sgmlstore.readers.sources import Source

CANDIDATES = ("cp1252", "cp932", "euc_jp")
_SIGNATURES = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"<\0", "utf-16-le"),
    (b"\0<", "utf-16-be"),
)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


@dataclass(frozen=True, slots=True)
class Text:
    """A source's characters. Iterating gives them in chunks, from the start each time."""

    source: Source
    encoding: str
    head: str  # the first chunk
    is_short: bool  # the head is all there is

    def __iter__(self) -> Iterator[str]:
        return (
            iter((self.head,))
            if self.is_short
            else _decode(self.source.blocks(), self.encoding, self.source.name)
        )


def decode(source: Source, encoding: str | None, findings: Findings, likely: str | None = None) -> Text:
    """The text of a source, without its byte order mark. `encoding` is the user's choice, if any."""
    blocks = list(islice(source.blocks(), 2)) or [b""]
    declared = _XML_DECLARATION.match(blocks[0])
    chosen = (
        source.encoding
        or next((name for signature, name in _SIGNATURES if blocks[0].startswith(signature)), None)
        or encoding
        or (declared and declared[1].decode())
        or _detect(source, findings)
    )
    return Text(source, chosen, next(_decode(iter(blocks), chosen, source.name), ""), len(blocks) == 1)


def _detect(source: Source, findings: Findings) -> str:
    data = b"".join(source.blocks())
    try:
        data.decode()
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        best = from_bytes(data, cp_isolation=list(CANDIDATES)).best()
        if best is None:
            raise ReadError("the encoding is not clear; name it with --encoding", source.name) from None
        findings.notes.append(f"{source.name}: read as {best.encoding}")
        return best.encoding
    return "utf-8"


def _decode(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[str]:
    try:
        for number, chunk in enumerate(codecs.iterdecode(blocks, encoding)):
            yield chunk if number else chunk.removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ReadError(f"{error}; name the encoding with --encoding", name) from None
