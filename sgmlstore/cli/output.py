"""Data to stdout, all else to stderr. Nothing that passes through here can drive the terminal."""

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
    """Print data. A file or a pipe gets it exactly."""
    if sys.stdout.isatty():
        chunks = map(harmless, chunks)
        if click.get_current_context().meta.get(PAGED):
            chunks = _unless_paged(chunks)
    sys.stdout.writelines(chunks)
    sys.stdout.flush()


def _unless_paged(chunks: Iterator[str]) -> list[str]:
    """The text if it fits on the screen. If not, it goes to the pager, and nothing is left to print."""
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
    """Print rows, as a table unless a format is given. Without `kinds` they are of plain values."""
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
            say(f"Upgrading the store to this release's format: {done / (total or 1):.0%}")

    return report


def complain(error: object) -> None:
    click.echo(click.style("error: ", fg="red", bold=True) + harmless(str(error)), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
