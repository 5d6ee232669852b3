"""The REPL's dot commands. Most are commands of the command line, with their options."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click

from sgmlstore.cli.commands import find_command
from sgmlstore.cli.files import format_of_file
from sgmlstore.cli.options import format_option
from sgmlstore.cli.output import say, write
from sgmlstore.formats import TEXT_FORMATS

# Each dot command that is also a command of the command line, with its name there.
_CLI_COMMANDS = {
    ".structure": "structure",
    ".documents": "list",
    ".search": "search",
    ".concordance": "concordance",
    ".chunks": "chunks",
    ".extract": "extract",
    ".load": "load",
    ".export": "export",
    ".delete": "delete",
}
# People try these first, because other shells have them.
_UNDOTTED = {"help": ".help", "\\?": ".help", "exit": ".quit", "quit": ".quit", "\\q": ".quit"}
_KEYS = """
A statement runs at a semicolon or an empty line. Tab completes, Ctrl-R searches
the history, Ctrl-C cancels and Ctrl-D leaves. `.load --help` shows options.
"""


@dataclass(slots=True)
class Settings:
    format: str | None = None
    timing: bool = False
    # The file and the format that `.once` chose for the next query.
    once: tuple[Path, str | None] | None = None


@click.command()
@click.argument("format", metavar="[FORMAT]", type=click.Choice(["auto", *TEXT_FORMATS]), required=False)
@click.pass_obj
def _format(settings: Settings, format: str | None) -> None:
    """Show or set the format of query results."""
    if format is None:
        say(f"The format is {settings.format or 'auto'}. The choices are auto, {', '.join(TEXT_FORMATS)}.")
    else:
        settings.format = None if format == "auto" else format


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@format_option
@click.pass_obj
def _once(settings: Settings, file: Path, format: str | None) -> None:
    """Write the next query's rows to a file."""
    settings.once = file, format or format_of_file(file) or settings.format


@click.command()
@click.argument("state", metavar="[on|off]", type=click.Choice(["on", "off"]), required=False)
@click.pass_obj
def _timing(settings: Settings, state: str | None) -> None:
    """Show how long each query takes."""
    settings.timing = not settings.timing if state is None else state == "on"
    say(f"Timing is {'on' if settings.timing else 'off'}.")


@click.command()
def _help() -> None:
    """Show this list."""
    context = click.get_current_context()
    lines = []
    for name, command in dot_commands().items():
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        lines.append(f"{usage:21}{summary(command)}\n")
    write([*lines, _KEYS])


@click.command()
def _quit() -> None:
    """Leave."""
    raise EOFError


@cache
def dot_commands() -> dict[str, click.Command]:
    return {
        **{dotted: find_command(name) for dotted, name in _CLI_COMMANDS.items()},
        ".format": _format,
        ".once": _once,
        ".timing": _timing,
        ".help": _help,
        ".quit": _quit,
        ".exit": _quit,
    }


def as_command(text: str) -> str | None:
    """The dot command that a line stands for, if it is one."""
    line = text.strip().rstrip(";")
    return line if line.startswith(".") else _UNDOTTED.get(line.lower())


def summary(command: click.Command) -> str:
    return command.get_short_help_str(limit=80)
