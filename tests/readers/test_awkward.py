"""Kinds of files that other tools are reported to misread."""

from pathlib import Path

import pytest

from sgmlstore import Error
from tests.readers.reading import Read

FOLDER = Path(__file__).parent / "awkward"

TREES = {
    "ofx-empty-leaf.ofx": "OFX(STMTTRN(TRNAMT('-4.20') NAME MEMO('tea')) STMTTRN(TRNAMT('9.00') MEMO))",
    "edgar-unknown-container.txt": (
        "SUBMISSION(TYPE('X-1') CUSTODIAN(CONFORMED-NAME('Example Trust') CIK('0000000001')) "
        "PERIOD('20200101'))"
    ),
    "entities-no-dtd.xml": "para('Café — 5% off')",
    "many-roots.xml": "grant(no('1')) grant(no('2'))",
    "shift-jis.xml": "t('予定表ゾーン')",
    "chapter-no-doctype.sgml": (
        "chapter[id=pumps](title('Pumps') para('See' xref[linkend=valves] 'and' command('prime') 'first.'))"
    ),
    "bare-ampersand.sgml": "doc[id=a1][pub=Salt & Sons](p('R&D costs < 5'))",
}


@pytest.mark.parametrize("name", TREES)
def test_tree(name):
    assert Read(FOLDER / name).tree.replace("[moreinfo=none]", "") == TREES[name]


def texts(store, name, dql):
    store.load(FOLDER / name)
    return [row[0] for row in store.query(dql, elements="text")]


def test_header_lines_are_kept_but_are_no_text(sqlite_store):
    assert texts(sqlite_store, "ofx-empty-leaf.ofx", "SELECT * FROM ofx") == ["-4.20 tea 9.00"]
    assert sqlite_store.export(FOLDER / "ofx-empty-leaf.ofx").startswith("OFXHEADER:100\nDATA:OFXSGML\n")


def test_a_truncated_file_stores_nothing(sqlite_store):
    sqlite_store.load(FOLDER / "mixed-space.xml")
    with pytest.raises(Error, match="ends inside TEXT, which this file closes elsewhere"):
        sqlite_store.load(FOLDER / "truncated.txt")
    assert len(sqlite_store.documents()) == 1


def test_a_deep_page_loses_nothing(sqlite_store):
    assert texts(sqlite_store, "deep.html", "SELECT * FROM body") == ["bottom after"]
    assert sqlite_store.query("SELECT COUNT(*) FROM div").all() == [(300,)]


def test_space_between_inline_elements_is_text(sqlite_store):
    assert texts(sqlite_store, "mixed-space.xml", "SELECT * FROM p") == ["Turn the red valve."]


def test_many_roots_are_many_documents(sqlite_store):
    sqlite_store.load(FOLDER / "many-roots.xml")
    assert [sqlite_store.element(each.root).name for each in sqlite_store.documents()] == ["grant", "grant"]
