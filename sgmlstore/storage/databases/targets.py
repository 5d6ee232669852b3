"""From what the user names as the database to a URL."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from sqlalchemy import URL, Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError

from sgmlstore.errors import StoreError

Target: TypeAlias = str | os.PathLike[str] | URL | Engine | Connection | None

# What is meant for a server, if badly, must not be taken for a file's name and shown in messages.
_MEANT_AS_URL = re.compile(r"[A-Za-z][\w+.:-]+:/|[^/]*:[^/]*@|(?:.*\s)?(?:password|dbname)\s*=")
_SEVERAL_HOSTS = re.compile(r"(postgres[\w+]*)(://(?:[^/?@]*@)?[^/?@]*,[^/?@]*(?:[/?].*)?)$")
_DRIVERS = {
    "sqlite": "sqlite",
    "sqlite+pysqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "postgresql+psycopg": "postgresql+psycopg",
    "postgresql+psycopg2": "postgresql+psycopg",
}


def url_of(target: str | os.PathLike[str] | URL | None) -> URL:
    if target is None:
        target = os.environ.get("SGMLSTORE_DB") or "sgmlstore.db"
    if not isinstance(target, str | os.PathLike | URL):
        raise StoreError(
            f"a store is a file, a URL, an Engine or a Connection, not a {type(target).__name__}; "
            "for a Session give session.connection(), in async code use AsyncConnection.run_sync"
        )
    if isinstance(target, str) and _MEANT_AS_URL.match(target):
        target = _parsed(target)
    if not isinstance(target, URL):
        if not os.fspath(target):
            raise StoreError("the name of the store is empty")
        return URL.create("sqlite", database=os.fspath(target))
    if target.drivername not in _DRIVERS:
        raise StoreError(f"a store's URL begins with sqlite:// or postgresql://, not {target.drivername}://")
    url = target.set(drivername=_DRIVERS[target.drivername])
    if url.host and unquote(url.host).startswith("/"):  # the folder of a socket
        return url.set(host=unquote(url.host))
    return url


def _parsed(text: str) -> URL:
    # These messages leave the URL out: in one that is malformed, the password could be anywhere.
    try:
        url = _with_several_hosts(text) or make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or (url.password is not None and "@" in f"{url.host}{url.database}"):
        raise StoreError(
            "the database URL is malformed; write postgresql://user:password@host:port/database, "
            "with an @ in the password as %40"
        )
    return url


def _with_several_hosts(text: str) -> URL | None:
    """SQLAlchemy takes libpq's list of hosts only as options, so libpq reads such a URL."""
    if not (found := _SEVERAL_HOSTS.match(text)):
        return None
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        options = {name: str(value) for name, value in conninfo_to_dict(f"postgresql{found[2]}").items()}
    except ProgrammingError:
        raise ValueError from None
    user, password, database = (options.pop(name, None) for name in ("user", "password", "dbname"))
    return URL.create(found[1], user, password, database=database, query=options)


def file_of(url: URL) -> Path | None:
    """The file of a SQLite database; None if it is in memory or on a server."""
    name = (url.database or "").removeprefix("file:") if "uri" in url.query else url.database
    if (
        url.get_backend_name() != "sqlite"
        or name in (None, "", ":memory:")
        or url.query.get("mode") == "memory"
    ):
        return None
    return Path(os.path.realpath(os.path.expanduser(str(name))))


def describe(url: URL) -> str:
    """The database's name for messages. Options are left out, as they too can hold a password."""
    if url.get_backend_name() == "sqlite":
        return str(file_of(url) or "the in-memory database")
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def require_supported(engine: Engine) -> None:
    if engine.driver not in ("pysqlite", "aiosqlite", "psycopg"):
        raise StoreError(
            f"sgmlstore cannot use a {engine.name}+{engine.driver} engine; "
            "it needs sqlite, sqlite+aiosqlite or postgresql+psycopg"
        )


def translated_schema(source: Engine | Connection | None, schema: str | None) -> str | None:
    """The schema that the application's `schema_translate_map` puts in place of this one."""
    if source is None:
        return schema
    translated: str | None = (source.get_execution_options().get("schema_translate_map") or {}).get(
        schema, schema
    )
    return translated
