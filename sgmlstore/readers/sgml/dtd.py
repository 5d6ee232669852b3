"""What a document type definition declares."""

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers.sgml.models import Position
from sgmlstore.readers.sgml.syntax import ConcreteSyntax

DEFAULT_ENTITY = "#DEFAULT"
ALL_ELEMENTS = "#ALL"
EMPTY_MAP = "#EMPTY"


class DeclaredContent(Enum):
    ELEMENTS = auto()  # a model without #PCDATA: white space only separates
    MIXED = auto()
    ANY = auto()
    EMPTY = auto()
    CDATA = auto()
    RCDATA = auto()


class EntityKind(Enum):
    TEXT = auto()  # parsed as markup
    CDATA = auto()
    SDATA = auto()
    PI = auto()
    EXTERNAL_DATA = auto()
    SUBDOC = auto()


@dataclass(frozen=True, slots=True)
class Entity:
    name: str  # a parameter entity's begins with %
    kind: EntityKind
    text: str | None  # None for an external entity
    public: str | None = None
    system: str | None = None
    folder: Path | None = None  # of the file that declares it

    @property
    def identifier(self) -> str:
        return " ".join(f'"{part}"' for part in (self.public, self.system) if part) or self.name


@dataclass(frozen=True, slots=True, eq=False)
class Attribute:
    name: str
    is_cdata: bool = True
    choices: frozenset[str] = frozenset()
    default: str | None = None
    keyword: str = ""  # #REQUIRED, #CURRENT, #CONREF, #FIXED or #IMPLIED
    is_caseless: bool = False  # its values are names, which SGML compares as it does element names


@dataclass(frozen=True, slots=True)
class ElementType:
    name: str
    content: DeclaredContent = DeclaredContent.ANY
    model: Position = ()
    omit_start: bool = False
    omit_end: bool = False
    inclusions: frozenset[str] = frozenset()
    exclusions: frozenset[str] = frozenset()
    declared: bool = True


@dataclass(slots=True)
class Dtd:
    name: str  # of the document element; empty if there is no DOCTYPE
    syntax: ConcreteSyntax
    entities: dict[str, Entity] = field(default_factory=dict)
    elements: dict[str, ElementType] = field(default_factory=dict)
    attributes: dict[str, dict[str, Attribute]] = field(default_factory=dict)
    maps: dict[str, dict[str, str]] = field(default_factory=dict)  # short reference to entity name
    used_maps: dict[str, str] = field(default_factory=dict)  # element name to map name
    missing: str = ""  # the first part of the DTD that was not found, as a message names it
    has_standard_entities: bool = False  # ISO's entity names stand in for sets that were not found

    def element(self, name: str) -> ElementType:
        return self.elements.get(name) or ElementType(name, omit_end=not self.missing, declared=False)


class MissingDtd(ReadError):
    """The tree depends on a DTD that was not found."""


def missing_dtd(identifier: str, reason: str) -> MissingDtd:
    return MissingDtd(
        f"the tree cannot be known without {identifier}, which was not found ({reason}); name a catalog "
        "that lists it with --catalog or SGML_CATALOG_FILES, or put it beside the document; "
        "--no-dtd reads the file anyway, by inferring the missing end tags"
    )
