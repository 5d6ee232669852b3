"""Words do not depend on the version of Unicode that Python has."""

import unicodedata
from hashlib import sha256

import pytest

from sgmlstore.text import characters
from sgmlstore.text.words import word_string, words

SYMBOL_BLOCKS = [(0x2000, 0x2BFF), (0x2E00, 0x33FF), (0xFDD0, 0xFFFF), (0x1CC00, 0x1D3FF), (0x1F000, 0x1FFFF)]
# Above this, and up to the variation selectors, there are only Han characters.
LAST_CHECKED = 0x20000


def class_in_unicode_14(character):
    code, category = ord(character), unicodedata.category(character)
    if category == "Cn":
        is_symbol = code >= 0x40000 or any(first <= code <= last for first, last in SYMBOL_BLOCKS)
        return characters.SEPARATOR if is_symbol else characters.NEW_LETTER
    if category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, ""):
        return characters.SEPARATOR if character == "\u200b" else characters.INVISIBLE
    return {"L": characters.LETTER, "N": characters.LETTER, "M": characters.MARK}.get(category[0], "S")


@pytest.mark.skipif(unicodedata.unidata_version != "14.0.0", reason="needs Python 3.11")
def test_the_classes_are_those_of_unicode_14():
    for character in map(chr, [*range(LAST_CHECKED), *range(0xE0000, 0xE0200)]):
        assert characters.class_of(character) == class_in_unicode_14(character)


def test_every_character_folds_as_it_did_when_the_format_was_fixed():
    text = " ".join(
        f"б{chr(code)}" for code in [*range(0x3500), *range(0xA000, 0xAC10), *range(0xF900, 0x20010)]
    )
    assert sha256(word_string(text).encode()).hexdigest()[:16] == "2cce4e98cf742781"


def test_characters_of_later_versions_are_words():
    assert words("a\U00031350b \U00010d50\U00010d70") == ["a", "\U00031350", "b", "\U00010d50\U00010d70"]


def test_white_space_is_what_python_splits_at():
    assert "".join(filter(str.isspace, map(chr, range(0x10000)))) == characters.WHITE_SPACE
