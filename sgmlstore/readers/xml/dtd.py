"""The DTD of an XML document: its external parts, and entities that it leaves undeclared.

Expat drops an undeclared entity from an attribute value without a word, and expands declared ones
before any handler could stop it. So input is searched for references before Expat sees it: what they
will cost is charged first, and what is undeclared is declared.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from pyexpat import XML_PARAM_ENTITY_PARSING_ALWAYS, ExpatError, XMLParserType
from typing import NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.entities import entity_text
from sgmlstore.readers.locating.reach import OutOfReach
from sgmlstore.readers.xml.context import XmlContext
from sgmlstore.readers.xml.faults import Malformed, cause_of
from sgmlstore.sources.source import Source

# In parsed text these noncharacters stand for the `&` of an entity that nobody declares.
_UNKNOWN_MARK = "\ufdd0\ufdef"
_MARKED_NAME = re.compile(f"{_UNKNOWN_MARK}([^;]*);")

_MAX_UNDECLARED = 100_000
# Expat recurses once for each entity in a chain, and a chain can be expanded while the DTD is read.
_MAX_NESTING_ENTITIES = 10_000
_REFERENCE = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([\w.:\x80-\xff-]++);")
_PARAMETER_REFERENCE = re.compile(r"(%[\w.:-]++);")
_UNFINISHED_REFERENCE = re.compile(rb"&[\w.:\x80-\xff-]*+\Z")


class ExternalEntity(NamedTuple):
    name: str
    base: Path | None
    system: str
    public: str | None


@dataclass(slots=True)
class Declarations:
    """What a DTD says. It also holds for the document's external entities, which have their own parsers."""

    entities: dict[str, str | ExternalEntity] = field(default_factory=dict)
    attribute_lists: list[str] = field(default_factory=list)
    default_sizes: dict[str, int] = field(default_factory=dict)  # by element name
    missing: list[str] = field(default_factory=list)  # the identifiers of parts that were not found


class DtdReader:
    """Collects the declarations that one parser reads, and declares to it the entities that it lacks."""

    def __init__(
        self,
        parser: XMLParserType,
        context: XmlContext,
        declared: Declarations,
        source: Source,
        open_entities: int,
    ) -> None:
        self.declared = declared
        self.is_in_subset = False
        self._open_entities = open_entities  # around this parser's input
        self._unknown: dict[str, int] = {}  # entity names, each with the line where it was first seen
        self._parser = parser
        self._context = context
        self._source = source
        # Expat hands back the base of each declaration. It is an index here, as a path need not be UTF-8.
        self._folders: list[Path] = []
        self._parts: list[tuple[Path, XMLParserType]] = []  # the external parts being read
        self._known: set[str] = set()  # to this parser
        self._sizes: dict[str, int] = {}
        self._inner: dict[str, list[str]] = {}  # for the entities that refer to others, their names
        self._doctype: tuple[str, str | None] | None = None
        self._is_complete = False
        self._waiting: list[tuple[bytes, int]] = []
        self._unfinished = b""
        parser.SetParamEntityParsing(XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.UseForeignDTD(True)
        parser.StartDoctypeDeclHandler = self._start
        parser.EndDoctypeDeclHandler = self._complete
        parser.EntityDeclHandler = self._entity
        parser.AttlistDeclHandler = self._attribute

    def prepare(self, data: bytes, line: int) -> int:
        """Gets ready for the references in bytes that start on this line. Gives their expanded size."""
        data, self._unfinished = self._unfinished + data, b""
        if b"&" not in data:
            return 0
        if unfinished := _UNFINISHED_REFERENCE.match(data, data.rfind(b"&")):
            self._unfinished = unfinished[0]
            if len(self._unfinished) > limits.MAX_TOKEN_LENGTH:
                self._unfinished = b""  # text of a CDATA section, or soon refused as a token
        if self._is_complete:
            return self._supply(data, line)
        self._waiting.append((data, line))
        return 0

    def show_unknown_entities(self, markup: str) -> str:
        """Turns the marks of undeclared entities into their references as text, and reports them."""
        return _MARKED_NAME.sub(self._show_unknown, markup) if self._unknown else markup

    def _show_unknown(self, marked: re.Match[str]) -> str:
        if marked[1] not in self._unknown:
            return marked[0]
        repairs, file = self._context.repairs, self._source.name
        repairs.add_unknown_entity(marked[1], (file, self._unknown[marked[1]]))
        if missing := self.declared.missing:
            repairs.remark(f"the DTD {missing[0]} was not found; --catalog can supply it", file)
        return f"&amp;{marked[1]};"

    def external_entity(self, open_names: list[str]) -> ExternalEntity:
        """The entity that Expat asks for. It names that and the internal ones around it, in no order."""
        entities = map(self.declared.entities.get, open_names)
        return next(entity for entity in entities if isinstance(entity, ExternalEntity))

    def read_part(self, base: str | None, system: str | None, public: str | None) -> None:
        """Read the external subset or a parameter entity. Without an identifier the DTD is at its end."""
        parser = (self._parts[-1][1] if self._parts else self._parser).ExternalEntityParserCreate(None)
        path = None if system is None else self._find(base, system, public)
        if path is None:
            parser.Parse(b"", True)  # else Expat would pass over all later declarations
            if system is None:
                self._complete()
            return
        content = "".join(self._context.open(path, tuple(path for path, _ in self._parts)))
        self._context.budget.earn(len(content))
        self._parts.append((path, parser))
        parser.SetBase(str(len(self._folders)))
        self._folders.append(path.parent)
        try:
            parser.Parse(content, True)
        except ExpatError as error:
            if self._context.is_trial:
                raise Malformed(cause_of(error)) from None
            # It may be a document that was named by mistake, and must then still be stored.
            self._context.findings.excerpted.add(str(path))
            remedy = "read only up to there"
            self._context.repairs.add("a faulty DTD", cause_of(error), remedy, (str(path), error.lineno))
        self._parts.pop()

    def _find(self, base: str | None, system: str, public: str | None) -> Path | None:
        doctype = self._doctype[0] if self._doctype and self._doctype[1] == system else None
        try:
            path = self._context.locator.find(public, system, self._folder(base), doctype=doctype)
        except OutOfReach:
            location = self._source.name, self._parser.CurrentLineNumber
            self._context.repairs.add("a DTD out of reach", system, "left out (see --allow)", location)
            return None
        if path is None:
            self.declared.missing.append(system)
        return path

    def _folder(self, base: str | None) -> Path | None:
        return self._folders[int(base)] if base else self._source.folder

    def _start(self, name: str, system: str | None, public: str | None, has_subset: bool) -> None:
        self._doctype, self.is_in_subset = (name, system), has_subset

    def _complete(self) -> None:
        if self._is_complete:
            return
        self._is_complete, self.is_in_subset = True, False
        self._check_nesting()
        if not self._doctype and self.declared.attribute_lists:
            inherited = "".join(self.declared.attribute_lists)
            self._context.budget.spend(len(inherited) // 10)
            self._declare(inherited)
        for data, line in self._waiting:
            self._supply(data, line)
        self._waiting.clear()

    def _entity(
        self,
        name: str,
        is_parameter: bool,
        value: str | None,
        base: str | None,
        system: str | None,
        public: str | None,
        notation: str | None,
    ) -> None:
        if not is_parameter:
            self._known.add(name)
        if self._is_complete:
            return
        self._context.budget.spend(len(value or ""))  # parameter entities in it have been replaced
        if inner := _references_in(value or "", is_parameter):
            self._inner[f"%{name}" if is_parameter else name] = inner
            if len(self._inner) > _MAX_NESTING_ENTITIES:
                raise ReadError(f"more than {_MAX_NESTING_ENTITIES:,} entities refer to other entities")
        if not is_parameter:
            external = ExternalEntity(name, self._folder(base), system or "", public)
            self.declared.entities[name] = external if value is None else value

    def _check_nesting(self) -> None:
        """Refuses a chain of entities that is too long. A loop is left to Expat, which refuses its use."""
        depths: dict[str, int] = {}

        def depth_of(name: str, outer: int) -> int:
            if name not in depths and outer <= limits.MAX_ENTITY_DEPTH:
                depths[name] = 0
                depths[name] = 1 + max(
                    (depth_of(each, outer + 1) for each in self._inner.get(name, ())), default=0
                )
            if outer + depths.get(name, 0) > limits.MAX_ENTITY_DEPTH:
                raise ReadError(limits.ENTITIES_TOO_DEEP)
            return depths[name]

        for name in self._inner:
            depth_of(name, 0)

    def _attribute(self, element: str, name: str, kind: str, default: str | None, _: object) -> None:
        if self._is_complete or (kind == "CDATA" and default is None):
            return
        value = "#IMPLIED" if default is None else _literal(default)
        kind = kind if kind == "CDATA" else "NMTOKENS"  # all other kinds have their spaces trimmed alike
        self.declared.attribute_lists.append(f"<!ATTLIST {element} {name} {kind} {value}>")
        if default is not None:
            self._context.budget.spend(len(default))
            sizes = self.declared.default_sizes
            sizes[element] = sizes.get(element, 0) + len(name) + len(default)

    def _supply(self, data: bytes, line: int) -> int:
        counts = Counter(_REFERENCE.findall(data))
        position = size = 0
        for written, count in counts.items():
            name = written.decode()
            if name not in self._sizes:
                found = data.index(b"&%s;" % written, position)
                line += data.count(b"\n", position, found)
                position = found
            size += count * self._size(name, line, self._open_entities)
        self._context.budget.spend(size)
        return size

    def _size(self, name: str, line: int, depth: int) -> int:
        """How many characters a reference gives. The first call makes the entity known to the parser."""
        if name in self._sizes:
            return self._sizes[name]
        if depth > limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP)
        self._sizes[name] = 0  # Expat refuses an entity that refers to itself
        value = self.declared.entities.get(name)
        if name not in self._known:
            self._introduce(name, value, line)
        if isinstance(value, str):
            inner = _references_in(value, is_parameter=False)
            self._sizes[name] = len(value) + sum(self._size(each, line, depth + 1) for each in inner)
        return self._sizes[name]

    def _introduce(self, name: str, value: str | ExternalEntity | None, line: int) -> None:
        if isinstance(value, ExternalEntity):
            definition = 'SYSTEM ""'
        elif value is not None:
            self._context.budget.spend(len(value))
            definition = _literal(value)
        elif characters := entity_text(name):
            definition = _literal("".join(f"&#{ord(character)};" for character in characters))
        elif len(self._unknown) < _MAX_UNDECLARED:
            self._unknown[name] = line
            definition = f'"{_UNKNOWN_MARK}{name};"'
        else:
            raise ReadError(f"more than {_MAX_UNDECLARED:,} entity names are not declared")
        with suppress(ExpatError):  # it is not an XML name, so this is not a reference
            self._declare(f"<!ENTITY {name} {definition}>")
            if name not in self._known:
                raise ReadError(f"&{name}; cannot be resolved: the DTD uses an undeclared parameter entity")

    def _declare(self, declarations: str) -> None:
        self._parser.ExternalEntityParserCreate(None).Parse(declarations, True)


def _references_in(value: str, is_parameter: bool) -> list[str]:
    if is_parameter:
        return _PARAMETER_REFERENCE.findall(value)
    return [name.decode() for name in _REFERENCE.findall(value.encode())]


def _literal(value: str) -> str:
    return '"' + re.sub('[&%"<\t\n\r]', lambda match: f"&#{ord(match[0])};", value) + '"'
