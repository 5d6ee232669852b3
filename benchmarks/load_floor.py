"""A load beside its floor: the time that the database needs for the same rows, ready in memory.

python -m benchmarks.load_floor [--db URL] [--catalog FILE] PATH...

--db takes a PostgreSQL database, in which two schemas are made and dropped. The floor is measured by copying
the loaded store's rows into a new store, with the clock running only while the database takes them.
"""

import argparse
import tempfile
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from time import perf_counter

from sqlalchemy import select

from sgmlstore import Store
from sgmlstore.storage.documents.conditions import Extent
from sgmlstore.storage.writing.text_table import INDEX_ROW, index_entries, stored_terms
from sgmlstore.storage.writing.upkeep import upkeep_of
from tests.postgresql_server import administer

SCHEMAS = ("sgmlstore_floor_loaded", "sgmlstore_floor_copied")
ROWS_PER_STATEMENT = 256


class Stopwatch:
    seconds = 0.0

    @contextmanager
    def running(self):
        started = perf_counter()
        yield
        self.seconds += perf_counter() - started


def copy_on_sqlite(reading, writing, table, watch):
    marks = f"({','.join('?' * len(table.c))})"
    rows = reading.dbapi.execute(reading.database.prepare(select(table).order_by(*table.primary_key)).sql)
    while some := rows.fetchmany(ROWS_PER_STATEMENT):
        # sqlite3 binds None slowly, and SQLite stores NaN as NULL.
        values = [float("nan") if value is None else value for value in chain.from_iterable(some)]
        sql = f"INSERT OR FAIL INTO {table.name} VALUES {','.join([marks] * len(some))}"
        with watch.running():
            writing.execute(sql, values)


def index_on_sqlite(reading, writing, watch):
    words = reading.execute("SELECT id, word FROM sgmlstore_vocabulary")
    with watch.running():
        writing.dbapi.executemany("INSERT INTO sgmlstore_trigrams (rowid, word) VALUES (?, ?)", words)
    for ids, terms in stored_terms(reading, Extent(0, 0, 0, 2**62)):
        rows = list(index_entries(ids, terms))
        with watch.running():
            writing.dbapi.executemany(INDEX_ROW, rows)


def copy_on_postgresql(reading, writing, table, watch):
    columns = ", ".join(f'"{name}"' for name in table.c.keys())  # noqa: SIM118
    sql = f"COPY (SELECT {columns} FROM {SCHEMAS[0]}.{table.name}) TO STDOUT (FORMAT binary)"
    with reading.dbapi.cursor().copy(sql) as rows:
        data = b"".join(map(bytes, rows))
    sql = f"COPY {SCHEMAS[1]}.{table.name} ({columns}) FROM STDIN (FORMAT binary)"
    with watch.running(), writing.dbapi.cursor().copy(sql) as copy:
        copy.write(data)


def floor(loaded, empty):
    watch, tables = Stopwatch(), empty.database.tables
    on_sqlite = empty.database.backend == "sqlite"
    with loaded.database.read() as reading, empty.database.write(create=True) as writing:
        upkeep = upkeep_of(writing)
        upkeep.note(added=max(document.last_id for document in loaded.documents()))
        for table in tables.metadata.sorted_tables:
            if table is not tables.state:
                (copy_on_sqlite if on_sqlite else copy_on_postgresql)(reading, writing, table, watch)
        if on_sqlite:
            index_on_sqlite(reading, writing, watch)
        started = perf_counter()
        upkeep.finish()
    return watch.seconds + perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--db")
    parser.add_argument("--catalog", action="append", default=[])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        loaded, empty = (
            Store(options.db, schema=name) if options.db else Store(Path(folder, name)) for name in SCHEMAS
        )
        try:
            with loaded, empty:
                started = perf_counter()
                loaded.load(*options.paths, catalog=options.catalog)
                seconds, least = perf_counter() - started, floor(loaded, empty)
        finally:
            if options.db:
                administer(options.db, f"DROP SCHEMA IF EXISTS {', '.join(SCHEMAS)} CASCADE")
    print(f"load {seconds:.2f} s, floor {least:.2f} s: {seconds / least:.2f} times the floor")


if __name__ == "__main__":
    main()
