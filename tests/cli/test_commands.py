"""The commands that change or describe a store."""

import json
from pathlib import Path

import pytest
from lxml import etree
from sqlalchemy import create_engine

from sgmlstore import Store
from sgmlstore.cli import output
from tests.manual import MANUAL


def listed(cli, *arguments):
    return [Path(row["name"]).name for row in json.loads(cli("list", "-f", "json", *arguments).stdout)]


def test_a_document_from_load_to_delete(cli, db_url, monkeypatch):
    monkeypatch.setenv("SGMLSTORE_DB", db_url)
    loaded = cli("load", MANUAL)
    assert loaded.stdout == ""
    assert "Stored 1 document, " in loaded.stderr
    assert cli("load", MANUAL).stderr == "Stored nothing; 1 file unchanged.\n"
    assert listed(cli) == ["manual.sgml"]
    assert '<xref linkend="parts">' in cli("export", MANUAL).stdout
    assert etree.fromstring(cli("export", "--xml", MANUAL).stdout_bytes).get("id") == "handbook"
    assert cli("check").stderr == "No problems found.\n"
    assert cli("delete", MANUAL).stderr == "Deleted 1 document.\n"
    assert listed(cli) == []


def test_which_store_is_used(cli, monkeypatch):
    def load(name, *before):
        cli(*before, "load", "-", "--name", name, input="<a/>")

    load("default")
    monkeypatch.setenv("SGMLSTORE_DB", "variable.db")
    load("variable")
    load("option", "--db", "option.db")
    assert listed(cli) == ["variable"]
    assert listed(cli, "--db", "sgmlstore.db") == ["default"]
    assert listed(cli, "--db", "sqlite:///option.db") == ["option"]


def test_the_store_can_be_named_between_a_command_and_its_subcommand(cli):
    for store in ("sgmlstore.db", "german.db"):
        cli("load", "-", "--name", "a", "--db", store, input="<a/>")
    cli("search-settings", "--db", "german.db", "language", "german")
    assert cli("search-settings", "language", "--db", "german.db").stdout == "german\n"
    assert cli("search-settings", "language").stdout == "english\n"
    assert "no/such" in cli("rules", "--db", "no/such/folder.db", "list", status=1).stderr


def test_schemas_hold_separate_stores(cli, postgresql_url):
    for schema in ("one", "two"):
        cli("load", "-", "--name", schema, "--db", postgresql_url, "--schema", schema, input="<a/>")
    assert listed(cli, "--db", postgresql_url, "--schema", "two") == ["two"]


@pytest.mark.parametrize(
    "command",
    [
        ["list"],
        ["structure"],
        ["check"],
        ["export", "a"],
        ["delete", "a"],
        ["query", "SELECT a FROM a"],
        ["copy", "b"],
    ],
)
def test_only_load_creates_a_store(cli, tmp_path, command):
    result = cli(*command, status=1)
    assert result.stdout == ""
    assert "there is no store" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_one_bad_file_is_reported_and_the_others_load(cli):
    Path("docs").mkdir()
    Path("docs/good.xml").write_text("<a/>")
    Path("docs/bad.xml").write_text('<?xml version="1.0"?>\n<a><b></a>')
    result = cli("load", "docs", status=1)
    assert "bad.xml:2:" in result.stderr
    assert result.stderr.endswith("Stored 1 document, 1 element; 1 file failed.\n")
    assert listed(cli) == ["good.xml"]


def test_many_notes_are_cut_short_unless_asked_for(cli):
    for number in range(12):
        Path(f"{number}.sgml").write_text("<!DOCTYPE a [<!ELEMENT a - - (#PCDATA)>]><a>&unknown;</a>")
    assert "and 2 more; --verbose" in cli("load", "*.sgml").stderr
    assert cli("load", "*.sgml", "-v", "--db", "other.db").stderr.count(".sgml:") == 12
    assert "12 files failed" in cli("load", "*.sgml", "--strict", "--db", "strict.db", status=1).stderr


def test_stdin_needs_a_name(cli):
    assert "--name" in cli("load", "-", input="<a/>", status=2).stderr


def test_include_switches_a_marked_section_on(cli):
    cli("load", MANUAL, "-i", "motor")
    assert "Fitting the Motor" in cli("export", MANUAL).stdout


def test_syntax_and_encoding(cli):
    cli(
        "load", "-", "--name", "p", "--syntax", "html", "--encoding", "koi8-r", input="<p>да".encode("koi8-r")
    )
    assert "<body><p>да</p></body>" in cli("export", "p").stdout


def test_xinclude_reaches_an_allowed_folder(cli):
    for folder in ("book", "parts"):
        Path(folder).mkdir()
    Path("parts/part.xml").write_text("<part>inside</part>")
    include = '<include xmlns="http://www.w3.org/2001/XInclude" href="../parts/part.xml"/>'
    Path("book/book.xml").write_text(f"<book>{include}</book>")
    cli("load", "book", "--xinclude", status=1)
    cli("load", "book", "--xinclude", "--allow", "parts")
    assert "inside" in cli("export", "book/book.xml").stdout


def test_a_catalog_supplies_the_dtd(cli):
    Path("dtds").mkdir()
    Path("dtds/memo.dtd").write_text("<!ELEMENT memo O O (line+)><!ELEMENT line - O (#PCDATA)>")
    Path("dtds/catalog").write_text('PUBLIC "-//Test//DTD Memo//EN" "memo.dtd"')
    memo = '<!DOCTYPE memo PUBLIC "-//Test//DTD Memo//EN"><line>a<line>b'
    cli("load", "-", "--name", "memo", "--catalog", "dtds/catalog", input=memo)
    assert cli("structure").stdout == "memo (1)\n└─ line (2)\n"


def test_structure(cli):
    cli("load", "-", "--name", "a", input='<a><b id="1"><c/><c/></b><d><b n="2"><c><e/></c></b></d></a>')
    assert cli("structure", "--depth", "3").stdout.splitlines() == [
        "a (1)",
        "├─ b (1)  @id",
        "│  └─ c (2)",
        "└─ d (1)",
        "   └─ b (1)  @n",
    ]
    merged = cli("structure", "B")
    assert merged.stdout.splitlines() == ["b (2)  @id @n", "└─ c (3)", "   └─ e (1)"]
    assert merged.stderr == "Inside: a (1), d (1)\n"
    assert cli("structure", "c", "-f", "csv").stdout.splitlines() == [
        "path,count,attributes",
        "c,3,",
        "c/e,1,",
    ]


def test_structure_of_an_unknown_name(cli, manual_file):
    assert "did you mean chapter?" in cli("structure", "chaptr", "--db", manual_file, status=1).stderr


def test_structure_deeper_than_python_recurses(cli):
    cli("load", "-", "--name", "deep", input="<a>" * 1000 + "</a>" * 1000)
    assert len(cli("structure").stdout.splitlines()) == 1000


def test_check_fails_on_damage(cli):
    cli("load", MANUAL)
    engine = create_engine("sqlite:///sgmlstore.db")
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE sgmlstore_structure SET count = count + 1")
    engine.dispose()
    result = cli("check", status=1)
    assert result.stdout
    assert "damaged" in result.stderr


def test_copy(cli, manual_file, db_url):
    assert cli("copy", db_url, "--db", manual_file).stderr == "Copied 1 document.\n"
    with Store(db_url) as copy, Store(manual_file) as original:
        assert copy.export("handbook") == original.export("handbook")
    cli("copy", db_url, "--db", manual_file, status=1)


def test_a_bare_command_needs_a_terminal(cli):
    assert "sgmlstore repl" in cli(status=2).stderr


def test_an_upgrade_is_reported_at_once_and_then_every_few_seconds(capsys, monkeypatch):
    report = output.upgrade_reporter()
    for second, done in (0, 0), (1, 10), (5, 50):
        monkeypatch.setattr(output, "monotonic", lambda second=second: second)
        report(done, 100)
    assert [line.partition("format")[2] for line in capsys.readouterr().err.splitlines()] == [" ...", ": 50%"]
