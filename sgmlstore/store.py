"""`Store`, the public interface, with a method for each thing that users do.

Each method imports what it needs when it is called, so that a short program starts quickly.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, Self

from sgmlstore.errors import Error, LoadError
from sgmlstore.storage.database import Database

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection, Engine, Subquery

    from sgmlstore.chunks import Chunk
    from sgmlstore.dql.runner import ElementForm, Explanation, Parameters, Runner
    from sgmlstore.extraction.api import Records, Rule, Rules
    from sgmlstore.readers.options import Syntax
    from sgmlstore.results.result import Result
    from sgmlstore.results.tables import IfExists
    from sgmlstore.search import ConcordanceLine, Hits
    from sgmlstore.snippets.api import SearchSettings, Snippet
    from sgmlstore.storage.documents.lookup import StoredDocument
    from sgmlstore.storage.elements.element import Element
    from sgmlstore.storage.loading.load import LoadReport
    from sgmlstore.storage.structure import Structure

Path = str | os.PathLike[str]


class Store:
    """Documents in a database: a file, a SQLAlchemy URL, or an application's Engine or Connection.

    With `missing="null"`, a name that occurs in no document gives NULL instead of an error.
    `timeout` is the seconds that a query may take.
    """

    def __init__(
        self,
        target: Path | URL | Engine | Connection | None = None,
        *,
        schema: str | None = None,
        missing: Literal["error", "null"] = "error",
        timeout: float | None = None,
    ) -> None:
        _check_choice("missing", missing, "error", "null")
        self.database = Database(target, schema=schema)
        self.missing = missing
        self.timeout = _checked_timeout(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def load(
        self,
        *sources: Path | bytes | BinaryIO | Iterable[Path],
        name: str | None = None,
        syntax: Syntax | None = None,
        encoding: str | None = None,
        catalog: Path | Iterable[Path] = (),
        include: str | Iterable[str] = (),
        allow: Path | Iterable[Path] = (),
        xinclude: bool = False,
        strict: bool = False,
        no_dtd: bool = False,
        meta: Mapping[str, object] | None = None,
        prune: bool = False,
        roles: Mapping[str, str] | None = None,
        progress: Callable[..., None] | None = None,
    ) -> LoadReport:
        """Store files, folders, globs, archives, bytes or file objects, replacing what changed.

        If some fail, the others are stored and a `LoadError` carries the report.
        """
        from sgmlstore.readers.options import ReadOptions
        from sgmlstore.storage.loading.load import load

        if syntax is not None:
            _check_choice("syntax", syntax, "sgml", "xml", "html")
        options = ReadOptions(
            syntax,
            encoding,
            _strings(catalog),
            _strings(include),
            _strings(allow),
            xinclude,
            strict,
            no_dtd=no_dtd,
        )
        targets = [target for source in sources for target in _one_or_many(source)]
        name = None if name is None else _string(name)
        report = load(
            self.database,
            targets,
            name=name,
            options=options,
            meta=meta,
            prune=prune,
            roles=roles,
            progress=progress,
        )
        if report.failed:
            raise LoadError("\n".join(map(str, report.failed)), report)
        return report

    def query(
        self,
        dql: str,
        params: Parameters = None,
        *,
        timeout: float | None = None,
        elements: ElementForm = "element",
        keep_empty: bool = False,
    ) -> Result:
        """Run a DQL query. Its rows stream.

        `elements` gives element columns as Elements, their "text" or their "markup".
        `keep_empty` keeps the rows in which every selected element is missing.
        """
        # The command line passes "auto", which gives markup for a single column and otherwise text.
        if elements != "auto":
            _check_choice("elements", elements, "element", "text", "markup")
        seconds = self.timeout if timeout is None else _checked_timeout(timeout)
        return self._runner.run(dql, params, seconds, elements, keep_empty)

    def write_table(self, result: Result, table: str, *, if_exists: IfExists = "fail") -> int:
        """Write a result's rows to an ordinary, typed table, all or none, and give their number."""
        from sgmlstore.results.tables import write_result

        return write_result(self.database, result, table, if_exists)

    def explain(self, dql: str, params: Parameters = None) -> Explanation:
        """Where each name of a query meets the others, with the plan and the SQL."""
        return self._runner.explain(dql, params)

    def select(self, dql: str, params: Parameters = None, *, name: str | None = None) -> Subquery:
        """A query as a SQLAlchemy selectable, to join with the application's tables in the same database."""
        from sgmlstore.dql.selectable import selectable

        return selectable(self._runner, dql, params, name)

    def structure(self) -> Structure:
        """The tree of element names, with counts and attributes."""
        from sgmlstore.storage.structure import read_structure

        with self.database.read() as session:
            return read_structure(session)

    def documents(self) -> list[StoredDocument]:
        """The stored documents with their metadata, in load order."""
        from sgmlstore.storage.documents.lookup import documents_with_metadata

        with self.database.read() as session:
            return documents_with_metadata(session)

    def element(self, id: int) -> Element:
        """The element with this id."""
        from sgmlstore.storage.elements.element import get_element

        return get_element(self.database, id)

    def export(self, document: Path, *, xml: bool = False) -> str:
        """A document's markup, in its own syntax or as well-formed XML."""
        return "".join(self.export_chunks(document, xml=xml))

    def export_chunks(self, document: Path, *, xml: bool = False) -> Iterator[str]:
        """`export`, a piece at a time."""
        from sgmlstore.storage.documents.lookup import find_documents
        from sgmlstore.storage.exporting.markup import export_all

        name, session = _string(document), self.database.read()
        return session.deliver(export_all(session, find_documents(session, name), xml))

    def export_to(
        self, folder: Path, *documents: Path | Iterable[Path], xml: bool = False, overwrite: bool = False
    ) -> dict[str, str]:
        """Write these documents, or all, as files under a folder. Gives each one's name with its file."""
        from sgmlstore.storage.exporting.folder import export_to

        return export_to(self.database, _string(folder), _chosen(documents), xml=xml, overwrite=overwrite)

    def copy_to(self, target: Path | URL | Engine | Connection, *, schema: str | None = None) -> int:
        """Copy the whole store into another database, and give the number of documents."""
        from sgmlstore.storage.maintenance.transfer import copy_store

        with Store(target, schema=schema) as other:
            return copy_store(self.database, other.database)

    def delete(self, *documents: Path | Iterable[Path]) -> list[str]:
        """Delete documents by name, folder or glob, and give their names: all of them, or none."""
        from sgmlstore.storage.loading.delete import delete

        return delete(self.database, _strings(*documents))

    def check(self) -> list[str]:
        """The problems in the tables and the index. The list is empty for a sound store."""
        from sgmlstore.storage.maintenance.check import check

        return check(self.database)

    def search(
        self,
        words: str,
        *,
        within: str | None = None,
        where: str | None = None,
        params: Parameters = None,
        facets: str | Iterable[str] = (),
        plain: bool = False,
        exact: bool = False,
        limit: int = 10,
        offset: int = 0,
        total: bool = True,
        length: int | None = None,
        entities: Any = None,
    ) -> Hits:
        """The elements named `within`, or else the documents, that best match, each with a snippet.

        `where` is a DQL condition on them, and each facet a DQL value to count them by.
        """
        from sgmlstore.search import search

        return search(
            self.database,
            lambda: self._runner,
            words,
            within=within,
            where=where,
            params=params,
            facets=facets,
            plain=plain,
            exact=exact,
            limit=limit,
            offset=offset,
            total=total,
            length=length,
            entities=entities,
            timeout=self.timeout,
        )

    def concordance(
        self,
        words: str,
        *,
        within: str | None = None,
        where: str | None = None,
        params: Parameters = None,
        width: int = 40,
        plain: bool = False,
        exact: bool = False,
        limit: int | None = None,
    ) -> list[ConcordanceLine]:
        """A line for each occurrence of the words, with `width` characters of text on each side."""
        from sgmlstore.search import concordance

        return concordance(
            self.database,
            lambda: self._runner,
            words,
            within=within,
            where=where,
            params=params,
            width=width,
            plain=plain,
            exact=exact,
            limit=limit,
            timeout=self.timeout,
        )

    def snippet(
        self,
        target: Path | int | Element,
        query: str,
        *,
        length: int | None = None,
        entities: Any = None,
        save: bool = False,
    ) -> Snippet:
        """The parts of a document or element that best answer a query, within `length` characters."""
        from sgmlstore.snippets.api import snippet

        return snippet(self.database, target, query, length=length, entities=entities, save=save)

    def chunks(
        self,
        *documents: Path | Iterable[Path],
        length: int = 1500,
        where: str | None = None,
        params: Parameters = None,
    ) -> Iterator[Chunk]:
        """These documents, or all, as pieces of Markdown of at most `length` characters. They stream.

        `where` is a DQL condition on a document's top element.
        """
        from sgmlstore.chunks import chunks

        return chunks(self._runner, _chosen(documents), length, where, params)

    @cached_property
    def search_settings(self) -> SearchSettings:
        """The stemming language, related words, snippet weights and rules, and saved snippets."""
        from sgmlstore.snippets.api import SearchSettings

        return SearchSettings(self.database)

    def learn(
        self,
        document: Path,
        examples: Sequence[Mapping[str, Any]],
        *,
        name: str | None = None,
        wrong: Sequence[Mapping[str, Any]] = (),
    ) -> Rule:
        """A rule that extracts every record like the examples. With a `name`, it is saved."""
        from sgmlstore.extraction.api import learn

        return learn(self.database, _string(document), examples, name=name, wrong=wrong)

    def extract(self, rule: Rule | str, *documents: Path | Iterable[Path]) -> Records:
        """The records that a rule finds in these documents, or in all."""
        from sgmlstore.extraction.api import extract

        return extract(self.database, rule, _chosen(documents))

    @cached_property
    def rules(self) -> Rules:
        """The saved extraction rules."""
        from sgmlstore.extraction.api import Rules

        return Rules(self.database)

    @cached_property
    def _runner(self) -> Runner:
        from sgmlstore.dql.runner import Runner

        return Runner(self.database, missing_is_null=self.missing == "null", snippet=_snippet_text)


def _snippet_text(session: Any, element: int, query: str, length: int | None) -> str:
    from sgmlstore.snippets.api import snippet_of

    return snippet_of(session, element, query, length).text


def _check_choice(argument: str, given: object, *choices: str) -> None:
    if given not in choices:
        *others, last = map(repr, choices)
        raise Error(f"{argument} must be {', '.join(others)} or {last}, not {given!r}")


def _checked_timeout(seconds: float | None) -> float | None:
    if seconds is None or (isinstance(seconds, Real) and seconds >= 0):
        return seconds
    raise Error(f"timeout must be a number of seconds, not {seconds!r}")


def _chosen(documents: tuple[Path | Iterable[Path], ...]) -> tuple[str, ...] | None:
    """The names in a `*documents` argument. None, for no argument, means all; an empty list means none."""
    return _strings(*documents) if documents else None


def _one_or_many(given: Any) -> list[Any]:
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes | bytearray | memoryview)
    # A file object and a named tuple are iterable too, but each is one argument.
    is_one = hasattr(given, "read") or hasattr(given, "_fields")
    return list(given) if many and not is_one else [given]


def _strings(*given: Path | Iterable[Path]) -> tuple[str, ...]:
    return tuple(_string(each) for group in given for each in _one_or_many(group))


def _string(given: Path) -> str:
    if not isinstance(given, str | os.PathLike):
        raise Error(f"expected a name or a path, not {type(given).__name__}")
    return os.fspath(given)
