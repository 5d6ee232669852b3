import pytest

from sgmlstore import Error
from tests.sources.samples import warc_record, write, zipped


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_files_keep_their_places_below_their_common_folder(store, tmp_path):
    files = {
        "a.xml": "<a>é</a>",
        "sub/two.xml": "<d>1</d><d>2</d>",
        "z.zip": zipped({"in/c.xml": "<c>3</c>"}),
    }
    write(tmp_path / "docs", files)
    store.load(tmp_path / "docs")
    written = store.export_to(tmp_path / "out")
    assert written[f"{tmp_path}/docs/sub/two.xml#2"] == f"{tmp_path}/out/sub/two.xml"
    names = ["a.xml", "sub/two.xml", "z.zip/in/c.xml"]
    assert files_in(tmp_path / "out") == {name: store.export(tmp_path / "docs" / name) for name in names}
    store.export_to(tmp_path / "some", f"{tmp_path}/docs/*.zip", f"{tmp_path}/docs/sub/two.xml#2")
    assert sorted(files_in(tmp_path / "some")) == ["sub/two.xml#2", "z.zip/in/c.xml"]


def test_no_name_leads_out_of_the_folder_or_onto_another_document(sqlite_store, tmp_path):
    names = ["../up", "..", "a/../../b", "a", "A", "nul", "c:\\..\\x?", "é" * 400, str(tmp_path / "abs"), "/"]
    for name in names:
        sqlite_store.load(b"<a/>", name=name)
    sqlite_store.load(warc_record("http://a/", "<p>") + warc_record("http://a/../../../x?y", "<p>"), name="w")
    out = tmp_path / "deep/er/out"
    written = sqlite_store.export_to(out)
    assert written["http://a/"] == str(out / "a/index.html")
    assert len(files_in(out)) == len(files_in(tmp_path / "deep")) == len(names) + 2
    assert not (tmp_path / "abs").exists()


def test_nothing_is_written_over_a_file_unasked(sqlite_store, tmp_path):
    sqlite_store.load(b"<p>one", name="a.html")
    sqlite_store.load(b"<b/>", name="b.xml")
    out = write(tmp_path / "out", {"b.xml": "mine"}).parent
    with pytest.raises(Error, match="--overwrite"):
        sqlite_store.export_to(out)
    assert files_in(out) == {"b.xml": "mine"}
    sqlite_store.export_to(out, xml=True, overwrite=True)
    assert files_in(out) == {
        "a.xml": sqlite_store.export("a.html", xml=True),
        "b.xml": sqlite_store.export("b.xml"),
    }


def test_no_link_is_followed_out_of_the_folder(sqlite_store, tmp_path):
    sqlite_store.load(b"<a/>", name="a.xml")
    sqlite_store.load(b"<b/>", name="sub/b.xml")
    outside, out = write(tmp_path, {"outside/kept": "mine"}), tmp_path / "out"
    out.mkdir()
    (out / "a.xml").symlink_to(outside)
    (out / "sub").symlink_to(outside.parent)
    with pytest.raises(Error, match="leads out"):
        sqlite_store.export_to(out, overwrite=True)
    sqlite_store.export_to(out, "a.xml", overwrite=True)
    assert files_in(outside.parent) == {"kept": "mine"}
