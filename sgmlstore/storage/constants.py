"""Constants of the tables' contents, in a file that a load's workers can import without SQLAlchemy."""

import re

from sgmlstore.text.numbers import number_of

# A text of up to this many characters stands in its row's `value`, where an index finds it.
SHORT_VALUE = 32
# An attribute's value is in its row anyway, and is often an id or an address that is looked up.
SHORT_ATTRIBUTE = 200
# A number of up to this many counts as short too.
LONGEST_NUMBER = 1_000

# What the structure counts at each path.
COUNTS = (
    "count",
    "with_text",
    "repeated",
    "hidden",
    "long",
    "numbers",
    "non_numbers",
    "word_count",
    "caseless",
    "first",
)

# No word holds this, so a prefix followed by it sorts after every word that begins so.
LAST_CHARACTER = "\U0010ffff"

# No stored text holds one of these, and a database would refuse it in a value.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def is_short(text: str, attribute: bool = False) -> bool:
    """Whether an element or attribute with this text has it in its `value`."""
    return len(text) <= (SHORT_ATTRIBUTE if attribute else SHORT_VALUE) or (
        len(text) <= LONGEST_NUMBER and number_of(text) is not None
    )
