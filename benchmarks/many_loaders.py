"""Several loaders at once on PostgreSQL or Citus, and how long they hold the writers' lock.

python -m benchmarks.many_loaders URL FOLDER [--loaders 1 2 4] [--every N]

The folder's files, or every Nth, are dealt out to the loaders. Each run uses a schema that it then drops.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter

from sgmlstore import Store
from sgmlstore.storage.session import Session
from tests.postgresql_server import administer

SCHEMA = "sgmlstore_many_loaders"


def load(url, files):
    """The seconds that the load took, and those for which it held the lock."""
    taken, held = {}, []
    take_lock, end = Session.take_lock, Session.__exit__

    def timed_take_lock(session):
        take_lock(session)
        taken.setdefault(session, perf_counter())

    def timed_end(session, *error):
        end(session, *error)
        if session in taken:
            held.append(perf_counter() - taken.pop(session))

    Session.take_lock, Session.__exit__ = timed_take_lock, timed_end
    with Store(url, schema=SCHEMA) as store:
        started = perf_counter()
        store.load(*files)
        return perf_counter() - started, sum(held)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--loaders", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--every", type=int, default=1)
    options = parser.parse_args()
    files = sorted(path for path in options.folder.rglob("*") if path.is_file())[:: options.every]
    print(f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
    for count in options.loaders:
        try:
            with Store(options.url, schema=SCHEMA) as store:
                store.load(b"<first/>", name="first.xml")
            with ProcessPoolExecutor(count) as pool:
                times = list(pool.map(partial(load, options.url), [files[n::count] for n in range(count)]))
        finally:
            administer(options.url, f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE")
        seconds, held = zip(*times, strict=True)
        print(f"{count} at once: {max(seconds):.1f} s, {sum(held) / sum(seconds):.1%} of it under the lock")


if __name__ == "__main__":
    main()
