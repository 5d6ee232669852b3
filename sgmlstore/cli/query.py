"""`query`, and the printing of results that the REPL shares."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from sgmlstore.cli.options import (
    if_exists,
    into_options,
    missing_option,
    output_options,
    param_option,
    parameters,
    timeout_option,
    with_store,
)
from sgmlstore.cli.output import counted, print_rows, say
from sgmlstore.formats import default_format

if TYPE_CHECKING:
    from sgmlstore.dql.runner import ElementForm
    from sgmlstore.results.result import Result
    from sgmlstore.store import Store


@click.command()
@click.argument("dql", required=False)
@param_option
@output_options
@into_options
@missing_option
@timeout_option("Stop the query if it takes longer.")
@with_store
def query(
    store: Store,
    dql: str | None,
    format: str | None,
    params: tuple[tuple[str, str], ...],
    into: str | None,
    replace: bool,
    append: bool,
    timeout: float | None,
) -> None:
    """Run a DQL query and print its rows.

    Without DQL, or with -, the query is read from stdin. A single element
    column prints as markup and anything else as a table, unless --format says otherwise.
    """
    existing = if_exists(into, replace, append)
    if into is not None and format:
        raise click.UsageError("--into writes a table, so it takes no --format.")
    if dql is None and sys.stdin.isatty():
        raise click.UsageError("Give a query, or pipe one in. 'sgmlstore repl' is for typing several.")
    if dql is None or dql == "-":
        dql = "".join(piped_lines())
    values = parameters(params)
    if into is not None:
        result = store.query(dql, values, timeout=timeout, elements="text")
        say(f"Wrote {counted(store.write_table(result, into, if_exists=existing), 'row')} to {into}.")
    else:
        with run_query(store, dql, format, values, timeout) as (result, format):
            print_rows(format, result.columns, result.tuples(), result.kinds)
    if sys.stderr.isatty():
        print_hints(result)


def piped_lines() -> Iterator[str]:
    """Stdin as UTF-8. Invalid bytes become surrogates, so that the query is refused instead of altered."""
    return (line.decode("utf-8-sig", "surrogateescape") for line in sys.stdin.buffer)


@contextmanager
def run_query(
    store: Store,
    dql: str,
    format: str | None,
    params: Mapping[str, str] | list[str] | None = None,
    timeout: float | None = None,
) -> Iterator[tuple[Result, str]]:
    """Run a query with its elements as text or markup, as the format needs. Yields the result and format."""
    elements: ElementForm = "auto" if format is None else "markup" if format == "markup" else "text"
    with store.query(dql, params, timeout=timeout, elements=elements) as result:
        yield result, format or default_format(result.kinds)


def print_hints(result: Result) -> None:
    for hint in result.hints:
        say(f"hint: {hint}", dim=True)
