"""Loading: choose the files that need it, read them, and commit them in order, each wholly or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import Select, select

from sgmlstore.errors import ReadError
from sgmlstore.readers.events import ReadOptions
from sgmlstore.sources.finding import Target, find_sources
from sgmlstore.sources.source import Source
from sgmlstore.storage.database import Database, NoStore
from sgmlstore.storage.loading.allowance import check_name
from sgmlstore.storage.loading.fingerprints import Fingerprint, Fingerprints, content_digest
from sgmlstore.storage.loading.report import LoadReport, Progress
from sgmlstore.storage.loading.sql import is_listed, listed
from sgmlstore.storage.loading.workers import read_all
from sgmlstore.storage.tables import Tables

__all__ = ["LoadReport", "Progress", "load"]


def load(
    database: Database,
    targets: Iterable[Target],
    *,
    name: str | None = None,
    options: ReadOptions,
    progress: Callable[[Progress], object] | None = None,
) -> LoadReport:
    """Stores what is new or changed. A file that cannot be read is reported, and the others are stored."""
    check_name(name or "")
    report = LoadReport()
    listing = find_sources(targets, name, options.allow)
    sources, report.passed_over = list(listing.sources.values()), list(listing.passed_over)
    stored, fingerprints = _stored_fingerprints(database, sources), Fingerprints(options)
    unchanged = {
        source.name: stored[source.name]
        for source in sources
        if source.name in stored and _is_unchanged(fingerprints, source, stored[source.name])
    }
    known_parts = _included(sources, unchanged)
    wanted = [source for source in sources if source.name not in unchanged and source.name not in known_parts]
    sizes = {source.name: source.size for source in wanted}
    with read_all(wanted, sizes, options) as messages:
        # Imported while the workers start.
        from sgmlstore.storage.loading.transactions import Transactions

        transactions = Transactions(database, sizes, progress)
        transactions.write(messages)

    # What a file includes shows only once it has been read, which may be after its parts were stored.
    outcomes = transactions.stored
    now_stored = unchanged | {name: outcome.read.fingerprint for name, outcome in outcomes.items()}
    report.included = _included(sources, now_stored)
    transactions.remove([name for name in report.included if name in stored or name in outcomes])
    report.unchanged = [name for name in unchanged if name not in report.included]
    report.failed = listing.failed + [
        error for name, error in transactions.failed.items() if name not in report.included
    ]
    for source, outcome in outcomes.items():
        if source not in report.included:
            report.stored.append(source)
            report.documents += outcome.read.documents
            report.elements += outcome.elements
            if source in stored:
                report.replaced.append(source)
            if outcome.read.notes:
                report.notes[source] = outcome.read.notes
    return report


def _is_unchanged(fingerprints: Fingerprints, source: Source, stored: str) -> bool:
    try:
        return fingerprints.matches(source, content_digest(source), Fingerprint.parse(stored))
    except ReadError:
        return False


def _included(sources: list[Source], fingerprints: dict[str, str]) -> dict[str, str]:
    """Each source that is read as a part of another, with that one, which is itself no part."""
    names = {str(source.path): source.name for source in sources if source.path}
    contents = {
        whole: [
            names[path] for path in Fingerprint.parse(fingerprint).whole if names.get(path, whole) != whole
        ]
        for whole, fingerprint in fingerprints.items()
    }
    every_part = {part for parts in contents.values() for part in parts}
    return {part: whole for whole, parts in contents.items() if whole not in every_part for part in parts}


def _stored_fingerprints(database: Database, sources: list[Source]) -> dict[str, str]:
    try:
        with database.read() as session:
            names = listed(session, (source.name for source in sources))
            return dict(session.fetch(database.statement(_fingerprints), {"names": names}))
    except NoStore:
        return {}


def _fingerprints(tables: Tables) -> Select[Any]:
    source = tables.source.c
    return select(source.name, source.fingerprint).where(is_listed(tables, source.name, "names"))
