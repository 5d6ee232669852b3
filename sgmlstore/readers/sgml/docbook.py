"""Reading DocBook when its DTD is not at hand."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from sgmlstore.readers.sgml import docbook_facts as facts
from sgmlstore.readers.sgml.dtd import ALL_ELEMENTS, Attribute, DeclaredContent, Dtd, ElementType
from sgmlstore.readers.sgml.models import PCDATA, Particle, Position

_LATEST = "4.5"
_VERSION = re.compile(r"\bV(\d\.\d)", re.IGNORECASE)
_COMMENT_OR_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<([A-Za-z][\w.:-]*)", re.DOTALL)
_BLOCKS = facts.INNER_BLOCKS | facts.OUTER_BLOCKS
_HEADS = facts.TITLES | facts.INFOS
_SHAPING = (_BLOCKS - facts.SYNOPSES) | _HEADS | facts.METADATA | frozenset(facts.PARENTS)
_INFERABLE = (
    facts.HOLD_ALL_BLOCKS | facts.HOLD_INNER_BLOCKS | facts.HOLD_NO_BLOCKS | {"formalpara", "indexterm"}
)
_KNOWN = _SHAPING | _BLOCKS | _INFERABLE | facts.EMPTY | facts.CONTAINERS | {"synopfragmentref"}


def is_docbook(identifier: str) -> bool:
    return "docbook" in identifier.lower()


def looks_like_docbook(head: str) -> bool:
    """Whether the beginning of a file that has no DOCTYPE is a part of a DocBook document."""
    names = [name.lower() for name in _COMMENT_OR_TAG.findall(head) if name]
    if not names or names[0] not in _KNOWN or {"sect", "p"} & {*names}:
        return False
    return bool(facts.TELLING & {*names}) or ("para" in names and names[0] in facts.DIVISIONS)


def add_docbook_facts(dtd: Dtd, public: str) -> None:
    """Complete a DTD. What the document declares itself comes first."""
    version = match[1] if (match := _VERSION.search(public)) else _LATEST
    dtd.elements = _elements(version) | dtd.elements
    dtd.attributes = dtd.attributes | {
        name: attributes | dtd.attributes.get(name, {}) for name, attributes in _attributes(version).items()
    }
    dtd.syntax = replace(dtd.syntax, folds_names=True)
    dtd.name = dtd.name.lower()
    dtd.has_standard_entities = True


@cache
def _elements(version: str) -> dict[str, ElementType]:
    return {
        name: ElementType(
            name, _content(name, version), _model(name), False, name in _INFERABLE, declared=False
        )
        for name in _KNOWN
    }


def _content(name: str, version: str) -> DeclaredContent:
    if version < "4.0" and name in ("graphic", "inlinegraphic"):
        return DeclaredContent.CDATA
    if version < "4.2" and name == "synopfragmentref":
        return DeclaredContent.RCDATA
    if name in facts.EMPTY:
        return DeclaredContent.EMPTY
    is_container = name in facts.CONTAINERS and not (name == "caption" and version >= "4.3")
    return DeclaredContent.ELEMENTS if is_container else DeclaredContent.MIXED


@cache
def _model(name: str) -> Position:
    """Its children in any order. #PCDATA also stands for every element that the facts do not name."""
    if name == "formalpara":
        return _any_of({"title", "indexterm"}), Particle("para", occurrence="?")
    own_children = {child for child, parents in facts.PARENTS.items() if name in parents}
    if name == "indexterm":
        return (_any_of(own_children),)
    children = _KNOWN
    if name in _INFERABLE:
        children = (children - _SHAPING) | own_children
    if name in facts.HOLD_ALL_BLOCKS:
        children |= _BLOCKS
    elif name in facts.HOLD_INNER_BLOCKS:
        children |= facts.INNER_BLOCKS
    if name in facts.CONTAINERS:
        children |= _HEADS
    return (_any_of(children | {PCDATA}),)


def _any_of(names: Iterable[str]) -> Particle:
    return Particle("", "|", tuple(map(_particle, names)), "*")


_particle = cache(Particle)


@cache
def _attributes(version: str) -> dict[str, dict[str, Attribute]]:
    tokens = {name: Attribute(name, False, keyword="#IMPLIED", is_caseless=True) for name in facts.TOKENS}
    attributes = {ALL_ELEMENTS: tokens}
    for (name, default), elements in facts.DEFAULTS.items():
        for element in elements.split():
            attributes.setdefault(element, {})[name] = Attribute(name, default=default, is_caseless=True)
    for (name, choices), elements in facts.CHOICES.items():
        for element in elements.split():
            attribute = attributes.setdefault(element, {}).get(name, Attribute(name, keyword="#IMPLIED"))
            attributes[element][name] = replace(
                attribute, choices=frozenset(choices.split()), is_caseless=True
            )
    if version < "4.2":
        for element, name in facts.CONTENT_REFERENCES.items():
            attributes.setdefault(element, {})[name] = Attribute(name, keyword="#CONREF")
    return attributes
