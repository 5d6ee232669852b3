"""A load from start to end: find the files, compare them with the store, store what changed, and report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping

from sgmlstore.errors import Error, ReadError
from sgmlstore.readers.options import ReadOptions
from sgmlstore.sources.finding import Target, find_sources
from sgmlstore.sources.listing import Listing
from sgmlstore.sources.source import Source, printable
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents.metadata import Changes, change_metadata, checked_changes, would_change
from sgmlstore.storage.loading.comparison import Rename, compare
from sgmlstore.storage.loading.delete import delete_sources
from sgmlstore.storage.loading.fingerprints import Fingerprint, Fingerprints
from sgmlstore.storage.loading.name_clashes import NameClash, check_names
from sgmlstore.storage.loading.report import LoadReport, Progress
from sgmlstore.storage.loading.stored_sources import StoredSource, move_source, read_sources
from sgmlstore.storage.loading.transactions import Outcome, store_sources
from sgmlstore.storage.session import Session
from sgmlstore.storage.shredding.limits import check_name
from sgmlstore.storage.state import mark_changed
from sgmlstore.text.roles import parse_role

__all__ = ["LoadReport", "Progress", "load"]


def load(
    database: Database,
    targets: Iterable[Target],
    *,
    name: str | None = None,
    options: ReadOptions,
    meta: Mapping[str, object] | None = None,
    prune: bool = False,
    roles: Mapping[str, str] | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> LoadReport:
    """Stores what is new or changed. A file that cannot be read is reported, and the others are stored."""
    check_name(name or "")
    changes = checked_changes(meta)
    for role in (roles or {}).values():
        parse_role(role)
    for folder in options.allow:
        if not os.path.isdir(folder):
            raise Error(f"the folder to allow does not exist, or is not a folder: {folder}")
    with find_sources(targets, name, options.allow) as listing:
        return _Load(database, listing, options, changes, roles or {}, progress).run(prune)


class _Load:
    def __init__(
        self,
        database: Database,
        listing: Listing,
        options: ReadOptions,
        meta: Changes,
        roles: Mapping[str, str],
        progress: Callable[[Progress], object] | None,
    ) -> None:
        self._database, self._listing, self._options = database, listing, options
        self._meta, self._roles, self._progress = meta, roles, progress
        self._plan = compare(database, listing, Fingerprints(options, roles), with_metadata=bool(meta))
        self._report = LoadReport(passed_over=list(listing.passed_over), why_passed_over=listing.passed_over)
        self._refused: dict[str, ReadError] = {}

    def run(self, prune: bool) -> LoadReport:
        plan, report = self._plan, self._report
        self._update_without_reading()
        skipped = {*plan.unchanged, *self._refused, *self._parts(plan.unchanged)}
        wanted = [source for name, source in self._listing.sources.items() if name not in skipped]
        outcome = self._store(wanted)
        read = {name: Fingerprint.parse(stored.read.fingerprint) for name, stored in outcome.stored.items()}
        # What a file includes shows only once it has been read, which may be after its parts were stored.
        report.included = self._parts(plan.unchanged | read)
        # A file that failed stays as it was stored, so its parts are not added beside it.
        for part, whole in self._parts(plan.old_fingerprints(outcome.failed)).items():
            if not self._was_stored(part):
                report.included.setdefault(part, whole)
        self._delete([name for name in report.included if self._was_stored(name) or name in read], prune)
        self._complete_report(outcome, read)
        return report

    def _was_stored(self, name: str) -> bool:
        return name in self._plan.stored or name in self._plan.renames

    def _complete_report(self, outcome: Outcome, read: dict[str, Fingerprint]) -> None:
        report = self._report
        already_reported = {*report.included, *report.renamed.values()}
        report.unchanged = [name for name in self._plan.unchanged if name not in already_reported]
        failed = outcome.failed | self._refused
        report.failed = [
            *self._listing.failed,
            *(failed[name] for name in failed if name not in report.included),
        ]
        for name, stored in outcome.stored.items():
            if name in report.included:
                continue
            report.stored.append(name)
            report.documents += stored.read.documents
            report.elements += stored.elements
            if self._was_stored(name):
                report.replaced.append(name)
            if stored.read.notes:
                report.notes[name] = stored.read.notes
            if pulled_in := read[name].pulled_in_paths:
                report.pulled_in[name] = list(map(printable, pulled_in))

    def _update_without_reading(self) -> None:
        """Renames what has moved, and gives unchanged files their new metadata, in one transaction."""
        plan = self._plan
        while True:
            with_new_metadata = [
                name
                for name in plan.unchanged
                if would_change(plan.metadata.get(plan.stored_name(name), {}), self._meta)
            ]
            if not plan.renames and not with_new_metadata:
                return
            try:
                with self._write() as session:
                    self._forget_what_others_changed(session, {*plan.renames, *with_new_metadata})
                    renamed = _move_all(session, list(plan.renames.values()))
                    with_new_metadata = [name for name in with_new_metadata if name in plan.unchanged]
                    change_metadata(session, with_new_metadata, self._meta)
                    mark_changed(session)
            except NameClash as clash:
                self._refused |= clash.refused
                for name in clash.refused:
                    plan.forget(name)
            else:
                self._report.renamed, self._report.meta_changed = renamed, with_new_metadata
                return

    def _forget_what_others_changed(self, session: Session, names: set[str]) -> None:
        """Another writer may have been here since the comparison. What it touched is simply read again."""
        plan = self._plan
        expected = {
            name: plan.renames[name].old if name in plan.renames else plan.stored[name] for name in names
        }
        current = read_sources(session, {old.name for old in expected.values()})
        for name, old in expected.items():
            if current.get(old.name) != old:
                plan.forget(name)

    def _store(self, sources: list[Source]) -> Outcome:
        def before_commit(session: Session, names: list[str]) -> None:
            check_names(session, names)
            change_metadata(session, names, self._meta)

        outcome = Outcome()
        while True:
            try:
                store_sources(
                    self._database,
                    sources,
                    self._options,
                    roles=self._roles,
                    progress=self._progress,
                    before_commit=before_commit,
                    outcome=outcome,
                    has_store=self._plan.has_store,
                )
            except NameClash as clash:
                self._refused |= clash.refused
                done = {*outcome.stored, *outcome.failed, *self._refused}
                sources = [source for source in sources if source.name not in done]
            else:
                return outcome

    def _delete(self, parts: list[str], prune: bool) -> None:
        """Deletes the files that turned out to be parts of others, and with `prune` those that have gone."""
        plan, report = self._plan, self._report
        gone = [name for name in plan.vanished if prune and name in plan.prunable]
        if parts or gone:
            with self._write() as session:
                current = read_sources(session, gone)
                report.pruned = [name for name in gone if self._is_still_gone(name, current.get(name))]
                delete_sources(session, parts + report.pruned)
        report.missing = [name for name in plan.vanished if not (prune and name in plan.prunable)]

    def _is_still_gone(self, name: str, stored_now: StoredSource | None) -> bool:
        """During a long load the file may have come back, or another loader may have stored it anew."""
        old = self._plan.vanished[name]
        return stored_now == old and self._listing.has_gone(old.location or name)

    def _parts(self, fingerprints: dict[str, Fingerprint]) -> dict[str, str]:
        """Maps each source that another one includes, such as a chapter, to the outermost including file."""
        names = {str(source.file): name for name, source in self._listing.sources.items() if source.file}
        contents = {
            whole: [names[path] for path in fingerprint.whole if names.get(path, whole) != whole]
            for whole, fingerprint in fingerprints.items()
        }
        every_part = {part for parts in contents.values() for part in parts}
        return {part: whole for whole, parts in contents.items() if whole not in every_part for part in parts}

    def _write(self) -> Session:
        progress = self._progress
        return self._database.write(on_wait=progress and (lambda: progress(Progress(waiting=True))))


def _move_all(session: Session, renames: list[Rename]) -> dict[str, str]:
    """Gives the old name of each source that was renamed, with the new one."""
    renamed = {old.name: new.name for old, new in renames if old.name != new.name}
    # A file may have been moved over another one.
    if overwritten := list(read_sources(session, renamed.values())):
        delete_sources(session, overwritten)
    for old, new in renames:
        move_source(session, old, new)
    check_names(session, list(renamed.values()))
    return renamed
