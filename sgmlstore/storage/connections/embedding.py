"""What a query needs in order to run inside a statement of the application's own.

SQLAlchemy does not tell a compiler which connection it compiles for. But only that connection sees what its
own transaction has loaded, a second one may not be had from the pool, and on SQLite it needs our functions.
"""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any
from weakref import WeakSet, ref

from sqlalchemy import Connection, Dialect, Engine, event

from sgmlstore.storage.databases.lease import DefineFunctions
from sgmlstore.storage.databases.sqlite import register_functions

_executing: ContextVar[ref[Connection] | None] = ContextVar("executing", default=None)
_watched: WeakSet[Engine | Dialect] = WeakSet()


def watch_executions(application: Engine | Connection | None) -> None:
    """Note from now on which connection runs each statement, on the engine that the store was given."""
    if application is not None and (engine := application.engine) not in _watched:
        _watched.add(engine)
        event.listen(engine, "before_execute", _note_connection)


def _note_connection(
    connection: Connection, clause: object, many: object, one: object, options: object
) -> None:
    _executing.set(ref(connection))


def executing_connection(dialect: Dialect, define: DefineFunctions) -> Connection | None:
    """The connection for which a statement is being compiled, if it is of an engine that is watched.

    On SQLite, whichever connection runs the statement gets the functions.
    """
    connection = noted() if (noted := _executing.get()) else None
    if connection and connection.dialect is dialect and not (connection.closed or connection.invalidated):
        if dialect.name == "sqlite":
            register_functions(connection, define)
        return connection
    if dialect.name == "sqlite" and dialect not in _watched:
        _watched.add(dialect)

        def before_statement(cursor: Any, statement: str, parameters: Any, context: Any) -> None:
            if context is not None:
                register_functions(context.root_connection, define)

        event.listen(dialect, "do_execute", before_statement)
    return None
