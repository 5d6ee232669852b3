"""`query`, and the printing of results that the REPL shares."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import format_option, name_and_value, timeout_option, with_store
from sgmlstore.cli.output import print_rows, say
from sgmlstore.formats import default_format

if TYPE_CHECKING:
    from sgmlstore.dql.rows import Result
    from sgmlstore.dql.sql.statement import ElementForm
    from sgmlstore.store import Store


@click.command()
@click.argument("dql", required=False)
@format_option
@click.option(
    "-p",
    "--param",
    "params",
    metavar="NAME=VALUE",
    type=name_and_value,
    multiple=True,
    help="A value for :NAME; for the first ? give 1=VALUE. It is a number where the query needs one.",
)
@timeout_option("Stop the query if it takes longer.")
@with_store
def query(
    store: Store,
    dql: str | None,
    format: str | None,
    params: tuple[tuple[str, str], ...],
    timeout: float | None,
) -> None:
    """Run a DQL query and print its rows.

    Without DQL, or with -, the query is read from stdin. A single element
    column prints as markup and anything else as a table, unless --format says otherwise.
    """
    if dql is None and sys.stdin.isatty():
        raise click.UsageError("Give a query, or pipe one in. 'sgmlstore repl' is for typing several.")
    if dql is None or dql == "-":
        dql = "".join(piped_lines())
    with answered(store, dql, format, _parameters(dict(params)), timeout) as (result, format):
        print_rows(format, result.columns, result.tuples(), result.kinds)
        if sys.stdout.isatty():
            give_hints(result)


def piped_lines() -> Iterator[str]:
    """Stdin as UTF-8. Other bytes come as they do in an argument, so that a query is refused, not altered."""
    return (line.decode("utf-8-sig", "surrogateescape") for line in sys.stdin.buffer)


def _parameters(given: Mapping[str, str]) -> Mapping[str, str] | list[str]:
    from sgmlstore.dql.parameters import Untyped

    places = [str(place + 1) for place in range(len(given))]
    if given and given.keys() == set(places):
        return [Untyped(given[place]) for place in places]
    return {name.removeprefix(":"): Untyped(value) for name, value in given.items()}


@contextmanager
def answered(
    store: Store,
    dql: str,
    format: str | None,
    params: Mapping[str, str] | list[str] | None = None,
    timeout: float | None = None,
) -> Iterator[tuple[Result, str]]:
    """The format to print in, and the result with its elements as that format needs them."""
    elements: ElementForm = "auto" if format is None else "markup" if format == "markup" else "text"
    with store.query(dql, params, timeout=timeout, elements=elements) as result:
        yield result, format or default_format(result.kinds)


def give_hints(result: Result) -> None:
    for hint in result.hints:
        say(f"hint: {hint}", dim=True)
