"""Documents as trees of elements."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from lxml import etree

from sgmlstore.text.roles import Vocabulary, vocabulary_of
from tests.dql.reference.structure import Structure
from tests.dql.reference.text import plain_text

_XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"


@dataclass
class Document:
    name: str
    vocabulary: Vocabulary
    metadata: dict


class Node:
    def __init__(self, source, parent, document, numbers):
        self.source, self.parent, self.document = source, parent, document
        self.order = next(numbers)
        self.name = _element_name(source)
        self.name_path = (*parent.name_path, self.name) if parent else (self.name,)
        self.ancestors = [parent, *parent.ancestors] if parent else []  # nearest first
        self.children = [Node(child, self, document, numbers) for child in source.iterchildren("*")]
        self.descendants = [node for child in self.children for node in (child, *child.descendants)]
        self.attributes = {
            _attribute_name(source, name): " ".join(value.split()) for name, value in source.attrib.items()
        }
        self.own_texts = [source.text or "", *(child.source.tail or "" for child in self.children)]
        self.has_own_text = bool("".join(self.own_texts).strip())

    @property
    def root(self):
        return self.ancestors[-1] if self.parent else self

    @property
    def siblings(self):
        return self.parent.children if self.parent else [self]

    @property
    def namesakes(self):
        return [node for node in self.siblings if node.name == self.name]

    @cached_property
    def text(self):
        return plain_text(self)

    @property
    def path(self):
        position = f"[{self.namesakes.index(self) + 1}]" if len(self.namesakes) > 1 else ""
        return f"{self.parent.path if self.parent else ''}/{self.name}{position}"

    def has_any_name(self, names):
        return any(name.matches(self.name) for name in names)

    def ancestors_up_to(self, top):
        """The elements strictly around this one, nearest first, ending with `top`."""
        return self.ancestors[: len(self.ancestors) - len(top.ancestors)]

    def markup(self, without=()):
        # A copy declares only the namespaces that it uses.
        copy = deepcopy(self.source)
        for node, element in zip(self.descendants, list(copy.iterdescendants("*")), strict=True):
            if node.has_any_name(without):
                element.tag = "left-out"
                element.getparent().text = element.getparent().text or ""  # it keeps its end tag
        etree.strip_elements(copy, "left-out", with_tail=False)
        return etree.tostring(copy, encoding="unicode", with_tail=False)


def _element_name(source):
    local = etree.QName(source).localname
    return f"{source.prefix}:{local}" if source.prefix else local


def _attribute_name(source, name):
    name = etree.QName(name)
    prefixes = {uri: prefix for prefix, uri in source.nsmap.items() if prefix} | {_XML_NAMESPACE: "xml"}
    return f"{prefixes[name.namespace]}:{name.localname}" if name.namespace else name.localname


class Collection:
    """Documents, given as a mapping of name to XML in load order, and their metadata by name."""

    def __init__(self, documents, metadata=None):
        numbers = count()
        parser = etree.XMLParser(remove_comments=True, remove_pis=True)
        self.elements = []
        by_kind = defaultdict(list)
        for name, xml in documents.items():
            source = etree.fromstring(xml, parser)
            vocabulary = vocabulary_of("xml", etree.tostring(source, encoding="unicode"))
            root = Node(source, None, Document(name, vocabulary, (metadata or {}).get(name, {})), numbers)
            self.elements += [root, *root.descendants]
            by_kind[root.name] += [root, *root.descendants]
        self.structures = [Structure(elements) for elements in by_kind.values()]
