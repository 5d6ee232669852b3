"""What extraction gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, overload

from sgmlstore.extraction.documents import possible_documents
from sgmlstore.extraction.matching import match
from sgmlstore.extraction.page import Page
from sgmlstore.extraction.regrouping.columns import transposed
from sgmlstore.extraction.regrouping.lines import in_lines
from sgmlstore.extraction.rule import Rule
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents import DocumentInfo, find_documents
from sgmlstore.storage.element import Element
from sgmlstore.storage.session import Session
from sgmlstore.storage.tree import read_trees

# A document's name, and for each of its records the text and element id of the fields that it has.
Found = tuple[str, list[dict[str, tuple[str, int]]]]


def _found(session: Session, rule: Rule, page: Page) -> Found:
    if rule.lines:
        page = in_lines(session, page, rule.lines)
    elif rule.transposed:
        page = transposed(page)
    matches = match(rule, page)
    page.dismantle()
    rows = [
        {name: (text, page.stored_ids(holder).start) for name, (text, holder) in it.values.items()}
        for it in matches
    ]
    return page.document.name, rows


class Record(dict[str, str | None]):
    """A dict of each field's text, or None."""

    __slots__ = ("_database", "_ids", "document")
    _database: Database
    _ids: dict[str, int]
    document: str  # its name

    @property
    def elements(self) -> dict[str, Element | None]:
        """For each field, the element that the value stands in."""
        return {
            name: Element(self._database, self._ids[name]) if name in self._ids else None for name in self
        }

    def __reduce__(self) -> tuple[Any, ...]:
        # A database cannot travel, so a copy or a pickle is the plain dict.
        return dict, (dict(self),)


class Records(Sequence[Record]):
    """Iterating reads a document at a time. Asking for the length or an index reads all, and keeps them."""

    def __init__(self, database: Database, rule: Rule, documents: Sequence[str]) -> None:
        self.rule = rule
        self.fields = rule.fields
        self._database = database
        self._names = documents
        with database.read() as session:
            self._named(session)  # a wrong name is reported at once

    @property
    def document_column(self) -> str:
        """A name for a column of document names that no field has."""
        name = "document"
        while name in map(str.lower, self.fields):
            name = f"_{name}"
        return name

    def _named(self, session: Session) -> list[DocumentInfo]:
        return list(dict.fromkeys(found for name in self._names for found in find_documents(session, name)))

    def found(self, session: Session) -> Iterator[Found]:
        """The records of each document, read in this session."""
        documents = self._named(session) if self._names else possible_documents(session, self.rule)
        for document, root in read_trees(session, documents):
            yield _found(session, self.rule, Page(document, root))

    def _stream(self) -> Iterator[Record]:
        session = self._database.read()
        empty = dict.fromkeys(self.fields)
        for document, rows in session.deliver(self.found(session)):
            for row in rows:
                record = Record(empty)
                record._database, record.document, record._ids = self._database, document, {}
                for name, (text, element_id) in row.items():
                    record[name], record._ids[name] = text, element_id
                yield record

    @cached_property
    def _all(self) -> list[Record]:
        return list(self._stream())

    def __iter__(self) -> Iterator[Record]:
        # A generator, because list() asks for the length after it has asked for this.
        yield from self._all if "_all" in vars(self) else self._stream()

    def __len__(self) -> int:
        return len(self._all)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        return self._all[index]

    def __eq__(self, other: object) -> bool:
        return self._all == list(other) if isinstance(other, list | Records) else NotImplemented

    def __repr__(self) -> str:
        return repr(self._all) if self._names else f"<Records of {self.rule!r} in all documents>"
