"""Comparing texts the way a reader would."""

import re
import unicodedata
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

LONGEST_LABEL = 60

_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–—−", "''\"\"-----")
_WORDS = re.compile(r"[^\W\d_]+")
_TOKENS = re.compile(r"[^\W\d_]+|[^\w\s]")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace():
            folded = " "
        elif unicodedata.category(character) == "Cf":
            folded = ""
        else:
            folded = unicodedata.normalize("NFKD", character).replace(" ", "").translate(_PLAIN_PUNCTUATION)
        self[code] = folded
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Without differences of width, quotes, dashes and invisible characters. Works a character at a time."""
    return text.translate(_FOLDING)


def squeeze(text: str) -> str:
    """Folded, and without white space."""
    return fold(text).replace(" ", "")


def label_text(text: str) -> str:
    """The words of a label or heading, less its numbering and punctuation."""
    return " ".join(_WORDS.findall(text[:LONGEST_LABEL]))


@lru_cache(maxsize=1 << 12)
def label_key(label: str) -> str:
    """What is equal in "Director:", "directors" and "Director(s)"."""
    return squeeze(label).casefold().removesuffix("s")


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def tokens(text: str) -> list[str]:
    """The words and signs of a text, without its numbers."""
    return _TOKENS.findall(text)


def is_prose(text: str) -> bool:
    return len(text) > 40 or (len(text) > 10 and text[-1] in ".。") or text.count(" ") >= 4


class _Shape(NamedTuple):
    length: int
    digits: float
    signs: frozenset[str]
    words: frozenset[str]


@lru_cache(maxsize=1 << 10)
def _shape(text: str) -> _Shape:
    found = set(tokens(text))
    signs = {token if not token.isalpha() else "A" if token[0].isupper() else "a" for token in found}
    return _Shape(len(text), sum(map(str.isdigit, text)) / len(text), frozenset(signs), frozenset(found))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0


def likeness(one: str, other: str) -> float:
    """From 0 to 1: how much two texts look like values of one field."""
    if not one or not other:
        return 0.0
    a, b = _shape(one[:200]), _shape(other[:200])
    length = sqrt(min(a.length, b.length) / max(a.length, b.length))
    digits = max(0.0, 1 - 2.5 * abs(a.digits - b.digits))
    return 0.3 * length + 0.35 * digits + 0.25 * _overlap(a.signs, b.signs) + 0.1 * _overlap(a.words, b.words)
