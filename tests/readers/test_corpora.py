"""Real collections, filings, statements and pages."""

import re

import pytest

from tests.readers.reading import Read


def files(shared, folder, pattern="*"):
    found = sorted((shared / "sgml" / folder).glob(pattern))
    assert found
    return found


@pytest.mark.parametrize(("folder", "pattern"), [("trec", "*"), ("edgar", "*"), ("ofx", "*.ofx")])
def test_every_start_tag_is_an_element(shared, folder, pattern):
    for path in files(shared, folder, pattern):
        names = [event[0].lower() for event in Read(path).events if isinstance(event, tuple)]
        assert names == re.findall(r"<([a-z][\w.-]*)", path.read_text("latin-1").lower()), path


def test_trec_gives_a_document_for_each_record(shared):
    assert [len(Read(path).documents) for path in files(shared, "trec")] == [14, 2000, 93]


def test_no_ofx_element_has_both_a_value_and_children(shared):
    for path in files(shared, "ofx", "*.ofx"):
        assert not re.search(r"' |\) '", re.sub("'[^']*'(?=\\))", "", Read(path).tree)), path


def test_edgar_keeps_fields_and_text_apart(shared):
    archive, private = (Read(path).tree for path in files(shared, "edgar"))
    assert "FILING-DATE('20010102') FILER(COMPANY-DATA(CONFORMED-NAME(" in archive
    assert "ACCEPTANCE-DATETIME('20100406164041') 'ACCESSION NUMBER:" in private
    assert len(re.findall(r"DOCUMENT\(TYPE\('[^']*'\) SEQUENCE\('\d'\) FILENAME", private)) == 4


@pytest.mark.parametrize(
    ("folder", "pattern"), [("trec", "*"), ("edgar", "*"), ("ofx", "*.ofx"), ("html", "*")]
)
def test_the_export_reads_back_to_the_same_tree(shared, sqlite_store, folder, pattern):
    for path in files(shared, folder, pattern):
        sqlite_store.load(path)
        assert Read(sqlite_store.export(path), path.name).content == Read(path).content, path
