"""An element as a stream of Markdown's blocks, by the roles of its descendants."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from sgmlstore.markdown import inline
from sgmlstore.markdown.blocks import (
    Annotated,
    BlockGroup,
    Code,
    Heading,
    Indented,
    Lead,
    MarkdownBlock,
    Paragraph,
)
from sgmlstore.markdown.nodes import RoleNode
from sgmlstore.markdown.phrases import LinkText, Phrases, emphasised
from sgmlstore.markdown.tables import holds_data, parts_of, table_block
from sgmlstore.text.roles import BLOCK_ROLES, Role

# What these hold is running text, even if all of it is in child elements.
_PROSE = {Role.PARAGRAPH, Role.LINE, Role.TERM, Role.CAPTION, Role.HEADING, Role.CELL, Role.HEADER_CELL}
# These start a block of their own, unless they stand within a sentence.
_MAY_STAND_ALONE = {*BLOCK_ROLES, None, Role.NOTE, Role.STAGE}
_LISTS = (Role.LIST, Role.NUMBERED_LIST)
_NAMED_ADMONITIONS = {"caution", "important", "note", "tip", "warning"}
_HEADING_LEVEL = re.compile(r"(?:h|heading ?)([1-9])", re.IGNORECASE)
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight)-([\w+#-]+)")
_LINK_DEFINITION = re.compile(r"""\S+( ["'(].*)?""")


@dataclass(slots=True)
class _Section:
    level: int  # of its heading
    first_heading: str | None = None  # the name of that element


class BlockWriter:
    """Turns a tree into blocks. `headings` has those above the block yielded last, outermost first."""

    def __init__(self, link_text: LinkText, *, with_menus: bool = True) -> None:
        self.headings: tuple[Heading, ...] = ()
        self._phrases = Phrases(link_text, self._footnote, with_menus)
        self._with_menus = with_menus
        self._section = _Section(1)
        self._in_metadata = False
        self._label = ""  # a number that waits for its heading or paragraph
        self._notes: list[MarkdownBlock] = []  # footnotes that wait for the end of their paragraph
        self._note_numbers = count(1)

    def blocks(self, top: RoleNode) -> Iterator[MarkdownBlock]:
        role = top.tag.role
        if role in BLOCK_ROLES and role not in (Role.BLOCK, Role.SECTION, Role.METADATA):
            yield from self._block(top, True)
        elif role in _MAY_STAND_ALONE or role in (Role.INLINE, Role.MARKER, Role.HIDDEN) or top.has_block:
            yield from self._flow(top, top.items(), True)
        else:
            parts: list[str] = []
            self._phrases.add(top, top, parts)
            yield from self._paragraph(top, "".join(parts))
        yield from self._unused_label(top)

    def _flow(
        self, node: RoleNode, items: Iterable[RoleNode | str], titles_section: bool
    ) -> Iterator[MarkdownBlock]:
        """The blocks of mixed content. Text and inline elements between two blocks become a paragraph.

        `titles_section` says that a heading here would be the section's own, not a figure's or a list's.
        """
        is_prose = node.has_text or node.tag.role in _PROSE
        follows_content = False
        parts: list[str] = []
        for item in items:
            if isinstance(item, str):
                if parts or not item.isspace():
                    parts.append(item)
                continue
            role = item.tag.role
            if role is Role.LINE and not item.has_block:
                parts += inline.BREAK, self._phrases.content(item), inline.BREAK
            elif role is Role.LABEL and not is_prose and not "".join(parts).strip():
                self._label += self._phrases.content(item) + " "
            elif self._stands_alone(item, is_prose, parts):
                if parts and not (draft := "".join(parts)).isspace():
                    yield from self._paragraph(node, draft)
                parts = []
                if role is Role.HEADING and follows_content and node.tag.role is Role.SECTION:
                    yield from self._later_heading(item)
                else:
                    yield from self._block(item, titles_section)
                follows_content = role is not Role.HEADING and role is not Role.METADATA
            else:
                self._phrases.add(item, node, parts)
        if parts and not (draft := "".join(parts)).isspace():
            yield from self._paragraph(node, draft)

    @staticmethod
    def _stands_alone(node: RoleNode, among_prose: bool, before: list[str]) -> bool:
        if node.tag.is_block:
            return True
        role = node.tag.role
        if role is Role.NOTE:
            return not among_prose and not "".join(before[-4:]).strip()
        if node.has_block:
            return role is not Role.MARKER and role is not Role.BOILERPLATE
        return not among_prose and role in _MAY_STAND_ALONE and bool(node.content)

    def _block(self, node: RoleNode, titles_section: bool) -> Iterable[MarkdownBlock]:
        role = node.tag.role
        if not self._with_menus and (node.tag.is_menu or (node.tag.may_be_menu and node.is_mostly_links())):
            return self._headings_in(node) if node.tag.name == "header" else ()
        if role is Role.PARAGRAPH:
            if node.tag.name == "p" and not node.has_text and (style := _word_style(node)):
                return self._word_paragraph(node, style)
            if not node.has_block:
                return self._paragraph(node, self._phrases.content(node))
        elif role is Role.HEADING:
            return self._heading(node, _stated_level(node), titles_section)
        elif role is Role.SECTION:
            return self._in_section(node)
        elif role in (Role.TERM, Role.CAPTION) and not node.has_block:
            return self._paragraph(node, emphasised(self._phrases.content(node), inline.STRONG), Lead)
        elif role is Role.STAGE and not node.has_block:
            return self._paragraph(node, emphasised(self._phrases.content(node), inline.EMPHASIS))
        elif role is Role.VERBATIM:
            return self._code(node)
        elif role in _LISTS:
            return self._list(node)
        elif role is Role.TABLE:
            return self._table(node)
        elif role in (Role.BLOCKQUOTE, Role.ADMONITION, Role.NOTE):
            return self._quotation(node)
        elif role in (None, Role.METADATA) and _is_one_paragraph(node, self._in_metadata):
            return self._paragraph(node, self._phrases.content(node))
        elif role is Role.METADATA:
            return self._metadata(node, titles_section)
        return self._flow(node, node.items(), titles_section and role is None)

    def _paragraph(
        self, node: RoleNode, draft: str, kind: type[Paragraph] = Paragraph
    ) -> list[MarkdownBlock]:
        if not (draft := inline.collapsed(draft)):
            return []
        if self._label:
            draft, self._label = inline.collapsed(self._label + draft), ""
        return self._with_notes(kind(node.id, draft))

    def _unused_label(self, node: RoleNode) -> list[MarkdownBlock]:
        """A label, such as "Figure 2", that no heading or paragraph has taken becomes a paragraph itself."""
        label, self._label = self._label, ""
        return self._paragraph(node, label)

    def _with_notes(self, block: MarkdownBlock) -> list[MarkdownBlock]:
        if not self._notes:
            return [block]
        notes, self._notes = self._notes, []
        return [block, *notes] if isinstance(block, Heading) else [Annotated(block, notes)]

    def _in_section(self, node: RoleNode) -> Iterator[MarkdownBlock]:
        outer, headings = self._section, self.headings
        self._section = _Section(outer.level + bool(outer.first_heading))
        yield from self._flow(node, node.items(), True)
        yield from self._unused_label(node)
        if self._section.first_heading:
            self.headings = headings
        self._section = outer

    def _heading(self, node: RoleNode, level: int | None, titles_section: bool) -> list[MarkdownBlock]:
        draft = self._phrases.content(node)
        if level is None and (self._section.first_heading or not titles_section):
            return self._paragraph(node, emphasised(draft, inline.STRONG), Lead)
        draft, self._label = inline.one_line(self._label + draft), ""
        if not draft:
            return []
        if level is None:
            level, self._section.first_heading = self._section.level, node.tag.name
        heading = Heading(node.id, draft, level)
        self.headings = (*(above for above in self.headings if above.level < level), heading)
        return self._with_notes(heading)

    def _later_heading(self, node: RoleNode) -> list[MarkdownBlock]:
        """Some vocabularies put several headings in one section, instead of a section under each."""
        level, first = _stated_level(node), self._section.first_heading
        if level is None and first is not None:
            level = self._section.level + (node.tag.name != first)
        return self._heading(node, level, True)

    def _metadata(self, node: RoleNode, titles_section: bool) -> Iterator[MarkdownBlock]:
        outer, self._in_metadata = self._in_metadata, True
        yield from self._flow(node, node.items(), titles_section)
        self._in_metadata = outer

    def _headings_in(self, banner: RoleNode) -> Iterator[MarkdownBlock]:
        for each in banner.descendants():
            if each.tag.role is Role.HEADING:
                yield from self._block(each, False)

    def _word_paragraph(self, node: RoleNode, style: str) -> list[MarkdownBlock]:
        if level := _HEADING_LEVEL.fullmatch(style):
            return self._heading(node, int(level[1]), True)
        blocks = self._paragraph(node, self._phrases.content(node))
        return [Indented(node.id, block, "- ", "  ") for block in blocks] if style == "item" else blocks

    def _code(self, node: RoleNode) -> list[MarkdownBlock]:
        code = re.sub(r"\r\n?", "\n", self._phrases.verbatim(node)).rstrip()
        code = code[code.rfind("\n", 0, len(code) - len(code.lstrip())) + 1 :]
        return (
            [*self._unused_label(node), *self._with_notes(Code(node.id, code, _language(node)))]
            if code
            else []
        )

    def _inner_blocks(self, node: RoleNode) -> list[MarkdownBlock]:
        """The blocks in a quotation, an item or a note. A heading among them does not start a section."""
        headings, notes, self._notes = self.headings, self._notes, []
        blocks = [*self._flow(node, node.items(), False), *self._unused_label(node)]
        self.headings, self._notes = headings, notes
        return blocks

    def _quotation(self, node: RoleNode) -> list[MarkdownBlock]:
        is_named = node.tag.role is Role.ADMONITION and node.tag.name in _NAMED_ADMONITIONS
        is_titled = any(child.tag.role is Role.HEADING for child in node.children())
        blocks = self._inner_blocks(node)
        if blocks and is_named and not is_titled:
            blocks[:0] = self._paragraph(node, emphasised(node.tag.name.capitalize(), inline.STRONG))
        return [Indented(node.id, BlockGroup(blocks), "> ", "> ")] if blocks else []

    def _footnote(self, node: RoleNode) -> str:
        label, self._label = self._label, ""
        blocks = self._inner_blocks(node)
        self._label = label
        if not blocks:
            return ""
        # A parser without footnotes would take a note of one word for a link's definition, and hide it.
        if isinstance(first := blocks[0], Paragraph) and _LINK_DEFINITION.fullmatch(first.text):
            blocks[0] = Paragraph(first.element, f"{first.draft} {inline.syntax('&nbsp;')}")
        # The number is padded, so that where a text is split does not depend on how many notes precede it.
        mark = f"[^{inline.NOTE}{next(self._note_numbers):05}]"
        self._notes.append(Indented(node.id, BlockGroup(blocks), f"{mark}: ", "    "))
        return inline.syntax(mark) + inline.GAP

    def _list(self, node: RoleNode) -> Iterator[MarkdownBlock]:
        start = node.tag.attributes.get("start") or node.tag.attributes.get("startingnumber") or ""
        numbers = count(int(start) if re.fullmatch("[0-9]{1,8}", start) else 1)
        yield from self._unused_label(node)
        items: list[MarkdownBlock] = []
        between: list[RoleNode | str] = []
        for item in node.items():
            if isinstance(item, str) or item.tag.role is not Role.ITEM:
                if not isinstance(item, str):
                    item.read_whole()
                between.append(item)
                continue
            if others := list(self._flow(node, between, False)):
                yield from (*_list_of(items), *others)
                items = []
            between = []
            marker = f"{next(numbers)}. " if node.tag.role is Role.NUMBERED_LIST else "- "
            if blocks := self._inner_blocks(item):
                # A list that begins with a bullet or with 1 may follow a paragraph without an empty line.
                is_tight = (
                    len(blocks) == 2
                    and type(blocks[0]) is Paragraph
                    and blocks[1].text.startswith(("- ", "1. "))
                )
                items.append(Indented(item.id, BlockGroup(blocks, is_tight), marker, " " * len(marker)))
        yield from _list_of(items)
        yield from self._flow(node, between, False)

    def _table(self, node: RoleNode) -> Iterator[MarkdownBlock]:
        node.read_whole()
        rows, others = parts_of(node)
        if not holds_data([row for row, _ in rows]):
            yield from self._flow(node, node.content, False)
            return
        yield from self._flow(node, others, False)
        yield from self._unused_label(node)
        if (table := table_block(node, rows, self._phrases.content)) is not None:
            yield from self._with_notes(table)


def markdown_of(top: RoleNode, link_text: LinkText) -> str:
    return inline.number_notes("\n\n".join([block.text for block in BlockWriter(link_text).blocks(top)]))


def _is_one_paragraph(node: RoleNode, in_metadata: bool) -> bool:
    """Whether an element without a role is running text, or a record of fields without a title."""
    if node.has_block or node.has_text:
        return not node.has_block
    if not in_metadata and any(child.children() for child in node.children()):
        return False
    return not any(each.tag.role is Role.HEADING for each in node.descendants())


def _list_of(items: list[MarkdownBlock]) -> list[MarkdownBlock]:
    return [BlockGroup(items, not any("\n\n" in item.text for item in items))] if items else []


def _stated_level(heading: RoleNode) -> int | None:
    if level := _HEADING_LEVEL.fullmatch(heading.tag.name) or _HEADING_LEVEL.fullmatch(
        "h" + heading.tag.attributes.get("outline-level", "")
    ):
        return int(level[1])
    return 0 if heading.tag.is_html else None


def _word_style(paragraph: RoleNode) -> str | None:
    """Word has only paragraphs. Their properties make some of them headings, and others a list's items."""
    properties = [
        each.tag for child in paragraph.children()[:1] if child.tag.name == "ppr" for each in child.children()
    ]
    style = next((tag.attributes.get("val", "") for tag in properties if tag.name == "pstyle"), "")
    if _HEADING_LEVEL.fullmatch(style):
        return style
    return "item" if any(tag.name == "numpr" for tag in properties) else None


def _language(code: RoleNode) -> str:
    for node in (code, *code.children()[:1]):
        named = _LANGUAGE.search(node.tag.attributes.get("class", ""))
        language = named[1] if named else node.tag.attributes.get("language", "")
        if re.fullmatch(r"[\w+#-]{1,20}", language):
            return language
    return ""
