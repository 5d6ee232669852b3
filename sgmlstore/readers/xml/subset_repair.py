"""Repairs an internal subset whose faults cannot change the document, as in Apple's health export."""

import re
from pyexpat import ExpatError, ParserCreate

from sgmlstore.readers.limits import MAX_TOKEN_LENGTH
from sgmlstore.readers.xml.feed import Feed

# A comment, a processing instruction, a declaration that may lack its `>`, or the text between them.
_PART = re.compile(
    rb"""<!--.*?-->|<\?.*?\?>|<!(?!--)(?:[^<>"'\]]++|"[^"]*+"|'[^']*+')*+>?|(?:[^<\]]++|\](?!\s*+>))++""",
    re.DOTALL,
)
_PROLOG = re.compile(
    rb"""(?:[^<]++|<!--.*?-->|<\?.*?\?>)*+<!DOCTYPE(?:[^\["']++|"[^"]*+"|'[^']*+')*+\[((?:%s)*+)\]\s*+>"""
    % _PART.pattern,
    re.DOTALL,
)
_GIVES_A_VALUE = re.compile(rb"""["'%]|\A<!ENTITY""")


def repair_subset(feed: Feed) -> bool:
    """Rewrites the subset of the document at the feed's position. False if that changes nothing."""
    while not (prolog := _PROLOG.match(feed.data, feed.position - feed.start)):
        if feed.unread > MAX_TOKEN_LENGTH or not feed.extend(feed.position):
            return False
    repaired = _PART.sub(lambda part: _repaired(part[0]), prolog[1])
    feed.data = feed.data[: prolog.start(1)] + repaired + feed.data[prolog.end(1) :]
    return repaired != prolog[1]


def _repaired(part: bytes) -> bytes:
    if part.startswith(b"<!--"):
        return _comment(part[4:-3])
    if _GIVES_A_VALUE.search(part):  # an entity or a default, which must not be dropped
        return part + b">" if part.startswith(b"<!") and not part.endswith(b">") else part
    try:
        ParserCreate().Parse(b"<!DOCTYPE a [%s]><a/>" % part, True)
    except ExpatError:
        return _comment(part)
    return part


def _comment(content: bytes) -> bytes:
    return b"<!--%s-->" % re.sub(rb"-(?=-|\Z)", b"- ", content)
