"""Printing: data goes to stdout and all else to stderr, with control characters escaped on a terminal."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import inf
from time import monotonic

import click

from sgmlstore.formats import Row, render, save
from sgmlstore.terminal import cell_width, harmless

# The key in click's `meta` by which the REPL asks for a pager.
PAGED = "sgmlstore.paged"
_PROMPT_LINES = 3
_SECONDS_BETWEEN_REPORTS = 3

WAITING = "Waiting for another writer to finish ..."


def write(chunks: Iterable[str]) -> None:
    """Print data. Control characters are escaped on a terminal, and kept in a file or a pipe."""
    if sys.stdout.isatty():
        chunks = map(harmless, chunks)
        if click.get_current_context().meta.get(PAGED):
            chunks = _page_if_long(chunks)
    sys.stdout.writelines(chunks)
    sys.stdout.flush()


def _page_if_long(chunks: Iterator[str]) -> list[str]:
    """Send text that is taller than the screen to the pager. Returns what is still to be printed."""
    width, room = shutil.get_terminal_size()
    shown = []
    for chunk in chunks:
        shown.append(chunk)
        room -= sum(1 + max(0, cell_width(line) - 1) // width for line in chunk.splitlines())
        if room < _PROMPT_LINES:
            click.echo_via_pager(chain(shown, chunks))
            return []
    return shown


def print_rows(
    format: str | None, columns: Sequence[str], rows: Iterable[Row], kinds: Sequence[str] = ()
) -> None:
    """Print rows, as a table unless a format is given. Without `kinds`, no cell is markup."""
    if format == "parquet":
        if sys.stdout.isatty():
            raise click.UsageError("Parquet is not for a terminal. Send it to a file or a pipe.")
        save(sys.stdout.buffer, format, columns, rows, kinds=kinds)
        sys.stdout.buffer.flush()
        return
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    write(render(format or "table", columns, rows, kinds=kinds, width=width))


def say(message: str, *, dim: bool = False) -> None:
    """Tell the user something that is not data."""
    click.secho(harmless(message), err=True, dim=dim or None)


def upgrade_reporter() -> Callable[[int, int], None]:
    """A callback that reports an upgrade as it begins, and then every few seconds."""
    last = -inf

    def report(done: int, total: int) -> None:
        nonlocal last
        if monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
            last = monotonic()
            share = f": {done / total:.0%}" if done and total else " ..."
            say(f"Upgrading the store to this release's format{share}")

    return report


def complain(error: object) -> None:
    click.echo(click.style("error: ", fg="red", bold=True) + harmless(str(error)), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
