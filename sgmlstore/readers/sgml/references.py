"""Character and entity references, and the attribute value literals that hold them."""

import re
import sys
from collections.abc import Iterable

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.entities import entity_text
from sgmlstore.readers.sgml.dtd import DEFAULT_ENTITY, Dtd, Entity, EntityKind
from sgmlstore.readers.sgml.inputs import REFERENCE_COST, Inputs

# In a literal, a record end or start that is written as a reference. No input holds these characters.
RECORD_END, RECORD_START = "\r", "\0"
FUNCTIONS = {"RE": RECORD_END, "RS": RECORD_START, "SPACE": " ", "TAB": "\t"}
CHARACTER_REFERENCE = r"&#(?:[xX](?P<hex>[0-9a-fA-F]+)|(?P<decimal>[0-9]+)|(?P<function>[A-Za-z]+))"
REFERENCE_CLOSE = r"(?P<close>[;\n]?)"

_BLANKS = str.maketrans({"\n": " ", "\t": " ", RECORD_END: " ", RECORD_START: ""})
_SDATA_NAME = re.compile(r"\[([^\s\]]+) *\]")
# Some DTDs map a typed ^ or ~ to ISO's entities for these accents. They then mean the typed characters.
_TYPED_ACCENTS = {"circ": "^", "tilde": "~"}


def name_patterns(declared: Iterable[str]) -> tuple[str, str]:
    """The insides of character classes for the start and the rest of a name.

    Whatever the DTD uses in its names counts, so a document is read right without its SGML declaration.
    """
    names = [name for name in declared if name and name[0] not in "%#"]
    starts = "".join(sorted({name[0] for name in names if not re.match("[A-Za-z0-9.-]", name)}))
    others = "".join(sorted(set(re.sub("[A-Za-z0-9.-]+", "", "".join(names)))))
    return "A-Za-z" + re.escape(starts + starts.upper()), r"A-Za-z0-9.\-" + re.escape(others + others.upper())


def check_name(name: str) -> str:
    if len(name) > limits.MAX_NAME_LENGTH:
        raise ReadError(limits.NAME_TOO_LONG)
    return name


def character(reference: re.Match[str], inputs: Inputs) -> str | None:
    """The character that a match of CHARACTER_REFERENCE stands for; None, and a repair, if there is none."""
    if reference["function"]:
        found = FUNCTIONS.get(reference["function"].upper())
    else:
        digits = (reference["hex"] or reference["decimal"]).lstrip("0")[:8]
        number = int(digits or "0", 16 if reference["hex"] else 10)
        found = chr(number) if 0 < number <= sys.maxunicode and not 0xD800 <= number <= 0xDFFF else None
    if found is None:
        inputs.repairs.add("a reference to no character", reference[0].rstrip(), "kept as text")
    return found


class References:
    """Resolves the general entities that a DTD has declared so far."""

    def __init__(self, dtd: Dtd, inputs: Inputs) -> None:
        self._dtd = dtd
        self._inputs = inputs
        self.name_start, rest = name_patterns(dtd.entities)
        name = f"[{self.name_start}][{rest}]*"
        self.pattern = re.compile(f"(?:{CHARACTER_REFERENCE}|&(?P<name>{name})){REFERENCE_CLOSE}")
        self.names_used: set[str] = set()
        self._typed = {
            name: typed
            for name, typed in _TYPED_ACCENTS.items()
            if any(entities.get(typed) == name for entities in dtd.maps.values())
        }

    def entity(self, reference: re.Match[str]) -> Entity | None:
        """The entity of a match of `pattern`; None, and a repair, if there is none."""
        name = self._dtd.syntax.entity(check_name(reference["name"]))
        if entity := self._dtd.entities.get(name) or self._dtd.entities.get(DEFAULT_ENTITY):
            return entity
        text = entity_text(reference["name"])
        expected = self._dtd.has_standard_entities
        if text is None or not (expected or reference["close"] == ";"):
            self._inputs.repairs.add_unknown_entity(name)
            return None
        if not expected:
            self._inputs.repairs.add("an undeclared entity", f"&{name};", "read as the ISO character")
        return Entity(name, EntityKind.CDATA, text)

    def data(self, entity: Entity) -> str:
        """The characters of an internal CDATA or SDATA entity."""
        text = entity.text or ""
        if entity.kind is EntityKind.SDATA:
            name = bracketed[1] if (bracketed := _SDATA_NAME.fullmatch(text)) else entity.name
            text = self._typed.get(name) or entity_text(name) or entity_text(entity.name) or text
        self._inputs.budget.spend(len(text))
        return text

    def attribute_value(self, literal: str, depth: int = 0) -> str:
        if depth > limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP)
        if "&" not in literal:
            return literal.replace("\n", " ").replace("\t", " ")
        pieces: list[str] = []
        end = length = 0
        for reference in self.pattern.finditer(literal):
            pieces += literal[end : reference.start()].translate(_BLANKS), self._value(reference, depth)
            end = reference.end()
            length += len(pieces[-1])
            if length > limits.MAX_TOKEN_LENGTH:
                raise ReadError(limits.TOKEN_TOO_LONG)
        return "".join(pieces) + literal[end:].translate(_BLANKS)

    def _value(self, reference: re.Match[str], depth: int) -> str:
        if not reference["name"]:
            if found := character(reference, self._inputs):
                return found.translate(_BLANKS) if reference["function"] else found.replace("\r", "\n")
        elif entity := self.entity(reference):
            self.names_used.add(entity.name)
            if entity.text is None or entity.kind is EntityKind.PI:
                self._inputs.repairs.add("an entity that no attribute may hold", entity.name, "kept as text")
            elif entity.kind is EntityKind.TEXT:
                self._inputs.budget.spend(len(entity.text) + REFERENCE_COST * bool(depth))
                return self.attribute_value(entity.text, depth + 1)
            else:
                return self.data(entity)
        return reference[0].translate(_BLANKS)
