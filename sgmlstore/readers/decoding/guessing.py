"""The encoding of a file that declares none and is not UTF-8: one call of chardet.

`benchmarks/encoding_guesses.py` measures it. charset-normalizer, called once, takes French for Czech.
"""

import re
from collections.abc import Iterable
from itertools import islice

import chardet

_OTHER_LATIN = ("cp1250", "iso8859-2", "cp1254", "cp1257")
_OTHER_SCRIPTS = (
    "cp1251",
    "koi8-r",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "euc_jis_2004",
    "cp949",
    "gb18030",
)
_WITH_ASCII_HALVES = ("cp932", "big5hkscs")
_WORD_OF_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xff]{3}")
_ACCENT_IN_WORD = re.compile(rb"[A-Za-z][\x80-\xff]|[\x80-\xff][a-z]")
_LEAST_CONFIDENCE = 0.02
_SAMPLE_LINES = 300


def sample_of(blocks: Iterable[bytes]) -> bytes:
    """The first lines that are not ASCII; the others would only drown them."""
    lines = (line for block in blocks if not block.isascii() for line in block.splitlines())
    return b"\n".join(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))


def is_damaged_utf8(sample: bytes) -> bool:
    text = sample.decode(errors="replace")
    return 3 * text.count("\ufffd") <= len(text) - len(sample.decode("ascii", "ignore"))


def likely_encodings(sample: bytes) -> list[str]:
    """One encoding if the sample is clear; else those that it could be in, if any."""
    scripts = _OTHER_SCRIPTS if _WORD_OF_ANOTHER_SCRIPT.search(sample) else ()
    other_latin = _OTHER_LATIN if _ACCENT_IN_WORD.search(sample) else ()  # a lone © is not a Czech Š
    candidates = ("cp1252", *_WITH_ASCII_HALVES, *scripts, *other_latin)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=candidates,
        compat_names=False,
        prefer_superset=False,
        no_match_encoding=None,
    )
    encodings = [guess["encoding"] for guess in guesses if guess["encoding"]]
    if guesses[0]["confidence"] >= _LEAST_CONFIDENCE:
        return encodings[:1]
    # A few accents tell nothing, and most files that have so few are Western.
    return encodings if scripts else ["cp1252"]
