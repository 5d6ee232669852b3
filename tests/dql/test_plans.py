"""The plans in plans/*.txt. Each entry is a query on one line, then its plan, then an empty line.

After a change that is meant, SGMLSTORE_TEST_WRITE_PLANS=1 writes the files anew; read the difference.
"""

import os
import re
from pathlib import Path

import pytest

from sgmlstore import Store

FILES = sorted((Path(__file__).parent / "plans").glob("*.txt"))
FILLER = "The press stands on a bench by the window, where the light is good."


def chapter(number):
    sections = "".join(
        f'<section id="s{number}-{part}" kind="{"rare" if number == part == 3 else "usual"}">'
        f"<title>Part {part}</title><para>{FILLER} <code>c{number}</code> word{number}</para>"
        f'<para>{FILLER}<note>Aside.</note> <xref to="s{number}-0"/></para>'
        f"<price>{number * 20 + part}</price>"
        "</section>"
        for part in range(20)
    )
    return f"<chapter><title>Chapter {number}</title>{sections}</chapter>"


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    terms = "".join(f'<dt>t{number}</dt><dd c="{number}">d</dd>' for number in range(200))
    with Store(tmp_path_factory.mktemp("plans") / "store.db") as store:
        for volume in range(2):
            chapters = "".join(chapter(30 * volume + number) for number in range(30))
            xml = f"<book><info><author>A{volume}</author></info>{chapters}<dl>{terms}</dl></book>"
            store.load(xml.encode(), name=f"{volume}.xml", meta={"volume": str(volume)})
        yield store


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_each_query_has_its_plan(books, file):
    written = file.read_text("utf-8")
    queries = [entry.splitlines()[0] for entry in written.strip().split("\n\n")]
    found = "\n".join(f"{query}\n{books.explain(query).plan}\n" for query in queries)
    if os.environ.get("SGMLSTORE_TEST_WRITE_PLANS") == "1":
        file.write_text(found, "utf-8")
    assert found == written


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_sqlite_reads_no_large_table_whole(books, file):
    for entry in file.read_text("utf-8").strip().split("\n\n"):
        explained = books.explain(entry.splitlines()[0])
        with books.database.read() as session:
            steps = session.execute(f"EXPLAIN QUERY PLAN {explained.sql}", explained.parameters)
        scanned = [step[3].split()[1] for step in steps if step[3].startswith("SCAN ")]
        large = re.findall(r"sgmlstore_(?:tag|attribute|text)\s+(t\d+)", explained.sql)
        assert not set(scanned).intersection(large), entry
