"""Where commands send their rows: files, Parquet and tables."""

import io
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow.parquet
import pytest

from sgmlstore.cli.files import replacing

TITLES = "SELECT title, LENGTH(title) AS size FROM book"
ROWS = [{"title": "Inks", "size": 4}, {"title": "--verbose", "size": 9}]


@pytest.fixture(autouse=True)
def shelf(cli):
    Path("shelf.xml").write_text(
        "<shelf><book><title>Inks</title></book><book><title>--verbose</title></book></shelf>"
    )
    cli("load", "shelf.xml")


def test_parquet_goes_to_a_pipe_or_to_a_file_named_so(cli):
    piped = cli("query", TITLES, "--format", "parquet").stdout_bytes
    assert pyarrow.parquet.read_table(io.BytesIO(piped)).to_pylist() == ROWS
    assert cli("query", TITLES, "--output", "t.parquet").stdout == ""
    assert pyarrow.parquet.read_table("t.parquet").to_pylist() == ROWS


def test_csv_is_guarded_unless_the_exact_text_is_asked_for(cli):
    cli("query", TITLES, "-o", "t.csv")
    assert Path("t.csv").read_text().splitlines()[2] == "'--verbose,9"
    assert cli("query", TITLES, "-f", "csv-exact").stdout.splitlines()[2] == "--verbose,9"


def test_a_failure_leaves_the_old_file(cli):
    Path("t.csv").write_text("old")
    before = os.listdir()
    cli("query", "SELECT titel FROM book", "-o", "t.csv", status=1)
    with pytest.raises(KeyboardInterrupt), replacing(Path("t.csv")) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (Path("t.csv").read_text(), os.listdir()) == ("old", before)
    assert "cannot write no/t.csv" in cli("query", TITLES, "-o", "no/t.csv", status=1).stderr


def test_the_store_is_never_the_output(cli):
    assert "SQLite database" in cli("query", TITLES, "-o", "sgmlstore.db", "-f", "csv", status=1).stderr
    assert "Inks" in cli("query", TITLES).stdout


def test_rows_go_into_a_table(cli):
    assert "Wrote 2 rows" in cli("query", TITLES, "--into", "titles").stderr
    cli("query", TITLES, "--into", "titles", status=1)
    cli("query", TITLES, "--into", "titles", "--append")
    with closing(sqlite3.connect("sgmlstore.db")) as connection:
        assert connection.execute("SELECT sum(size), typeof(size) FROM titles").fetchall() == [
            (26, "integer")
        ]


def test_unknown_names_can_count_as_missing(cli):
    assert cli(
        "query", "SELECT title, isbn FROM book LIMIT 1", "--missing", "null", "-f", "jsonl"
    ).stdout == ('{"title": "Inks", "isbn": null}\n')


@pytest.mark.parametrize(
    "command", [["search", "inks"], ["concordance", "inks"], ["chunks"], ["list"], ["extract", "titles"]]
)
def test_other_commands_write_files_as_query_does(cli, command):
    cli("learn", "titles", "shelf.xml", "-e", "title=Inks", "-e", "title=--verbose")
    assert cli(*command, "-o", "t.jsonl").stdout == ""
    lines = Path("t.jsonl").read_text()
    assert lines == cli(*command, "-f", "jsonl").stdout != ""
    cli(*command, "-o", "t.txt")
    assert Path("t.txt").read_text() == cli(*command).stdout
    cli(*command, "-o", "t.parquet")
    assert pyarrow.parquet.read_table("t.parquet").num_rows == len(lines.splitlines())


def test_a_suffix_of_no_known_format_needs_the_format(cli):
    assert ".xlsx names no format" in cli("query", TITLES, "-o", "t.xlsx", status=2).stderr
    assert not Path("t.xlsx").exists()
    cli("query", TITLES, "-o", "t.dat", "-f", "csv")
    assert Path("t.dat").read_text().startswith("title,size")


def test_the_repl_writes_one_query_to_a_file(cli):
    printed = cli("repl", "-f", "csv", input=f".once t.parquet\n{TITLES};\nSELECT COUNT(*) FROM book;").stdout
    assert pyarrow.parquet.read_table("t.parquet").to_pylist() == ROWS
    assert printed.split() == ["COUNT(*)", "2"]


def test_a_dot_command_with_store_options_of_its_own_keeps_the_repls_database(cli):
    cli("load", "-", "--name", "play", "--db", "play.db", input="<sp>moon</sp>")
    script = ".concordance --in 'sp EXCEPT stage' --missing null moon"
    assert "moon  play" in cli("repl", "--db", "play.db", input=script).stdout
