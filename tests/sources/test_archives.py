import bz2
import gzip
import lzma
import os
import pickle
import random
import tempfile
import zipfile
import zlib

import pyarrow
import pytest

from sgmlstore.errors import ReadError
from sgmlstore.sources import limits
from sgmlstore.sources.compression import zstd_module
from sgmlstore.sources.finding import find_sources
from tests.sources.samples import tarred, warc_record, write, zipped

COMPRESSIONS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd_module().compress}
FILES = {"b.xml": b"<b>two</b>", "deep/é.page": b"<page>one</page>"}


def crawl(files):
    return b"".join(warc_record(f"https://example.org/{name}", body) for name, body in files.items())


def packed(pack, compress):
    return lambda files: compress(pack(files))


ARCHIVES = {
    "zip": zipped,
    "stored.zip": lambda files: zipped(files, zipfile.ZIP_STORED),
    "bzip2.zip": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "lzma.zip": lambda files: zipped(files, zipfile.ZIP_LZMA),
    "streamed.zip": lambda files: zipped(files, streamed=True),
    "tar": tarred,
    "tar.gz": packed(tarred, gzip.compress),
}
MORE_ARCHIVES = {
    "docx": zipped,
    "zip.gz": packed(zipped, gzip.compress),
    "download": packed(tarred, gzip.compress),
    **{f"tar.{suffix}": packed(tarred, compress) for suffix, compress in COMPRESSIONS.items()},
}


def contents(listing, folder=""):
    """Reads each source as a worker would, after pickling."""
    sources = pickle.loads(pickle.dumps(list(listing.sources.values())))
    return {source.name.removeprefix(f"{folder}/"): source.read() for source in sources}


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_a_compressed_file_is_read_whole_and_a_cut_one_is_refused(tmp_path, suffix):
    compress = COMPRESSIONS[suffix]
    data = compress(b"<a>one") + compress(b" two</a>")  # as parallel compressors write
    write(tmp_path, {f"whole.xml.{suffix}": data, f"cut.xml.{suffix}": data[:-5]})
    cut, whole = find_sources([tmp_path]).sources.values()
    assert (whole.suffix, whole.read()) == (".xml", b"<a>one two</a>")
    with pytest.raises(ReadError, match=r"cut\.xml.*damaged or cut short"):
        cut.read()


@pytest.mark.parametrize("kind", ARCHIVES | MORE_ARCHIVES)
def test_members_are_named_after_their_archive(tmp_path, kind):
    others = {
        "logo.png": b"\x89PNG\0\0\0",
        ".git/x.xml": "<x/>",
        "__MACOSX/b.xml": "<x/>",
        "a.dtd": "<!ELEMENT",
    }
    archive = write(tmp_path, {f"a.{kind}": (ARCHIVES | MORE_ARCHIVES)[kind](FILES | others)})
    for target in (archive, tmp_path):
        with find_sources([target]) as listing:
            assert contents(listing, archive) == FILES
            assert list(listing.passed_over) == [f"{archive}/{name}" for name in others]
            assert not listing.failed


@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz"])
def test_an_archive_can_come_as_bytes_and_its_members_find_each_other(kind):
    data = ARCHIVES[kind]({"doc/a.xml": "<a/>", "dtd/a.dtd": "<!ELEMENT a EMPTY>"})
    with find_sources([data], "upload") as listing:
        [source] = pickle.loads(pickle.dumps(list(listing.sources.values())))
        assert source.name == "upload/doc/a.xml"
        assert source.find(source.folder / "../dtd/a.dtd").read() == b"<!ELEMENT a EMPTY>"
        assert source.find(source.folder / "a.dtd") is None


def test_a_path_or_a_glob_can_choose_members(tmp_path):
    files = {
        "word/document.xml": "<d/>",
        "word/logo.svg": "<svg/>",
        "[Types].xml": "<t/>",
        "_rels/.rels": "<r/>",
    }
    write(tmp_path, {"a.docx": zipped(files), "sub/b.docx": zipped(files), "sub/c.xml": "<c/>"})

    def chosen(target):
        return list(contents(find_sources([f"{tmp_path}/{target}"]), tmp_path))

    for member in files:
        assert chosen(f"a.docx/{member}") == [f"a.docx/{member}"]
    assert chosen("a.docx/word") == ["a.docx/word/document.xml"]
    assert chosen("a.docx/*/*.svg") == ["a.docx/word/logo.svg"]
    assert chosen("**/*.docx/word/document.xml") == [
        "a.docx/word/document.xml",
        "sub/b.docx/word/document.xml",
    ]
    with pytest.raises(ReadError, match=r"a\.docx/other\.xml: there is no such"):
        chosen("a.docx/other.xml")


def test_a_link_in_a_tar_leads_only_to_another_member(tmp_path):
    outside = write(tmp_path, {"outside.xml": "<secret/>"})
    links = {"doc/x.dtd": "../x.dtd", "out.xml": str(outside), "up.xml": "../outside.xml", "loop": "loop"}
    archive = write(tmp_path, {"a.tar": tarred({"doc/a.xml": "<a/>", "x.dtd": "<!-- x -->"}, links)})
    [source] = find_sources([archive]).sources.values()
    assert source.find(source.folder / "x.dtd").read() == b"<!-- x -->"
    assert [source.find(archive / name) for name in ("out.xml", "up.xml", "loop")] == [None] * 3


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_no_name_leads_out_of_its_archive_and_no_file_is_left(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = ["../../up.xml", "/abs/b.xml", "./dir\\c.xml", "//d.xml"]
    archive = write(tmp_path, {f"a.{kind}": ARCHIVES[kind](dict.fromkeys(names, "<a/>"))})
    with find_sources([archive]) as listing:
        assert list(contents(listing, archive)) == ["up.xml", "abs/b.xml", "dir/c.xml", "d.xml"]
    assert list(tmp_path.iterdir()) == [archive]


@pytest.mark.parametrize("kind", ["zip", "stored.zip", "streamed.zip", "tar", "tar.gz", "warc", "warc.gz"])
def test_a_cut_archive_is_reported_and_its_whole_members_are_kept(tmp_path, kind):
    noise = random.Random(1)
    files = {f"{number}.html": f"<p>{noise.randbytes(3000).hex()}</p>".encode() for number in range(10)}
    data = (ARCHIVES | {"warc": crawl, "warc.gz": packed(crawl, gzip.compress)})[kind](files)
    archive = write(tmp_path, {f"a.{kind}": data[: len(data) * (53 if kind == "tar" else 55) // 100]})
    with find_sources([archive]) as listing:
        assert list(contents(listing).values()) == list(files.values())[:5]
        [error] = listing.failed
    assert error.file == str(archive) and "cut short" in error.cause


@pytest.mark.parametrize("length", [1024, 1100, 1536, 1540])
def test_a_tar_that_is_cut_between_members_is_reported(length):
    listing = find_sources([tarred({"a.xml": "<a/>", "b.xml": "<b>long enough</b>"})[:length]], "t")
    assert list(listing.sources) == ["t/a.xml"]
    assert "cut short" in str(listing.failed[0])


def test_a_zip_cut_after_a_stored_zip_is_not_taken_for_that_one():
    inner = zipped({"in.xml": "<in/>"})
    data = zipped({"a.xml": "<a/>", "b.docx": inner, "c.xml": "<c/>"}, zipfile.ZIP_STORED)
    listing = find_sources([data[: data.index(inner) + len(inner) + 5]], "z")
    assert contents(listing) == {"z/a.xml": b"<a/>", "z/b.docx/in.xml": b"<in/>"}
    assert len(listing.failed) == 1


def test_a_damaged_or_encrypted_member_fails_alone():
    data = bytearray(zipped({"a.xml": "<a>1</a>", "b.xml": "<b>2</b>", "c.xml": "<c/>"}, zipfile.ZIP_STORED))
    data[6] |= 1
    a, b, c = find_sources([data.replace(b"<b>2", b"<b>3")], "z").sources.values()
    with pytest.raises(ReadError, match=r"z/a\.xml: it is encrypted"):
        a.read()
    with pytest.raises(ReadError, match=r"z/b\.xml: it is damaged"):
        b.read()
    assert c.read() == b"<c/>"


@pytest.mark.parametrize("kind", ["stored.zip", "tar"])
def test_a_member_is_not_read_from_an_archive_that_changed_after_it_was_listed(tmp_path, kind):
    archive = write(tmp_path, {f"a.{kind}": ARCHIVES[kind]({"a.xml": "<a>1</a>"})})
    [source] = find_sources([archive]).sources.values()
    archive.write_bytes(ARCHIVES[kind]({"b.xml": "<b>2</b>"}))
    os.utime(archive, (1, 1))
    with pytest.raises(ReadError, match="changed while it was being read"):
        source.read()


def test_archives_nest_up_to_the_limit():
    data = zipped({"a.xml.gz": gzip.compress(b"<a/>")})
    for pack, name in [(tarred, "3.docx"), (ARCHIVES["tar.gz"], "2.tar"), (zipped, "1.tgz")]:
        data = pack({name: data})
    assert contents(find_sources([data], "top")) == {"top/1.tgz/2.tar/3.docx/a.xml.gz": b"<a/>"}
    listing = find_sources([zipped({"0.zip": data, "b.xml": "<b/>"})], "top")
    assert list(listing.sources) == ["top/b.xml"]
    assert "nested more than 4 deep" in str(listing.failed[0])


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 100_000)
    monkeypatch.setattr(limits, "EXPANSION_RATIO", 10)


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_an_archive_that_expands_too_much_is_refused_whole(small_limit, kind):
    listing = find_sources([ARCHIVES[kind]({f"{n}.xml": "<a/>" * 10_000 for n in range(9)})], "bomb")
    assert not listing.sources
    [error] = listing.failed
    assert str(error).startswith("bomb: it expands to more than")


def test_one_oversized_member_of_a_zip_fails_alone(small_limit):
    listing = find_sources([zipped({"big.xml": "<a/>" * 100_000, "b.xml": "<b/>"})], "z")
    assert (list(listing.sources), [error.file for error in listing.failed]) == (["z/b.xml"], ["z/big.xml"])


def test_compressed_members_share_the_limit_of_their_archive(small_limit):
    member = gzip.compress(b"<a/>" * 10_000)
    assert len(find_sources([member], "a").sources["a"].read()) == 40_000
    listing = find_sources([zipped({f"{n}.xml.gz": member for n in range(9)})], "z")
    for source in [
        *listing.sources.values(),
        *find_sources([bz2.compress(b" " * 10**6)], "a").sources.values(),
    ]:
        with pytest.raises(ReadError, match="expands to more than"):
            source.snapshot()


def test_the_http_compression_of_a_page_counts_toward_the_limit(small_limit):
    body = pyarrow.compress(b"<a/>" * 10**6, "brotli", asbytes=True)
    record = warc_record("http://a/", body, "Content-Type: text/html", "Content-Encoding: br")
    with pytest.raises(ReadError, match="expands to more than"):
        find_sources([record], "crawl").sources["http://a/"].snapshot()


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_crawl_gives_the_pages_that_were_fetched(compress):
    page, html = b"<p>page</p>", "Content-Type: text/html"
    chunked = b"3\r\n<p>\r\n8\r\npage</p>\r\n0\r\n\r\n"
    encoded = {
        "gzip": gzip.compress(page),
        "deflate": zlib.compress(page),
        "br": pyarrow.compress(page, "brotli", asbytes=True),
    }
    records = [
        warc_record("http://a/twice", "<p>first capture</p>"),
        warc_record("http://a/", page, 'content-type: TEXT/HTML; charset="KOI8-R"'),
        warc_record("http://a/", "", kind="request"),
        warc_record("http://a/feed.php", page, "Content-Type: application/rss+xml"),
        warc_record("http://a/chunked", chunked, html, "Transfer-Encoding: Chunked"),
        *(
            warc_record(f"http://a/{way}", body, html, f"Content-Encoding: {way}")
            for way, body in encoded.items()
        ),
        warc_record("http://a/decoded", page, html, "Content-Encoding: br"),
        warc_record("<http://a/twice>", page),
        warc_record("http://a/gone", page, status="404 Not Found"),
        warc_record("http://a/logo.html", page, "Content-Type: image/png"),
        warc_record("http://a/empty", "\r\n"),
        warc_record("http://a/mislabelled", b"\x89PNG\r\n\x1a\n\0\0\0"),
        warc_record("http://a/robots.txt", "User-agent: *", "Content-Type: text/plain"),
    ]
    listing = find_sources([b"".join(map(compress, records))], "crawl")
    kept = ["", "feed.php", "chunked", *encoded, "decoded", "twice"]
    assert list(contents(listing).items()) == [(f"http://a/{name}", page) for name in kept]
    home, feed, *_ = listing.sources.values()
    assert [(home.suffix, home.charset), (feed.suffix, feed.charset)] == [(".html", "koi8-r"), (".xml", None)]
    assert listing.passed_over["http://a/gone"] == "its HTTP status is 404"
    assert len(listing.passed_over) == 6 and not listing.failed


def test_a_crawled_page_cannot_take_the_name_of_a_file():
    record = b"WARC/1.0\r\nWARC-Type: resource\r\nWARC-Target-URI: /data/a.xml\r\n"
    record += b"Content-Type: text/xml\r\nContent-Length: 4\r\n\r\n<a/>\r\n\r\n"
    assert contents(find_sources([record], "crawl")) == {"crawl//data/a.xml": b"<a/>"}


def test_markup_with_the_name_of_an_archive_is_a_document_and_junk_is_an_error(tmp_path):
    write(
        tmp_path, {"page.zip": "<html>Not found</html>", "junk.tar": "junk" * 500, "lib.jar": zipped(FILES)}
    )
    listing = find_sources([tmp_path])
    assert list(contents(listing, tmp_path)) == ["page.zip"]
    assert [error.file for error in listing.failed] == [str(tmp_path / "junk.tar")]


def test_a_temporary_folder_that_cannot_be_written_gives_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    [error] = find_sources([ARCHIVES["tar.gz"](FILES)], "a").failed
    assert "set TMPDIR" in str(error)
