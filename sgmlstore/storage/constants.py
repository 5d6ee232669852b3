"""Constants of the tables' contents. They stand apart so that a load's workers need not import SQLAlchemy."""

import re

from sgmlstore.text.numbers import number_of

# A text of up to this many characters stands in its row's `value`, where an index finds it.
SHORT_VALUE = 80
LONGEST_NUMBER = 80

# In the word index, a text row's own words are followed by the next word of its document with SEAM in
# front, so that a phrase is found across tags, and then by LONG_WORD if one of its words was shortened.
SEAM = "¦"
LONG_WORD = SEAM + SEAM

# What the structure counts at each path.
COUNTS = ("count", "with_text", "repeated", "apart", "long", "numbers", "non_numbers", "word_count")

# No word holds this, so a prefix followed by it sorts after every word that begins so.
LAST_CHARACTER = "\U0010ffff"

# No stored text holds one of these, and a database would refuse it in a value.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def is_short(text: str) -> bool:
    """Whether an element or attribute with this text has it in its `value`."""
    return len(text) <= SHORT_VALUE or (len(text) <= LONGEST_NUMBER and number_of(text) is not None)
