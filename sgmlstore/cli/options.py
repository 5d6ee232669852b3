"""The options that commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sgmlstore.cli.files import format_of_file, stdout_to
from sgmlstore.cli.output import WAITING, say, upgrade_reporter
from sgmlstore.formats import FORMATS

if TYPE_CHECKING:
    from sgmlstore.results.tables import IfExists
    from sgmlstore.store import Store

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The key in click's `meta` under which the REPL lends its Store to the commands that it runs.
SHARED_STORE = "sgmlstore.store"
_STORE_OPTIONS = ("db", "schema", "missing")


def name_and_value(text: str) -> tuple[str, str]:
    """The type of an option written NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ValueError(f"{text!r} is not NAME=VALUE")
    return name, value


format_option = click.option("-f", "--format", type=click.Choice(FORMATS), help="How to print the rows.")
param_option = click.option(
    "-p",
    "--param",
    "params",
    metavar="NAME=VALUE",
    type=name_and_value,
    multiple=True,
    help="A value for :NAME; for the first ? give 1=VALUE. It is a number where the query needs one.",
)
missing_option = click.option(
    "--missing",
    type=click.Choice(["error", "null"]),
    help="With null, a name that occurs in no document gives NULL instead of an error.",
)


def output_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command --format and --output. The command only prints, in the `format` that it is passed."""

    @format_option
    @click.option(
        "-o",
        "--output",
        metavar="FILE",
        type=click.Path(dir_okay=False, readable=False, path_type=Path),
        help="Write to this file, whole or not at all. Its suffix gives the default format.",
    )
    @wraps(function)
    def run(format: str | None, output: Path | None, **arguments: Any) -> None:
        if output is not None:
            if arguments.get("into") is not None:
                raise click.UsageError("--into writes a table, so it takes no --output.")
            format = format or format_of_file(output)
        with stdout_to(output):
            function(format=format, **arguments)

    return run


def into_options(function: _Function) -> _Function:
    """--into, with --replace and --append. `if_exists` reads the last two."""
    into = click.option("--into", metavar="TABLE", help="Write to a table in the store's database instead.")
    replace = click.option("--replace", is_flag=True, help="Replace that table if it exists.")
    append = click.option("--append", is_flag=True, help="Add to that table if it exists.")
    return into(replace(append(function)))


def if_exists(into: str | None, replace: bool, append: bool) -> IfExists:
    if replace + append > (into is not None):
        raise click.UsageError("--replace and --append go with --into, and not with each other.")
    return "replace" if replace else "append" if append else "fail"


def timeout_option(help: str, default: float | None = None) -> Callable[[_Function], _Function]:
    seconds = click.FloatRange(0, min_open=True)
    return click.option(
        "--timeout", metavar="SECONDS", type=seconds, default=default, show_default=True, help=help
    )


def store_options(function: _Function) -> _Function:
    database = click.option(
        "--db",
        metavar="FILE|URL",
        help="The store: a SQLite file or a SQLAlchemy URL.  [default: $SGMLSTORE_DB, else ./sgmlstore.db]",
    )
    schema = click.option("--schema", metavar="NAME", help="The PostgreSQL schema that holds the store.")
    return database(schema(function))


def with_store(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command --db and --schema, and call it with the open Store as its first argument."""

    @store_options
    @wraps(function)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name, None) for name in _STORE_OPTIONS}
        with _open_store(given) as store:
            store.database.on_wait = lambda: say(WAITING)
            store.database.on_upgrade = upgrade_reporter()
            function(store, **arguments)

    return run


def _open_store(given: dict[str, Any]) -> AbstractContextManager[Store]:
    from sgmlstore.store import Store

    context = click.get_current_context()
    if SHARED_STORE in context.meta and all(value is None for value in given.values()):
        return nullcontext(context.meta[SHARED_STORE])
    # An option that is not given may stand before the command's name, or on the REPL that runs the command.
    outer = context.parent
    while outer is not None:
        given = {name: outer.params.get(name) if value is None else value for name, value in given.items()}
        outer = outer.parent
    return Store(given["db"], schema=given["schema"], missing=given["missing"] or "error")


def parameters(pairs: Iterable[tuple[str, str]]) -> dict[str, str] | list[str]:
    """The --param options as a query takes them: a list if they are numbered from 1, else a mapping."""
    from sgmlstore.dql.operands.parameters import Untyped

    given = dict(pairs)
    places = [str(place + 1) for place in range(len(given))]
    if given and given.keys() == set(places):
        return [Untyped(given[place]) for place in places]
    return {name.removeprefix(":"): Untyped(value) for name, value in given.items()}
