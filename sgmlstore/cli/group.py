"""The `sgmlstore` command: finds the subcommand, and turns failures into messages."""

import sys
from typing import Any

import click

from sgmlstore.cli.commands import COMMANDS, find_command
from sgmlstore.cli.options import store_options
from sgmlstore.cli.output import complain
from sgmlstore.errors import Error

INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return find_command(cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (Error, OSError) as error:
            complain(error)
            ctx.exit(1)
        except KeyboardInterrupt:
            complain("interrupted")
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@store_options
@click.version_option(package_name="sgmlstore")
@click.pass_context
def sgmlstore(ctx: click.Context, /, **_: object) -> None:
    """SGML, XML and HTML in ordinary SQL tables, queried by element name.

    \b
      sgmlstore load manual.sgml
      sgmlstore query "SELECT chapter/title FROM book WHERE para LIKE '%ink%'"

    With no command, on a terminal, it opens the REPL.
    """
    if ctx.invoked_subcommand is not None:
        return
    if not sys.stdin.isatty():
        raise click.UsageError("Give a command. To run a script, pipe it into 'sgmlstore repl'.")
    ctx.invoke(find_command("repl"))
