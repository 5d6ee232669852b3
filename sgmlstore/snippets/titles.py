"""Stage 1: an element's title."""

from sgmlstore.snippets.kinds import Kind, kinds_of
from sgmlstore.snippets.outline import Outline, Row
from sgmlstore.snippets.rules import PathRule

_LONGEST_TITLE = 300
_PERMALINK = "¶"  # which documentation generators put at the end of each heading
# A title that is no child, as in DocBook's `info/title`, must stand among an element's first text rows.
_OPENING = 5
# How far into an enclosing element its title is looked for.
_HEADER_IDS = 1000


def own_title(outline: Outline, rule: PathRule) -> Row | None:
    """The title inside the element: at the rule's path, or else its first heading."""
    top = outline.rows[0]
    if rule.title and (found := [row for row in outline.find(rule.title) if row.id > top.id]):
        return found[0]
    kinds = kinds_of(outline.structure, outline.is_html)
    first = next((row for row in outline.rows if kinds[row.path] is Kind.TITLE and row.word_count), None)
    if first is None or (top.has_text and not outline.is_html):
        return None
    return first if _belongs_to(first, top) or outline.text_rows(first).start < _OPENING else None


def title_text(outline: Outline, rule: PathRule) -> str | None:
    """The element's title, or that of the nearest element around it that has one."""
    title = own_title(outline, rule)
    names = kinds_of(outline.structure, outline.is_html).title_names
    for around in [] if title else outline.ancestors:
        first = outline.first_named(names, around.id, min(outline.tag.id, around.id + _HEADER_IDS))
        if (
            first
            and first.word_count
            and _belongs_to(first, around)
            and (outline.is_html or not around.has_text)
        ):
            title = first
            break
    if title is None:
        return None
    text = outline.text_of(title).removesuffix(_PERMALINK).rstrip()
    return text if len(text) <= _LONGEST_TITLE else text[: _LONGEST_TITLE - 1] + "…"


def _belongs_to(title: Row, element: Row) -> bool:
    """A child does; so does a document's first title, however deep in its header."""
    return title.parent_id == element.id or not element.up
