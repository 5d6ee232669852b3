"""A forked process gets connections of its own, or a clear refusal. It never harms its parent's."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tests.storage.plain_rows import add, names

# Each case runs in an interpreter of its own, so that the child can exit as programs do: by freeing all.
PROLOGUE = """
import gc, os, sys
from sqlalchemy import create_engine
from sgmlstore.errors import StoreError
from sgmlstore.storage.database import Database
from tests.storage.plain_rows import add, delivered, names, numbers, put

url = sys.argv[1]
database = Database(url)

def wait():
    assert os.wait()[1] == 0

def attempt(work):
    try:
        work()
    except StoreError as error:
        assert "fork" in str(error), error
        print("refused", flush=True)
"""


def run(url, program):
    command = [sys.executable, "-c", PROLOGUE + dedent(program), url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.fixture
def stored(db_url, open_database):
    def stored():
        return names(open_database(db_url))

    database = open_database(db_url)
    add(database, "first")
    database.close()
    return stored


@pytest.mark.parametrize("child_uses", ["Database(url)", "database"])
def test_a_childs_commits_outlast_its_parents_store(db_url, stored, child_uses):
    program = f"""
        add(database, "parent"), names(database)
        (to_child, from_parent), (to_parent, from_child) = os.pipe(), os.pipe()
        if os.fork() == 0:
            own = {child_uses}
            add(own, "before")
            os.write(from_child, b".")
            os.read(to_child, 1)
            add(own, "after")
            os._exit(0)
        os.close(from_child)
        os.read(to_parent, 1)
        database.close()
        os.write(from_parent, b".")
        wait()
    """
    assert run(db_url, program) == []
    assert stored() == ["after", "before", "first", "parent"]


def test_a_child_that_exits_leaves_its_parents_work_alone(db_url, stored):
    program = """
        batches = delivered(database, numbers(30_000))
        rows = len(next(batches))
        session = database.write()
        put(session, "pending")
        for frees_early in (False, True):
            if os.fork() == 0:
                if frees_early:
                    attempt(lambda: list(batches))
                    del batches, session, database
                    gc.collect()
                sys.exit(0)
            wait()
        with session:
            put(session, "later")
        print(rows + sum(map(len, batches)))
    """
    assert run(db_url, program) == ["refused", "30000"]
    assert stored() == ["first", "later", "pending"]


def test_a_child_of_a_busy_parent_commits_or_is_refused(db_url, stored):
    program = """
        batches = delivered(database, numbers(30_000))
        next(batches)
        if os.fork() == 0:
            attempt(lambda: add(Database(url), "child"))
            os._exit(0)
        wait()
    """
    outcome = (["refused"], ["first"]) if db_url.startswith("sqlite") else ([], ["child", "first"])
    assert (run(db_url, program), stored()) == outcome


def test_the_applications_engine_after_a_fork(db_url, stored):
    program = """
        engine = create_engine(url)
        for name in ("kept open", "disposed of"):
            names(Database(engine))
            if name == "disposed of":
                engine.dispose()
            if os.fork() == 0:
                attempt(lambda: add(Database(engine), name))
                os._exit(0)
            wait()
            assert "first" in names(Database(engine))
    """
    on_sqlite = db_url.startswith("sqlite")
    assert run(db_url, program) == ["refused"] * on_sqlite
    assert stored() == ["disposed of", "first", *["kept open"] * (not on_sqlite)]


def test_a_fork_that_python_is_not_told_of(db_url, stored):
    """uWSGI forks in C, and by default runs none of Python's hooks."""
    program = """
        import ctypes
        names(database)
        if ctypes.PyDLL(None).fork() == 0:
            attempt(lambda: add(database, "child"))
            sys.exit(0)
        wait()
        add(database, "parent")
    """
    on_sqlite = db_url.startswith("sqlite")
    assert run(db_url, program) == ["refused"] * on_sqlite
    assert stored() == [*["child"] * (not on_sqlite), "first", "parent"]
