"""The roles of element names: what is a heading, a note, a cell or a link in each vocabulary.

The table itself is roles.toml. The text rule, snippets, extraction, Markdown and the workbench all read it.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from functools import cache
from pathlib import Path
from typing import Any

from sgmlstore.errors import Error

# A document's vocabulary is detected in this many characters, counted from its top element's start tag.
OPENING = 4096
_START_TAG = re.compile(r"<(?:([^\s/<>!?:]+):)?([^\s/<>!?]+)([^<>]*)")


class Role(StrEnum):
    # These are inline, and their tags do not separate words.
    INLINE = "inline"
    EMPHASIS = "emphasis"
    STRONG = "strong"
    CODE = "code"
    SUBSCRIPT = "subscript"
    SUPERSCRIPT = "superscript"
    LINK = "link"
    IMAGE = "image"
    QUOTE = "quote"  # shown between quotation marks
    OPTIONAL = "optional"  # shown between square brackets

    # These are inline too, but their tags count as a space.
    SPACE = "space"  # a tab, a page break, or a field such as a command's argument
    BREAK = "break"
    LABEL = "label"  # the number or mark of an item, a note or a figure
    NOTE = "note"  # a footnote
    STAGE = "stage"  # a stage direction
    MARKER = "marker"  # not read with the text: an index entry, or a field's code

    BLOCK = "block"
    PARAGRAPH = "paragraph"
    LINE = "line"  # of verse, or of an address
    SECTION = "section"
    HEADING = "heading"
    CAPTION = "caption"
    BLOCKQUOTE = "blockquote"
    ADMONITION = "admonition"
    VERBATIM = "verbatim"
    LIST = "list"
    NUMBERED_LIST = "numbered-list"
    ITEM = "item"
    TERM = "term"  # it introduces the next block: a defined term, or a speaker
    DEFINITION = "definition"
    TABLE = "table"
    TABLE_HEAD = "table-head"
    ROW = "row"
    CELL = "cell"
    HEADER_CELL = "header-cell"
    METADATA = "metadata"  # a header about the document or section
    MENU = "menu"
    BOILERPLATE = "boilerplate"  # what stands around a page's content: banners, footers and controls
    HIDDEN = "hidden"  # adds nothing to the text around it


_ROLES = list(Role)
INLINE_ROLES = frozenset(_ROLES[: _ROLES.index(Role.SPACE)])
BLOCK_ROLES = frozenset(_ROLES[_ROLES.index(Role.BLOCK) : _ROLES.index(Role.HIDDEN)])


class Spacing(Enum):
    """What an element's tags become in the text around it."""

    JOINS = "joins"
    SEPARATES = "separates"
    CONTEXTUAL = "contextual"  # decided by what surrounds them, as for a name that has no role


_Entry = tuple[Role | None, Spacing]


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The roles of one kind of markup. Names are looked up without their prefix or case."""

    name: str
    _entries: Mapping[str, _Entry]
    _otherwise: _Entry

    def role(self, name: str) -> Role | None:
        return self._entries.get(local_name(name), self._otherwise)[0]

    def spacing(self, name: str) -> Spacing:
        return self._entries.get(local_name(name), self._otherwise)[1]

    def is_block(self, name: str) -> bool:
        """Whether the element stands on lines of its own, whatever surrounds it."""
        role, spacing = self._entries.get(local_name(name), self._otherwise)
        return role in BLOCK_ROLES and spacing is Spacing.SEPARATES

    def names(self, *roles: Role) -> frozenset[str]:
        """The names that have one of these roles."""
        return frozenset(name for name, (role, _) in self._entries.items() if role in roles)

    def overridden(self, roles: Mapping[str, str]) -> "Vocabulary":
        """The vocabulary with a user's roles, such as `{"w": "inline"}`. The role "none" takes one away."""
        if not roles:
            return self
        changes = {local_name(name): _entry(parse_role(role)) for name, role in roles.items()}
        return replace(self, _entries={**self._entries, **changes})


def local_name(name: str) -> str:
    return name.rpartition(":")[2].lower()


def parse_role(written: str) -> Role | None:
    if written == "none":
        return None
    try:
        return Role(written)
    except ValueError:
        raise Error(f"there is no role {written!r}; the roles are {', '.join(Role)} and none") from None


@cache
def vocabulary_named(name: str) -> Vocabulary:
    """A vocabulary of roles.toml, such as "html" or "tei". "common" serves all markup of unknown kinds."""
    table = _tables()[name]
    otherwise = table.get("otherwise")
    # A vocabulary that gives every other name a role has no use for the common ones.
    entries = {} if otherwise or name == "common" else dict(vocabulary_named("common")._entries)
    for role, names in table["roles"].items():
        entries.update(dict.fromkeys(names.split(), _entry(Role(role))))
    for spacing in Spacing:
        entries.update({each: (entries[each][0], spacing) for each in table.get(spacing.value, "").split()})
    return Vocabulary(name, entries, _entry(otherwise and Role(otherwise)))


def vocabulary_of(syntax: str, markup: str) -> Vocabulary:
    """A document's vocabulary, from its syntax and its markup, which begins with the top element.

    The first element decides whose name or namespace is among the `signs` of a vocabulary in roles.toml.
    """
    if syntax in ("html", "xhtml"):
        return vocabulary_named("html")
    signs = _signs()
    for number, tag in enumerate(_START_TAG.finditer(markup, 0, OPENING)):
        prefix, name, attributes = tag.groups()
        declaration = f' xmlns:{prefix}="' if prefix else ' xmlns="'
        namespace = attributes.partition(declaration)[2].partition('"')[0]
        found = signs.get(namespace.lower()) or signs.get(name.lower())
        if found and (number == 0 or "otherwise" not in _tables()[found]):
            return vocabulary_named(found)
    return vocabulary_named("common")


def _entry(role: Role | None) -> _Entry:
    if role is None:
        return None, Spacing.CONTEXTUAL
    return role, Spacing.JOINS if role in INLINE_ROLES or role is Role.HIDDEN else Spacing.SEPARATES


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _signs() -> dict[str, str]:
    return {
        sign: name for name, table in _tables().items() for sign in table.get("signs", "").lower().split()
    }
