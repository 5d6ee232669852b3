"""The manual's examples that show no output: each command must parse, and each query must run."""

import re
import shlex

import click
import pytest

from sgmlstore import QueryError, Store
from sgmlstore.cli.commands import find_command
from tests.docs.test_examples import PAGES, ROOT


def commands_in(text):
    """The arguments of each line in a code block that calls sgmlstore."""
    blocks = "".join(re.findall(r"^```\w*\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    lines = re.findall(r"^(?:\S*\$ |.* \| )?sgmlstore (.*)", blocks.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def queries_in(text):
    """The DQL in `sql` blocks, between backquotes, and in commands. Plain SQL names the store's tables."""
    blocks = "".join(re.findall(r"^```sql\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    found = re.findall(r"^SELECT .* FROM .*", blocks, re.MULTILINE)
    found += re.findall(r"`(SELECT [^`]+ FROM [^`]+)`", text.replace("\\|", "|"))
    found += [each for command in commands_in(text) for each in command if each.startswith("SELECT ")]
    return [each for each in found if "..." not in each and not re.search(r"sgmlstore\\?_", each)]


def of_all_pages(find):
    return [
        pytest.param(each, id=f"{page.name}-{number}")
        for page in PAGES
        for number, each in enumerate(find(page.read_text("utf-8")))
    ]


@pytest.mark.parametrize("arguments", of_all_pages(commands_in))
def test_a_command_has_the_options_that_the_page_uses(arguments):
    command, rest = find_command(arguments[0]), arguments[1:]
    if isinstance(command, click.Group):
        command, rest = command.commands[rest[0]], rest[1:]
    rest = re.split(r"\0[<>|]", "\0".join(rest))[0].split("\0") if rest else []
    _, left_over, _ = command.make_parser(click.Context(command, **command.context_settings)).parse_args(rest)
    assert left_over == []


@pytest.fixture(scope="module")
def samples():
    with Store("sqlite://", missing="null") as store:
        store.load([ROOT / "examples" / name for name in ("manual.sgml", "articles.xml", "play.xml")])
        yield store


@pytest.mark.parametrize("query", of_all_pages(queries_in))
def test_a_query_runs_or_is_shown_as_ambiguous(samples, query):
    parameters = dict.fromkeys(re.findall(r"(?<![\w:]):([a-z]\w*)", query), 1)
    try:
        result = samples.query(query, parameters)
    except QueryError as error:
        assert error.rewrites, error
    else:
        assert all(len(row) == len(result.columns) for row in result)
