"""Tokens as the tree that Markdown is written from. A very large element is read as it is walked."""

from collections.abc import Iterator

from sgmlstore.markdown.nodes import RoleNode, RoleTag
from sgmlstore.readers.markup import unescape_text
from sgmlstore.storage.elements.rendering.tokens import Token
from sgmlstore.storage.pages import END, OMITTED_END, RAW_TEXT, START, TEXT, parse_start
from sgmlstore.text.roles import Role, Spacing, Vocabulary

# An element that spans more ids than this is read lazily from there on, so that memory stays bounded.
_IDS_AT_ONCE = 8_000
# Elements below this depth keep only their text, so that walking a tree never overflows Python's stack.
_DEEPEST = 80
_MOST_TAGS_KEPT = 20_000


class StartTagCache(dict[str, RoleTag]):
    """Start tags, each parsed once."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    def __missing__(self, markup: str) -> RoleTag:
        if len(self) > _MOST_TAGS_KEPT:
            self.clear()
        name, attributes = parse_start(markup)
        pairs = dict(zip(attributes[::2], attributes[1::2], strict=True))
        tag = self[markup] = RoleTag(name, pairs, self.vocabulary)
        return tag


def read_node(tokens: Iterator[Token], tags: StartTagCache, ids_at_once: int = _IDS_AT_ONCE) -> RoleNode:
    """The element whose start tag is the next token."""
    id, _, markup = next(tokens)
    return _TreeReader(tokens, tags, ids_at_once).read(RoleNode(id, tags[markup]))


class _TreeReader:
    def __init__(self, tokens: Iterator[Token], tags: StartTagCache, ids_at_once: int) -> None:
        self._tokens, self._tags, self._ids_at_once = tokens, tags, ids_at_once
        self._depth = 0  # how many elements are open between calls

    def read(self, top: RoleNode) -> RoleNode:
        tags, ids_at_once, room = self._tags, self._ids_at_once, _DEEPEST - self._depth
        node = top
        above: list[RoleNode] = []
        for id, kind, markup in self._tokens:
            if kind == TEXT or kind == RAW_TEXT:  # noqa: SIM109  (quicker than `in`)
                node.content.append(unescape_text(markup) if "&" in markup and kind == TEXT else markup)
                if not (node.has_text or markup.isspace()):
                    node.has_text = True
            elif kind == START:
                tag = tags[markup]
                if tag.role is Role.HIDDEN or len(above) >= room:
                    node.content.append(self._flattened(tag))
                else:
                    above.append(node)
                    node.content.append(node := RoleNode(id, tag))
            elif kind == END or kind == OMITTED_END:  # noqa: SIM109
                if not above:
                    break
                child, node = node, above.pop()
                if child.tag.is_block or (child.has_block and child.tag.role is not Role.NOTE):
                    node.has_block = True
                if id - node.id > ids_at_once:
                    self._read_lazily([*above, node])
                    break
        return top

    def _read_lazily(self, open_nodes: list[RoleNode]) -> None:
        for node in open_nodes:
            self._depth += 1
            node.has_block = True
            node.rest = self._rest(self._depth)

    def _rest(self, depth: int) -> Iterator[RoleNode | str]:
        while True:
            while self._depth > depth:  # a child that was not walked to its end
                self._flattened(None)
                self._depth -= 1
            id, kind, markup = next(self._tokens)
            if kind == START:
                tag = self._tags[markup]
                is_kept = tag.role is not Role.HIDDEN and depth < _DEEPEST
                yield self.read(RoleNode(id, tag)) if is_kept else self._flattened(tag)
            elif kind in (TEXT, RAW_TEXT):
                yield unescape_text(markup) if kind == TEXT else markup
            elif kind in (END, OMITTED_END):
                self._depth -= 1
                return

    def _flattened(self, tag: RoleTag | None) -> str:
        """Reads to the end of the element that has just begun. Gives its text, or "" without a tag."""
        parts, shown = [], [tag is not None and tag.role is not Role.HIDDEN]
        gaps = [" " if shown[0] and tag and tag.spacing is Spacing.SEPARATES else ""]
        parts.append(gaps[0])
        for _, kind, markup in self._tokens:
            if kind == START:
                inner = self._tags[markup]
                shown.append(shown[-1] and inner.role is not Role.HIDDEN)
                gaps.append(" " if shown[-1] and inner.spacing is Spacing.SEPARATES else "")
                parts.append(gaps[-1])
            elif kind in (END, OMITTED_END):
                parts.append(gaps.pop())
                shown.pop()
                if not shown:
                    break
            elif shown[-1] and kind in (TEXT, RAW_TEXT):
                parts.append(unescape_text(markup) if kind == TEXT else markup)
        return "".join(parts)
