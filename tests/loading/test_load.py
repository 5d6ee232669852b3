"""What a load stores, skips, replaces and reports."""

import errno
import gc
import io
import os
import subprocess
import sys
import tempfile

import pytest
from sqlalchemy import create_engine

from sgmlstore import LoadError, NotFound, ReadError, Store, StoreError
from sgmlstore.storage.elements.tree import read_tree
from sgmlstore.storage.loading import transactions, workers
from sgmlstore.storage.pages import Page
from sgmlstore.storage.shredding import limits, lookahead
from sgmlstore.storage.word_index.lexicon import words_containing, words_with_prefix
from sgmlstore.storage.writing import bulk, upkeep, vocabulary_edits
from tests.loading.tables import index_of, names_of, rows_of

MANUAL = '<!DOCTYPE book [<!ENTITY one SYSTEM "a.xml"><!ENTITY two SYSTEM "z.xml">]><book>&one;&two;</book>'


def write(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.xml").write_text(content)


def short(names):
    return [name.rpartition("/")[2] for name in names]


def records(count, word="word"):
    return "<all>" + "".join(f"<r n='{n}'><v>{word} {n}</v></r>" for n in range(count)) + "</all>"


def test_only_what_changed_is_loaded_again(store, tmp_path):
    write(tmp_path, a="<a>one</a>", b="<b>two</b>")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG")
    first = store.load(tmp_path)
    assert (short(first.stored), first.documents, first.elements) == (["a.xml", "b.xml"], 2, 2)
    assert short(first.passed_over) == ["logo.png"]
    write(tmp_path, a="<a>eno</a>")
    second = store.load(tmp_path)
    assert (short(second.stored), short(second.replaced), short(second.unchanged)) == (
        ["a.xml"],
        ["a.xml"],
        ["b.xml"],
    )
    assert short(names_of(store)) == ["b.xml", "a.xml"]
    assert len(store.load(tmp_path, strict=True).replaced) == 2


def test_a_changed_entity_file_counts_as_a_change(sqlite_store, tmp_path):
    write(tmp_path, m=MANUAL, a="<c>one</c>", z="<c>two</c>")
    sqlite_store.load(tmp_path / "m.xml")
    assert sqlite_store.load(tmp_path / "m.xml").unchanged
    write(tmp_path, z="<c>owt</c>")
    assert sqlite_store.load(tmp_path / "m.xml").replaced
    assert "owt" in sqlite_store.export(tmp_path / "m.xml")


def test_the_parts_of_a_manual_are_neither_stored_twice_nor_failures(store, tmp_path):
    write(tmp_path, m=MANUAL, a="<c>one</c>", z="no document <c>by itself</c>", other="<o/>")
    for expected in (["m.xml", "other.xml"], []):
        report = store.load(tmp_path)
        assert short(report.stored) == expected
        assert (short(report.included), short(set(report.included.values()))) == (
            ["a.xml", "z.xml"],
            ["m.xml"],
        )
        assert short(names_of(store)) == ["m.xml", "other.xml"]
    assert store.check() == []


@pytest.mark.parametrize("how", ['parse="text"', 'xpointer="element(/1/1)"'])
def test_a_file_that_is_only_quoted_stays_a_document(sqlite_store, tmp_path, how):
    include = f'<p><include xmlns="http://www.w3.org/2001/XInclude" href="b.xml" {how}/></p>'
    write(tmp_path, a=include, b="<b><quoted/>and more</b>")
    assert short(sqlite_store.load(tmp_path, xinclude=True).stored) == ["a.xml", "b.xml"]


def test_a_manual_that_fails_is_named_and_its_parts_are_not_stored_beside_it(sqlite_store, tmp_path):
    write(tmp_path, m=MANUAL, a="<c>one</c>", z="<c>two</c>")
    sqlite_store.load(tmp_path)
    write(tmp_path, z="<c>two</d>")
    with pytest.raises(LoadError, match=r"z\.xml:1.*while reading .*m\.xml"):
        sqlite_store.load(tmp_path)
    assert short(names_of(sqlite_store)) == ["m.xml"]


@pytest.mark.parametrize("syntax", ["xml", "sgml"])
def test_a_document_that_another_names_as_its_dtd_is_still_stored(sqlite_store, tmp_path, syntax):
    write(tmp_path, a='<!DOCTYPE a SYSTEM "b.xml"><a>one</a>', b="<b>two</b>")
    assert short(sqlite_store.load(tmp_path, syntax=syntax).stored) == ["a.xml", "b.xml"]


def test_many_roots_are_replaced_and_deleted_together(store):
    store.load(b"<g>1</g><g>2</g><g>3</g>", name="grants.xml")
    assert names_of(store) == ["grants.xml#1", "grants.xml#2", "grants.xml#3"]
    store.load(b"<g>4</g>", name="grants.xml")
    assert names_of(store) == ["grants.xml"]
    store.load(io.BytesIO(b"<g>5</g><g>6</g>"), name="grants.xml")
    assert store.delete("grants.xml#2") == ["grants.xml#1", "grants.xml#2"]
    assert names_of(store) == []


def test_a_bad_file_keeps_its_old_version_and_the_others_load(store, tmp_path, small_batches):
    write(tmp_path, big=records(3, "old"))
    store.load(tmp_path)
    write(tmp_path, a="<a/>", bad="<a><b></a>", big=records(6_000)[:-3], mid=records(900)[:-3], z="<z/>")
    with pytest.raises(LoadError) as raised:
        store.load(tmp_path, tmp_path / "missing.xml")
    report = raised.value.report
    assert short(error.file for error in report.failed) == ["bad.xml", "big.xml", "mid.xml", "missing.xml"]
    assert short(report.stored) == ["a.xml", "z.xml"]
    assert "old 2" in store.export(tmp_path / "big.xml")
    assert store.check() == []


def test_a_failed_first_load_does_not_matter_later(store, small_batches):
    with pytest.raises(LoadError):
        store.load(records(6_000)[:-3].encode(), name="a.xml")
    store.load(b"<a>fine</a>", name="a.xml")
    assert store.check() == []


def test_a_big_bad_file_leaves_the_callers_transaction_sound(db_url, small_batches):
    engine = create_engine(db_url)
    with engine.begin() as connection:
        Store(connection).load(b"<a>kept</a>", name="a.xml")
        with pytest.raises(LoadError):
            Store(connection).load(records(6_000)[:-3].encode(), name="a.xml")
    with Store(engine) as store:
        assert (store.export("a.xml"), store.check()) == ("<a>kept</a>", [])
    engine.dispose()


def test_late_text_in_a_big_element_changes_its_spaces(sqlite_store, small_batches):
    children = "<w>x</w>" * 9_000
    sqlite_store.load(f"<p>{children}</p>".encode(), name="container.xml")
    sqlite_store.load(f"<p>{children}!</p>".encode(), name="mixed.xml")
    texts = [sqlite_store.element(document.root).text for document in sqlite_store.documents()]
    assert texts == [" ".join("x" * 9_000), "x" * 9_000 + "!"]


def test_deleting_takes_back_everything(store):
    store.load(b"<a k='v'><b>shared only</b></a>", name="a.xml")
    store.load(b"<a><c>shared</c></a>", name="b.xml")
    with pytest.raises(NotFound):
        store.delete("a.xml", "nothing.xml")
    assert store.delete("a.xml") == ["a.xml"]
    assert [row["word"] for row in rows_of(store, "vocabulary")] == ["shared"]
    assert [row["name"] for row in rows_of(store, "name")] == ["a", "c"]
    store.delete("b.xml")
    tables = "source", "document", "name", "structure", "tag", "attribute", "text", "page", "vocabulary"
    assert [table for table in tables if rows_of(store, table)] == []
    assert (index_of(store), store.check()) == ({}, [])


def test_the_shape_changes_just_when_a_count_leaves_or_reaches_zero(store):
    def reshapes(content, name):
        [before] = rows_of(store, "state")
        store.load(content, name=name)
        return rows_of(store, "state")[0]["shape"] != before["shape"]

    store.load(b"<a><b>x</b></a>", name="1.xml")
    assert not reshapes(b"<a><b>y</b></a>", "1.xml")
    assert not reshapes(b"<a><b>z</b></a>", "2.xml")
    assert reshapes(b"<a><b>z</b><b>z</b></a>", "2.xml")
    assert reshapes(b"<a><b>z</b></a>", "2.xml")
    assert reshapes(b"<a><b k=''>z</b></a>", "2.xml")


def test_words_are_found_by_prefix_and_by_part(store):
    store.load("<a>printing sprint Print Größe abcxbcd 印刷</a>".encode(), name="a.xml")
    with store.database.read() as session:
        assert words_with_prefix(session, "print", 10) == ["print", "printing"]
        assert words_with_prefix(session, "print", 1) == ["print"]
        assert words_containing(session, "rint", 10) == ["print", "printing", "sprint"]
        assert words_containing(session, "oss", 10) == ["grosse"]
        assert words_containing(session, "abcd", 10) == words_containing(session, 'a"b', 10) == []
        assert len(words_containing(session, "rin", 2)) == 2


def test_the_measures_for_big_loads_change_no_result(store, tmp_path, monkeypatch, small_batches):
    monkeypatch.setattr(upkeep, "BULK_IDS", 1_000)
    monkeypatch.setattr(upkeep, "REBUILD_IDS", 3_000)
    monkeypatch.setattr(vocabulary_edits, "WORDS_IN_MEMORY", 500)
    monkeypatch.setattr(transactions, "TRANSACTION_IDS", 1)
    for word in ("old", "new"):
        write(tmp_path, a=records(500, word), b=records(500, word), big=records(3_000, word))
        assert store.load(tmp_path).elements == 8_003
    assert store.check() == []


def test_rows_that_travel_as_csv_arrive_as_they_are(store, monkeypatch):
    monkeypatch.setattr(bulk, "CSV_ROWS", 2)
    values = ["", "\\.", "\\N", "a,&quot;b&quot;", "1e308", "-0.1", "9007199254740993", "é\U0001f60a"]
    page = "".join(f'<p title="{value}">{value}</p><script>{value * 40}</script>' for value in values)
    store.load(page.encode(), name="a.html")
    store.load(b"<a id=X><b id=Y>x</b><b n=1>y</b></a>", name="b.sgml")
    assert store.check() == []


def test_progress_ends_with_every_file_done(sqlite_store, tmp_path, small_batches):
    write(tmp_path, a="<a/>", bad="<a>", big=records(6_000))
    seen = []
    with pytest.raises(LoadError):
        sqlite_store.load(tmp_path, progress=seen.append)
    assert (seen[0].files_done, seen[-1].files_done, seen[-1].files_total) == (0, 3, 3)
    assert (seen[-1].bytes_done, seen[-1].elements) == (seen[0].bytes_total, 12_002)
    assert any(step.name.endswith("big.xml") and step.files_done == 2 for step in seen)


def test_workers_give_the_same_tables(tmp_path, monkeypatch):
    folder = tmp_path / "files"
    folder.mkdir()
    write(folder, bad="<a>", **{f"f{number}": records(number + 1) for number in range(9)})
    tables = []
    for worker_bytes in (0, 10**9):
        monkeypatch.setattr(workers, "WORKER_BYTES", worker_bytes)
        monkeypatch.setattr(workers, "SHARE_BYTES", 300)
        with Store(tmp_path / f"{worker_bytes}.db") as store:
            with pytest.raises(LoadError, match=r"bad\.xml:1"):
                store.load(folder)
            tables.append([rows_of(store, table) for table in ("source", "document", "tag", "text")])
    assert tables[0] == tables[1]


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    write(tmp_path, a="<a/>")
    script = tmp_path / "script.py"
    script.write_text(
        "from sgmlstore import Store\nfrom sgmlstore.storage.loading import workers\n"
        "workers.WORKER_BYTES = 0\nprint(Store('s.db').load('a.xml').documents)"
    )
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True) == "1\n"


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("template.html", "<template>" + "<div>" * 100 + "text " * 2_000, "inside a template"),
        ("paths.xml", "<a>" * 500 + "</a>" * 500, "distinct paths"),
        ("name.xml", f"<{'章' * 900}/>", "longer than 2,600 bytes"),
    ],
    ids=["template", "paths", "name"],
)
def test_a_file_past_a_limit_is_refused_alone(sqlite_store, tmp_path, monkeypatch, name, content, complaint):
    monkeypatch.setattr(limits, "FREE", 10_000)
    (tmp_path / name).write_text(content, "utf-8")
    write(tmp_path, a="<a/>", z="<z/>")
    with pytest.raises(LoadError, match=f"{name}: .*{complaint}"):
        sqlite_store.load(tmp_path)
    assert short(names_of(sqlite_store)) == ["a.xml", "z.xml"]


@pytest.mark.parametrize("name", ["a\0b", "a\udc80", "n" * 3_000], ids=["nul", "surrogate", "long"])
def test_a_name_that_a_database_cannot_hold_is_refused(sqlite_store, name):
    with pytest.raises(ReadError, match="the name"):
        sqlite_store.load(b"<a/>", name=name)


def test_deleting_creates_no_store(store):
    with pytest.raises(StoreError, match="no store"):
        store.delete("a")


@pytest.mark.parametrize("has_python", [True, False])
def test_a_host_program_that_embeds_python_is_never_run(sqlite_store, tmp_path, monkeypatch, has_python):
    host = tmp_path / "uwsgi"
    host.write_text(f"#!/bin/sh\ntouch {tmp_path}/was-run")
    host.chmod(0o755)
    monkeypatch.setattr(workers, "WORKER_BYTES", 0)
    monkeypatch.setattr(sys, "executable", str(host))
    for prefix in () if has_python else ("prefix", "base_prefix"):
        monkeypatch.setattr(sys, prefix, str(tmp_path))
    assert sqlite_store.load(b"<a/>", name="a.xml").documents == 1
    assert not (tmp_path / "was-run").exists()


def test_a_full_temporary_folder_is_named(sqlite_store, monkeypatch, small_batches):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(lookahead, "SPOOLED_IN_MEMORY", 1)
    monkeypatch.setattr(tempfile, "TemporaryFile", no_room)
    with pytest.raises(LoadError, match=r"a\.xml: cannot write a temporary file.*No space.*TMPDIR"):
        sqlite_store.load(records(3_000).encode(), name="a.xml")


def test_a_file_whose_spaces_are_plain_needs_no_looking_ahead(sqlite_store, monkeypatch, small_batches):
    monkeypatch.delattr(lookahead.Lookahead, "content_of_open")
    assert (
        sqlite_store.load(("<all>" + " <r>x</r>" * 3_000 + "</all>").encode(), name="a.xml").elements == 3_001
    )


def test_deleted_text_does_not_stay_in_memory(sqlite_store):
    sqlite_store.load(b"<a xmlns='urn:secret1'><b secret2='secret3'>secret4</b></a>", name="a.xml")
    [(element,)] = sqlite_store.query("SELECT b FROM a")
    assert "secret1" in element.markup
    with sqlite_store.database.read() as session:
        assert read_tree(session, element.id).text == "secret4"
    del element
    sqlite_store.delete("a.xml")
    gc.collect()
    assert not any(isinstance(each, Page) and b"secret4" in each.data for each in gc.get_objects())
