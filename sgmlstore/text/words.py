"""The one tokenizer.

A word is a run of letters and digits with their marks, folded for case, width, and accents on
Latin and Greek letters. In scripts written without spaces, each character is a word.

Folding works a character at a time and never composes, so the words of a piece of a text are
pieces of the text's words. That is what lets the word index serve LIKE.
"""

import re
import unicodedata
from collections.abc import Iterator
from hashlib import blake2b

# A longer word keeps this many characters, then CUT and a hash of the whole.
LONGEST_WORD = 100
CUT = "…"

UNSPACED = re.compile(
    "[\u0e01-\u0e4f\u0e81-\u0ecf\u0edc-\u0edf\u1000-\u103f\u1780-\u17df"  # Thai, Lao, Myanmar, Khmer
    "\u3005-\u3007\u3021-\u303c\u3040-\u312f\u31a0-\u31ff"  # kana, bopomofo
    "\u3400-\u9fff\uf900-\ufaff\U0001b000-\U0001b16f\U00020000-\U0003ffff]"  # Han
)
_LATIN_OR_GREEK = "a-z0-9\u00df-\u02af\u0370-\u03ff\u1d00-\u1dbf\u1e00-\u1fff"
_STROKED = str.maketrans("øłđħı", "oldhi")

# Flags that live only inside `words`: the end of an unspaced character, and a mark to come.
_UNSPACED_END, _MARK = "\x02", "\x03"
_ACCENTS = re.compile(f"(?<=[{_LATIN_OR_GREEK}])(?:{_MARK}.)+")
_MARKS_WITHOUT_BASE = re.compile(f"(?<![^ ])(?:{_MARK}.)+")
_MARKS_OF_UNSPACED = re.compile(f"{_UNSPACED_END}((?:{_MARK}.)+)")


def _is_invisible(character: str) -> bool:
    if character == "\u200b":  # the zero-width space separates words
        return False
    return unicodedata.category(character) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, "")


def _flagged(character: str) -> str:
    kind = unicodedata.category(character)[0]
    if kind == "M":
        return _MARK + character
    if kind not in "LN":
        return " "
    folded = character.casefold().translate(_STROKED)
    return f" {folded}{_UNSPACED_END}" if UNSPACED.match(character) else folded


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _is_invisible(character):
            folded = ""
        elif unicodedata.category(character)[0] not in "LNM":
            folded = " "
        else:
            # Hangul syllables stay whole: as jamo they would treble the index.
            parts = unicodedata.normalize("NFKC" if "가" <= character <= "힣" else "NFKD", character)
            folded = _ACCENTS.sub("", "".join(map(_flagged, parts)))
        self[code] = folded
        return folded


_FOLDING = _Folding()


def _shortened(word: str) -> str:
    if len(word) <= LONGEST_WORD:
        return word
    return word[:LONGEST_WORD] + CUT + blake2b(word.encode(), digest_size=8).hexdigest()


def words(text: str) -> list[str]:
    """The folded words of a text."""
    folded = text.translate(_FOLDING)
    if _MARK in folded:
        folded = _MARKS_WITHOUT_BASE.sub("", _ACCENTS.sub("", folded))
        if _UNSPACED_END in folded:
            folded = _MARKS_OF_UNSPACED.sub(rf"\1{_UNSPACED_END}", folded)
        folded = folded.replace(_MARK, "")
    found = folded.replace(_UNSPACED_END, " ").split()
    if len(folded) > LONGEST_WORD and max(map(len, found), default=0) > LONGEST_WORD:
        return [_shortened(word) for word in found]
    return found


def word_string(text: str) -> str:
    """The words of a text, each followed by one space: the form that the tables hold."""
    found = words(text)
    return " ".join(found) + " " if found else ""


def is_unspaced(word: str) -> bool:
    """Whether a word is one character of a script that is written without spaces."""
    return UNSPACED.match(word) is not None


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = _FOLDING[code]
        if not folded or folded[0] == _MARK:
            shape = "m"
        else:
            shape = "u" if _UNSPACED_END in folded else " " if folded.isspace() else "a"
        self[code] = shape
        return shape


_SHAPES = _Shapes()
_WORD_SHAPE = re.compile("a[am]*|um*")


def word_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """Each word with its start and end in the text."""
    for match in _WORD_SHAPE.finditer(text.translate(_SHAPES)):
        start, end = match.span()
        for word in words(text[start:end]):
            yield start, end, word
