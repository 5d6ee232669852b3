"""What every reader gives: documents as flat lists of events.

Events are plain values, told apart by their type, because a load makes millions of them:

| Event | Means |
| --- | --- |
| `(name, [attribute, value, ...])` | a start tag; names as written, with their prefix |
| `None` | the end of the innermost open element |
| `False` | the same, for an element that may have no end tag (SGML's EMPTY, HTML's `br`) |
| a `str` | character data, references resolved; never empty, never holding NUL or a lone surrogate |
| a `Verbatim` | a comment, a processing instruction, or what stands outside the top element |

A document has exactly one top element, with only `Verbatim` events before and after it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Syntax: TypeAlias = Literal["sgml", "xml", "html", "xhtml"]
# Their text follows HTML's rules, and each document is held whole.
PAGE_SYNTAXES = ("html", "xhtml")
XML_SYNTAXES = ("xml", "xhtml")


@dataclass(frozen=True, slots=True)
class Verbatim:
    """Markup that is kept for export, spelt out in full, and is no element's text."""

    markup: str


Start: TypeAlias = tuple[str, list[str]]
Event: TypeAlias = Start | str | Verbatim | Literal[False] | None

# Readers hand events over in lists of about this many, so that memory stays flat.
BATCH_EVENTS = 50_000
BATCH_CHARACTERS = 1 << 21  # or fewer, if their text comes to this


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """How to read. All of it counts as part of a file when deciding whether the file changed."""

    syntax: Syntax | None = None
    encoding: str | None = None
    catalogs: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # parameter entities to set to INCLUDE, as OpenSP's -i does
    allow: tuple[str, ...] = ()  # more folders that entities and includes may read
    xinclude: bool = False
    strict: bool = False


@dataclass(slots=True)
class Document:
    """One top-level element. Read its events to their end before asking for the next document."""

    syntax: Syntax
    events: Iterator[list[Event]]


@dataclass(slots=True)
class Findings:
    """What reading a file brought to light; complete once its last event has been read."""

    # Short lines for the user, each with its place: repairs, unknown entities, a guessed encoding.
    notes: list[str] = field(default_factory=list)
    # The resolved path of every other file that was read: entities, DTDs, catalogs, includes.
    dependencies: set[str] = field(default_factory=set)
    # Those of them that an include took only a part of, or took as plain text.
    excerpted: set[str] = field(default_factory=set)
