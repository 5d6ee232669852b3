"""An element's text, and where tags stood in it."""

import re
from unicodedata import category

from sgmlstore.text.roles import Role, Spacing

# Placeholders for tags. XML allows none of these characters.
TAG = "\0"  # a tag that vanishes
_OPENS, _CLOSES = "\1", "\2"  # a space if a letter or digit stands just before, or just after
_JOINS = "\3"  # vanishes with the white space around it
_PLACEHOLDERS = TAG + _OPENS + _CLOSES + _JOINS


def text_with_tags(node, without=()):
    """The text, with TAG where a tag vanished. Descendants with a name in `without` lose their text.

    The spaces before and after that text stay.
    """
    text = re.sub(rf"[\s{_PLACEHOLDERS}]+", _joined, _content(node))
    text = re.sub(f"[{_OPENS}{_CLOSES}]", _space_or_tag, text)
    if not without:
        return text
    owners, previous, kept = _owners(node, without, None), None, []
    for gap, character in re.findall(rf"([\s{TAG}]*)([^\s{TAG}])", text):
        owner = next(owners)
        kept += [TAG if owner and owner is previous else gap, "" if owner else character]
        previous = owner
    return "".join(kept)


def _owners(node, without, owner):
    """For each character of the text but white space: the outermost element around it that is left out."""
    for own, child in zip(node.own_texts, [*node.children, None], strict=True):
        yield from [owner] * len("".join(own.split()))
        if child and not _is_hidden(child):
            yield from _owners(child, without, owner or (child if child.has_any_name(without) else None))


def _is_hidden(node):
    return node.document.vocabulary.role(node.name) is Role.HIDDEN


def plain_text(node, without=()):
    return " ".join(text_with_tags(node, without).replace(TAG, "").split())


def raw_text(node, without=()):
    pieces = [node.own_texts[0]]
    for child, tail in zip(node.children, node.own_texts[1:], strict=True):
        pieces += ["" if child.has_any_name(without) else raw_text(child, without), tail]
    return "".join(pieces)


def _content(node):
    pieces, previous = [node.own_texts[0]], None
    for child, tail in zip(node.children, node.own_texts[1:], strict=True):
        if previous and not node.has_own_text and Spacing.CONTEXTUAL in (_spacing(previous), _spacing(child)):
            pieces.append(" ")
        start, end = _tags(child)
        pieces += [start, "" if _is_hidden(child) else _content(child), end, tail]
        previous = child
    return "".join(pieces)


def _spacing(node):
    return node.document.vocabulary.spacing(node.name)


def _tags(node):
    if node.attributes.get("break") == "no":
        return _JOINS, _JOINS
    if _spacing(node) is Spacing.SEPARATES:
        return " ", " "
    if _spacing(node) is Spacing.CONTEXTUAL and node.children and not node.has_own_text:
        return _OPENS, _CLOSES
    return TAG, TAG


def _joined(gap):
    return TAG if _JOINS in gap[0] else gap[0]


def _space_or_tag(found):
    if found[0] == _OPENS:
        outside = found.string[: found.start()].rstrip(_PLACEHOLDERS)[-1:]
    else:
        outside = found.string[found.end() :].lstrip(_PLACEHOLDERS)[:1]
    return " " if outside and category(outside)[0] in "LNM" else TAG
