"""Whether two systems gave the same rows."""

import re
from collections import Counter
from html import unescape

CELL_SEPARATOR, LIST_SEPARATOR = "␟", "␝"

_NO_TEXT = re.compile(r"<!--.*?-->|<\?.*?>|</[^>]*>", re.DOTALL)
_START_TAG = re.compile(r"""<(?:[\w-]+:)?([\w.-]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)


def normalized(rows, form):
    """A count of each row, written without white space, which DQL and XQuery treat differently.

    Of markup, the elements' names and the text are kept, since the systems write tags in their own ways.
    Of Markdown only the letters are kept, in any order, since the XQuery escapes nothing and moves no notes.
    """
    return Counter(CELL_SEPARATOR.join(_cell(cell, form) for cell in row) for row in rows)


def _cell(cell, form):
    if isinstance(cell, list | tuple):
        return LIST_SEPARATOR.join(_cell(item, form) for item in cell)
    text = "" if cell is None else str(cell)
    if form == "markdown":
        return "".join(sorted(filter(str.isalpha, text)))
    if form == "markup":
        text = _CDATA.sub(lambda found: found[1].replace("&", "&amp;").replace("<", "&lt;"), text)
        text = unescape(_START_TAG.sub(r"‹\1›", _NO_TEXT.sub("", text)))
    return "".join(text.split())


def difference(first, second):
    """A few words on how two normalized answers differ."""
    examples = [
        repr(next(iter(extra)))[:160] if extra else "none" for extra in (first - second, second - first)
    ]
    sizes = f"{first.total()} rows against {second.total()}"
    return f"{sizes}; only in the first: {examples[0]}; only in the second: {examples[1]}"
