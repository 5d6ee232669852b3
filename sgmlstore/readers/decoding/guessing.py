"""The encoding of a file that declares none and is not UTF-8, as chardet guesses it.

`benchmarks/encoding_guesses.py` measures it. charset-normalizer, called once, takes French for Czech.
"""

import re
from collections.abc import Iterable
from itertools import islice

import chardet
from turbohtml.detect import Detection, detect

_CANDIDATES = (
    *("cp1252", "cp1250", "iso8859-2", "cp1254", "cp1257", "cp1251", "koi8-r", "cp1253", "cp1255", "cp1256"),
    *("cp874", "cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
)
_CENTRAL_EUROPEAN = {"cp1250", "iso8859-2"}
_LONE_BYTE = re.compile(rb"(?<![\w\x80-\xff])[\x80-\xff](?![\w\x80-\xff])")
_WORD_OF_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xff]{3}")
_LEAST_CONFIDENCE = 0.02
_SAMPLE_LINES = 300


def sample_of(blocks: Iterable[bytes]) -> bytes:
    """The first lines that are not ASCII; the others would only drown them."""
    lines = (line for block in blocks if not block.isascii() for line in block.splitlines())
    return b"\n".join(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))


def is_damaged_utf8(sample: bytes) -> bool:
    text = sample.decode(errors="replace")
    return 3 * text.count("\ufffd") <= len(text) - len(sample.decode("ascii", "ignore"))


def guess_encoding(sample: bytes, likely: str | None) -> str | None:
    """chardet's guess if it is confident; else the likely encoding, or cp1252 for text with a few accents."""
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=_CANDIDATES,
        compat_names=False,
        prefer_superset=False,
        no_match_encoding=None,
    )
    confidence = guesses[0]["confidence"]
    if confidence >= _LEAST_CONFIDENCE and (encoding := guesses[0]["encoding"]):
        if {guess["encoding"] for guess in guesses if guess["confidence"] == confidence} == _CENTRAL_EUROPEAN:
            encoding = _central_european(sample)
        # chardet tells the language. One Hungarian name must not turn an English text's © into Š.
        words = _LONE_BYTE.sub(b"", sample)
        if words.decode(encoding, "replace") != words.decode("cp1252", "replace"):
            return encoding
        return likely if likely == encoding else "cp1252"
    return likely or (None if _WORD_OF_ANOTHER_SCRIPT.search(sample) else "cp1252")


def _central_european(sample: bytes) -> str:
    """Breaks chardet's tie between two encodings that differ in š, ž and ť."""
    best = detect(sample, Detection(allowed=frozenset({"windows-1250", "iso-8859-2"})))
    return "iso8859-2" if best.encoding == "ISO-8859-2" else "cp1250"
