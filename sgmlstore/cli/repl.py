"""`repl`: statements and dot commands, typed at a prompt or piped in."""

from __future__ import annotations

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from sgmlstore.cli.dot_commands import Settings, as_command, dot_commands
from sgmlstore.cli.files import stdout_to
from sgmlstore.cli.options import SHARED_STORE, missing_option, with_store
from sgmlstore.cli.output import PAGED, complain, counted, print_rows, say
from sgmlstore.cli.query import piped_lines, print_hints, run_query
from sgmlstore.dql.syntax.lexemes import statements
from sgmlstore.errors import Error
from sgmlstore.formats import TEXT_FORMATS, Row

if TYPE_CHECKING:
    from sgmlstore.store import Store


@click.command()
@click.option("-f", "--format", type=click.Choice(TEXT_FORMATS), help="How to print the rows.")
@missing_option
@with_store
def repl(store: Store, format: str | None) -> None:
    """Type queries at a prompt, with completion and history.

    Piped input runs as a script: every statement is tried, and the exit status is 1 if one failed.
    """
    context = click.get_current_context()
    interactive = sys.stdin.isatty()
    context.meta.update({SHARED_STORE: store, PAGED: interactive})
    shell = _Shell(store, Settings(format), interactive=interactive)
    with suppress(EOFError):
        if interactive:
            shell.interact()
        else:
            shell.run(piped_lines())
    if shell.failed and not interactive:
        context.exit(1)


class _Shell:
    def __init__(self, store: Store, settings: Settings, *, interactive: bool) -> None:
        self._store, self._settings, self._interactive = store, settings, interactive
        self.failed = False

    def interact(self) -> None:
        """Prompt until Ctrl-D or .quit, which both raise EOFError."""
        from sgmlstore.cli.prompt import Prompt

        prompt = Prompt(self._store, self._settings)
        while True:
            with suppress(KeyboardInterrupt):
                typed = prompt.read()
                try:
                    self.run(typed.splitlines(keepends=True))
                except KeyboardInterrupt:
                    say("\nCancelled.")

    def run(self, lines: Iterable[str]) -> None:
        unfinished = ""
        for line in lines:
            if (command := as_command(line)) and not statements(unfinished)[1]:
                self._attempt(self._command, command)
                continue
            unfinished += line
            if ";" in line:
                finished, unfinished = statements(unfinished)
                for statement in finished:
                    self._attempt(self._query, statement)
        if last := statements(unfinished)[1]:
            self._attempt(self._query, last.rstrip())

    def _attempt(self, action: Callable[[str], None], text: str) -> None:
        try:
            action(text)
        except BrokenPipeError:
            raise
        except (Error, OSError, click.ClickException) as error:
            self.failed = True
            complain(error.format_message() if isinstance(error, click.ClickException) else error)

    def _command(self, line: str) -> None:
        try:
            words = [os.path.expanduser(word) for word in shlex.split(line)]
        except ValueError as error:
            raise click.UsageError(str(error)) from error
        parent = click.get_current_context()
        command = dot_commands().get(words[0])
        if command is None:
            raise click.UsageError(f"there is no command {words[0]}; .help lists them")
        try:
            with command.make_context(words[0], words[1:], parent=parent, obj=self._settings) as context:
                command.invoke(context)
        except click.exceptions.Exit as ended:
            self.failed |= ended.exit_code != 0

    def _query(self, dql: str) -> None:
        tally = _Tally()
        file, format = self._settings.once or (None, self._settings.format)
        self._settings.once = None
        with run_query(self._store, dql, format) as (result, format):
            with stdout_to(file):
                print_rows(format, result.columns, tally.of(result.tuples()), result.kinds)
            remarks = []
            if self._interactive:
                remarks.append(("" if tally.complete else "at least ") + counted(tally.rows, "row"))
            if self._settings.timing:
                remarks.append(f"{tally.seconds * 1000:,.1f} ms")
            if remarks:
                say(", ".join(remarks), dim=True)
            if self._interactive:
                print_hints(result)


class _Tally:
    """Counts a query's rows and times it. The time that the user spends in the pager is left out."""

    def __init__(self) -> None:
        self.rows, self.seconds, self.complete = 0, 0.0, False
        self._resumed = time.perf_counter()

    def of(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.rows += 1
            self.seconds += time.perf_counter() - self._resumed
            yield row
            self._resumed = time.perf_counter()
        self.seconds += time.perf_counter() - self._resumed
        self.complete = True
