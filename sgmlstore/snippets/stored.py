"""What snippets need of a stored element. The latest are kept: a search is usually followed by a like one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, bindparam, func, select

from sgmlstore.snippets.content import Content
from sgmlstore.snippets.outline import Outline
from sgmlstore.snippets.parts import outlines_of, part_names
from sgmlstore.snippets.reading import read_content
from sgmlstore.snippets.rules import PathRule, rule_for
from sgmlstore.snippets.titles import title_text
from sgmlstore.storage.collector import collector_paused
from sgmlstore.storage.documents import DocumentInfo, document_around
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.tags import Tag, path_of, read_tag

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

_LONGEST_KEPT, _LONGEST_KEPT_ALONE = 150_000, 10_000_000
_DIGEST_LENGTH = 34
_MOST_IDS_READ_WHOLE = 50_000
_OPENING_IDS = 5_000  # where the title of a very large element is looked for


@dataclass(slots=True)
class _Known:
    content: Content | None = None
    title_and_path: tuple[str | None, str] | None = None


@lru_cache(maxsize=100)
def known_of(digest: str, document: DocumentInfo, element_id: int, rule: PathRule) -> _Known:
    """Keyed by the digest of the source's bytes, so a rollback or another store cannot make it wrong."""
    return _Known()


# Of the very large elements, only the latest is kept.
_known_of_large = lru_cache(maxsize=1)(known_of.__wrapped__)


def _digest(tables: Tables) -> Select[Any]:
    source = tables.source.c
    return select(func.substr(source.fingerprint, 1, _DIGEST_LENGTH)).where(source.name == bindparam("name"))


class StoredElement:
    def __init__(self, session: Session, element_id: int, rules: list[PathRule]) -> None:
        self._session, self.id = session, element_id
        self.document = document_around(session, element_id)
        self._rule = rule_for(rules, self.document.name)
        [(digest,)] = session.fetch(session.database.statement(_digest), {"name": self.document.source})
        self._key = digest, self.document, element_id, self._rule
        self._known = known_of(*self._key)

    @cached_property
    def _tag(self) -> Tag:
        return read_tag(self._session, self.id)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._session, self._tag)

    @property
    def _is_large(self) -> bool:
        return self._tag.span > _MOST_IDS_READ_WHOLE

    @property
    def last_id(self) -> int:
        return self._tag.ids.last_id

    def part_names(self) -> list[str]:
        """The names of the parts that may stand for it; none if it is to be read whole."""
        # A page's attributes and a rule's paths say what is content, and a ranking knows neither.
        if self._known.content or self.document.is_html or self._rule.content or self._rule.stop:
            return []
        return part_names(self._session, self._tag) if self._is_large else []

    @collector_paused()
    def content(self, parts: Sequence[int] = ()) -> Content:
        """Of the whole element, or of the descendants with these ids."""
        if parts:
            return read_content(outlines_of(self._session, parts), self._rule)
        if self._known.content:
            return self._known.content
        known = _known_of_large(*self._key) if self._is_large else self._known
        content = known.content or read_content([self._outline], self._rule)
        if len(content.text) <= (_LONGEST_KEPT_ALONE if self._is_large else _LONGEST_KEPT):
            known.content = content
        return content

    def title_and_path(self) -> tuple[str | None, str]:
        if self._known.title_and_path is None:
            opening_will_do = self._is_large and not self._rule.title
            outline = Outline(self._session, self._tag, _OPENING_IDS) if opening_will_do else self._outline
            self._known.title_and_path = title_text(outline, self._rule), path_of(self._session, self._tag)
        return self._known.title_and_path
