"""A stored document as a tree, with the lookups that rules and learning need."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain, takewhile
from typing import NamedTuple

from sgmlstore.extraction.pages.css_classes import landmarks
from sgmlstore.extraction.pages.headings import HeadingOutline
from sgmlstore.extraction.pages.labels import LabelFinder
from sgmlstore.extraction.pages.names import BOLD, HEADINGS, LINE
from sgmlstore.extraction.pages.tables import TableColumns
from sgmlstore.extraction.pages.text import is_prose
from sgmlstore.extraction.pages.tree import ancestry, by_id, text_rows
from sgmlstore.extraction.time_limit import check_time
from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.documents.roles import document_vocabulary
from sgmlstore.storage.elements.tree import Node, read_trees
from sgmlstore.storage.session import Session
from sgmlstore.text.roles import Role, Vocabulary

_LONGEST_SENTENCE = 40  # items of content


class PageTree:
    """`stored` is given if virtual nodes have changed the tree's ids. It has each node's ids in the store."""

    def __init__(
        self,
        document: DocumentInfo,
        root: Node,
        vocabulary: Vocabulary,
        stored: Mapping[Node, range] | None = None,
    ) -> None:
        check_time()
        self.document, self.root, self.vocabulary, self._stored = document, root, vocabulary, stored
        self.is_html = document.is_html
        self._role = cache(vocabulary.role)
        self._named: dict[str, list[Node]] = defaultdict(list)
        self._places: dict[Node, dict[Node | str, int]] = {}
        self._ranks: dict[Node, int] = {}
        self.labels = LabelFinder(self.role, self.place)
        self.columns = TableColumns(self.role)
        stack = [root]
        while stack:
            node = stack.pop()
            self._named[node.name].append(node)
            if node.children:
                stack += node.children[::-1]

    def named(self, names: Collection[str]) -> list[Node]:
        """The elements with these names, in document order."""
        check_time()
        lists = [self._named[name] for name in names if name in self._named]
        return lists[0] if len(lists) == 1 else sorted(chain(*lists), key=by_id)

    def elements(self) -> Iterator[Node]:
        return chain.from_iterable(self._named.values())

    def stored_ids(self, node: Node) -> range:
        """The ids that an element spans in the store. A line has those of the element around it."""
        return self._stored[node] if self._stored else range(node.id, node.last_id + 1)

    def offset(self, node: Node) -> int:
        """An element's stored id less that of the top element. Unlike an id, it survives a reload."""
        return self.stored_ids(node).start - self.root.id

    @cached_property
    def by_offset(self) -> dict[int, Node]:
        return {self.offset(node): node for node in sorted(self.elements(), key=by_id, reverse=True)}

    def dismantle(self) -> None:
        """Breaks the tree's reference cycles. Garbage-collecting them would double the time of extraction."""
        for node in self.elements():
            node.parent = None

    @cached_property
    def headings(self) -> HeadingOutline:
        return HeadingOutline(self.root, self.named(HEADINGS))

    def landmarks(self) -> Iterable[str]:
        return landmarks(self.root) if self.is_html else ()

    def role(self, node: Node) -> Role | None:
        return Role.ITEM if node.name == LINE else self._role(node.name)

    def is_block(self, node: Node) -> bool:
        """Whether an element ends the line before it."""
        return self.vocabulary.is_block(node.name) or self.role(node) is Role.BREAK

    def is_bold(self, node: Node) -> bool:
        """Whether an element has text, and all of it is in bold or in a header cell."""
        paths = (takewhile(lambda it: it is not node.parent, ancestry(it)) for _, it in text_rows(node, node))
        return all(any(self.role(it) in BOLD for it in path) for path in paths) and bool(node.text)

    def is_in_sentence(self, node: Node) -> bool:
        around = node.parent.content[:_LONGEST_SENTENCE] if node.parent and not self.is_block(node) else ()
        return any(isinstance(item, str) and is_prose(item) for item in around)

    def place(self, node: Node) -> int:
        """A node's index in its parent's `content`."""
        if node.parent is None:
            return 0
        if node.parent not in self._places:
            self._places[node.parent] = {item: place for place, item in enumerate(node.parent.content)}
        return self._places[node.parent][node]

    def rank(self, node: Node) -> int:
        """A node's position among the siblings of its name, from 1."""
        if node.parent and node not in self._ranks:
            alike = (child for child in node.parent.children if child.name == node.name)
            self._ranks |= {child: rank for rank, child in enumerate(alike, 1)}
        return self._ranks.get(node, 1)


class PageNode(NamedTuple):
    page: PageTree
    node: Node


def read_pages(session: Session, documents: Iterable[DocumentInfo]) -> Iterator[PageTree]:
    for document, root in read_trees(session, documents):
        yield PageTree(document, root, document_vocabulary(session, document.id))
