"""How runs of character data make an element's text, and where a word goes on from one run to the next."""

import unicodedata
from functools import lru_cache

from sgmlstore.text.words import words

# HTML's elements that a browser sets apart from the text around them.
BLOCK_ELEMENTS = frozenset(
    """
    address article aside blockquote body br caption center col colgroup dd details dialog dir div dl dt
    fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html legend
    li listing main menu nav noframes ol optgroup option p plaintext pre search section summary table tbody
    td tfoot th thead title tr ul xmp
    """.split()  # noqa: SIM905
)
# HTML's elements that add nothing to the text around them.
HIDDEN_ELEMENTS = frozenset({"script", "style", "template"})


def collapse(text: str) -> str:
    """Each run of white space as one space, with none at the ends."""
    return " ".join(text.split())


def is_letter_or_digit(character: str) -> bool:
    """Whether a character would fuse with another such. A combining mark counts as a letter."""
    return character.isalnum() or unicodedata.category(character)[0] == "M"


# A word that is still open at the end of a run is stood in for by one character that behaves as it does:
# a letter that keeps its marks, or a character that is a word by itself and can only take marks.
_SPELT, _UNSPACED = "б", "一"
_MARK = "\u3099"


def open_word(run: str, before: str) -> str:
    """A stand-in for the word that could go on after a run, or "". `before` is that of its start."""
    for character in reversed(run):
        stand_in = _left_open_by(character)
        if stand_in is not None:
            return stand_in
    return before


@lru_cache(maxsize=1 << 16)
def continues(stand_in: str, character: str) -> bool:
    """Whether a character belongs to the open word before it."""
    if not stand_in:
        return False
    return _left_open_by(character) is None or words(stand_in + character) != [stand_in, *words(character)]


@lru_cache(maxsize=1 << 16)
def _left_open_by(character: str) -> str | None:
    """None for marks and invisible characters, which neither start a word nor end one."""
    own = words(character)
    if not own:
        return None if len(words(_SPELT + character + _SPELT)) == 1 else ""
    if len(words(character + _SPELT)) == len(own):
        return _SPELT
    return _UNSPACED if words(character + _MARK) != own else ""
