"""From the tokens of one markup declaration to entries of the DTD. The first declaration of a name wins."""

import re
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers.limits import ExpansionBudget
from sgmlstore.readers.sgml.dtd import (
    ALL_ELEMENTS,
    EMPTY_MAP,
    Attribute,
    DeclaredContent,
    Dtd,
    ElementType,
    Entity,
    EntityKind,
)
from sgmlstore.readers.sgml.models import PCDATA, Particle
from sgmlstore.readers.sgml.parameters import Parameters
from sgmlstore.readers.sgml.references import RECORD_END, RECORD_START, References, check_name
from sgmlstore.readers.sgml.syntax import ConcreteSyntax, unsupported

MAX_GROUP_NAMES = 2_000
MAX_MODEL_DEPTH = 100
_DEFINITION_COST = 10  # in characters of the expansion budget

_NAME = re.compile(r"[A-Za-z0-9._:$@\x80-\U0010ffff-]+")
# The keyword before an internal entity's literal: the entity's kind, and what surrounds its text.
_ENTITY_FORMS = {
    "": (EntityKind.TEXT, "{}"),
    "CDATA": (EntityKind.CDATA, "{}"),
    "SDATA": (EntityKind.SDATA, "{}"),
    "PI": (EntityKind.PI, "{}"),
    "STARTTAG": (EntityKind.TEXT, "<{}>"),
    "ENDTAG": (EntityKind.TEXT, "</{}>"),
    "MS": (EntityKind.TEXT, "<![{}]]>"),
    "MD": (EntityKind.TEXT, "<!{}>"),
}
_TYPES_WITH_CASE = ("CDATA", "ENTITY", "ENTITIES", "NUMBER", "NUMBERS")
_EXTERNAL_KINDS = {">": EntityKind.TEXT, "SUBDOC": EntityKind.SUBDOC}


class MalformedDeclaration(Exception):
    """A declaration that breaks the grammar."""


class Tokens:
    """A cursor on a declaration's tokens. The last one closes the declaration and is never passed."""

    def __init__(self, tokens: list[str], syntax: ConcreteSyntax) -> None:
        self._rest = tokens[::-1]
        self._syntax = syntax

    @property
    def next(self) -> str:
        return self._rest[-1]

    @property
    def at_end(self) -> bool:
        return len(self._rest) == 1

    @property
    def at_literal(self) -> bool:
        return self._rest[-1][0] in "\"'"

    def take(self) -> str:
        if len(self._rest) == 1:
            raise MalformedDeclaration
        return self._rest.pop()

    def skip(self, keyword: str) -> bool:
        return self._rest[-1].upper() == keyword and bool(self.take())

    def literal(self) -> str:
        if not self.at_literal:
            raise MalformedDeclaration
        return self.take()[1:-1]

    def fold(self, name: str, *keywords: str) -> str:
        if name.upper() in keywords:
            return name.upper()
        if not _NAME.fullmatch(name):
            raise MalformedDeclaration
        return self._syntax.name(check_name(name))

    def name(self, *keywords: str) -> str:
        return self.fold(self.take(), *keywords)

    def group(self) -> list[str]:
        """The names of a group whose opening parenthesis has been passed."""
        names = []
        while (token := self.take()) != ")":
            if token not in ("|", ",", "&"):
                names.append(self.fold(token))
        _check_size(names)
        return names

    def names(self, *keywords: str) -> list[str]:
        return self.group() if self.skip("(") else [self.name(*keywords)]

    def identifiers(self) -> tuple[str | None, str | None]:
        """The public and the system identifier after PUBLIC or SYSTEM."""
        keyword = self.take().upper()
        if keyword not in ("PUBLIC", "SYSTEM"):
            raise MalformedDeclaration
        public = " ".join(self.literal().split()) if keyword == "PUBLIC" else None
        return public, self.literal() if self.at_literal else None


def _check_size(names: list[str]) -> None:
    if len(names) > MAX_GROUP_NAMES:
        raise ReadError(f"a content model or a name group has more than {MAX_GROUP_NAMES:,} names")


def declare_entity(tokens: Tokens, dtd: Dtd, parameters: Parameters, folder: Path | None) -> None:
    prefix = "%" if tokens.skip("%") else ""
    name = check_name(tokens.take())
    name = name.upper() if name[0] == "#" else prefix + dtd.syntax.entity(name)
    parameters.names_used.add(name)
    if tokens.next.upper() in ("PUBLIC", "SYSTEM"):
        public, system = tokens.identifiers()
        kind = _EXTERNAL_KINDS.get(tokens.next.upper(), EntityKind.EXTERNAL_DATA)
        dtd.entities.setdefault(name, Entity(name, kind, None, public, system, folder))
        return
    keyword = "" if tokens.at_literal else tokens.take().upper()
    if keyword not in _ENTITY_FORMS:
        raise MalformedDeclaration
    kind, form = _ENTITY_FORMS[keyword]
    text = parameters.literal(tokens.literal()).replace(RECORD_END + RECORD_START, "\n")
    text = text.replace(RECORD_END, "\n").replace(RECORD_START, "" if kind is EntityKind.TEXT else "\n")
    dtd.entities.setdefault(name, Entity(name, kind, form.format(text)))


def declare_element(tokens: Tokens, dtd: Dtd) -> None:
    names = tokens.names()
    if tokens.next.isdigit():
        raise unsupported("RANK")
    if any(name[0] in "0123456789.-" for name in names):
        raise MalformedDeclaration
    omit_start = omit_end = False
    if tokens.next.upper() in ("-", "O"):
        omit_start, omit_end = tokens.take() != "-", tokens.take() != "-"
    model: tuple[Particle, ...] = ()
    if tokens.skip("("):
        leaves: list[str] = []
        model = (_model_group(tokens, leaves, 1),)
        content = DeclaredContent.MIXED if PCDATA in leaves else DeclaredContent.ELEMENTS
    elif tokens.next.upper() in ("ANY", "EMPTY", "CDATA", "RCDATA"):
        content = DeclaredContent[tokens.take().upper()]
    else:
        raise MalformedDeclaration
    exceptions: dict[str, frozenset[str]] = {"+(": frozenset(), "-(": frozenset()}
    while not tokens.at_end:
        if (sign := tokens.take()) not in exceptions:
            raise MalformedDeclaration
        exceptions[sign] = frozenset(tokens.group())
    for name in names:
        element = ElementType(name, content, model, omit_start, omit_end, exceptions["+("], exceptions["-("])
        dtd.elements.setdefault(name, element)


def _model_group(tokens: Tokens, leaves: list[str], depth: int) -> Particle:
    if depth > MAX_MODEL_DEPTH:
        raise ReadError(f"a content model is nested more than {MAX_MODEL_DEPTH} deep")
    members, connector = [], ","
    while True:
        token = tokens.take()
        if token == "(":
            members.append(_model_group(tokens, leaves, depth + 1))
        elif token == "[":
            raise unsupported("DATATAG")
        else:
            leaves.append(tokens.fold(token.rstrip("?*+"), PCDATA))
            members.append(Particle(leaves[-1], occurrence=token[-1]))
            _check_size(leaves)
        token = tokens.take()
        if token[0] == ")":
            return Particle("", connector, tuple(members), token[1:])
        if token not in ("|", ",", "&"):
            raise MalformedDeclaration
        connector = token


def declare_attributes(tokens: Tokens, dtd: Dtd, references: References, budget: ExpansionBudget) -> None:
    if tokens.skip("#NOTATION"):
        return
    elements = tokens.names(ALL_ELEMENTS)
    attributes: dict[str, Attribute] = {}
    while not tokens.at_end:
        name = tokens.name()
        is_caseless = tokens.next.upper() not in _TYPES_WITH_CASE
        is_cdata = tokens.skip("CDATA")
        if not is_cdata and tokens.next != "(":
            tokens.name()
        choices = frozenset(tokens.group() if tokens.skip("(") else ())
        keyword = tokens.take().upper() if tokens.next[0] == "#" else ""
        default = None
        if keyword in ("", "#FIXED"):
            default = references.attribute_value(tokens.literal()) if tokens.at_literal else tokens.take()
            default = default if is_cdata else " ".join(default.split())
        attributes.setdefault(name, Attribute(name, is_cdata, choices, default, keyword, is_caseless))
    sum_of_choices = sum(len(attribute.choices) for attribute in attributes.values())
    for element in elements:
        dtd.attributes[element] = attributes | dtd.attributes.get(element, {})
        # A short declaration can make very many definitions.
        budget.spend(_DEFINITION_COST * len(dtd.attributes[element]) + sum_of_choices)


def declare_map(tokens: Tokens, dtd: Dtd, parameters: Parameters) -> None:
    name = tokens.name()
    entities: dict[str, str] = {}
    while not tokens.at_end:
        delimiter = parameters.literal(tokens.literal())
        entities.setdefault(delimiter, dtd.syntax.entity(tokens.take()))
    dtd.maps.setdefault(name, entities)


def declare_map_use(tokens: Tokens, dtd: Dtd) -> None:
    name = tokens.name(EMPTY_MAP)
    for element in tokens.names():
        dtd.used_maps.setdefault(element, name)
