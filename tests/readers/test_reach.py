"""Which neighbouring files a document may pull in."""

import gc
from zipfile import ZipFile

import pytest

from sgmlstore.errors import ReadError
from sgmlstore.readers.sgml.dtd import Entity
from tests.readers.reading import Read, write

DOCUMENTS = {
    "a.xml": '<!DOCTYPE a [<!ENTITY e SYSTEM "{}">]><a>&e;</a>',
    "a.sgml": '<!DOCTYPE a [<!ELEMENT (a|b) - - ANY><!ENTITY e SYSTEM "{}">]><a>&e;</a>',
    "include.xml": '<a><include xmlns="http://www.w3.org/2001/XInclude" href="{}" parse="text"/></a>',
}


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize(
    ("other", "content"), [("notes.txt", "private"), ("id_rsa", "private"), ("db.php", "<?php private ?>x")]
)
def test_a_file_that_is_not_markup_needs_allow(tmp_path, name, other, content):
    path = write(tmp_path, {name: DOCUMENTS[name].format(other), other: content})
    with pytest.raises(ReadError, match=f"{other} is not a markup or entity file.*--allow"):
        Read(path, xinclude=True)
    result = Read(path, xinclude=True, allow=(str(tmp_path),))
    assert "private" in result.markup
    assert result.findings.pulled_in == {str(tmp_path / other)}


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("target", ["docs/notes.txt", "outside.ent", "docs/.hidden.ent"])
def test_a_link_is_judged_by_where_it_leads(tmp_path, name, target):
    path = write(tmp_path, {f"docs/{name}": DOCUMENTS[name].format("link.ent"), target: "private"})
    (tmp_path / "docs/link.ent").symlink_to(tmp_path / target)
    with pytest.raises(ReadError, match="--allow"):
        Read(path, xinclude=True)


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize(("other", "content"), [("name.ent", "words"), ("chapter1", "\n<b>words</b>")])
def test_markup_is_known_by_its_name_or_its_start(tmp_path, name, other, content):
    result = Read(write(tmp_path, {name: DOCUMENTS[name].format(other), other: content}), xinclude=True)
    assert "words" in result.text
    assert result.findings.pulled_in == {str(tmp_path / other)}


def test_a_dtd_beside_the_document_is_reported_and_not_kept_after_the_load(tmp_path):
    files = {
        "a.sgml": '<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>',
        "a.dtd": '<!ELEMENT a - - ANY><!ENTITY % more SYSTEM "more.ent">%more;',
        "more.ent": '<!ENTITY e "to be forgotten">',
    }
    result = Read(write(tmp_path, files))
    assert result.text == "to be forgotten"
    assert result.findings.pulled_in == {str(tmp_path / "a.dtd"), str(tmp_path / "more.ent")}
    gc.collect()
    assert "to be forgotten" not in [each.text for each in gc.get_objects() if type(each) is Entity]


def test_a_member_finds_its_catalog_dtd_and_entities_in_its_archive(sqlite_store, tmp_path):
    files = {
        "doc/a.sgml": '<!DOCTYPE a PUBLIC "-//X//DTD A//EN" [<!ENTITY e SYSTEM "../part.ent">]><b>&e;<b>2',
        "doc/catalog": 'PUBLIC "-//X//DTD A//EN" "../dtd/a.dtd"',
        "dtd/a.dtd": "<!ELEMENT a O O (b+)><!ELEMENT b - O (#PCDATA)>",
        "part.ent": "1",
    }
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    report = sqlite_store.load(tmp_path / "a.zip")
    assert sqlite_store.query("SELECT b FROM a", elements="text").all() == [("1",), ("2",)]
    assert [*report.pulled_in.values()] == [[f"{tmp_path}/a.zip/dtd/a.dtd", f"{tmp_path}/a.zip/part.ent"]]
