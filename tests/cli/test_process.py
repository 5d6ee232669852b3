"""What only a real process shows: signals, pipes, terminals and imports."""

import os
import signal
import subprocess
import sys

import pexpect
import pytest

from tests.cli.slow import SLOW
from tests.manual import MANUAL

COMMAND = [sys.executable, "-m", "sgmlstore"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
# Far more output than a pipe holds.
ENDLESS = "SELECT para, //title, //entry, //glossterm FROM book"


def test_a_closed_pipe_ends_it_quietly(manual_file):
    with subprocess.Popen([*COMMAND, "query", ENDLESS, "--db", manual_file], **PIPES) as process:
        assert process.stdout.readline().startswith("para")
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_one_error(manual_file):
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*COMMAND, "list", "--db", manual_file], **PIPES | {"stdout": full}, env=environment
        )
    assert (done.returncode, done.stderr) == (1, "error: [Errno 28] No space left on device\n")


def test_ctrl_c_ends_it_with_a_message(manual_file):
    with subprocess.Popen([*COMMAND, "query", ENDLESS, "--db", manual_file], **PIPES) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == "error: interrupted\n"
    assert process.returncode == 130


def test_a_timeout_stops_a_query(cli, slow_url):
    result = cli("query", SLOW, "--timeout", "0.1", "--db", slow_url, status=1)
    assert result.stdout == ""
    assert "0.1" in result.stderr


@pytest.mark.parametrize("command", [["load", str(MANUAL)], ["delete", "first"]], ids=["load", "delete"])
def test_a_writer_that_must_wait_says_so(store, db_url, command):
    store.load(b"<a/>", name="first")
    with store.database.write():
        process = subprocess.Popen([*COMMAND, *command, "--db", db_url], **PIPES)
        assert process.stderr.readline().startswith("Waiting for another writer")
    process.communicate()
    assert process.returncode == 0


def test_a_query_imports_only_what_it_needs_and_prints_utf8_in_any_locale(manual_file):
    arguments = ["query", "SELECT foreignphrase FROM book", "--db", manual_file]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, env=environment, encoding="utf-8")
    assert "和紙" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlalchemy" in imported
    heavy = {
        "alembic",
        "flask",
        "lxml",
        "numpy",
        "prompt_toolkit",
        "psycopg",
        "rich",
        "selectolax",
        "sqlparse",
    }
    assert imported & heavy == set()


def test_a_terminal_gets_progress_with_file_names_as_text(terminal, tmp_path):
    (tmp_path / "[bold]\x1b]0;x.xml").write_text("<a/>")
    shown = terminal("load", ".").read()
    assert "[bold]\\x1b]0;x.xml" in shown
    assert "\x1b]" not in shown
    assert "Stored 1 document" in shown


@pytest.mark.parametrize("command", [["export", "p"], ["query", "SELECT p FROM body", "-f", "csv"]])
def test_a_terminal_gets_no_stored_escapes_but_a_pipe_gets_the_data(cli, terminal, command):
    cli("load", "-", "--name", "p", "--syntax", "html", input="<p>a\x1b]0;title\x07b")
    assert "a\\x1b]0;title\\x07b" in terminal(*command, "--db", "sgmlstore.db").read()
    assert "a\x1b]0;title\x07b" in cli(*command).stdout


def test_hints_are_for_terminals_only(cli, terminal, manual_file):
    arguments = ["query", "SELECT title FROM chapter", "--db", manual_file]
    child = terminal(*arguments)
    child.expect("hint: .*chapter//title")
    child.expect(pexpect.EOF)
    assert cli(*arguments).stderr == ""


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("repl <&-", 0, ""),
        ("load - --name a <&-", 1, "error: a: the file is empty"),
        ("list >&-", 1, "error: [Errno 9] Bad file descriptor"),
        ("load a.xml >&-", 0, "Stored 1 document"),
        ("load a.xml 2>&-", 0, ""),
    ],
)
def test_a_closed_stream_gives_no_traceback(cli, tmp_path, command, status, message):
    cli("load", "-", "--name", "first", input="<a/>")
    (tmp_path / "a.xml").write_text("<a/>")
    shell = ["sh", "-c", f'"$0" -m sgmlstore {command}', sys.executable]
    ended = subprocess.run(shell, capture_output=True, text=True)
    assert ended.returncode == status
    assert ended.stderr.startswith(message)
    assert "Traceback" not in ended.stderr
