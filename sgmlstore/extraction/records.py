"""The records that `extract` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, overload

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.candidates import possible_documents
from sgmlstore.extraction.pages.page import read_pages
from sgmlstore.extraction.rules.lines import regroup
from sgmlstore.extraction.rules.matching import FoundRecord, match
from sgmlstore.extraction.rules.rule import Rule
from sgmlstore.results import tables
from sgmlstore.results.columns import typed_columns
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents.lookup import DocumentInfo, find_documents
from sgmlstore.storage.elements.element import Element
from sgmlstore.storage.session import Session


class RecordData(NamedTuple):
    """A record without its database, so that it can wait in a temporary file while a result is read ahead."""

    document: str
    texts: Mapping[str, str | None]
    element_ids: Mapping[str, int]

    @classmethod
    def of(cls, found: FoundRecord, fields: Sequence[str]) -> RecordData:
        ids = {name: found.page.stored_ids(value.holder).start for name, value in found.values.items()}
        return cls(found.page.document.name, {name: found.text(name) for name in fields}, ids)


class Record(dict[str, str | None]):
    """A dict of each field's text, or None. `document` is the name of the document that it is from."""

    __slots__ = ("_database", "_ids", "document")

    def __init__(self, database: Database, data: RecordData) -> None:
        super().__init__(data.texts)
        self._database, self._ids, self.document = database, data.element_ids, data.document

    @property
    def elements(self) -> dict[str, Element | None]:
        """For each field, the element that the value stands in."""
        return {
            name: Element(self._database, self._ids[name]) if name in self._ids else None for name in self
        }

    def __reduce__(self) -> tuple[Any, ...]:
        # A database connection cannot be pickled, so a copy or a pickle is the plain dict.
        return dict, (dict(self),)


class Records(Sequence[Record]):
    """Iterating reads a document at a time. Asking for the length or an index reads all, and keeps them."""

    def __init__(self, database: Database, rule: Rule, documents: Sequence[str] | None) -> None:
        self.rule = rule
        self.fields = rule.fields
        self._database = database
        self._names = documents
        with database.read() as session:
            self._named(session, documents or ())  # a wrong name is reported at once

    @property
    def document_column(self) -> str:
        """A name for a column of document names that no field has."""
        name = "document"
        while name in map(str.lower, self.fields):
            name = f"_{name}"
        return name

    @staticmethod
    def _named(session: Session, names: Sequence[str]) -> list[DocumentInfo]:
        return list(dict.fromkeys(found for name in names for found in find_documents(session, name)))

    def _read(self, session: Session) -> Iterator[list[RecordData]]:
        """The records of each document."""
        names = self._names
        documents = possible_documents(session, self.rule) if names is None else self._named(session, names)
        for stored in read_pages(session, documents):
            page = regroup(session, stored, self.rule.regrouping)
            matches = match(self.rule, page)
            page.dismantle()
            yield [RecordData.of(it, self.fields) for it in matches]

    def _stream(self) -> Iterator[Record]:
        session = self._database.read()
        for records in session.deliver(self._read(session)):
            yield from (Record(self._database, data) for data in records)

    def write_table(self, session: Session, name: str, if_exists: tables.IfExists) -> int:
        columns = [self.document_column, *self.fields]
        rows = ((it.document, *it.texts.values()) for records in self._read(session) for it in records)
        try:
            typed = typed_columns(["text"] * len(columns), rows)
            return tables.write_table(session, name, columns, *typed, if_exists)
        except tables.TableError as error:
            raise ExtractionError(str(error)) from None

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
        return f"<Records of {self.rule!r} in all documents>" if self._names is None else repr(self._all)
