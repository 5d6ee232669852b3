"""What a reader is told, and what it reports besides the markup."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

# Raise this when a release reads some file differently, so that loading the file again replaces it.
READER_VERSION = 2
# The variables that list catalogs, each with the system's catalog, which is used while it is unset.
CATALOG_VARIABLES = {"SGML_CATALOG_FILES": "/etc/sgml/catalog", "XML_CATALOG_FILES": "/etc/xml/catalog"}

Syntax: TypeAlias = Literal["sgml", "xml", "html", "xhtml"]
# Their text follows HTML's rules, and each document is held whole.
PAGE_SYNTAXES = ("html", "xhtml")
XML_SYNTAXES = ("xml", "xhtml")


@dataclass(frozen=True, slots=True, weakref_slot=True)
class ReadOptions:
    """How to read. All of it counts as part of a file when deciding whether the file changed."""

    syntax: Syntax | None = None
    encoding: str | None = None
    catalogs: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # parameter entities to set to INCLUDE, as OpenSP's -i does
    allow: tuple[str, ...] = ()  # more folders that entities and includes may read
    xinclude: bool = False
    strict: bool = False
    no_dtd: bool = False  # read SGML by its own tags, whatever its DOCTYPE says


@dataclass(slots=True)
class Findings:
    """What reading a file brought to light. It is complete once the last chunk has been read."""

    # Short lines for the user, each with its place: repairs, unknown entities, a guessed encoding.
    notes: list[str] = field(default_factory=list)
    # The resolved path of every other file that was read or looked for: entities, DTDs, catalogs, includes.
    dependencies: set[str] = field(default_factory=set)
    # Those of them that were used only in part or as plain text, and so are documents of their own too.
    excerpted: set[str] = field(default_factory=set)
    # The entities, includes and DTDs that the document named and that were read, catalogued DTDs aside.
    pulled_in: set[str] = field(default_factory=set)

    def add(self, other: "Findings") -> None:
        self.notes += other.notes
        self.dependencies |= other.dependencies
        self.excerpted |= other.excerpted
        self.pulled_in |= other.pulled_in
