"""The options that commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import click

from sgmlstore.cli.output import WAITING, say, upgrade_reporter
from sgmlstore.formats import FORMATS

if TYPE_CHECKING:
    from sgmlstore.results.tables import IfExists
    from sgmlstore.store import Store

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The key in click's `meta` under which the REPL lends its Store to the commands that it runs.
SHARED_STORE = "sgmlstore.store"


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
    default="error",
    help="With null, a name that no stored element has counts as a missing element.",
)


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
    def run(
        db: str | None, schema: str | None, missing: Literal["error", "null"] = "error", **arguments: Any
    ) -> None:
        with _open_store(db, schema, missing) as store:
            store.database.on_wait = lambda: say(WAITING)
            store.database.on_upgrade = upgrade_reporter()
            function(store, **arguments)

    return run


def _open_store(
    db: str | None, schema: str | None, missing: Literal["error", "null"]
) -> AbstractContextManager[Store]:
    from sgmlstore.store import Store

    context = click.get_current_context()
    if SHARED_STORE in context.meta and db is None and schema is None:
        return nullcontext(context.meta[SHARED_STORE])
    # The options may also stand before the command's name.
    outer = context.find_root().params
    return Store(outer.get("db") if db is None else db, schema=schema or outer.get("schema"), missing=missing)


def parameters(pairs: Iterable[tuple[str, str]]) -> dict[str, str] | list[str]:
    """What `param_option` gathered, as a query takes it."""
    from sgmlstore.dql.operands.parameters import Untyped

    given = dict(pairs)
    places = [str(place + 1) for place in range(len(given))]
    if given and given.keys() == set(places):
        return [Untyped(given[place]) for place in places]
    return {name.removeprefix(":"): Untyped(value) for name, value in given.items()}
