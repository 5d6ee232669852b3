"""Path rules: where the title and the content stand in documents whose names fit a pattern."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, cast

from sgmlstore.dql.syntax.parser import parse_path
from sgmlstore.errors import Error, QueryError
from sgmlstore.ranking.cache import cache_of
from sgmlstore.snippets.settings.old_paths import as_dql
from sgmlstore.storage.database import Database
from sgmlstore.storage.session import Session
from sgmlstore.storage.settings import get_setting, set_setting
from sgmlstore.storage.state import mark_changed
from sgmlstore.storage.structure import structure_of


@dataclass(frozen=True, slots=True)
class PathRule:
    """The paths are DQL's. One that finds nothing in a document leaves the default in force there."""

    pattern: str
    title: str | None = None
    content: tuple[str, ...] = ()
    stop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for given in self.pattern, *self.paths:
            if not isinstance(given, str):
                raise Error(f"a rule's pattern and paths must be strings, not {type(given).__name__}")

    @property
    def titles(self) -> tuple[str, ...]:
        return () if self.title is None else (self.title,)

    @property
    def paths(self) -> tuple[str, ...]:
        return *self.titles, *self.content, *self.stop


class RuledElements(NamedTuple):
    """The ids of the elements that a rule's paths find in one document."""

    title: frozenset[int] = frozenset()
    content: frozenset[int] = frozenset()
    stop: frozenset[int] = frozenset()


def rules_of(session: Session) -> tuple[PathRule, ...]:
    def read() -> tuple[PathRule, ...]:
        return tuple(_restored(session, stored) for stored in get_setting(session, "snippet_rules", []))

    return cache_of(session).keep("rules", read)


def store_rules(session: Session, rules: Iterable[PathRule]) -> None:
    set_setting(session, "snippet_rules", [{**asdict(rule), "language": "dql"} for rule in rules])
    mark_changed(session)


def check_rule(session: Session, rule: PathRule) -> None:
    """A rule that DQL refuses would make every later snippet fail."""
    for path in rule.paths:
        steps = parse_path(path).steps
        if steps[0].axis not in ("bare", "top", "anywhere") or steps[-1].axis == "attribute":
            raise QueryError("a rule's path begins with a name, and ends at an element", path, 0, len(path))
        _find(session, path, 0)


def ruled_elements(session: Session, rules: tuple[PathRule, ...], document: str, root: int) -> RuledElements:
    """By the rule with the longest pattern that fits the document's name, or the last part of its name."""
    names = document, document.rpartition("/")[2]
    fitting = [rule for rule in rules if any(fnmatchcase(name, rule.pattern) for name in names)]
    if not fitting:
        return RuledElements()
    rule = max(fitting, key=lambda rule: len(rule.pattern))

    def find() -> RuledElements:
        found = (
            frozenset(element for path in paths for element in _find(session, path, root))
            for paths in (rule.titles, rule.content, rule.stop)
        )
        return RuledElements(*found)

    return cache_of(session).keep(("ruled", rule, root), find, lambda found: 70 * sum(map(len, found)))


def _find(session: Session, path: str, root: int) -> list[int]:
    from sgmlstore.dql.runner import Runner  # slow to import, and most stores have no rules

    anywhere = "" if path.lstrip().startswith("/") else "//"
    dql = f"SELECT ID({anywhere}{path.lstrip()}\n) FROM /* AS _top WHERE ID(_top) = :_root"
    # A rule is for many documents, so a name that none has is no mistake.
    runner = cache_of(session).keep(
        "lenient runner", lambda: Runner(cast("Database", session.database), True, _no_snippet)
    )
    try:
        return [element for (element,) in runner.run_in(session, dql, {"_root": root}).tuples() if element]
    except QueryError as error:
        raise QueryError(f"{error.cause}, in the path {path}") from None


def _no_snippet(*_: object) -> str:
    raise QueryError("SNIPPET() cannot stand in a rule's path")


def _restored(session: Session, stored: dict[str, Any]) -> PathRule:
    def path(written: str) -> str:
        return written if "language" in stored else as_dql(written, structure_of(session))

    title = stored["title"] and path(stored["title"])
    return PathRule(
        stored["pattern"], title, tuple(map(path, stored["content"])), tuple(map(path, stored["stop"]))
    )
