"""What is special in HTML: hidden elements, raw text and leading newlines.

An HTML document always lies in one stretch.
"""

from collections.abc import Container

import numpy as np

from sgmlstore.readers.events import Event
from sgmlstore.storage.loading.allowance import Allowance
from sgmlstore.storage.loading.columns import Array, covered
from sgmlstore.storage.loading.outline import Outline
from sgmlstore.storage.loading.stretch import TEXT
from sgmlstore.text.runs import BLOCK_ELEMENTS, HIDDEN_ELEMENTS, collapse

_RAW_TEXT_ELEMENTS = {"iframe", "noembed", "noframes", "plaintext", "script", "style", "xmp"}
_NEWLINE_EATERS = {"listing", "pre", "textarea"}
# Inside these, SVG and MathML give way to HTML again.
_HTML_HOSTS = {"svg": {"desc", "foreignObject", "title"}, "math": {"mi", "mn", "mo", "ms", "mtext"}}
_HTML_ENCODINGS = {"text/html", "application/xhtml+xml"}


class HtmlRules:
    def __init__(self, outline: Outline, names: list[str]) -> None:
        self._outline, self._names = outline, names
        self.is_block = self._named(BLOCK_ELEMENTS)
        self._hides = self._named(HIDDEN_ELEMENTS)
        self.is_hidden_event = self._within(self._hides)
        self._is_html = self._in_html_namespace()

    def raw_texts(self) -> Array:
        """The places of the character data that is spelt without references."""
        is_raw = self._named(_RAW_TEXT_ELEMENTS) & self._is_html
        places: Array = self._outline.stretch.texts[is_raw[self._outline.owners]]
        return places

    def starts_that_eat_a_newline(self) -> list[int]:
        """The places of the start tags after which a parser would drop the newline that begins the text."""
        stretch = self._outline.stretch
        return [
            place
            for place in stretch.starts[self._named(_NEWLINE_EATERS) & self._is_html].tolist()
            if stretch.kinds[place + 1] == TEXT and stretch.events[place + 1].startswith("\n")
        ]

    def unspellable_ends(self) -> Array:
        """The places of the end tags of `plaintext` and all around it, which would be read as text."""
        outline = self._outline
        rows = set()
        for row in np.flatnonzero(self._named({"plaintext"}) & self._is_html).tolist():
            while row not in rows:
                rows.add(row)
                row = outline.parents[row]
        places: Array = outline.elements["end"][list(rows)] - outline.first_id
        return places

    def hidden_texts(self, allowance: Allowance) -> list[str]:
        """The text of each hidden element and each element inside one, in document order."""
        texts: list[str] = []
        opened: list[tuple[int, str, list[str]]] = []
        events: list[Event] = self._outline.stretch.events[self.is_hidden_event].tolist()
        for event in events:
            if isinstance(event, tuple):
                opened.append((len(texts), event[0], []))
                texts.append("")
            elif isinstance(event, str):
                allowance.earn(len(event))
                opened[-1][2].append(event)
            elif not event:
                number, name, parts = opened.pop()
                text = "".join(parts)
                allowance.spend(len(text))
                texts[number] = collapse(text)
                if name not in HIDDEN_ELEMENTS:
                    opened[-1][2].append(f" {text} " if name in BLOCK_ELEMENTS else text)
        return texts

    def _named(self, wanted: Container[str]) -> Array:
        return np.array([name in wanted for name in self._names], bool)[self._outline.elements["name"]]

    def _within(self, chosen: Array) -> Array:
        outline = self._outline
        lasts = outline.elements["end"][chosen] - outline.first_id
        return covered(outline.stretch.size, outline.stretch.starts[chosen], lasts)

    def _in_html_namespace(self) -> Array:
        """Which elements a parser takes for HTML's. An SVG `style`, for one, holds no raw text."""
        outline = self._outline
        spaces: dict[int, str] = {}
        for row in np.flatnonzero(self._within(self._named(_HTML_HOSTS))[outline.stretch.starts]).tolist():
            name, parent = outline.start_events[row][0], int(outline.parents[row])
            space = spaces.get(parent)
            if space is None or self._hosts_html(parent, space, name):
                space = name if name in _HTML_HOSTS else None
            if space:
                spaces[row] = space
        is_html = np.ones(outline.elements.size, bool)
        is_html[list(spaces)] = False
        return is_html

    def _hosts_html(self, row: int, space: str, child: str) -> bool:
        name, attributes = self._outline.start_events[row]
        if (space, name) == ("math", "annotation-xml"):
            encoding = dict(zip(attributes[::2], attributes[1::2], strict=True)).get("encoding", "")
            return child == "svg" or encoding.lower() in _HTML_ENCODINGS
        return name in _HTML_HOSTS[space] and not (space == "math" and child in ("mglyph", "malignmark"))
