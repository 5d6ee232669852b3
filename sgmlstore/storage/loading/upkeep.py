"""What each database needs during and after a big change, to stay quick to write and to query."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import Index, text

from sgmlstore.storage.loading.word_index import SQLITE_WORDS

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# From this many events on, a transaction gets more memory.
BULK_EVENTS = 200_000
# From this many on, the indexes of values outgrow that memory, and sorting anew beats inserting.
REBUILD_EVENTS = 5_000_000


def upkeep_of(session: Session, earlier_events: int) -> SqliteUpkeep | PostgresqlUpkeep:
    """`earlier_events` is how many the store has ever been given."""
    kind = SqliteUpkeep if session.database.backend == "sqlite" else PostgresqlUpkeep
    return kind(session, earlier_events)


class _Upkeep:
    def __init__(self, session: Session, earlier_events: int) -> None:
        self._session, self._earlier_events = session, earlier_events
        self._settings_before: dict[str, object] = {}
        self.added_events = self.removed_events = 0


class SqliteUpkeep(_Upkeep):
    # Mapped pages would count as the process's memory.
    _BULK_SETTINGS = (("cache_size", -64_000), ("mmap_size", 0))
    _EVENTS_PER_MERGED_PAGE = 100

    def __init__(self, session: Session, earlier_events: int) -> None:
        super().__init__(session, earlier_events)
        self._dropped: list[Index] = []

    def adapt(self) -> None:
        run, tables = self._session.link.run, self._session.database.tables
        if self.added_events + self.removed_events >= BULK_EVENTS and not self._settings_before:
            for name, value in self._BULK_SETTINGS:
                # A database in memory has no mmap_size.
                self._settings_before.update((name, before) for (before,) in run(f"PRAGMA {name}"))
                run(f"PRAGMA {name} = {value}")
        if self.added_events >= max(REBUILD_EVENTS, self._earlier_events // 4) and not self._dropped:
            self._dropped = [*tables.tag.indexes, *tables.attribute.indexes]
            for index in self._dropped:
                index.drop(self._session.connection)

    def finish(self) -> None:
        run, words = self._session.link.run, SQLITE_WORDS.name
        if self._dropped:
            run("PRAGMA cache_size = -32000")  # the sorter takes as much again
        for index in self._dropped:
            index.create(self._session.connection)
        if self.removed_events >= BULK_EVENTS:
            # FTS5 deletes by writing more; only merging gives the space back. Negative means all levels.
            pages = self.removed_events // self._EVENTS_PER_MERGED_PAGE
            run(f"INSERT INTO {words} ({words}, rank) VALUES ('merge', {-pages})")

    def close(self) -> None:
        # If this fails, so has the transaction, and its error is the one to tell.
        with suppress(*self._session.database.driver_errors):
            for name, value in self._settings_before.items():
                self._session.link.run(f"PRAGMA {name} = {value}")


class PostgresqlUpkeep(_Upkeep):
    _BULK_SETTINGS = (("gin_pending_list_limit", "64MB"), ("work_mem", "64MB"))
    _SET = text("SELECT current_setting(:name), set_config(:name, :value, true)")
    # Only its owner may clean an index; for other roles autovacuum does it.
    _CLEAN = text(
        "SELECT gin_clean_pending_list(index.oid) FROM pg_index "
        "JOIN pg_class AS index ON index.oid = indexrelid JOIN pg_am ON pg_am.oid = index.relam "
        "WHERE indrelid = CAST(:table AS regclass) AND amname = 'gin' "
        "AND pg_has_role(index.relowner, 'USAGE')"
    )

    def adapt(self) -> None:
        if self.added_events >= BULK_EVENTS and not self._settings_before:
            for name, value in self._BULK_SETTINGS:
                self._settings_before[name] = self._set(name, value)

    def finish(self) -> None:
        from sgmlstore.storage.citus import has_citus
        from sgmlstore.storage.postgresql import spelt_name

        connection, tables = self._session.connection, self._session.database.tables
        if self.added_events:
            # Every search reads the whole pending list.
            for table in (tables.text, tables.vocabulary):
                connection.execute(self._CLEAN, {"table": spelt_name(connection, table)})
        if self.added_events + self.removed_events > self._earlier_events // 5:
            changed = [tables.document, tables.tag, tables.attribute, tables.text, tables.page]
            # Citus cannot analyze a reference table in a transaction that has used it; autovacuum will.
            if not has_citus(self._session):
                changed += tables.source, tables.name, tables.structure, tables.vocabulary
            names = ", ".join(spelt_name(connection, table) for table in changed)
            connection.exec_driver_sql(f"ANALYZE {names}".replace("%", "%%"))
        # The transaction may be the caller's, and go on.
        for name, value in self._settings_before.items():
            self._set(name, value)

    def close(self) -> None:
        """Undoing the transaction takes the settings back."""

    def _set(self, name: str, value: object) -> object:
        return self._session.connection.scalar(self._SET, {"name": name, "value": value})
