"""The terms of the word index. docs/tables.md has an example.

A text row's terms begin with its word string: its words, each followed by a space. A word that a tag runs
through stands there in parts, with JOINT after each part that goes on. The other terms follow, from the first
SEAM on. No word holds either character.
"""

from sgmlstore.text.words import word_string

JOINT = "·"
# Before the document's next word, so that a phrase is found across tags. By itself it stands before each
# word of a join row, which has the words that several parts make together.
SEAM = "¦"
# Before a joined word whose first part is this row's last word, or the next row's first.
JOIN_START = SEAM + JOINT
# Marks a row that has a shortened word.
LONG_WORD = SEAM + SEAM


def row_words(text: str, terms: str | None) -> str:
    """A text row's word string, from its `text` and `words` columns."""
    return word_string(text) if terms is None else terms.partition(SEAM)[0]
