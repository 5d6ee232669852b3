"""Python's codec for the label of a character set, or for a byte order mark."""

import codecs
from contextlib import suppress
from functools import lru_cache

WEB_PREFIX = "whatwg-"  # of the codecs that turbohtml registers

# Without a byte order mark, Python's decoders for UTF-16 and UTF-32 raise an error of another kind.
_BYTE_ORDERS = {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}
_LABELS = {"windows-31j": "cp932", "windows-874": "cp874", "iso-8859-8-i": "iso8859-8", "ucs-2": "utf-16"}
# The web's labels for the codecs that it does not know by Python's names.
_WEB_LABELS = {"cp932": "shift_jis", "euc_jis_2004": "euc-jp", "cp949": "euc-kr", "big5hkscs": "big5"}
# Files that name one of these are commonly written in a vendor's larger version of it.
_SUPERSETS = {
    "shift_jis": "cp932", "euc_jp": "euc_jis_2004", "euc_kr": "cp949",
    "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950",
}  # fmt: skip
# Python has codecs for these, but they are not character sets, or can give lone surrogates.
_NO_CHARSETS = {"charmap", "idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7"}


@lru_cache(maxsize=64)
def codec_of(label: str) -> str | None:
    """Python's name for the character set that a label means, if there is one."""
    label = label.lower().removeprefix("x-")
    try:
        name = codecs.lookup(_LABELS.get(label, label)).name
        "".encode(name)  # refuses codecs such as zlib
    except (LookupError, ValueError):
        return None
    return None if name in _NO_CHARSETS else (_SUPERSETS | _BYTE_ORDERS).get(name, name)


def web_codec_of(label: str) -> str | None:
    """The codec that decodes this label as browsers do, or None if Python's own is to be used."""
    codec = codec_of(label) or label
    if codec.startswith(("utf", "iso2022", "hz")):
        return None
    import turbohtml.detect  # noqa: F401

    for name in (label.lower(), _WEB_LABELS.get(codec, codec)):
        with suppress(LookupError):
            codecs.lookup(WEB_PREFIX + name)
            return WEB_PREFIX + name
    return None


def codec_by_signature(start: bytes) -> str | None:
    """The encoding that a byte order mark shows, or the zero bytes of the first characters."""
    if start.startswith(codecs.BOM_UTF8):
        return "utf-8"
    shape = start[:4]
    if 0 not in shape and shape <= b"\xfe":
        return None
    for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = shape.decode(codec, "replace")
        if text[0] == "\ufeff" or (text.isascii() and "\0" not in text):
            return codec
    return None


def extends_ascii(codec: str) -> bool:
    """A label that was readable as ASCII cannot be right about UTF-16."""
    return b"<?xml".decode(codec, "replace") == "<?xml"
