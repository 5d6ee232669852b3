import json

import pytest

from tests.manual import CHAPTERS

WARNED = "SELECT chapter/title FROM book WHERE warning LIKE '%lead%'"


@pytest.fixture
def query(cli, manual_url):
    return lambda *arguments, **options: cli("query", *arguments, "--db", manual_url, **options)


def values(result):
    return [value for line in result.stdout.splitlines() for value in json.loads(line).values()]


def test_one_element_column_prints_as_markup(query):
    result = query(WARNED)
    assert (result.stdout, result.stderr) == ("<title>Setting Type</title>\n", "")


def test_anything_else_prints_as_a_table(query):
    result = query("SELECT chapter/title, COUNT(sect1) AS n FROM chapter GROUP BY chapter/title LIMIT 2")
    assert result.stdout.splitlines() == [
        "title         n",
        "------------  -",
        "Setting Up    2",
        "Setting Type  2",
    ]


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("table", "title\n------------\nSetting Type\n"),
        ("json", '[\n  {"title": "Setting Type"}\n]\n'),
        ("jsonl", '{"title": "Setting Type"}\n'),
        ("csv", "title\nSetting Type\n"),
    ],
)
def test_other_formats_give_an_elements_text(query, format, expected):
    assert query(WARNED, "--format", format).stdout == expected


def test_json_keys_never_collide(query):
    result = query("SELECT chapter/title, sect1/title FROM chapter LIMIT 1", "-f", "jsonl")
    assert values(result) == ["Setting Up", "Choosing a Bench"]


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_a_query_from_stdin(query, arguments):
    dql = "\ufeff-- saved on Windows\r\nSELECT chapter/title\r\nFROM book;\r\n"
    assert values(query(*arguments, "-f", "jsonl", input=dql)) == CHAPTERS


@pytest.mark.parametrize(
    ("dql", "param", "expected"),
    [
        ("SELECT chapter/title FROM book LIMIT :n", "n=2", CHAPTERS[:2]),
        ("SELECT entry[1] FROM row WHERE entry[3] > :n", "n=60", ["Ink disc"]),
        ("SELECT entry[1] FROM row WHERE entry[3] = :n", "n=38", ["Chase"]),
        ("SELECT edition * :n FROM book", "n=5", [15]),
        ("SELECT chapter/@id FROM book WHERE para LIKE '%' || :n || '%'", "n=42", ["setup"]),
        ("SELECT chapter/@id FROM book WHERE para CONTAINS :n", "n=42", ["setup"]),
        ("SELECT :n FROM book", "n=a=b", ["a=b"]),
        ("SELECT chapter/title FROM chapter WHERE @id = ?", "1=care", CHAPTERS[-1:]),
    ],
)
def test_a_parameter_is_a_number_or_text_as_its_place_needs(query, dql, param, expected):
    assert values(query(dql, "--param", param, "-f", "jsonl")) == expected


def test_a_malformed_parameter(query):
    assert "is not NAME=VALUE" in query(WARNED, "--param", "n", status=2).stderr


@pytest.mark.parametrize("format", ["table", "json", "csv"])
def test_a_wrong_name_gets_a_caret_and_no_output(query, format):
    result = query("SELECT titel FROM book", "-f", format, status=1)
    assert result.stdout == ""
    assert "did you mean title" in result.stderr
    assert result.stderr.endswith("  SELECT titel FROM book\n         ^^^^^\n")


def test_explain_prints_its_lines_whole(query):
    assert "sgmlstore_tag" in query(f"EXPLAIN {WARNED}").stdout


def test_a_script_runs_every_statement_and_fails_if_one_did(cli, manual_url):
    script = f"""-- a comment; not a statement
.format csv
SELECT edition FROM book; SELECT titel FROM book;
SELECT 'a;
.b' AS text FROM book;
.format auto
.documents --format jsonl
{WARNED}"""
    result = cli("repl", "--db", manual_url, input=script, status=1)
    lines = result.stdout.splitlines()
    assert lines[:5] == ["edition", "3", "text", '"a;', '.b"']
    assert json.loads(lines[5])["name"] == "handbook"
    assert lines[6:] == ["<title>Setting Type</title>"]
    assert result.stderr.count("error:") == 1


@pytest.mark.parametrize("line", [".nothing", ".format xml", ".load", ".load 'open", ".load missing.xml"])
def test_a_wrong_dot_command_is_an_error_and_no_more(cli, line):
    result = cli("repl", input=f"{line}\n.help\n", status=1)
    assert result.stderr.startswith("error: ")
    assert ".structure [NAME]" in result.stdout


def test_a_script_ends_at_quit(cli, manual_file):
    assert cli("repl", "--db", manual_file, input=".quit\nwrong;").output == ""


@pytest.mark.parametrize("command", ["query", "repl"])
def test_a_piped_query_that_is_not_utf8_is_refused(cli, manual_file, command):
    dql = "SELECT title FROM chapter WHERE para = 'café';".encode("latin-1")
    assert "not valid Unicode" in cli(command, "--db", manual_file, input=dql, status=1).stderr
