"""What a load shows on stderr while it runs."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sgmlstore.cli.output import WAITING, counted, say
from sgmlstore.terminal import one_line

if TYPE_CHECKING:
    from sgmlstore.storage.loading.report import Progress


@contextmanager
def load_progress() -> Iterator[Callable[[Progress], None]]:
    """A callback for `Store.load`: a progress bar on a terminal. Elsewhere it only reports a wait."""
    if sys.stderr.isatty():
        with _bar() as show:
            yield show
        return
    told = False

    def tell_of_waiting(progress: Progress) -> None:
        nonlocal told
        if progress.waiting and not told:
            told = True
            say(WAITING)

    yield tell_of_waiting


@contextmanager
def _bar() -> Iterator[Callable[[Progress], None]]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.SpinnerColumn(),
        rich.BarColumn(bar_width=20),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.description}", markup=False),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Looking for files", total=None)

        def show(progress: Progress) -> None:
            # Bytes are counted by whole files, so for a single file the bar only pulses.
            total = progress.bytes_total if progress.files_total > 1 else None
            bar.update(task, description=_description(progress), completed=progress.bytes_done, total=total)

        yield show


def _description(progress: Progress) -> str:
    if progress.waiting:
        return WAITING
    files = f"{progress.files_done:,}/{progress.files_total:,} files, " if progress.files_total > 1 else ""
    return f"{files}{counted(progress.elements, 'element')}  {one_line(os.path.basename(progress.name))}"
