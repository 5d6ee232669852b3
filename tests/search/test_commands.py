"""`search`, `snippet` and `search-settings`."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sgmlstore import Store
from sgmlstore.cli.group import sgmlstore

NOTES = "<notes><note><title>Cars</title><p>An automobile &lt;needs&gt; fuel\x9b.</p></note></notes>"


@pytest.fixture
def run(sqlite_store, sqlite_url):
    sqlite_store.load(NOTES.encode(), name="notes.xml")

    def invoke(*arguments, status=0, color=False):
        result = CliRunner().invoke(sgmlstore, [*arguments, "--db", sqlite_url], color=color)
        assert result.exit_code == status, result.output
        return result.stdout if status == 0 else result.stderr

    return invoke


def test_search_shows_title_document_path_and_snippet(run):
    title, place, snippet, _ = run("search", "fuel", "oil", "--in", "note").splitlines()
    assert (title, snippet) == ("1. Cars", "   An automobile <needs> fuel\\x9b.")
    assert place.split()[:2] == ["notes.xml", "/notes/note"]
    assert "\x1b[1mfuel\x1b[0m" in run("search", "fuel", color=True)
    assert run("search", "absent") == ""


def test_search_as_rows(run):
    row = json.loads(run("search", "fuel", "--in", "p", "--format", "jsonl"))
    assert list(row) == ["score", "document", "title", "path", "id", "snippet"]
    assert (row["title"], row["path"]) == ("Cars", "/notes/note/p")


def test_synonyms_reach_snippets_which_can_be_saved(run, tmp_path):
    (tmp_path / "synonyms.txt").write_text("motor => automobile")
    run("search-settings", "synonyms", str(tmp_path / "synonyms.txt"))
    assert run("search-settings", "synonyms", "-f", "csv").split() == ["word,related", "motor,automobile"]
    assert "<mark>automobile</mark> &lt;needs" in run("snippet", "notes.xml", "motor", "--html", "--save")
    assert json.loads(run("search-settings", "saved", "-f", "jsonl"))["query"] == "motor"
    run("search-settings", "saved", "notes.xml", "--forget")
    run("search-settings", "synonyms", "--clear")
    assert [run("search-settings", name, "-f", "jsonl") for name in ("saved", "synonyms")] == ["", ""]


def test_language_weights_and_paths(run):
    assert run("search-settings", "language", "french") == "french\n"
    assert "no stemmer" in run("search-settings", "language", "elvish", status=1)
    assert "related,0.25" in run("search-settings", "weights", "--related", "0.25", "-f", "csv")
    run("search-settings", "paths", "*.xml", "--content", "note/title")
    assert run("snippet", "notes.xml", "fuel") == "Cars\n"
    assert "note/title" in run("search-settings", "paths")
    assert "PATTERN" in run("search-settings", "paths", "--remove", status=2)
    run("search-settings", "paths", "*.xml", "--remove")
    assert "fuel" in run("snippet", "notes.xml", "fuel")


def test_search_tells_its_total_reading_and_suggestion_on_stderr(run, sqlite_url):
    result = CliRunner().invoke(
        sgmlstore, ["search", "the fuell -oil", "--exact", "--explain", "--db", sqlite_url]
    )
    assert (result.stdout, result.stderr.splitlines()) == (
        "",
        ["No hits.", 'Read as: any of: "fuell"; none of: "oil"; ignored: the', "Did you mean: the fuel -oil"],
    )


def test_filters_and_facets(run):
    options = "--in", "note | p", "--where", "* CONTAINS :w", "-p", "w=fuel", "--facet", "NAME(*)"
    assert "NAME(*)" in run("search", "fuel -needs", "--plain", *options)
    assert run("search", "fuel", *options, "--limit", "0", "-f", "csv").split() == [
        "facet,value,hits",
        "NAME(*),p,1",
    ]


def test_a_concordance_is_aligned_or_in_any_format(run):
    assert run("concordance", "cars fuel", "--in", "note", "--width", "6").splitlines() == [
        "      Cars An au  notes.xml  /notes/note",
        "eeds> fuel\\x9b.   notes.xml  /notes/note",
    ]
    row = json.loads(run("concordance", "fuel", "-f", "jsonl"))
    assert list(row) == ["left", "match", "right", "document", "path", "id"]


def test_a_search_without_a_filter_does_not_import_the_compiler(tmp_path):
    with Store(tmp_path / "a.db") as store:
        store.load(b"<p>ink</p>", name="a.xml")
    program = (
        "import sys, sgmlstore; print(sgmlstore.Store(sys.argv[1]).search('ink', within='p').total, "
        "'sgmlstore.dql.runner' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "a.db"], text=True)
    assert printed.split() == ["1", "False"]
