"""A quick pass over a page's tags before it is parsed, for what would make the parser lose text or time."""

import re
from collections import Counter
from typing import NamedTuple

from sgmlstore.errors import ReadError

MAX_ATTRIBUTES = 5_000  # in one tag
_NODE_BYTES = 300

# Browsers copy these into each later paragraph while they are open. So they do a link, until the next one.
_FORMATTING = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_TEXT_ONLY = "iframe|noembed|noframes|script|style|textarea|title|xmp"
_NAME_END = r"(?![^\s/>])"
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
_PLAIN_ATTRIBUTES = r"""(?:\s++[\w:.-]++(?:="[^"<]*+"|='[^'<]*+')?+){0,50}+\s*+"""
_CLOSED_NEXT = "|".join(rf"{name}[\s>][^<]*+</{name}>" for name in ("a", *_FORMATTING.split("|")))
_NAME_OF_NOTE = f"(?:/?(?:svg|{_FORMATTING})|a|{_TEXT_ONLY}){_NAME_END}"
# The first group passes over most of a page at once: text, comments, plain tags of other elements,
# and formatting elements that hold only text.
_NEXT_TAG_OF_NOTE = re.compile(
    rf"""(?:[^<]++
          | <(?!{_NAME_OF_NOTE})/?[\w:-]++{_PLAIN_ATTRIBUTES}/?>
          | <(?={_CLOSED_NEXT})\w++{_PLAIN_ATTRIBUTES}>[^<]*+</\w++>
          | <!--(?:-?>|.*?(?:--!?>|\Z))
          | <(?!/?[a-z])
        )*+
        (?:<(?P<name>/?[^\s/>]++)(?P<attributes>(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+)
           (?P<close>[\s/]*+)(?P<next>.?))?""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE | re.ASCII,
)
_NAMESAKE_TAGS = {
    name: re.compile(f"<(/?){name}{_NAME_END}", re.IGNORECASE) for name in _TEXT_ONLY.split("|")
}


class PageScan(NamedTuple):
    bytes_copied_per_tag: int  # the most bytes of formatting elements that are open at one time
    self_closed: list[tuple[str, int]]  # each `<title/>` and the like that has no end tag, and where it ends


def scan_page(page: str) -> PageScan:
    formatting = _OpenFormatting()
    self_closed = []
    position = open_svgs = 0
    while (tag := _NEXT_TAG_OF_NOTE.match(page, position)) and tag["name"]:
        if tag["next"] not in (">", ""):
            raise ReadError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")
        name, position = tag["name"].lower(), tag.end()
        closes_itself = tag["close"].endswith("/")
        if name in ("svg", "/svg"):
            open_svgs = max(open_svgs - 1, 0) if name == "/svg" else open_svgs + (not closes_itself)
        if open_svgs and closes_itself and name in _NAMESAKE_TAGS:  # there, browsers follow XML
            continue
        if name not in _NAMESAKE_TAGS:
            formatting.add(name, tag["attributes"])
            continue
        namesake = _NAMESAKE_TAGS[name].search(page, position)
        if closes_itself and not (namesake and namesake[1]):
            self_closed.append((name, position))
        elif name in ("script", "style", "textarea"):
            while namesake and not namesake[1]:
                namesake = _NAMESAKE_TAGS[name].search(page, namesake.end())
            position = namesake.start() if namesake else len(page)
    return PageScan(formatting.heaviest, self_closed)


class _OpenFormatting:
    """Follows the total size of the open formatting elements' tags."""

    def __init__(self) -> None:
        self.heaviest = self._weight = 1
        self._open: dict[str, list[str]] = {name: [] for name in _FORMATTING.split("|")}
        self._alike: Counter[tuple[str, str]] = Counter()

    def add(self, name: str, attributes: str) -> None:
        """Takes a start tag or, if the name begins with a slash, an end tag."""
        if name in self._open:
            self._open[name].append(attributes)
            self._alike[name, attributes] += 1
            if self._alike[name, attributes] <= 3:  # the standard forgets all but three that are alike
                self._weight += _NODE_BYTES + len(attributes)
                self.heaviest = max(self.heaviest, self._weight)
        elif name == "a":
            self.heaviest = max(self.heaviest, self._weight + len(attributes))
        elif name.startswith("/") and self._open.get(name := name[1:]):
            attributes = self._open[name].pop()
            self._alike[name, attributes] -= 1
            if self._alike[name, attributes] < 3:
                self._weight -= _NODE_BYTES + len(attributes)
