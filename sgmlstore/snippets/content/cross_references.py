"""A link without text, such as DocBook's `xref`, is shown by its target's title."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from functools import partial

from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.id_ranges import IdRange
from sgmlstore.snippets.content.kinds import ElementKind, ElementKinds
from sgmlstore.snippets.content.outline import Outline, read_attributes
from sgmlstore.storage.elements.ranges import page_at
from sgmlstore.storage.elements.rendering.links import LinkTargets
from sgmlstore.storage.pages import Page
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of
from sgmlstore.text.strings import collapse

_TAG = re.compile("<[^<>]*>")
_NEARBY_IDS = 4


def add_link_texts(session: Session, outline: Outline, kinds: ElementKinds) -> Outline:
    """The outline with a text row for each empty link. In HTML, an empty link shows nothing."""
    links = (
        []
        if kinds.is_html
        else [row for row in kinds.among(outline.rows, ElementKind.LINK) if row.span == 1 and row.up]
    )
    if not links:
        return outline
    paths, document = structure_of(session).nodes, links[0].document
    names = {attribute.name for path in {row.path for row in links} for attribute in paths[path].attributes}
    attributes: dict[int, dict[str, str]] = defaultdict(dict)
    for link, name, value in read_attributes(
        session, names, [IdRange(row.id, row.id, document) for row in links]
    ):
        attributes[link][name] = value
    cache, targets, source = cache_of(session), LinkTargets(session, document), _Source(session, document)
    texts = dict(zip(outline.ids, outline.texts, strict=True))
    for link, written in attributes.items():
        label = cache.keep(("link", document, *sorted(written.items())), partial(_label, targets, written))
        # Text rows collapse the spaces on both sides of the link into one, so the markup is consulted.
        before, after = source.characters_beside(link)
        texts[link] = f" {label}" if label and before.isspace() else label
        following = bisect_right(outline.ids, link)
        if label and following < len(outline.ids) and after.strip() and not after.isalnum():
            texts[outline.ids[following]] = outline.texts[following].lstrip()
    ids = sorted(texts)
    return Outline(outline.rows, ids, [texts[row] for row in ids])


class _Source:
    def __init__(self, session: Session, document: int) -> None:
        self._session, self._document = session, document
        self._page: Page | None = None

    def characters_beside(self, link: int) -> tuple[str, str]:
        """The characters just before and after a link in the source, not counting tags."""
        return self._text(link - _NEARBY_IDS, link - 1, link - 1)[-1:], self._text(
            link + 2, link + _NEARBY_IDS, link + 1
        )[:1]

    def _text(self, first: int, last: int, in_page_of: int) -> str:
        if self._page is None or not self._page.first_id <= in_page_of <= self._page.last_id:
            self._page = page_at(self._session, in_page_of, self._document)
        return _TAG.sub("", self._page.markup(first, last)) if first <= self._page.last_id else ""


def _label(targets: LinkTargets, attributes: dict[str, str]) -> str:
    return collapse(targets.stand_in(attributes))
