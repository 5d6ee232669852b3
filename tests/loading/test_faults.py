"""Whatever befalls a load, each document is wholly old or wholly new, and loading again finishes the job."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from sqlalchemy import create_engine, event, make_url

from sgmlstore import NotFound, Store, StoreError
from sgmlstore.storage.loading import transactions, workers
from tests.loading.tables import run
from tests.postgresql_server import administer

FILES = 8
# Loads in many small transactions, and prints a line at each step.
LOADER = """
import sys
from sgmlstore import Store
from sgmlstore.storage.loading import reading, transactions
from tests.loading.conftest import in_small_chunks
reading.BATCH_BYTES, reading.read_markup, transactions.TRANSACTION_IDS = 10_000, in_small_chunks, 1_000
transactions.AWAITED_BYTES = 50_000
Store(sys.argv[1]).load(sys.argv[2], progress=lambda step: print(step.files_done, flush=True))
print("stored", flush=True)
sys.stdin.read()
"""


def version(word, number, padding=""):
    # The fourth file is big enough to come in parts.
    records = (f"<{word} n='{n}'>{word} {n}{padding}</{word}>" for n in range(4_000 if number == 3 else 200))
    return f"<all>{''.join(records)}</all>"


def write_all(folder, word):
    for number in range(FILES):
        (folder / f"{number}.xml").write_text(version(word, number))


def versions_stored(store, folder):
    assert store.check() == []
    words = []
    for number in range(FILES):
        stored = store.export(folder / f"{number}.xml").replace('"', "'")
        words.append(re.match(r"<all><(\w+)", stored)[1])
        assert stored == version(words[-1], number)
    return words


def assert_a_rerun_finishes(store, folder):
    store.load(folder)
    assert versions_stored(store, folder) == ["new"] * FILES


@pytest.fixture
def folder(store, tmp_path, monkeypatch, small_batches):
    """Files whose old versions are stored."""
    write_all(tmp_path, "old")
    store.load(tmp_path)
    write_all(tmp_path, "new")
    monkeypatch.setattr(transactions, "TRANSACTION_IDS", 1_000)
    return tmp_path


def start_loader(db_url, folder):
    command = [sys.executable, "-c", LOADER, db_url, folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_sigkill_at_random_moments(store, db_url, folder):
    random = Random(9)
    for _ in range(3):
        with start_loader(db_url, folder) as loader:
            for _ in range(random.randint(2, 4)):
                if loader.stdout.readline() == "stored\n":
                    break
            time.sleep(random.random() / 50)
            loader.kill()
        versions_stored(store, folder)
    with start_loader(db_url, folder) as loader:
        assert "stored\n" in loader.stdout
        loader.kill()
    assert versions_stored(store, folder) == ["new"] * FILES


def test_commits_wait_for_the_disk(store):
    store.load(b"<a/>", name="a.xml")
    if store.database.backend == "sqlite":
        assert run(store, "PRAGMA synchronous") == [(2,)]
    else:
        assert run(store, "SHOW synchronous_commit") == [("on",)]


def test_a_full_disk(store, db_url, folder):
    (folder / "3.xml").write_text(version("new", 3, padding=" and more" * 30))
    engine = create_engine(db_url)
    if engine.name == "sqlite":
        limit = f"PRAGMA max_page_count = {run(store, 'PRAGMA page_count')[0][0] + 40}"
        event.listen(engine, "connect", lambda connection, _: connection.execute(limit))
    elif run(store, "SELECT 1 FROM pg_extension WHERE extname = 'citus'"):
        pytest.skip("Citus allows no triggers on distributed tables")
    else:
        # A test cannot fill the server's disk, so the server is made to give that error half-way.
        run(
            store,
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$; "
            "CREATE TRIGGER no_room BEFORE INSERT ON sgmlstore_text FOR EACH ROW "
            "WHEN (NEW.text LIKE '% 3999 and more%') EXECUTE FUNCTION no_room()",
        )
    with pytest.raises(StoreError, match=r"disk.*full"):
        Store(engine).load(folder)
    engine.dispose()
    assert versions_stored(store, folder) == ["new"] * 3 + ["old"] * 5
    write_all(folder, "new")
    assert_a_rerun_finishes(store, folder)


@pytest.mark.parametrize("db_url", ["postgresql"], indirect=True)
def test_a_dropped_connection(store, db_url, folder, postgresql_server):
    def drop(step):
        if step.name.endswith("3.xml"):
            sessions = f"pg_stat_activity WHERE datname = '{make_url(db_url).database}'"
            administer(postgresql_server, f"SELECT pg_terminate_backend(pid, 5000) FROM {sessions}")

    with pytest.raises(StoreError):
        store.load(folder, progress=drop)
    assert versions_stored(store, folder) == ["new"] * 3 + ["old"] * 5
    assert_a_rerun_finishes(store, folder)


def test_the_death_of_a_worker(store, folder, monkeypatch):
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    def kill(step):
        if step.files_done and started[0].returncode is None:
            os.kill(started[0].pid, signal.SIGKILL)

    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", Noted)
        patch.setattr(os, "cpu_count", lambda: 1)
        patch.setattr(workers, "WORKER_BYTES", 0)
        patch.setattr(workers, "SHARE_BYTES", 1)
        with pytest.raises(StoreError, match="killed by signal 9"):
            store.load(folder, progress=kill)
    assert "old" in versions_stored(store, folder)
    assert_a_rerun_finishes(store, folder)


def test_ctrl_c(store, folder):
    def interrupt(step):
        if step.name.endswith("3.xml"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.load(folder, progress=interrupt)
    assert versions_stored(store, folder) == ["new"] * 3 + ["old"] * 5


def test_a_waiting_writer_says_so(store):
    store.load(b"<a/>", name="a.xml")
    with ThreadPoolExecutor(1) as pool, ThreadPoolExecutor(1) as holder:
        session = holder.submit(store.database.write).result()
        waits = []

        def release(step):
            if step.waiting:
                waits.append(holder.submit(session.close).result())

        pool.submit(store.load, b"<b/>", name="b.xml", progress=release).result(60)
    assert len(waits) == 1


def churn(db_url, seed):
    """Loads, replaces, deletes and queries documents that others work on too."""
    random = Random(seed)
    with Store(db_url, missing="null") as store:
        for step in range(12):
            word, name = f"w{seed}x{step}", f"{random.randrange(3)}.xml"
            store.load(f"<all><e{step}/>{f'<v>{word}</v>' * 5}</all>".encode(), name=name)
            assert {count for _, count in store.query("SELECT v, COUNT(*) FROM all GROUP BY v")} <= {5}
            if random.random() < 0.3:
                try:
                    store.delete(name)
                except NotFound:
                    continue


def test_processes_create_load_delete_and_query_at_once(store, db_url, request):
    script = "import sys; from tests.loading.test_faults import churn; churn(sys.argv[1], int(sys.argv[2]))"
    commands = [[sys.executable, "-c", script, db_url, str(seed)] for seed in range(3)]
    processes = [subprocess.Popen(command, cwd=request.config.rootpath) for command in commands]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert store.check() == []


def test_space_is_used_again(store):
    def size():
        if store.database.backend == "sqlite":
            return run(store, "PRAGMA page_count")[0][0]
        with store.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM sgmlstore_tag, sgmlstore_text")
        return run(store, "SELECT pg_table_size('sgmlstore_tag') + pg_table_size('sgmlstore_text')")[0][0]

    sizes = []
    for turn in range(8):
        store.load(version(f"turn{turn}", 3).encode(), name="a.xml")
        sizes.append(size())
        store.delete("a.xml")
        size()
    assert sizes[-1] <= 1.5 * sizes[0]


def test_a_worker_that_is_stopped_and_continued_loses_nothing(sqlite_store, tmp_path, monkeypatch):
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    def pause(step):
        if not step.files_done:
            # Once it has begun to write, the worker fills the pipe, which nobody reads meanwhile.
            select.select([started[0].stdout], [], [], 60)
            os.kill(started[0].pid, signal.SIGSTOP)
            os.waitpid(started[0].pid, os.WUNTRACED)
            os.kill(started[0].pid, signal.SIGCONT)

    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setattr(subprocess, "Popen", Noted)
    monkeypatch.setattr(workers, "WORKER_BYTES", 0)
    assert sqlite_store.load(version("new", 3).encode(), name="a.xml", progress=pause).elements == 4_001
