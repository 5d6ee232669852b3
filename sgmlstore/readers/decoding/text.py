"""Bytes to text, by the encoding that is given, declared or, failing both, guessed."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.charsets import (
    WEB_PREFIX,
    codec_by_signature,
    codec_of,
    extends_ascii,
    web_codec_of,
)
from sgmlstore.readers.options import Findings
from sgmlstore.sources.source import Source

_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]{1,40})["']""")
_HEADER_LINE = re.compile(rb"""[^<]*?\bcharset[:=] ?"?([\w.-]{1,40})""", re.IGNORECASE)
_JIS_ESCAPE = re.compile(r"\x1b\$[B@]")
# No text in another encoding has this many bytes in valid UTF-8 sequences by chance.
_PROOF_OF_UTF8 = 1_000


class BadBytes(ReadError):
    """Bytes that the chosen encoding does not have."""


@dataclass(frozen=True, slots=True)
class Text:
    """A source's characters. Iterating gives them in chunks, from the start each time."""

    source: Source
    encoding: str
    head: str  # the first block, with U+FFFD for bad bytes
    is_short: bool  # the head is all there is, and has no bad bytes

    def __iter__(self) -> Iterator[str]:
        return iter((self.head,)) if self.is_short else self.chunks("strict")

    def chunks(self, errors: str) -> Iterator[str]:
        if self.encoding.startswith(WEB_PREFIX):
            yield self._whole_page(errors)
            return
        decoder = codecs.getincrementaldecoder(self.encoding)(errors)
        line = 1
        for number, block in enumerate(chain(self.source.blocks(), [b""])):
            try:
                chunk = decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                line += error.object[: error.start].decode(self.encoding, "replace").count("\n")
                raise self._bad_bytes(f"the byte 0x{error.object[error.start]:02X}", line) from None
            line += chunk.count("\n")
            yield chunk if number else chunk.removeprefix("\ufeff")

    def _whole_page(self, errors: str) -> str:
        """The web's decoders take no input in parts, and always replace bad bytes."""
        content = bytearray()
        for block in self.source.blocks():
            content += block
            if len(content) > 2 * limits.MAX_PAGE_LENGTH:
                raise ReadError(limits.PAGE_TOO_LONG, self.source.name)
        page = content.decode(self.encoding)
        if errors == "strict" and "\ufffd" in page:
            raise self._bad_bytes("a byte", page.count("\n", 0, page.index("\ufffd")) + 1)
        return page

    def _bad_bytes(self, which: str, line: int) -> BadBytes:
        cause = f"{which} is not valid {self.encoding.removeprefix(WEB_PREFIX)}"
        return BadBytes(f"{cause}; name the encoding with --encoding", self.source.name, line)


def decode(
    source: Source, encoding: str | None, findings: Findings, likely: str | None = None, is_page: bool = False
) -> Text:
    """The text of a source, without its byte order mark.

    `encoding` is the user's choice, if any; `likely` is that of the file which refers to this one.
    A web page is decoded as browsers decode it, by the WHATWG Encoding Standard.
    """
    blocks = list(islice(source.blocks(), 2))
    start, is_short = (blocks[0] if blocks else b""), len(blocks) < 2
    label = (
        source.encoding
        or codec_by_signature(start)
        or _known(encoding, source)
        or _http_charset(source)
        or (None if is_page else declared_codec(start, source))
        or _self_evident(blocks if is_short else source.blocks())
        or _hinted(start)
        or _guessed(source, start, findings, likely)
    )
    if codec := is_page and web_codec_of(label):
        head = start.decode(codec)
    else:
        codec = codec_of(label) or label
        head = codecs.getincrementaldecoder(codec)("replace").decode(start, final=is_short)
    return Text(source, codec, head.removeprefix("\ufeff"), is_short and "\ufffd" not in head)


def declared_codec(start: bytes, source: Source) -> str | None:
    """What the XML declaration at the start of these bytes says, if it can be true."""
    declaration = _XML_DECLARATION.match(start)
    codec = declaration and codec_of(_known(declaration[1].decode(), source) or "")
    return codec if codec and codec != "ascii" and extends_ascii(codec) else None


def _known(label: str | None, source: Source) -> str | None:
    if label is None or codec_of(label):
        return label
    raise ReadError(f"the encoding {label!r} is not known; name another with --encoding", source.name)


def _http_charset(source: Source) -> str | None:
    """An unknown label is ignored. So is ASCII, which says nothing about the bytes that it lacks."""
    return None if codec_of(source.charset or "") in (None, "ascii") else source.charset


def _self_evident(blocks: Iterable[bytes]) -> str | None:
    """UTF-8 if the file is valid as that, or ISO-2022-JP if it is ASCII with that encoding's escapes."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    proof, has_escape = 0, False
    try:
        for block in chain(blocks, [b""]):
            chunk = decoder.decode(block, final=not block)
            proof += len(block) - len(chunk)
            if proof >= _PROOF_OF_UTF8:
                break
            has_escape = has_escape or (not proof and "\x1b" in chunk and bool(_JIS_ESCAPE.search(chunk)))
    except UnicodeDecodeError:
        return None
    return "iso2022_jp_ext" if has_escape else "utf-8"


def _hinted(start: bytes) -> str | None:
    """What a header line, a meta tag or a page's XML declaration says of a file that is not UTF-8."""
    if header := _HEADER_LINE.match(start):
        label = header[1].decode()
    elif not (label := _meta_charset(start)) and (declaration := _XML_DECLARATION.match(start)):
        label = declaration[1].decode()
    codec = codec_of(label)
    if codec is None or codec == "ascii" or codec.startswith("utf") or not extends_ascii(codec):
        return None
    return {"iso8859-1": "cp1252", "iso8859-9": "cp1254"}.get(codec, label)


def _meta_charset(start: bytes) -> str:
    if b"charset" not in start.lower():
        return ""
    import turbohtml

    page = turbohtml.parse(start, positions=False)
    return (page.encoding or "") if page.encoding_confidence == "certain" else ""


def _guessed(source: Source, start: bytes, findings: Findings, likely: str | None) -> str:
    from sgmlstore.readers.decoding.guessing import guess_encoding, is_damaged_utf8, sample_of

    sample = sample_of(source.blocks())
    if is_damaged_utf8(sample):
        return "utf-8"  # decoding will say where
    # An entity is often too short to tell, and then has the encoding of its document.
    codec = guess_encoding(sample, None if (likely or "").startswith(("utf", WEB_PREFIX)) else likely)
    if codec is None and 0 in start:
        raise ReadError("this is binary data, not SGML, XML or HTML", source.name)
    if codec is None:
        cause = "the file is not UTF-8 and its encoding is in doubt; name it with --encoding"
        raise ReadError(cause, source.name)
    findings.notes.append(f"{source.name}: no encoding is declared; read as {codec} (see --encoding)")
    return codec
