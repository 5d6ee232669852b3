"""Processes and threads that load, replace, delete, query, search, fork and are interrupted, all at once.

Each worker changes only files of its own, and writes to a journal what it did and saw, and when. The journals
are then held against each other. For a long run:

    python -m tests.storage.soak URL FOLDER SEED ROUNDS
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf
from pathlib import Path
from time import monotonic

from sgmlstore import NotFound, Store, StoreError

ABSENT = 0
# The number of threads in each process. Forking beside other threads is unsafe in any program.
PROCESSES = (3, 1, 1)
ITEMS = "SELECT DOCUMENT(item), item FROM item"
MANY_ROWS = "SELECT one, two FROM grid"


def is_interrupted(work, after, again_every=0.0, times=1):
    """Calls `work`, and raises KeyboardInterrupt wherever it is after so many seconds."""

    def interrupt(*_):
        nonlocal times
        if times > 0:
            times -= 1
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, after + 1e-6, again_every)
            work()
        finally:
            times = 0
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)
    except BaseException as error:
        # At some points SQLAlchemy and psycopg raise an error of their own as they clean up after it.
        while error and not isinstance(error, KeyboardInterrupt):
            error = error.__context__
        if error is None:
            raise
        return True
    return False


def items_of(name, version):
    return [f"{name} v{version} w{name}x{version}x{number}" for number in range(1 + version % 7)]


def markup_of(name, version):
    # Some versions change the structure, and with it the plans.
    wrapper = f"part{version % 3}"
    items = "".join(f"<item>{item}</item>" for item in items_of(name, version))
    return f"<list><{wrapper}>{items}</{wrapper}></list>".encode()


class Worker:
    """Owns two files: one that is only ever replaced, and one that is also deleted."""

    def __init__(self, store, url, folder, name, seed):
        self.store, self.url, self.folder, self.name = store, url, folder, name
        self.chance = random.Random(f"{seed} {name}")
        self.version = self.children = 0

    def note(self, **entry):
        with open(self.folder / f"{self.name}.journal", "a") as journal:
            print(json.dumps(entry), file=journal)

    def change(self, name, deleting=False, interrupt_after=None):
        self.version += 1
        version, start = ABSENT if deleting else self.version, monotonic()

        def write():
            if deleting:
                with suppress(NotFound):
                    self.store.delete(name)
            else:
                self.store.load(markup_of(name, version), name=name)

        # An interrupted change may or may not have been committed.
        is_uncertain = is_interrupted(write, interrupt_after) if interrupt_after else write()
        self.note(wrote=name, version=version, start=start, end=None if is_uncertain else monotonic())

    def query(self):
        start, found = monotonic(), {}
        for name, item in self.store.query(ITEMS, elements="text"):
            found.setdefault(name, []).append(item)
        versions = {name: _version_in(items[0]) for name, items in found.items()}
        assert found == {name: items_of(name, version) for name, version in versions.items()}
        self.note(saw=versions, whole=True, start=start, end=monotonic())

    def search(self):
        """Looks for a file that is always there, while its owner may be replacing it."""
        name, start = f"p0t{self.chance.randrange(PROCESSES[0])}kept", monotonic()
        [hit] = self.store.search(name, within="list")
        self.note(saw={name: _version_in(hit.snippet.text)}, whole=False, start=start, end=monotonic())

    def interrupted_query(self):
        is_interrupted(lambda: self.store.query(MANY_ROWS).all(), self.chance.uniform(0, 0.005))

    def fork(self):
        """Gives the child's process id. The child goes on working while its parent does."""
        self.children += 1
        result = self.store.query(MANY_ROWS) if self.chance.random() < 0.3 else None
        if (child := os.fork()) == 0:
            store = self.store if self.chance.random() < 0.5 else Store(self.url)
            worker = Worker(
                store, self.url, self.folder, f"{self.name}c{self.children}", self.chance.random()
            )
            try:
                for _ in range(2):
                    worker.change(f"{worker.name}kept")
                    worker.query()
            except StoreError as error:
                if result is None or "fork" not in str(error):
                    raise
            sys.exit(0) if self.chance.random() < 0.5 else os._exit(0)
        if result is not None:
            assert len(result.all()) == 2500
        if self.chance.random() < 0.5:
            self.store.close()
            self.store = Store(self.url)
        return child

    def work(self, rounds, is_main, may_fork):
        kept, other, children = f"{self.name}kept", f"{self.name}other", []
        actions = [
            lambda: self.change(kept),
            lambda: self.change(other),
            lambda: self.change(other, deleting=True),
            self.query,
            self.query,
            self.search,
        ]
        if is_main:
            actions += [
                lambda: self.change(kept, interrupt_after=self.chance.uniform(0.001, 0.03)),
                lambda: self.change(other, True, interrupt_after=self.chance.uniform(0.001, 0.02)),
                self.interrupted_query,
            ]
        if may_fork:
            actions.append(lambda: children.append(self.fork()))
        for _ in range(rounds):
            self.chance.choice(actions)()
        assert [os.waitpid(child, 0)[1] for child in children] == [0] * len(children)


def _version_in(text):
    return int(re.search(r"\bv(\d+)", text)[1])


def run_process(url, folder, seed, rounds, number):
    store, threads = Store(url), PROCESSES[number]
    first, *others = (Worker(store, url, folder, f"p{number}t{n}", seed) for n in range(threads))
    for worker in (first, *others):
        worker.version = 1
    # An interrupt in the middle of an import leaves a module broken.
    first.change(f"{first.name}other")
    first.change(f"{first.name}other", deleting=True)
    store.query(MANY_ROWS).all()
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(worker.work, rounds, False, False) for worker in others]
        first.work(rounds, True, not others)
        for each in running:
            each.result()


def possible_times(writes, version):
    """When a file may have had this version: from when a write of it began until the next commit."""
    for place, write in enumerate(writes):
        if write["version"] == version:
            yield write["start"], next((later["end"] for later in writes[place + 1 :] if later["end"]), inf)


def check_journals(folder):
    """Each answer must be what the store held at some one moment while it was being asked."""
    entries = [
        json.loads(line) for path in folder.glob("*.journal") for line in path.read_text().splitlines()
    ]
    writes = {}
    for entry in sorted(entries, key=lambda entry: entry["start"]):
        if "wrote" in entry:
            writes.setdefault(entry["wrote"], [{"version": ABSENT, "start": -inf}]).append(entry)
    answers = [entry for entry in entries if "saw" in entry]
    for answer in answers:
        moments = [(answer["start"], answer["end"])]
        for name in {*answer["saw"], *(writes if answer["whole"] else ())}:
            times = list(possible_times(writes[name], answer["saw"].get(name, ABSENT)))
            moments = {(max(a, c), min(b, d)) for a, b in moments for c, d in times if max(a, c) <= min(b, d)}
            assert moments, f"no committed state gives {answer}; see {name}: {writes[name]}"
    return len(entries) - len(answers), len(answers)


def soak(url, folder, seed, rounds):
    """Gives the numbers of changes and of answers that were checked."""
    with Store(url) as store:
        store.load(f"<grid>{'<one>1</one><two>2</two>' * 50}</grid>".encode(), name="grid")
        for number in range(PROCESSES[0]):
            Worker(store, url, folder, f"p0t{number}", seed).change(f"p0t{number}kept")
    command = [sys.executable, "-m", __spec__.name, url, folder, str(seed), str(rounds)]
    processes = [subprocess.Popen([*command, str(number)]) for number in range(len(PROCESSES))]
    try:
        assert [process.wait(120 + rounds) for process in processes] == [0] * len(processes)
    finally:
        for process in processes:
            process.kill()
    with Store(url) as store:
        # The last answer shows that every reported commit is there.
        Worker(store, url, folder, "last", seed).query()
        assert store.check() == []
    return check_journals(folder)


if __name__ == "__main__":
    url, folder, *numbers = sys.argv[1:]
    if len(numbers) == 3:
        run_process(url, Path(folder), *map(int, numbers))
    else:
        print("checked {} changes and {} answers".format(*soak(url, Path(folder), *map(int, numbers))))
