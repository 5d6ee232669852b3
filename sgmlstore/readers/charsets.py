"""Python's codec for the label of a character set, or for a byte order mark."""

import codecs
from functools import lru_cache

_LABELS = {"windows-31j": "cp932", "windows-874": "cp874", "iso-8859-8-i": "iso8859-8", "ucs-2": "utf-16"}
# Files that name one of these are commonly written in a vendor's larger version of it.
_SUPERSETS = {
    "shift_jis": "cp932", "euc_jp": "euc_jis_2004", "euc_kr": "cp949",
    "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950",
}  # fmt: skip
# Python has codecs for these, but they are no character sets, or can give lone surrogates.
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
    return None if name in _NO_CHARSETS else _SUPERSETS.get(name, name)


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
