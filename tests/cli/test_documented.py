"""docs/cli.md keeps up with the commands."""

import re

import click
import pytest

from sgmlstore.cli.commands import COMMANDS, find_command
from sgmlstore.cli.dot_commands import dot_commands
from tests.manual import ROOT

MANUAL = (ROOT / "docs" / "cli.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", MANUAL, re.MULTILINE))


def words_of(command):
    """The long options of a command, and the names and options of those under it."""
    for parameter in command.params:
        yield from (option for option in parameter.opts if option.startswith("--"))
    for name, subcommand in command.commands.items() if isinstance(command, click.Group) else ():
        yield name
        yield from words_of(subcommand)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_documented_with_all_its_options(name):
    command = find_command(name)
    assert command.help
    mentioned = set(re.findall(r"[\w-]+", SECTIONS[name]))
    assert set(words_of(command)) - mentioned <= {"--db", "--schema"}


def test_every_dot_command_is_documented():
    assert [name for name in dot_commands() if f"`{name}" not in SECTIONS["repl"]] == []
