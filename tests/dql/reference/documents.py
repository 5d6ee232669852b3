"""Elements, their text, and the facts that the structure table holds about them."""

import re
from collections import Counter, defaultdict
from copy import deepcopy
from functools import cached_property
from itertools import count
from unicodedata import category

from lxml import etree

_SEAM = "\0"  # where a space goes if two letters or digits would touch


def _seam(found):
    sides = found.string[max(found.start() - 1, 0) : found.end() + 1].replace(_SEAM, "")
    return " " if len(sides) == 2 and all(category(side)[0] in "LNM" for side in sides) else ""


class Node:
    def __init__(self, source, parent, document, numbers):
        self.source, self.parent, self.document = source, parent, document
        self.order = next(numbers)
        local = etree.QName(source).localname
        self.name = f"{source.prefix}:{local}" if source.prefix else local
        self.ancestors = [parent, *parent.ancestors] if parent else []  # nearest first
        self.children = [Node(child, self, document, numbers) for child in source.iterchildren("*")]
        self.descendants = [node for child in self.children for node in (child, *child.descendants)]
        self.attributes = {
            etree.QName(name).localname: " ".join(value.split()) for name, value in source.attrib.items()
        }
        self.own_texts = [source.text or "", *(child.source.tail or "" for child in self.children)]
        self.has_own_text = bool("".join(self.own_texts).strip())

    @property
    def root(self):
        return self.ancestors[-1] if self.parent else self

    @property
    def siblings(self):
        return self.parent.children if self.parent else [self]

    @cached_property
    def text(self):
        return " ".join(re.sub(f"{_SEAM}+", _seam, self._characters()).split())

    def _characters(self):
        pieces = [self.own_texts[0]]
        for child, tail in zip(self.children, self.own_texts[1:], strict=True):
            pieces += [child._characters(), tail]
        if self.children and not self.has_own_text:
            return _SEAM + _SEAM.join(pieces) + _SEAM
        return "".join(pieces)

    @property
    def markup(self):
        # A copy declares only the namespaces that it uses.
        return etree.tostring(deepcopy(self.source), encoding="unicode", with_tail=False)

    @property
    def path(self):
        namesakes = [node for node in self.siblings if node.name == self.name]
        position = f"[{namesakes.index(self) + 1}]" if len(namesakes) > 1 else ""
        return f"{self.parent.path if self.parent else ''}/{self.name}{position}"

    def ancestors_up_to(self, top):
        """The elements strictly around this one, nearest first, ending with `top`."""
        return self.ancestors[: len(self.ancestors) - len(top.ancestors)]


class Collection:
    """Documents, given as a mapping of name to XML in load order."""

    def __init__(self, documents):
        numbers = count()
        parser = etree.XMLParser(remove_comments=True, remove_pis=True)
        roots = [Node(etree.fromstring(xml, parser), None, name, numbers) for name, xml in documents.items()]
        self.elements = [node for root in roots for node in (root, *root.descendants)]
        self._names = {node.name for node in self.elements}
        self._held = defaultdict(set)
        for node in self.elements:
            for around in node.ancestors:
                self._held[around.name].add(node.name)
        pairs = [((node.parent.name, node.name), node) for node in self.elements if node.parent]
        self._children = {pair for pair, _ in pairs}
        self._text_bearing = {pair for pair, node in pairs if node.has_own_text}
        times = Counter((pair, node.parent) for pair, node in pairs)
        self._repeating = {pair for (pair, _), number in times.items() if number > 1}

    def stored_names(self, name):
        return frozenset(filter(name.matches, self._names))

    def can_hold(self, node, name):
        return any(map(name.matches, self._held[node.name]))

    def has_child(self, parent_name, name):
        return any(parent_name.matches(outer) and name.matches(inner) for outer, inner in self._children)

    def bears_text(self, node):
        return (node.parent.name, node.name) in self._text_bearing

    def is_label(self, node):
        return self.bears_text(node) and (node.parent.name, node.name) not in self._repeating
