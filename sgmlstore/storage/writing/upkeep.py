"""What each database needs during and after a big change, to stay quick to write and to query."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING, Any

from sqlalchemy import Index, Select, select, text

from sgmlstore.errors import StoreError
from sgmlstore.storage.citus import has_citus
from sgmlstore.storage.databases.lease import Owner
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.writing.text_table import SQLITE_WORDS

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# From this many ids on, a transaction gets more memory.
BULK_IDS = 200_000
# From this many on, the indexes of values outgrow that memory.
REBUILD_IDS = 5_000_000
# PostgreSQL's statistics are gathered again after this many, or a fifth of what the store has had.
_ANALYZED_IDS = 5_000_000
# Its pending lists are emptied after this many. Doing so more often costs time, and less often, space.
_CLEANED_IDS = 600_000


def upkeep_of(session: Session) -> Upkeep:
    return SqliteUpkeep(session) if session.database.backend == "sqlite" else PostgresqlUpkeep(session)


def _ids_given_out(tables: Tables) -> Select[Any]:
    return select(tables.state.c.next_id - 1)


class Upkeep:
    def __init__(self, session: Session) -> None:
        self._session = session
        [(self.earlier,)] = session.fetch(session.database.statement(_ids_given_out))
        self._settings_before: dict[str, object] = {}
        self.added = self.removed = 0

    def note(self, added: int = 0, removed: int = 0) -> None:
        """Call this before the rows of so many ids are added or removed."""
        self.added += added
        self.removed += removed

    def clean_in_background(self) -> None:
        """Call this when the server has time for upkeep."""

    def finish(self) -> None:
        """Call this last in a transaction that went well."""

    def after_commit(self) -> None:
        """Call this once that transaction has been committed."""

    def close(self) -> None:
        """Call this however the transaction ends."""


class SqliteUpkeep(Upkeep):
    # Mapped pages would count as the process's memory. Threads help to sort for an index.
    _BULK_SETTINGS = (("cache_size", -64_000), ("mmap_size", 0), ("threads", 2))
    _IDS_PER_MERGED_PAGE = 100

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._dropped: list[Index] = []

    def note(self, added: int = 0, removed: int = 0) -> None:
        super().note(added, removed)
        run, tables = self._session.execute, self._session.database.tables
        if self.added + self.removed >= BULK_IDS and not self._settings_before:
            for name, value in self._BULK_SETTINGS:
                # A database in memory has no mmap_size.
                self._settings_before.update((name, before) for (before,) in run(f"PRAGMA {name}"))
                run(f"PRAGMA {name} = {value}")
        if not self._dropped and self._is_better_to_rebuild():
            indexes = *tables.tag.indexes, *tables.attribute.indexes
            self._dropped = [index for index in indexes if "value" in index.columns]
            for index in self._dropped:
                index.drop(self._session.connection)

    def _is_better_to_rebuild(self) -> bool:
        """Sorting all values anew is quicker than inserting many, and leaves a smaller index."""
        # A statement that the caller has left open on its connection would make DROP INDEX fail.
        return self._session.lease.owner is not Owner.CALLER and bool(
            self.added >= max(BULK_IDS, self.earlier) or self.added >= max(REBUILD_IDS, self.earlier // 4)
        )

    def finish(self) -> None:
        run, words = self._session.execute, SQLITE_WORDS
        if self._dropped:
            run("PRAGMA cache_size = -4000")  # the sorter hands its threads runs of this size
        for index in self._dropped:
            index.create(self._session.connection)
        if self.removed >= BULK_IDS:
            # FTS5 deletes by writing more; only merging gives the space back. Negative means all levels.
            pages = self.removed // self._IDS_PER_MERGED_PAGE
            run(f"INSERT INTO {words} ({words}, rank) VALUES ('merge', {-pages})")

    def close(self) -> None:
        # If this fails, so has the transaction, and its error is the one to tell.
        with suppress(*self._session.database.driver_errors):
            for name, value in self._settings_before.items():
                self._session.execute(f"PRAGMA {name} = {value}")


class PostgresqlUpkeep(Upkeep):
    """New entries of a GIN index wait in its pending list, and every search reads all of that list."""

    _BULK_SETTINGS = (("gin_pending_list_limit", "64MB"), ("work_mem", "64MB"))
    _SET = text("SELECT current_setting(:name), set_config(:name, :value, true)")

    def note(self, added: int = 0, removed: int = 0) -> None:
        super().note(added, removed)
        if self.added >= BULK_IDS and not self._settings_before:
            for name, value in self._BULK_SETTINGS:
                self._settings_before[name] = self._set(name, value)

    def finish(self) -> None:
        # The transaction may be the caller's, and go on.
        for name, value in self._settings_before.items():
            self._set(name, value)
        if self.added or self.removed:
            _clean_pending_lists(self._session)
        self._analyze(self._session)

    def _analyze(self, session: Session) -> None:
        database, tables = session.database, session.database.tables
        if self.added + self.removed > min(self.earlier // 5, _ANALYZED_IDS):
            changed = [
                tables.document,
                tables.tag,
                tables.attribute,
                tables.text,
                tables.posting,
                tables.page,
            ]
            # Citus cannot analyze a reference table in a transaction that has used it; autovacuum will.
            if not has_citus(session):
                changed += tables.source, tables.name, tables.structure, tables.vocabulary
            # Waiting for another loader's ANALYZE could be waiting for ourselves.
            session.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(map(database.quoted, changed))}")

    def _set(self, name: str, value: object) -> object:
        return self._session.connection.scalar(self._SET, {"name": name, "value": value})


class SideBySideUpkeep(PostgresqlUpkeep):
    """Does its work on other connections, so that it delays neither the load nor those who wait for its lock.

    Emptying the pending lists is a quarter of the server's work, and can use another of its cores.
    """

    def __init__(self, session: Session, begin: Callable[[], Session]) -> None:
        super().__init__(session)
        self._begin = begin
        self._cleaners: list[Thread] = []
        self._cleaned_at = 0

    def note(self, added: int = 0, removed: int = 0) -> None:
        if self.added - self._cleaned_at >= _CLEANED_IDS:
            self.clean_in_background()
        super().note(added, removed)

    def clean_in_background(self) -> None:
        self._cleaners = [thread for thread in self._cleaners if thread.is_alive()]
        if not self._cleaners:
            self._start_cleaner()

    def finish(self) -> None:
        pass

    def after_commit(self) -> None:
        # A cleaner may be waiting for a connection or a lock of the load's, so it is not joined earlier.
        self._start_cleaner()
        with self._begin() as session:
            self._analyze(session)
        for thread in self._cleaners:
            thread.join()

    def _start_cleaner(self) -> None:
        def clean() -> None:
            # If this fails, autovacuum does it later.
            with suppress(StoreError), self._begin() as session:
                _clean_pending_lists(session)

        self._cleaned_at = self.added
        self._cleaners.append(Thread(target=clean, daemon=True))
        self._cleaners[-1].start()


# Only its owner may clean an index; for other roles autovacuum does it.
_CLEAN = text(
    "SELECT gin_clean_pending_list(index.oid) FROM pg_index "
    "JOIN pg_class AS index ON index.oid = indexrelid JOIN pg_am ON pg_am.oid = index.relam "
    "WHERE indrelid = CAST(:table AS regclass) AND amname = 'gin' "
    "AND pg_has_role(index.relowner, 'USAGE')"
)


def _clean_pending_lists(session: Session) -> None:
    database, tables = session.database, session.database.tables
    for table in (tables.vocabulary, tables.text, tables.posting):
        session.connection.execute(_CLEAN, {"table": database.quoted(table)})
