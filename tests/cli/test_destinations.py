"""Where `query` sends its rows: files, Parquet and tables."""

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
    assert "SQLite database" in cli("query", TITLES, "-o", "sgmlstore.db", status=1).stderr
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
