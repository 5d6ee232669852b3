"""Comparing texts the way a reader would."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from math import sqrt
from typing import NamedTuple

LONGEST_LABEL = 60

_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–—−", "''\"\"-----")
_WORDS = re.compile(r"[^\W\d_]+")
_WORDS_AND_NUMBERS = re.compile(r"[^\W\d_]+|\d+")
_TOKENS = re.compile(r"[^\W\d_]+|[^\w\s]")
DIGIT = re.compile(r"\d")


class _ValueFolding(dict[int, str]):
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


_FOLDING = _ValueFolding()


def fold(text: str) -> str:
    """Removes differences of width, quotes, dashes and invisible characters, a character at a time."""
    return text.translate(_FOLDING)


def normalize(text: str) -> str:
    """The form in which values are compared: folded, and without white space."""
    return fold(text).replace(" ", "")


def label_text(text: str, numbers: bool = False) -> str:
    """The words of a label or heading. Its numbers mostly just count sections, so they go by default."""
    return " ".join((_WORDS_AND_NUMBERS if numbers else _WORDS).findall(text[:LONGEST_LABEL]))


def label_key(label: str) -> str:
    """The form in which labels are compared, so that "Director" equals "directors"."""
    return normalize(label).casefold().removesuffix("s")


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def tokens(text: str) -> list[str]:
    """The words and signs of a text, without its numbers."""
    return _TOKENS.findall(text)


def is_prose(text: str) -> bool:
    return len(text) > 40 or (len(text) > 10 and text[-1] in ".。") or text.count(" ") >= 4


class TextShape(NamedTuple):
    """What a value looks like: its length, digits, case and punctuation. Values of one field look alike."""

    length: int
    digits: float  # their share of the characters
    signs: frozenset[str]  # its punctuation, with "A" and "a" for words in upper and lower case
    words: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "TextShape":
        text = text[:200]
        found = frozenset(tokens(text))
        signs = {token if not token.isalpha() else "A" if token[0].isupper() else "a" for token in found}
        return cls(len(text), len(DIGIT.findall(text)) / max(1, len(text)), frozenset(signs), found)

    def similarity(self, other: "TextShape") -> float:
        """From 0 to 1: how much two texts look like values of one field."""
        if not (self.length and other.length):
            return float(self.length == other.length)
        length = sqrt(min(self.length, other.length) / max(self.length, other.length))
        digits = max(0.0, 1 - 2.5 * abs(self.digits - other.digits))
        signs, words = _jaccard(self.signs, other.signs), _jaccard(self.words, other.words)
        return 0.3 * length + 0.35 * digits + 0.25 * signs + 0.1 * words


def similarity_to(models: Iterable[str]) -> Callable[[str], float]:
    """A function that scores a text from 0 to 1 by the most similar shape among the `models`."""
    forms = [TextShape.of(text) for text in models]
    return cache(lambda text: max(map(TextShape.of(text).similarity, forms), default=0))


def _jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0
