"""Archives, folders that change and metadata, from the command line and the REPL."""

import gzip
import os
import subprocess
import sys

from tests.sources.samples import tarred, write, zipped


def test_list_has_a_column_for_each_metadata_key(cli, tmp_path):
    write(tmp_path, {"a.xml": "<a/>", "b.xml": "<b/>"})
    cli("load", "a.xml", "--name", "a", "--meta", "version=15", "--meta", "name=x=y")
    cli("load", "b.xml", "--name", "b")
    assert cli("list", "-f", "csv").stdout.splitlines() == [
        "name,syntax,elements,meta.name,version",
        "a,xml,1,x=y,15",
        "b,xml,1,,",
    ]
    assert "1 file given other metadata" in cli("load", "a.xml", "--name", "a", "--meta", "name=").stderr
    assert cli("list", "-f", "csv").stdout.startswith("name,syntax,elements,version")
    assert "KEY=VALUE" in cli("load", "a.xml", "--meta", "version", status=2).stderr
    assert "twice" in cli("load", "a.xml", "--meta", "v=1", "--meta", "v=2", status=2).stderr


def test_a_load_tells_what_was_pulled_in_renamed_and_pruned(cli, tmp_path):
    document = '<!DOCTYPE a [<!ENTITY e SYSTEM "e.ent">]><a>&e;</a>'
    docs = write(tmp_path / "docs", {"a.xml": document, "e.ent": "text", "b.xml": "<b/>"}).parent
    assert f"{docs}/e.ent: pulled in by {docs}/a.xml" in cli("load", "docs").stderr
    os.rename(docs / "a.xml", docs / "c.xml")
    os.remove(docs / "b.xml")
    told = cli("load", "docs").stderr
    assert f"a.xml: renamed to {docs}/c.xml" in told and "b.xml: gone, but still stored; --prune" in told
    assert "1 file pruned" in cli("load", "docs", "--prune").stderr


def test_a_cut_archive_from_stdin_fails_and_keeps_its_whole_members(cli):
    data = gzip.compress(tarred({"a.xml": "<a/>", "b.xml": "<b/>"})[:1200])
    assert (
        "error: in: the tar archive is cut short"
        in cli("load", "-", "--name", "in", input=data, status=1).stderr
    )
    assert cli("list", "-f", "csv").stdout.splitlines()[1:] == ["in/a.xml,xml,1"]


def test_the_repl_loads_exports_and_deletes_an_archive(cli, tmp_path):
    write(tmp_path, {"a.zip": zipped({"x/a.xml": "<a>1</a>", "x/b.xml": "<b>2</b>"})})
    script = (
        ".load . --meta v=1 --prune\n.documents -f csv\n.export --to out 'a.zip/*/a.xml'\n.delete a.zip\n"
    )
    result = cli("repl", input=script)
    assert f"{tmp_path}/a.zip/x/b.xml,xml,1,1" in result.stdout
    assert "Deleted 2 documents" in result.stderr
    assert [(file.name, file.read_text().strip()) for file in (tmp_path / "out").iterdir()] == [
        ("a.xml", "<a>1</a>")
    ]


def test_names_beyond_ascii_work_in_an_ascii_locale(tmp_path):
    write(
        tmp_path,
        {"in/a.zip": zipped({"é.xml": "<a/>", "ü.xml": "<b/>"}), "new.zip": zipped({"é.xml": "<a/>"})},
    )
    script = "import os, sgmlstore; s = sgmlstore.Store(); s.load('in'); os.replace('new.zip', 'in/a.zip');"
    script += "assert len(s.load('in', prune=True).pruned) == 1; s.export_to('out')"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "SGMLSTORE_DB": "s.db"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | locale, check=True)
    assert os.listdir(tmp_path / "out") == ["é.xml"]


def test_export_prints_one_document_only(cli, tmp_path):
    cli("load", write(tmp_path, {"in/a.xml": "<a/>", "in/b.xml": "<b/>"}).parent)
    assert "--to FOLDER" in cli("export", "in/a.xml", "in/b.xml", status=2).stderr
    assert "is a folder" in cli("export", "in", status=1).stderr
    assert "--overwrite" in cli("export", "--to", "in", status=1).stderr
