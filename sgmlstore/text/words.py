"""The one tokenizer.

A word is a run of letters and digits with their marks, folded for case, width, accents on Latin and Greek
letters, and Arabic and Hebrew vowel points. In scripts written without spaces, each character is a word.

Folding works a character at a time and never composes, so the words of a piece of a text are
pieces of the text's words. That is what lets the word index serve LIKE.
"""

import re
import unicodedata
from collections.abc import Iterator
from hashlib import blake2b

from sgmlstore.text.characters import INVISIBLE, LETTER, MARK, NEW_LETTER, SEPARATOR, class_of

# A longer word keeps this many characters, then CUT and a hash of the whole.
LONGEST_WORD = 100
CUT = "…"

UNSPACED = re.compile(
    "[\u0e01-\u0e4f\u0e81-\u0ecf\u0edc-\u0edf\u1000-\u103f\u1780-\u17df"  # Thai, Lao, Myanmar, Khmer
    "\u3005-\u3007\u3021-\u303c\u3040-\u312f\u31a0-\u31ff"  # kana, bopomofo
    "\u3400-\u9fff\uf900-\ufaff\U0001b000-\U0001b16f\U00020000-\U0003ffff]"  # Han
)
_LATIN_OR_GREEK = "a-z0-9\u00df-\u02af\u0370-\u03ff\u1d00-\u1dbf\u1e00-\u1fff"
_PLAIN_LETTERS = str.maketrans("øłđħı\u0671", "oldhi\u0627")  # the last is the alef of vocalised Arabic
# Unicode calls these letters, but people write them for ' and ’, which separate words.
_APOSTROPHES = "\u02b9\u02bb\u02bc\u02bd\u02be\u02bf\u02c8\ua78b\ua78c"
# The hamza is not among them: it is a consonant.
_VOWEL_POINTS = re.compile(
    "[\u0591-\u05c7\ufb1e"  # Hebrew, with cantillation
    "\u0610-\u061a\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06ed\u0898-\u089f\u08ca-\u08ff]"  # Arabic
)
_TATWEEL = "\u0640"  # only lengthens the line between two Arabic letters

# Flags that stand only in folded text: after an unspaced character, and before a mark.
_UNSPACED_END, _MARK = "\x02", "\x03"
# Accents, and marks without a letter. Beginning with the flag makes the search many times quicker.
_DROPPED_MARKS = re.compile(f"{_MARK}(?<![^\0 {_LATIN_OR_GREEK}]{_MARK}).(?:{_MARK}.)*")
_MARKS_OF_UNSPACED = re.compile(f"{_UNSPACED_END}((?:{_MARK}.)+)")
_MARKS = re.compile(f"{_MARK}.")


def _flagged(character: str) -> str:
    kind = class_of(character)
    if kind == MARK:
        return "" if _VOWEL_POINTS.match(character) else _MARK + character
    if kind == INVISIBLE or character == _TATWEEL:
        return ""
    if kind == SEPARATOR or character in _APOSTROPHES:
        return " "
    folded = character if kind == NEW_LETTER else character.casefold().translate(_PLAIN_LETTERS)
    return f" {folded}{_UNSPACED_END}" if UNSPACED.match(character) else folded


class _WordFolding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        parts = character = chr(code)
        # Unicode never changes how an assigned character decomposes or folds. Hangul syllables stay whole:
        # as jamo they would treble the index.
        if class_of(character) in (LETTER, MARK) and not "가" <= character <= "힣":
            parts = unicodedata.normalize("NFKD", character)
        folded = "".join(map(_flagged, parts))
        # A mark at the start belongs to the character before, which is not known here.
        self[code] = folded if folded.startswith(_MARK) else _DROPPED_MARKS.sub("", folded)
        return self[code]


# What each code point folds to, for `str.translate`.
FOLDING = _WordFolding()


def without_flags(folded: str) -> str:
    """Finishes text that FOLDING has translated: only words and spaces are left."""
    if _MARK in folded:
        folded = _DROPPED_MARKS.sub("", folded)
        if _UNSPACED_END in folded:
            folded = _MARKS_OF_UNSPACED.sub(rf"\1{_UNSPACED_END}", folded)
        folded = folded.replace(_MARK, "")
    return folded.replace(_UNSPACED_END, " ")


def shortened(word: str) -> str:
    if len(word) <= LONGEST_WORD:
        return word
    return word[:LONGEST_WORD] + CUT + blake2b(word.encode(), digest_size=8).hexdigest()


def words(text: str) -> list[str]:
    """The folded words of a text."""
    folded = without_flags(text.translate(FOLDING))
    found = folded.split()
    if len(folded) > LONGEST_WORD and max(map(len, found), default=0) > LONGEST_WORD:
        return [shortened(word) for word in found]
    return found


def word_string(text: str) -> str:
    """The words of a text, each followed by one space: the form that the tables hold."""
    found = words(text)
    return " ".join(found) + " " if found else ""


def is_unspaced(word: str) -> bool:
    """Whether a word is one character of a script that is written without spaces."""
    return UNSPACED.match(word) is not None


def open_word(text: str, before: str = "") -> str:
    """The last folded character of a text that ends within a word, and otherwise "". See `continuation`.

    `before` is the result for the preceding text. It is returned if this one has only marks or is invisible.
    """
    for character in reversed(text):
        folded = FOLDING[ord(character)]
        if last := (_MARKS.sub("", folded) if _MARK in folded else folded)[-1:]:
            return last.strip()
    return before


def continuation(open_end: str, text: str) -> list[str] | None:
    """The words of a text that begins in the middle of a word, as "ing ink" does after "<em>print</em>".

    `open_end` is `open_word` of the text before. Returns None if this text starts a new word.
    """
    if not open_end or FOLDING[ord(text[0])][:1] == " ":
        return None
    # Any letter that keeps its marks would serve to stand for the earlier part of the word.
    first, *others = without_flags("б" + open_end + text.translate(FOLDING)).split()
    part = first[1 if open_end == _UNSPACED_END else 2 :]
    return [shortened(word) for word in (part, *others)] if part else None


class _Shapes(dict[int, str]):
    """Maps a character to "a" for a letter, "m" for a mark, "u" for an unspaced script, or a space."""

    def __missing__(self, code: int) -> str:
        folded = FOLDING[code]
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
