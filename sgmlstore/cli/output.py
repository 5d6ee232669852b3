"""Data to stdout, all else to stderr. Nothing that passes through here can drive the terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence

import click

from sgmlstore.formats import Row, render
from sgmlstore.text.terminal import harmless


def screen_width() -> int | None:
    """The terminal's width, or None when stdout goes elsewhere."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def write(chunks: Iterable[str]) -> None:
    """Print data. A file or a pipe gets it exactly."""
    for chunk in map(harmless, chunks) if sys.stdout.isatty() else chunks:
        sys.stdout.write(chunk)
    sys.stdout.flush()


def print_rows(format: str | None, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Print rows of plain values, as a table unless a format is given."""
    write(render(format or "table", columns, rows, width=screen_width()))


def say(message: str, *, dim: bool = False) -> None:
    """Tell the user something that is not data."""
    click.secho(harmless(message), err=True, dim=dim or None)


def complain(error: object) -> None:
    click.echo(click.style("error: ", fg="red", bold=True) + harmless(str(error)), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
