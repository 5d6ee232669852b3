"""Whether two systems gave the same rows."""

import re
from collections import Counter
from html import unescape

_NO_TEXT = re.compile(r"<!--.*?-->|<\?.*?>|</[^>]*>", re.DOTALL)
_START_TAG = re.compile(r"""<(?:[\w-]+:)?([\w.-]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)


def essence(rows, markup):
    """The rows in any order and without white space, which DQL and XPath treat differently.

    Of markup, the elements' names and the text are kept: the systems spell tags in their own ways.
    """
    return Counter(tuple(_cell(cell, markup) for cell in row) for row in rows)


def _cell(cell, markup):
    text = "" if cell is None else str(cell)
    if markup:
        text = _CDATA.sub(lambda found: found[1].replace("&", "&amp;").replace("<", "&lt;"), text)
        text = unescape(_START_TAG.sub(r"‹\1›", _NO_TEXT.sub("", text)))
    return "".join(text.split())


def difference(first, second):
    """A few words on how two essences differ."""
    examples = [
        repr(next(iter(extra)))[:160] if extra else "none" for extra in (first - second, second - first)
    ]
    sizes = f"{first.total()} rows against {second.total()}"
    return f"{sizes}; only in the first: {examples[0]}; only in the second: {examples[1]}"
