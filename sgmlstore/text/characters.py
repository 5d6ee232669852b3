"""The classes of characters, fixed at Unicode 14 so that a text has the same words under every Python.

characters.txt lists the first code point of each range, in hexadecimal, followed by the letter of its class.
tests/text/test_characters.py derives it. Changing it changes the format of the store.
"""

from bisect import bisect_right
from functools import cache
from pathlib import Path

LETTER = "L"  # or digit
MARK = "M"
INVISIBLE = "I"  # a soft hyphen, a joiner or a variation selector
SEPARATOR = "S"
# Unassigned in Unicode 14, in a block for scripts. It counts as a letter, and is never folded.
NEW_LETTER = "N"

WHITE_SPACE = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009"
    "\u200a\u2028\u2029\u202f\u205f\u3000"
)


@cache
def _ranges() -> tuple[list[int], list[str]]:
    entries = Path(__file__).with_suffix(".txt").read_text("ascii").split()
    return [int(entry[:-1], 16) for entry in entries], [entry[-1] for entry in entries]


def class_of(character: str) -> str:
    firsts, classes = _ranges()
    return classes[bisect_right(firsts, ord(character)) - 1]


def is_letter_or_digit(character: str) -> bool:
    """Whether a character can be part of a word. A combining mark counts as a letter."""
    return class_of(character) in (LETTER, MARK, NEW_LETTER)
