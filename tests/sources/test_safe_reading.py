"""A load leaves databases alone, follows no link out of a folder, and stores only what it hashed."""

import io
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress

import pytest

from sgmlstore import LoadError, Store
from sgmlstore.errors import ReadError
from sgmlstore.sources.finding import find_sources
from sgmlstore.sources.source import Source
from sgmlstore.storage.loading import workers
from tests.sources.samples import write

_TRY_TO_WRITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"


def is_locked(path):
    return (
        b"locked" in subprocess.run([sys.executable, "-c", _TRY_TO_WRITE, path], capture_output=True).stderr
    )


@pytest.mark.parametrize("journal", ["wal", "delete", "off"])
def test_no_load_entity_include_or_link_drops_the_locks_of_an_application(sqlite_store, tmp_path, journal):
    folder = tmp_path / "in"
    names = ["app.xml", "app.xml-shm", "hard.xml", "soft.xml", "hard-shm.xml"]
    include = '<a xmlns:i="http://www.w3.org/2001/XInclude"><i:include href="{}" parse="text"/></a>'
    for number, name in enumerate(names):
        write(folder, {
            f"entity{number}.xml": f'<!DOCTYPE a [<!ENTITY e SYSTEM "{name}">]><a>&e;</a>',
            f"dtd{number}.sgml": f'<!DOCTYPE a SYSTEM "{name}"><a>x</a>',
            f"include{number}.xml": include.format(name),
        })  # fmt: skip
    with closing(sqlite3.connect(folder / "app.xml", isolation_level=None)) as application:
        application.executescript(f"PRAGMA journal_mode={journal}; CREATE TABLE t (x); BEGIN IMMEDIATE")
        os.link(folder / "app.xml", folder / "hard.xml")
        for link in ("soft.xml", "catalog"):
            os.symlink("app.xml", folder / link)
        with suppress(FileNotFoundError):
            os.link(folder / "app.xml-shm", folder / "hard-shm.xml")
        for targets in ([folder], [folder / name for name in names]):
            with pytest.raises(LoadError, match="SQLite database"):
                sqlite_store.load(targets, xinclude=True, allow=folder)
        assert is_locked(folder / "app.xml")


def test_a_store_can_load_its_own_folder(tmp_path):
    write(tmp_path, {"a.xml": "<a/>"})
    with Store(tmp_path / "store") as store:
        store.load(tmp_path / "a.xml")
        with store.database.write():
            assert len(find_sources([tmp_path]).passed_over) == 3
            assert is_locked(tmp_path / "store")
        assert store.load(tmp_path).unchanged == [str(tmp_path / "a.xml")]


def test_a_document_that_the_process_has_open_is_still_read(tmp_path):
    file = write(tmp_path, {"a.xml": "<a/>".ljust(4096)})
    with open(file, "r+b"):
        assert Source.of_file(file).read() == b"<a/>".ljust(4096)


def test_a_document_that_is_only_named_like_a_journal_is_read(tmp_path):
    write(tmp_path, {"travel/a.xml": "<a/>", "travel-journal": "<b/>"})
    assert [source.read() for source in find_sources([tmp_path]).sources.values()] == [b"<a/>", b"<b/>"]


@pytest.mark.parametrize("pattern", ["", "/*", "/**/*.xml"])
def test_no_link_is_followed_out_of_a_folder_or_to_a_hidden_file(tmp_path, pattern):
    write(tmp_path, {"in/a.xml": "<a/>", "in/.own.xml": "<a/>", "out/b.xml": "<a/>", "out/.c.xml": "<a/>"})
    links = {"own.xml": ".own.xml", "b.xml": "../out/b.xml", "c.xml": "../out/.c.xml", "dir": "../out"}
    for link, target in links.items():
        os.symlink(target, tmp_path / "in" / link)
    listing = find_sources([f"{tmp_path}/in{pattern}"])
    assert list(listing.sources) == [f"{tmp_path}/in/a.xml"]
    assert "--allow" in listing.passed_over[f"{tmp_path}/in/b.xml"]
    listing = find_sources([f"{tmp_path}/in{pattern}"], allow=[tmp_path / "out"])
    assert list(listing.sources) == [f"{tmp_path}/in/a.xml", f"{tmp_path}/out/b.xml"]


def test_a_snapshot_gives_the_bytes_of_its_digest_or_an_error(tmp_path):
    write(tmp_path, {"small": "<a>1</a>", "large": "1" * 5_000_000})
    small, large = (Source.of_file(tmp_path / name).snapshot() for name in ("small", "large"))
    assert large.digest() == Source.of_bytes("same", large.read()).digest()
    write(tmp_path, {"small": "<a>2</a>", "large": "1" * 4_999_999 + "2"})
    assert small.read() == b"<a>1</a>"
    with pytest.raises(ReadError, match="large: it changed while it was being read"):
        large.read()


def test_a_file_that_is_rewritten_during_a_load_is_not_stored_half(sqlite_store, tmp_path, monkeypatch):
    def document(letter):
        return "<a>" + f"<p>{letter * 1000}</p>" * 5000 + "</a>"

    def snapshot_then_rewrite(source):
        snapshot = take_snapshot(source)
        with open(file, "r+") as rewritten:
            rewritten.write(document("y"))
        return snapshot

    file, take_snapshot = write(tmp_path, {"a.xml": document("x")}), Source.snapshot
    monkeypatch.setattr(workers, "WORKER_BYTES", 10**9)
    with monkeypatch.context() as patch:
        patch.setattr(Source, "snapshot", snapshot_then_rewrite)
        with pytest.raises(LoadError, match="changed while it was being read"):
            sqlite_store.load(file)
    assert sqlite_store.load(file).stored == [str(file)]
    assert sqlite_store.export(file).strip().endswith(document("y"))


def test_a_long_stream_goes_to_a_file_that_is_closed_and_later_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    open_before = len(os.listdir("/dev/fd"))
    with find_sources([io.StringIO("é" * 2_000_000)], "piped") as listing:
        assert (len(os.listdir("/dev/fd")), len(os.listdir(tmp_path))) == (open_before, 1)
        assert listing.sources["piped"].read().decode() == "é" * 2_000_000
    assert os.listdir(tmp_path) == []
