"""The settings of search and snippets, which live in the store."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from sgmlstore.errors import Error, NotFound, ReadError
from sgmlstore.ranking.languages import languages
from sgmlstore.ranking.settings import Weights, language_of, weights_of
from sgmlstore.ranking.synonyms import all_synonyms, parse_synonyms, store_synonyms
from sgmlstore.snippets.settings.rules import PathRule, check_rule, rules_of, store_rules
from sgmlstore.snippets.settings.saved import SavedSnippet, forget_snippets, saved_snippets
from sgmlstore.storage.database import Database
from sgmlstore.storage.settings import set_setting
from sgmlstore.storage.state import mark_changed


def _paths(given: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


class SearchSettings:
    """Every change takes effect at once, for all users of the store; nothing has to be indexed again."""

    __slots__ = ("_database",)

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def language(self) -> str:
        """The language of the stemmer and the stop words, or `none`."""
        with self._database.read() as session:
            return language_of(session)

    @language.setter
    def language(self, language: str) -> None:
        if language not in languages():
            raise Error(f"there is no stemmer for {language!r}; the languages are {', '.join(languages())}")
        with self._database.write() as session:
            set_setting(session, "language", language)
            mark_changed(session)

    @property
    def weights(self) -> Weights:
        with self._database.read() as session:
            return weights_of(session)

    def set_weights(
        self, *, query: float | None = None, related: float | None = None, entity: float | None = None
    ) -> None:
        """Change what query words, related words and entities count for."""
        given = {"query": query, "related": related, "entity": entity}
        with self._database.write() as session:
            changes = {name: weight for name, weight in given.items() if weight is not None}
            set_setting(session, "snippet_weights", asdict(replace(weights_of(session), **changes)))
            mark_changed(session)

    @property
    def rules(self) -> list[PathRule]:
        with self._database.read() as session:
            return list(rules_of(session))

    def set_rule(
        self,
        pattern: str,
        *,
        title: str | None = None,
        content: str | Iterable[str] = (),
        stop: str | Iterable[str] = (),
    ) -> None:
        """Say where the title, the content and more stop elements are, in documents named like `pattern`."""
        rule = PathRule(pattern, title, _paths(content), _paths(stop))
        with self._database.write() as session:
            check_rule(session, rule)
            store_rules(session, {each.pattern: each for each in [*rules_of(session), rule]}.values())

    def remove_rule(self, pattern: str) -> None:
        with self._database.write() as session:
            rules = {each.pattern: each for each in rules_of(session)}
            if rules.pop(pattern, None) is None:
                raise NotFound(f"there is no snippet rule for {pattern!r}")
            store_rules(session, rules.values())

    @property
    def synonyms(self) -> list[tuple[str, str]]:
        """Each word or phrase with one that it suggests."""
        with self._database.read() as session:
            return all_synonyms(session)

    def import_synonyms(
        self, source: str | os.PathLike[str] | Iterable[str], *, replace: bool = False
    ) -> int:
        """Add the related words of a Solr synonyms file, or of its lines; gives the number of pairs in it."""
        if isinstance(source, str | os.PathLike):
            pairs = set(parse_synonyms(_lines_of(Path(source)), os.fspath(source)))
        else:
            pairs = set(parse_synonyms(source))
        with self._database.write() as session:
            store_synonyms(session, pairs, replace)
            mark_changed(session)
        return len(pairs)

    def clear_synonyms(self) -> None:
        self.import_synonyms((), replace=True)

    def saved_snippets(
        self, document: str | os.PathLike[str] | None = None, query: str | None = None
    ) -> list[SavedSnippet]:
        """What `snippet(..., save=True)` kept: all, or only those of a document, a query or both."""
        with self._database.read() as session:
            return saved_snippets(session, document, query)

    def forget_snippets(
        self, document: str | os.PathLike[str] | None = None, query: str | None = None
    ) -> int:
        """Delete the saved snippets that `saved_snippets` would give, and count them."""
        with self._database.write() as session:
            return forget_snippets(session, document, query)


def _lines_of(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise ReadError(error.strerror or str(error), str(path)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ReadError("a synonyms file must be in UTF-8", str(path), line) from None
