"""Inline elements, as a draft with spans (see inline.py)."""

import re
from collections.abc import Callable, Mapping

from sgmlstore.markdown import inline
from sgmlstore.markdown.nodes import RoleNode
from sgmlstore.text.roles import Role, Spacing

# What to show for an empty link, given its attributes.
LinkText = Callable[[Mapping[str, str]], str]

_ADDRESS_ATTRIBUTES = ("href", "url", "target")
_IMAGE_ATTRIBUTES = ("src", "fileref", "href", "url")
_IMAGE_ADDRESS = re.compile(r"\.(?:avif|gif|jpe?g|png|svg|webp)\b", re.IGNORECASE)
_NEVER_SHOWN = {"iframe", "noembed", "rp", "select", "svg"}
_EMPHASES = {Role.EMPHASIS: inline.EMPHASIS, Role.STRONG: inline.STRONG, Role.STAGE: inline.EMPHASIS}
_SCRIPTS = {
    Role.SUBSCRIPT: (inline.syntax("<sub>"), inline.syntax("</sub>")),
    Role.SUPERSCRIPT: (inline.syntax("<sup>"), inline.syntax("</sup>")),
}
_EMPHASIS_MARKERS = re.compile(f"[{''.join(inline.EMPHASIS + inline.STRONG)}]")


class Phrases:
    """`footnote` takes a note's element, and gives the mark that stands for it in the text."""

    def __init__(
        self, link_text: LinkText, footnote: Callable[[RoleNode], str], with_menus: bool = True
    ) -> None:
        self._link_text, self._footnote, self._with_menus = link_text, footnote, with_menus

    def content(self, node: RoleNode) -> str:
        """All that an element holds, blocks too, as one run of text."""
        items = node.content
        if len(items) == 1 and isinstance(only := items[0], str) and node.rest is None:
            return only
        if node.tag.separator:
            drafts = (item if isinstance(item, str) else self._phrase(item) for item in node.items())
            return node.tag.separator.join(filter(None, map(str.strip, drafts)))
        parts: list[str] = []
        for item in node.items():
            if isinstance(item, str):
                parts.append(item)
            else:
                self.add(item, node, parts)
        return "".join(parts)

    def add(self, node: RoleNode, parent: RoleNode, parts: list[str]) -> None:
        """Appends an element's draft to `parts`, with spaces around it if its tags count as a space."""
        if node.tag.role is Role.LINK and not node.content and parent.tag.role is Role.METADATA:
            return  # it relates the document to another, and is no part of the text
        draft, spacing = self._phrase(node), node.tag.spacing
        if node.tag.role is Role.HEADING and parent.has_text:  # a title that a sentence cites
            draft = emphasised(draft, inline.EMPHASIS)
        if spacing is Spacing.CONTEXTUAL and parent.has_text:
            if draft and node.content and not node.has_text:
                parts += inline.GAP, draft, inline.GAP
            else:
                parts.append(draft)
        elif spacing is Spacing.JOINS or node.tag.role is Role.NOTE:
            parts.append(draft)
        elif spacing is Spacing.CONTEXTUAL:
            parts += inline.GAP if parts else "", draft, inline.GAP
        else:
            parts += " ", draft, " "

    def verbatim(self, node: RoleNode) -> str:
        """An element's text with its white space as written."""
        parts = []
        for item in node.items():
            if isinstance(item, str):
                parts.append(item)
            elif (role := item.tag.role) is Role.BREAK:
                parts.append("\n")
            elif role is Role.NOTE:
                parts.append(inline.as_written(self._footnote(item)))
            elif role is not Role.MARKER:
                text = self.verbatim(item)
                if role is Role.OPTIONAL:
                    text = f"[{text}]"
                elif role is Role.LINK and not text:
                    text = self._stand_in(item)
                parts.append(text + "\n" if item.tag.is_block and not text.endswith("\n") else text)
        return "".join(parts)

    def _phrase(self, node: RoleNode) -> str:
        role = node.tag.role
        if node.tag.brackets:
            return inline.spanned(self.content(node), *node.tag.brackets)
        if role is None or role is Role.INLINE:
            return self.content(node)
        if role in _EMPHASES:
            return emphasised(self.content(node), _EMPHASES[role])
        if role in _SCRIPTS:
            return inline.spanned(self.content(node), *_SCRIPTS[role])
        if role is Role.CODE or role is Role.VERBATIM:
            return inline.spanned(self.verbatim(node), *inline.CODE)
        if role is Role.LINK:
            return self._link(node)
        if role is Role.IMAGE:
            return self._image(node)
        if role is Role.NOTE:
            return self._footnote(node)
        if role is Role.BREAK:
            return inline.JOIN if node.tag.spacing is Spacing.JOINS else inline.BREAK + self.content(node)
        if role is Role.MARKER or node.tag.name in _NEVER_SHOWN:
            return ""
        return self.content(node)

    def _link(self, node: RoleNode) -> str:
        text, attributes = self.content(node), node.tag.attributes
        if node.tag.is_permalink and not any(map(str.isalnum, inline.plain(text))):
            return ""  # the ¶ beside a heading
        if not node.content:
            text = self._stand_in(node)
        address = next((attributes[key] for key in _ADDRESS_ATTRIBUTES if key in attributes), "#")
        if not self._with_menus and _is_image_button(node, address):
            return ""
        # TEI's `target` may be a bare id, and HTML's names a window.
        if address.startswith("#") or not (node.tag.name == "a" or re.search("[/.:]", address)):
            return text
        if inline.LINK.start in text or not (target := inline.destination(address)):
            return text
        return inline.spanned(
            text, inline.LINK.start + inline.syntax("["), inline.syntax(f"]({target})") + inline.LINK.end
        )

    def _stand_in(self, link: RoleNode) -> str:
        return "" if link.tag.name == "a" else self._link_text(link.tag.attributes)

    def _image(self, node: RoleNode) -> str:
        attributes = node.tag.attributes
        text = inline.one_line(inline.plain(attributes.get("alt") or self.content(node)))
        source = inline.destination(
            next((attributes[key] for key in _IMAGE_ATTRIBUTES if key in attributes), "")
        )
        if source is None:
            return text
        return inline.syntax("![") + text + inline.syntax(f"]({source})")


def _is_image_button(link: RoleNode, address: str) -> bool:
    """Whether a link is a logo or a navigation arrow: only an image, which does not lead to a larger one."""
    is_image = not link.has_text and [child.tag.role for child in link.children()] == [Role.IMAGE]
    return is_image and link.tag.is_html and not _IMAGE_ADDRESS.search(address)


def emphasised(draft: str, span: inline.Span) -> str:
    """Only the outermost emphasis is kept: CommonMark reads nested asterisks in too many ways."""
    return inline.spanned(_EMPHASIS_MARKERS.sub("", draft), *span)
