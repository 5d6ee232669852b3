"""What an element is for, by its name: the defaults that stand where no path rule speaks."""

from enum import IntEnum
from weakref import WeakKeyDictionary

from sgmlstore.snippets.outline import Row, local_name
from sgmlstore.storage.structure import PathNode, Structure
from sgmlstore.text.runs import BLOCK_ELEMENTS


class Kind(IntEnum):
    OTHER = 0
    BLOCK = 1  # set apart even from text beside it
    HEADING = 2
    TITLE = 3  # a heading that may name the whole
    STOP = 4
    LINK = 5
    MAIN = 6


def _named(kind: Kind, names: str) -> dict[str, Kind]:
    return dict.fromkeys(names.split(), kind)


_IN_ANY_SYNTAX = {
    **_named(Kind.TITLE, "title h1 h2 h3 h4 h5 h6"),
    **_named(Kind.STOP, "script style nav"),
}
_IN_XML = {
    **_IN_ANY_SYNTAX,
    **_named(Kind.BLOCK, "p para programlisting screen synopsis"),
    **_named(Kind.TITLE, "head heading headline refentrytitle article-title"),
    **_named(Kind.HEADING, "term subtitle caption refname"),
    **_named(Kind.STOP, "indexterm toc"),
}
_IN_HTML = {
    **dict.fromkeys(BLOCK_ELEMENTS - {"br"}, Kind.BLOCK),
    **_IN_ANY_SYNTAX,
    **_named(Kind.HEADING, "dt caption legend summary"),
    **_named(
        Kind.STOP, "aside button dialog footer header iframe noembed noframes noscript rp rt select svg"
    ),
    "a": Kind.LINK,
    "main": Kind.MAIN,
}


class Kinds(dict[int, Kind]):
    """The kind of the elements at each path."""

    def __init__(self, structure: Structure, html: bool) -> None:
        self._paths = structure.nodes
        self._by_name = _IN_HTML if html else _IN_XML
        self.title_names = [
            paths[0].name_id for paths in structure.elements.values() if self._kind(paths[0]) is Kind.TITLE
        ]

    def __missing__(self, path: int) -> Kind:
        kind = self[path] = self._kind(self._paths[path])
        return kind

    def among(self, rows: list[Row], kind: Kind) -> list[Row]:
        return [row for row in rows if self[row.path] is kind]

    def _kind(self, path: PathNode) -> Kind:
        kind = self._by_name.get(local_name(path), Kind.OTHER)
        # A page's header is its banner, but an article's holds its heading and its lead.
        if local_name(path) == "header" and any(
            up.name in ("article", "main", "section") for up in path.upwards()
        ):
            return min(kind, Kind.BLOCK)
        return kind


_known: WeakKeyDictionary[Structure, dict[bool, Kinds]] = WeakKeyDictionary()


def kinds_of(structure: Structure, html: bool) -> Kinds:
    known = _known.setdefault(structure, {})
    if html not in known:
        known[html] = Kinds(structure, html)
    return known[html]
