from dataclasses import replace

import pytest

from benchmarks.opensp import (
    compare,
    difference,
    manifest,
    opensp_items,
    reader_events,
    reader_items,
    run_opensp,
)
from sgmlstore.readers.options import Findings
from sgmlstore.readers.sgml.writing import write_sgml
from tests.sgml.reading import documents
from tests.sgml.reports import DOCTYPE, report


@pytest.fixture
def opensp(require_tool, reports):
    """Gives OpenSP's items for a document, and whether it finds the document valid."""

    def parse(text):
        (reports / "doc.sgml").write_text(text, encoding="utf-8")
        command = [require_tool("onsgmls"), "-butf-8", "doc.sgml"]
        run = run_opensp(command, reports, {"SP_CHARSET_FIXED": "1", "SP_ENCODING": "utf-8"})
        return opensp_items(run.stdout), run.returncode == 0

    return parse


def test_random_documents_and_their_exports_give_opensps_tree(opensp, reports):
    for seed in range(120):
        findings = Findings()
        (events,) = documents(report(seed), reports, findings)
        for text in (report(seed), "".join(write_sgml(events))):
            theirs, is_valid = opensp(text)
            assert difference(reader_items(events), theirs) == "", text
            assert is_valid != bool(findings.notes), text


@pytest.mark.parametrize(
    "content",
    [
        "<title>T<section>h<p>a <em>b<section>i",
        "<title>T<section>h<p>a</em>b",
        "<title>T<section>h<p>a <odd>b<p>c</odd> d",
        "<title>T<section>h<item>a<item>b",
        "<title>T<section>h<cell>a",
        "<title>T<section>h<p>a</p>stray text<p>b",
        "<title>T<section>h<br>i",
        "<title>T<note>a<note>b</note></note>",
        "<title>T<title>U",
        "<date>1<section>h",
        "<title>T<section>h<list plain></list>",
        "<title>T<section status=ajar>h",
    ],
)
def test_invalid_documents_are_repaired_as_opensp_repairs_them(opensp, reports, content):
    findings = Findings()
    (events,) = documents(DOCTYPE + content, reports, findings)
    theirs, is_valid = opensp(DOCTYPE + content)
    assert not is_valid
    assert findings.notes
    assert difference(reader_items(events), theirs) == ""


def test_the_comparison_sees_a_difference(opensp, reports):
    theirs, _ = opensp(DOCTYPE + "<title>T<section>h")
    for other in ("<title>T <section>h", "<title>T<section closed>h", "<title>T<section>h<p>"):
        assert difference(reader_items(documents(DOCTYPE + other, reports)[0]), theirs)


def test_every_valid_file_of_the_corpus_gives_opensps_tree(shared, require_tool):
    require_tool("onsgmls")
    folder = shared / "sgml"
    differences = {case.path.name: compare(case, folder)[0] for case in manifest(folder) if case.is_valid}
    assert len(differences) > 100
    assert {name: found for name, found in differences.items() if found} == {}


def test_the_postgresql_manual_reads_the_same_without_its_dtd(shared):
    (case,) = (case for case in manifest(shared / "sgml") if case.path.name == "postgres.sgml")
    with_dtd = reader_events(case.path, case.options, Findings())
    without = reader_events(case.path, replace(case.options, catalogs=()), Findings())
    assert sum(isinstance(event, tuple) for event in without) == 186_927
    assert difference(reader_items(without), reader_items(with_dtd)) == ""
