"""Stored elements as lxml trees, and XPath 1.0 over them. Nothing here reads a file or the network."""

from __future__ import annotations

import re
from math import isfinite
from typing import Any, TypeAlias

from lxml import etree

from sgmlstore.errors import QueryError

Value: TypeAlias = str | int | float | bool | list[str] | None

_DEFAULT_NAMESPACE_AT_THE_TOP = re.compile('(<[^ >]+) xmlns="[^"]*"')
_LITERAL_OR_PREFIX = re.compile(r""""[^"]*"|'[^']*'|([^\W\d][\w.-]*):(?=[^:\s])""")


def new_parser() -> etree.XMLParser:
    return etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, collect_ids=False)


def parse(xml: str, parser: etree.XMLParser) -> etree._Element:
    return etree.fromstring(xml.encode(), parser)


class XPath:
    """An expression whose names are read as DQL reads them: one without a prefix is in the default namespace,
    and a prefix is the document's own."""

    def __init__(self, expression: str) -> None:
        self._expression = expression
        self._prefixes = {
            prefix for prefix in _LITERAL_OR_PREFIX.findall(expression) if prefix not in ("", "xml")
        }
        self._compiled: dict[tuple[tuple[str, str], ...], etree.XPath] = {}
        self._parser = new_parser()
        self.value("<x/>")  # an unknown function shows only when it is called

    def value(self, xml: str) -> Value:
        """The expression's value, from the top element of some XML."""
        if declared := _DEFAULT_NAMESPACE_AT_THE_TOP.match(xml):
            xml = declared[1] + xml[declared.end() :]
        top, namespaces = parse(xml, self._parser), dict.fromkeys(self._prefixes, "urn:x-undeclared")
        for element in top.iter("{*}*") if "xmlns" in xml else ():
            if element.prefix is None and str(element.tag).startswith("{"):
                element.tag = etree.QName(element).localname
            if self._prefixes:
                namespaces.update((key, uri) for key, uri in element.nsmap.items() if key in self._prefixes)
        try:
            if (key := tuple(namespaces.items())) not in self._compiled:
                self._compiled[key] = etree.XPath(
                    self._expression, namespaces=namespaces, smart_strings=False
                )
            return _plain(self._compiled[key](top))
        except (etree.XPathError, ValueError) as error:
            raise QueryError(f"this is not XPath 1.0: {str(error).lower()}") from None


def _plain(value: Any) -> Value:
    if isinstance(value, list):
        return [" ".join(_string(node).split()) for node in value]
    if isinstance(value, float):
        return (
            None
            if not isfinite(value)
            else int(value)
            if value.is_integer() and abs(value) <= 2**53
            else value
        )
    assert isinstance(value, str | bool)
    return value


def _string(node: Any) -> str:
    if isinstance(node, str):
        return node
    if isinstance(node, tuple):  # a namespace's prefix and address
        return str(node[1])
    return str(node.xpath("string()") if isinstance(node.tag, str) else node.text or "")
