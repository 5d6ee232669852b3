"""Bytes to text: by the encoding that is given, declared or, failing both, guessed."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from sgmlstore.errors import ReadError
from sgmlstore.readers.charsets import codec_by_signature, codec_of, extends_ascii
from sgmlstore.readers.events import Findings
from sgmlstore.readers.sources import Source

_XML_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]{1,40})["']""")
_META = re.compile(rb"""<meta\s[^<>]*?charset\s*=\s*["']?\s*([\w.:-]{1,40})""", re.IGNORECASE)
_HEADER_LINE = re.compile(rb"""[^<]*?\bcharset[:=] ?"?([\w.-]{1,40})""", re.IGNORECASE)
_SGML_DOCTYPE = re.compile(rb"(?!\s*<\?xml).*?<!doctype\s+(?!html\b)\w", re.IGNORECASE | re.DOTALL)
_JIS_ESCAPE = re.compile(r"\x1b\$[B@]")

_TAR_MAGIC = (b"ustar\0", b"ustar  \0")
_WEB_SUPERSETS = {"iso8859-1": "cp1252", "iso8859-9": "cp1254"}


class BadBytes(ReadError):
    """Bytes that the chosen encoding does not have."""


@dataclass(frozen=True, slots=True)
class Text:
    """A source's characters. Iterating gives them in chunks, from the start each time."""

    source: Source
    encoding: str
    head: str  # the first chunk, with U+FFFD for bad bytes
    is_short: bool  # the head is all there is, and has no bad bytes

    def __iter__(self) -> Iterator[str]:
        return iter((self.head,)) if self.is_short else self.chunks("strict")

    def chunks(self, errors: str) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)(errors)
        line = 1
        for number, block in enumerate(chain(self.source.blocks(), [b""])):
            try:
                chunk = decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                before = error.object[: error.start].decode(self.encoding, "replace")
                cause = f"the byte 0x{error.object[error.start]:02X} is not valid {self.encoding}"
                line += before.count("\n")
                raise BadBytes(
                    f"{cause}; name the encoding with --encoding", self.source.name, line
                ) from None
            line += chunk.count("\n")
            yield chunk if number else chunk.removeprefix("\ufeff")


def decode(source: Source, encoding: str | None, findings: Findings, likely: str | None = None) -> Text:
    """The text of a source, without its byte order mark.

    `encoding` is the user's choice, if any; `likely` is that of the file which refers to this one.
    """
    blocks = list(islice(source.blocks(), 2))
    start, is_short = (blocks[0] if blocks else b""), len(blocks) < 2
    if start.startswith(_TAR_MAGIC, 257):  # its members' markup would be read as one document
        raise ReadError("this is a tar archive; unpack it, and load the folder", source.name)
    codec = (
        source.encoding
        or codec_by_signature(start)
        or _by_label(encoding, source)
        or declared_codec(start, source)
        or _self_evident(blocks if is_short else source.blocks())
        or _hinted(start)
        or _guessed(source, start, findings, likely)
    )
    head = codecs.getincrementaldecoder(codec)("replace").decode(start, final=is_short)
    return Text(source, codec, head.removeprefix("\ufeff"), is_short and "\ufffd" not in head)


def _by_label(label: str | None, source: Source) -> str | None:
    if label is None:
        return None
    if codec := codec_of(label):
        # Without a byte order mark, Python's decoders for these raise an error of another kind.
        return f"{codec}-le" if codec in ("utf-16", "utf-32") else codec
    raise ReadError(f"the encoding {label!r} is not known; name another with --encoding", source.name)


def declared_codec(start: bytes, source: Source) -> str | None:
    """What the XML declaration at the start of these bytes says."""
    declaration = _XML_DECLARATION.match(start)
    codec = _by_label(declaration[1].decode(), source) if declaration else None
    return codec if codec and codec != "ascii" and extends_ascii(codec) else None


def _hinted(start: bytes) -> str | None:
    """What a meta tag or a header line says. Both outlive conversion to UTF-8, so that is tried first."""
    hint = _HEADER_LINE.match(start) or _META.search(start)
    codec = codec_of(hint[1].decode()) if hint else None
    if codec is None or codec == "ascii" or codec.startswith("utf") or not extends_ascii(codec):
        return None
    return _WEB_SUPERSETS.get(codec, codec)


def _self_evident(blocks: Iterable[bytes]) -> str | None:
    """UTF-8 if all of the file is valid as that, or ISO-2022-JP if it is ASCII with that one's escapes."""
    is_ascii, has_escape = True, False
    try:
        for chunk in codecs.iterdecode(blocks, "utf-8"):
            is_ascii = is_ascii and chunk.isascii()
            has_escape = has_escape or (is_ascii and _JIS_ESCAPE.search(chunk) is not None)
    except UnicodeDecodeError:
        return None
    return "iso2022_jp_ext" if has_escape else "utf-8"


def _guessed(source: Source, start: bytes, findings: Findings, likely: str | None) -> str:
    from sgmlstore.readers.guessing import is_damaged_utf8, likely_encodings, sample_of

    sample = sample_of(source.blocks())
    if is_damaged_utf8(sample):
        return "utf-8"  # decoding will say where
    # The common SGML declarations name Latin-1, and so other SGML tools read such a file.
    likely = likely or ("cp1252" if _SGML_DOCTYPE.match(start) else None)
    guesses = likely_encodings(sample, latin_is_western=likely is not None)
    if likely and (likely in guesses or (len(guesses) != 1 and likely != "cp1252")):
        codec = likely
    elif len(guesses) == 1:
        codec = guesses[0]
    elif 0 in start:
        raise ReadError("this is binary data, not SGML, XML or HTML", source.name)
    else:
        choices = f" (it may be {' or '.join(guesses[:3])})" if guesses else ""
        cause = f"the file is not UTF-8 and its encoding is in doubt{choices}; name it with --encoding"
        raise ReadError(cause, source.name)
    findings.notes.append(f"{source.name}: no encoding is declared; read as {codec} (see --encoding)")
    return codec
