import gzip
import io
import os
import random

import pytest

from sgmlstore import LoadError
from tests.sources.samples import tarred, warc_record, write, zipped

PACKERS = {"zip": zipped, "tar.gz": lambda files: gzip.compress(tarred(files))}
MANUAL = {
    "doc/book.sgml": '<!DOCTYPE book SYSTEM "../dtd/book.dtd" [<!ENTITY one SYSTEM "one.sgml">]><book>&one;',
    "doc/one.sgml": "<p>&product;",
    "doc/page.xml": '<!DOCTYPE page [<!ENTITY % e SYSTEM "names.ent">%e;]><page><p>&who;</p></page>',
    "doc/names.ent": '<!ENTITY who "Ann">',
    "dtd/book.dtd": '<!ELEMENT book - O (p+)><!ELEMENT p - O (#PCDATA)><!ENTITY product "Kettle">',
}


def paragraphs(store):
    return [text for (text,) in store.query("SELECT p FROM p", elements="text")]


@pytest.mark.parametrize("kind", PACKERS)
def test_members_find_their_dtds_and_only_changed_ones_are_read_again(sqlite_store, tmp_path, kind):
    store = sqlite_store
    archive = write(tmp_path, {f"m.{kind}": PACKERS[kind](MANUAL)})
    book, page = f"{archive}/doc/book.sgml", f"{archive}/doc/page.xml"
    report = store.load(archive)
    assert (report.stored, report.included) == ([book, page], {f"{archive}/doc/one.sgml": book})
    assert report.pulled_in[page] == [f"{archive}/doc/names.ent"]
    assert paragraphs(store) == ["Kettle", "Ann"]
    archive.write_bytes(PACKERS[kind](MANUAL | {"doc/names.ent": '<!ENTITY who "Bo">'}))
    report = store.load(archive)
    assert (report.unchanged, report.replaced) == ([book], [page])
    assert paragraphs(store) == ["Kettle", "Bo"]


def test_a_member_cannot_read_a_file_beside_its_archive(sqlite_store, tmp_path):
    document = '<!DOCTYPE p [<!ENTITY e SYSTEM "../secret.xml">]><p>&e;</p>'
    write(tmp_path, {"secret.xml": "secret", "a.zip": zipped({"a.xml": document})})
    with pytest.raises(LoadError, match="--allow"):
        sqlite_store.load(tmp_path / "a.zip")


def test_workers_read_members_and_their_entities(sqlite_store, tmp_path):
    filler = {f"{n}.xml": f"<x><!--{random.Random(n).randbytes(500_000).hex()}--></x>" for n in range(6)}
    sqlite_store.load(io.BytesIO(PACKERS["tar.gz"](filler | MANUAL)), name="upload")
    assert paragraphs(sqlite_store) == ["Kettle", "Ann"]


def test_the_whole_members_of_a_cut_archive_are_stored_and_the_others_are_not_pruned(sqlite_store, tmp_path):
    data = tarred({"a.xml": "<p>a</p>", "b.xml": "<p>b</p>"})
    sqlite_store.load(archive := write(tmp_path, {"a.tar": data}))
    archive.write_bytes(data.replace(b">a<", b">A<")[:1030])
    with pytest.raises(LoadError, match="cut short") as raised:
        sqlite_store.load(archive, prune=True)
    assert (raised.value.report.missing, paragraphs(sqlite_store)) == ([], ["b", "A"])


def test_members_are_renamed_with_their_archive_and_pruned_from_it(sqlite_store, tmp_path):
    folder = write(tmp_path, {"in/old.zip": zipped(MANUAL)}).parent
    sqlite_store.load(folder)
    ids = [document.id for document in sqlite_store.documents()]
    os.rename(folder / "old.zip", folder / "new.zip")
    assert len(sqlite_store.load(folder).renamed) == 2
    assert [document.id for document in sqlite_store.documents()] == ids
    write(folder, {"new.zip": zipped({name: text for name, text in MANUAL.items() if "page" not in name})})
    assert sqlite_store.load(folder / "new.zip", prune=True).pruned == [f"{folder}/new.zip/doc/page.xml"]


def test_members_of_an_inner_archive_are_pruned_only_if_it_was_listed(sqlite_store, tmp_path):
    inner = {"a.xml": "<p>a</p>", "b.xml": "<p>b</p>"}
    archive = write(tmp_path, {"m.zip": zipped({"lib.jar": zipped(inner), "more.zip": zipped(inner)})})
    sqlite_store.load(archive, archive / "lib.jar")
    archive.write_bytes(zipped({"lib.jar": zipped(inner), "more.zip": zipped({"a.xml": "<p>a</p>"})}))
    assert sqlite_store.load(archive, prune=True).pruned == [f"{archive}/more.zip/b.xml"]
    assert paragraphs(sqlite_store) == ["a", "a", "b"]


def test_a_page_has_its_address_and_its_http_charset(sqlite_store, tmp_path):
    store = sqlite_store
    page = "<meta charset=windows-1252><p>Привет".encode("koi8-r")
    record = warc_record("http://a/?q=1", page, "Content-Type: text/html; charset=KOI8-R")
    store.load(write(tmp_path, {"a.warc.gz": gzip.compress(record)}))
    assert ([document.name for document in store.documents()], paragraphs(store)) == (
        ["http://a/?q=1"],
        ["Привет"],
    )


def test_a_page_belongs_to_the_last_crawl_that_had_it(store, tmp_path):
    same, old, new = (warc_record(f"http://a/{name}", f"<p>{name}") for name in ("same", "old", "new"))
    folder = write(tmp_path, {"in/1.warc": same + old}).parent
    store.load(folder)
    write(folder, {"2.warc": same + new})
    assert store.load(folder).stored == ["http://a/new"]
    assert store.load(folder).stored == []
    os.remove(folder / "1.warc")
    assert store.load(folder, prune=True).pruned == ["http://a/old"]
    assert store.delete(folder / "2.warc") == ["http://a/same", "http://a/new"]
