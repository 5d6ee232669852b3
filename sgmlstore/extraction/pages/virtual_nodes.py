"""Adding nodes to a page's tree that stand for no stored element, such as a line or a table column."""

from collections.abc import Mapping
from itertools import count

from sgmlstore.extraction.pages.page import PageTree
from sgmlstore.extraction.pages.tree import spaced_text
from sgmlstore.storage.elements.tree import Node


class VirtualNode(Node):
    __slots__ = ()

    def __init__(self, name: str, content: list[Node | str]) -> None:
        self.name, self.attributes, self.content = name, {}, content

    @property
    def text(self) -> str:
        return spaced_text(self.content, self).removeprefix(" ")


def regrouped(page: PageTree, contents: Mapping[Node, list[Node | str]]) -> PageTree:
    """A new PageTree in which these elements have new content. The given one is unusable afterwards.

    Order and containment are read from ids, and the stored ids have no gaps, so all nodes are renumbered.
    """
    stored = {node: page.stored_ids(node) for node in page.elements()}
    for node, content in contents.items():
        node.content = content
    ids = count(page.root.id + 1)
    stack = [(page.root, iter(page.root.content))]
    while stack:
        node, unseen = stack[-1]
        item, event_id = next(unseen, None), next(ids)
        if item is None:
            node.last_id = event_id
            node.children = [child for child in node.content if isinstance(child, Node)]
            stack.pop()
        elif isinstance(item, Node):
            item.id, item.parent = event_id, node
            stored.setdefault(item, stored[node])
            stack.append((item, iter(item.content)))
    return PageTree(page.document, page.root, page.vocabulary, stored)
