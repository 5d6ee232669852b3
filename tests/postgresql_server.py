"""A temporary PostgreSQL server, reached through a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg
from sqlalchemy import make_url

_numbers = count()


@contextmanager
def running_server(initdb):
    """Yields the URL of the server's maintenance database."""
    binaries = Path(initdb).resolve().parent
    # Not under pytest's folder: a socket's path must be short, and PostgreSQL refuses to run as root.
    folder = Path(tempfile.mkdtemp(prefix="sgmlstore-pg-"))
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        command = [binaries / program, "-D", folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    try:
        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        options = f"-k {folder} -c listen_addresses= -c fsync=off"
        run("pg_ctl", "-w", "-l", folder / "log", "-o", options, "start")
        try:
            yield f"postgresql://postgres@/postgres?host={folder}"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
    finally:
        shutil.rmtree(folder)


def administer(url, sql):
    url = make_url(url).set(drivername="postgresql").render_as_string(hide_password=False)
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def fresh_database(server_url, options=""):
    """Yields the URL of a new database, which is dropped afterwards."""
    name = f"sgmlstore_test_{os.getpid()}_{next(_numbers)}"
    administer(server_url, f"CREATE DATABASE {name} {options}")
    try:
        url = make_url(server_url).set(drivername="postgresql+psycopg", database=name)
        yield url.render_as_string(hide_password=False)
    finally:
        administer(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def fresh_schema(database_url):
    """Yields a URL that sees a new schema only. On Citus, each node would have to set up a database."""
    name = f"sgmlstore_test_{os.getpid()}_{next(_numbers)}"
    administer(database_url, f"CREATE SCHEMA {name}")
    try:
        options = {"options": f"-csearch_path={name}", "application_name": name}
        url = make_url(database_url).set(drivername="postgresql+psycopg").update_query_dict(options)
        yield url.render_as_string(hide_password=False)
    finally:
        left_open = f"FROM pg_stat_activity WHERE application_name = '{name}'"
        administer(database_url, f"SELECT pg_terminate_backend(pid) {left_open}")
        administer(database_url, f"DROP SCHEMA {name} CASCADE")
