"""Text functions that SQLite lacks, or has for ASCII only. Every connection to it is given these."""

import math
import re
from collections.abc import Callable
from typing import Any

from sgmlstore.text.numbers import number_of, number_text
from sgmlstore.text.words import word_string


def _null_for_null(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda text, *more: None if text is None else function(text, *more)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sgmlstore_lower": _null_for_null(str.lower),
    "sgmlstore_upper": _null_for_null(str.upper),
    "sgmlstore_number": _null_for_null(number_of),
    "sgmlstore_number_text": _null_for_null(number_text),
    "sgmlstore_sqrt": _null_for_null(math.sqrt),
    "sgmlstore_ln": _null_for_null(math.log),
    "sgmlstore_word_string": _null_for_null(word_string),
    "sgmlstore_regexp": _null_for_null(lambda text, pattern: re.search(pattern, text) is not None),
}
