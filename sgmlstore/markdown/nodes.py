"""The tree that Markdown is written from: elements with their roles, and text with its white space."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from sgmlstore.text.roles import BLOCK_ROLES, Role, Spacing, Vocabulary, local_name

_NUMBERED = re.compile("order|number|alpha|roman|arabic|decimal", re.IGNORECASE)
_MENU_HOLDERS = {"aside", "div", "dl", "form", "ol", "p", "table", "ul"}
_MENU_ROLES = {"navigation", "menu", "menubar", "search", "doc-toc"}
_MENU_CLASSES = {
    "breadcrumb",
    "breadcrumbs",
    "navbar",
    "navfooter",
    "navheader",
    "navigation",
    "sphinxsidebar",
}
# These classes are ambiguous (a restaurant has a "menu" too), so they count only if the text is mostly links.
_LIKELY_MENU_CLASSES = {"footer", "header", "menu", "nav", "sidebar", "toc", "toctree-wrapper"}
_PERMALINK_CLASSES = {"anchor", "hash-link", "header-anchor", "headerlink", "id_link", "permalink"}

# Punctuation that these elements imply between their children: in a key combination, a menu path, a choice.
_SEPARATORS = {
    **dict.fromkeys(("keycombo", "keyseq"), "+"),
    **dict.fromkeys(("guiseq", "menucascade", "menuchoice"), " > "),
    "group": " | ",
}
_BRACKETS: dict[Role | None, tuple[str, str]] = {Role.QUOTE: ("“", "”"), Role.OPTIONAL: ("[", "]")}
_ARGUMENT_BRACKETS = {"opt": ("[", "]"), "req": ("{", "}")}


class RoleTag:
    """A parsed start tag, with the role that its name and attributes give. Equal tags share one object.

    `brackets` and `separator` are the punctuation implied around its content and between its children.
    """

    __slots__ = (
        "attributes",
        "brackets",
        "is_block",
        "is_html",
        "is_menu",
        "is_permalink",
        "may_be_menu",
        "name",
        "role",
        "separator",
        "spacing",
    )

    def __init__(self, name: str, attributes: dict[str, str], vocabulary: Vocabulary) -> None:
        self.name = local_name(name)
        self.attributes = {local_name(key): value for key, value in attributes.items()}
        self.role, self.spacing = vocabulary.role(name), vocabulary.spacing(name)
        self.is_html = vocabulary.name == "html"
        self.is_menu, self.may_be_menu = self.role is Role.MENU, self.role is Role.BOILERPLATE
        self.is_permalink = False
        if attributes:
            self._refine()
        self.is_block = self.role in BLOCK_ROLES and self.spacing is Spacing.SEPARATES
        self.separator = "" if self.is_block else _SEPARATORS.get(self.name, "")
        self.brackets = _BRACKETS.get(self.role)
        if self.role is Role.SPACE and self.name in ("arg", "group"):  # of a command's synopsis in DocBook
            before, after = _ARGUMENT_BRACKETS.get(self.attributes.get("choice", "opt").lower(), ("", ""))
            self.brackets = before, "..." * (self.attributes.get("rep", "").lower() == "repeat") + after
        elif self.name == "group":  # in other vocabularies it is no choice
            self.separator = ""

    def _refine(self) -> None:
        """Adjust the role by the attributes, as in <list type="ordered"> or <hi rend="bold">."""
        get = self.attributes.get
        if self.is_html:
            classes = {*get("class", "").lower().split(), get("id", "").lower()}
            if self.name == "a":
                self.is_permalink = bool(classes & _PERMALINK_CLASSES)
            elif self.name in _MENU_HOLDERS:
                self.is_menu = get("role") in _MENU_ROLES or bool(classes & _MENU_CLASSES)
                self.may_be_menu |= bool(classes & _LIKELY_MENU_CLASSES)
        elif get("break") == "no":
            self.role, self.spacing = Role.BREAK, Spacing.JOINS
        elif self.role is Role.LIST:
            kind = " ".join(get(key, "") for key in ("type", "list-type", "listtype", "rend"))
            if _NUMBERED.search(kind) and "unordered" not in kind:
                self.role = Role.NUMBERED_LIST
        elif self.role is Role.EMPHASIS:
            look = get("rend") or get("render") or get("emphasistype") or get("role") or ""
            self.role = _LOOKS.get(look.lower(), Role.EMPHASIS)


_LOOKS = {
    **dict.fromkeys(("b", "bold", "strong", "em01"), Role.STRONG),
    **dict.fromkeys(("sub", "subscript"), Role.SUBSCRIPT),
    **dict.fromkeys(("sup", "super", "superscript"), Role.SUPERSCRIPT),
    **dict.fromkeys(("sc", "smallcaps", "smcaps"), Role.INLINE),
}


class RoleNode:
    """An element with its role. A very large one is read lazily: `content` has only its beginning, and `rest`
    is an iterator over the remainder, which can be consumed once."""

    __slots__ = ("content", "has_block", "has_text", "id", "rest", "tag")

    def __init__(self, id: int, tag: RoleTag) -> None:
        self.id, self.tag = id, tag
        self.content: list[RoleNode | str] = []
        self.rest: Iterator[RoleNode | str] | None = None
        self.has_text = False  # of its own, other than white space
        self.has_block = False  # at any depth

    def items(self) -> Iterable[RoleNode | str]:
        return self.content if self.rest is None else chain(self.content, self.rest)

    def children(self) -> list[RoleNode]:
        """The child elements that have been read so far."""
        return [item for item in self.content if not isinstance(item, str)]

    def descendants(self) -> Iterator[RoleNode]:
        for child in self.children():
            yield child
            yield from child.descendants()

    def is_mostly_links(self) -> bool:
        def size(node: RoleNode) -> int:
            return sum(len(item.strip()) if isinstance(item, str) else size(item) for item in node.content)

        return 2 * sum(size(each) for each in self.descendants() if each.tag.role is Role.LINK) > size(self)

    def is_header_row(self) -> bool:
        """Whether a table row holds column headings. TEI says so in an attribute."""
        if self.tag.attributes.get("role") in ("label", "head", "header"):
            return True
        return all(cell.tag.role is Role.HEADER_CELL for cell in self.children())

    def read_whole(self) -> None:
        """Bring all of the element into memory, for code that goes over it more than once."""
        if self.rest is not None:
            items, self.content, self.rest = self.items(), [], None
            for item in items:
                if not isinstance(item, str):
                    item.read_whole()
                self.content.append(item)
