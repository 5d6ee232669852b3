import os
import shutil

import pytest

from sgmlstore import Error, LoadError, NotFound
from sgmlstore.storage.loading import fingerprints
from tests.sources.samples import write, zipped


@pytest.fixture
def folder(tmp_path):
    files = {"a.xml": "<a>one</a>", "sub/b.xml": "<b>two</b>", "two.sgml": "<d>1</d><d>2</d>"}
    write(tmp_path / "docs", files)
    return tmp_path / "docs"


def ids(store, folder):
    return {os.path.relpath(document.name, folder): document.id for document in store.documents()}


def test_a_renamed_file_keeps_its_ids_and_its_metadata(store, folder):
    store.load(folder, meta={"v": "1"})
    os.rename(folder / "a.xml", folder / "sub/é.rss")
    os.rename(folder / "two.sgml", folder / "2.sgm")
    report = store.load(folder)
    assert report.renamed[f"{folder}/a.xml"] == f"{folder}/sub/é.rss"
    assert (report.stored, report.missing, report.unchanged) == ([], [], [f"{folder}/sub/b.xml"])
    assert ids(store, folder) == {"sub/é.rss": 1, "sub/b.xml": 2, "2.sgm#1": 3, "2.sgm#2": 4}
    assert [document.meta for document in store.documents()] == [{"v": "1"}] * 4
    assert len(store.load(folder).unchanged) == 3
    assert store.check() == []


def test_a_copy_is_no_rename_and_a_file_moved_over_another_replaces_it(store, folder):
    store.load(folder)
    shutil.copy(folder / "two.sgml", folder / "copy.sgml")
    os.replace(folder / "a.xml", folder / "sub/b.xml")
    assert store.load(folder).stored == [f"{folder}/copy.sgml"]
    assert (ids(store, folder)["sub/b.xml"], len(store.documents())) == (1, 5)
    assert store.check() == []


def test_a_moved_file_is_read_again_if_its_entity_is_now_another_file(sqlite_store, tmp_path):
    document = '<!DOCTYPE a [<!ENTITY e SYSTEM "e.ent">]><a>&e;</a>'
    folder = tmp_path / "docs"
    write(folder, {"1/a.xml": document, "1/e.ent": "one", "3/e.ent": "three"})
    sqlite_store.load(folder)
    os.rename(folder / "1", folder / "2")
    assert sqlite_store.load(folder).stored == []
    os.rename(folder / "2/a.xml", folder / "3/a.xml")
    assert sqlite_store.load(folder).replaced == [f"{folder}/3/a.xml"]
    assert list(sqlite_store.query("SELECT a FROM a", elements="text").tuples()) == [("three",)]


def test_a_vanished_file_stays_until_it_is_pruned(store, folder):
    store.load(folder, write(folder.parent, {"docs-2/c.xml": "<c/>"}), meta={"v": "1"})
    store.load(b"<n/>", name=f"{folder}/named.xml")
    shutil.rmtree(folder / "sub")
    os.remove(folder.parent / "docs-2/c.xml")
    assert store.load(folder).missing == [f"{folder}/sub/b.xml"]
    assert store.load(f"{folder}/*.xml", prune=True).pruned == []
    report = store.load(folder, prune=True)
    assert (report.missing, report.pruned) == ([], [f"{folder}/sub/b.xml"])
    assert list(ids(store, folder)) == ["a.xml", "two.sgml#1", "two.sgml#2", "../docs-2/c.xml", "named.xml"]
    store.load(write(folder, {"sub/b.xml": "<b/>"}))
    assert store.documents()[-1].meta == {}


def test_a_file_that_is_there_is_not_pruned_even_if_the_folder_passes_it_over(sqlite_store, folder):
    odd = os.fsdecode(b"caf\xe9.svg")
    sqlite_store.load(folder, write(folder, {".hidden.xml": "<h/>"}), write(folder, {odd: "<svg/>"}))
    write(folder, {"a.xml": "<a>broken"})
    with pytest.raises(LoadError) as raised:
        sqlite_store.load(folder, prune=True)
    assert (raised.value.report.pruned, len(sqlite_store.documents())) == ([], 6)


def test_a_missing_or_empty_folder_prunes_nothing(sqlite_store, folder):
    sqlite_store.load(folder)
    shutil.rmtree(folder)
    for target in (folder, f"{folder}/**"):
        with pytest.raises(LoadError, match="No such file"):
            sqlite_store.load(target, prune=True)
    write(folder, {".DS_Store": "", "lost+found/note": "no markup"})
    assert len(sqlite_store.load(folder, prune=True).missing) == 3
    assert len(sqlite_store.documents()) == 4


def test_an_empty_folder_inside_the_loaded_one_prunes_nothing(sqlite_store, folder):
    write(folder, {"disk/deep/c.xml": "<c/>", "disk/d.zip": zipped({"d.xml": "<d/>"}), "sub/note.png": ""})
    sqlite_store.load(folder)
    shutil.rmtree(folder / "disk")
    write(folder, {"disk/.keep": ""})
    os.remove(folder / "sub/b.xml")
    report = sqlite_store.load(folder, prune=True)
    assert report.missing == [f"{folder}/disk/d.zip/d.xml", f"{folder}/disk/deep/c.xml"]
    assert report.pruned == [f"{folder}/sub/b.xml"]


def test_a_disk_whose_mount_point_has_gone_with_it_prunes_nothing(sqlite_store, folder, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path == f"{folder}/sub" and os.path.isdir(path))
    sqlite_store.load(folder)
    shutil.rmtree(folder / "sub")
    assert sqlite_store.load(folder, prune=True).missing == [f"{folder}/sub/b.xml"]
    write(folder, {"sub/c.xml": "<c/>"})
    assert sqlite_store.load(folder, prune=True).pruned == [f"{folder}/sub/b.xml"]


def test_a_file_that_comes_back_during_the_load_is_not_pruned(sqlite_store, folder):
    sqlite_store.load(folder)
    os.remove(folder / "a.xml")
    write(folder, {"new.xml": "<new/>"})
    report = sqlite_store.load(folder, prune=True, progress=lambda _: write(folder, {"a.xml": "<a>one</a>"}))
    assert (report.pruned, len(sqlite_store.documents())) == ([], 5)


def test_a_file_is_read_again_by_other_readers_or_with_other_catalogs(sqlite_store, folder, monkeypatch):
    sqlite_store.load(folder)
    monkeypatch.setattr(fingerprints, "READER_VERSION", -1)
    assert len(sqlite_store.load(folder).replaced) == 3
    monkeypatch.setenv("XML_CATALOG_FILES", str(folder / "catalog"))
    assert len(sqlite_store.load(folder).replaced) == 3
    assert len(sqlite_store.load(folder).unchanged) == 3


def test_delete_takes_folders_and_globs(store, folder, monkeypatch):
    def deleted(*targets):
        store.load(folder)
        return sorted(os.path.relpath(name, folder) for name in store.delete(*targets))

    store.load(b"<n/>", name="notes/one.xml")
    store.load(write(folder.parent, {"docs-2/c.xml": "<c/>"}))
    monkeypatch.chdir(folder)
    assert deleted("sub/") == ["sub/b.xml"]
    assert deleted("*.xml") == ["a.xml"]
    assert deleted("**/*.xml", "a.xml") == ["a.xml", "sub/b.xml"]
    assert deleted(folder) == ["a.xml", "sub/b.xml", "two.sgml#1", "two.sgml#2"]
    for nothing in ("", "*.html", "su"):
        with pytest.raises(NotFound):
            deleted("a.xml", nothing)
    assert store.delete("notes/*") == ["notes/one.xml"]
    assert len(store.documents()) == 5


@pytest.mark.parametrize("first", [0, 1])
def test_two_documents_never_have_one_name(store, first):
    sources = [(b"<d>1</d><d>2</d>", "page"), (b"<e/>", "page#1")]
    (content, name), (other_content, other_name) = sources[first], sources[1 - first]
    store.load(content, name=name)
    with pytest.raises(LoadError, match="already"):
        store.load(other_content, name=other_name)
    assert {document.source for document in store.documents()} == {name}


def test_a_clash_of_names_keeps_the_old_version_and_the_rest_of_the_load(store, tmp_path):
    folder = write(tmp_path / "in", {"page": "<d>0</d>", "page#1": "<e/>", "z": "<y/>"}).parent
    store.load(folder)
    write(folder, {"page": "<d>1</d><d>2</d>", "z": "<z/>"})
    with pytest.raises(LoadError) as raised:
        store.load(folder)
    assert raised.value.report.stored == [f"{folder}/z"]
    assert store.export(folder / "page").strip().endswith("<d>0</d>")


def test_a_rename_cannot_take_a_name_that_is_in_use(sqlite_store, folder):
    sqlite_store.load(folder)
    os.rename(folder / "a.xml", folder / "two.sgml#2")
    with pytest.raises(LoadError, match="already has this name"):
        sqlite_store.load(folder, prune=True)
    assert list(ids(sqlite_store, folder)) == ["a.xml", "sub/b.xml", "two.sgml#1", "two.sgml#2"]


def test_a_folder_to_allow_has_to_exist(sqlite_store, folder):
    with pytest.raises(Error, match="does not exist"):
        sqlite_store.load(folder, allow=folder / "nowhere")
