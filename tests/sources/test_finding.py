import gzip
import io
import os
import pickle

import pytest

from sgmlstore.errors import ReadError
from sgmlstore.sources import finding
from tests.sources.samples import write


def find_sources(targets, name=None, passed_over=None, allow=()):
    listing = finding.find_sources(targets if isinstance(targets, list) else [targets], name, allow)
    if passed_over is not None:
        passed_over += listing.passed_over
    return list(listing.sources.values())


def names(targets, root, passed_over=None, allow=()):
    return [os.path.relpath(source.name, root) for source in find_sources(targets, None, passed_over, allow)]


def test_a_folder_gives_its_documents_in_name_order_and_tells_what_it_passed_over(tmp_path):
    documents = {
        "a/z.xml": "<a/>",
        "b.page": "<page/>",
        "c.ofx": "HEADER:1\n\n<OFX></OFX>",
        "d.sgml.gz": gzip.compress(b"<a></a>"),
        "e.dat": "<a/>".encode("utf-16"),
        "f.txt": "-----BEGIN MESSAGE-----\nKey:\n abc\n\n<FILING>x</FILING>\n-----END MESSAGE-----\n",
        "g.txt": "A collection, free for all to use.\n<DOC>a</DOC>\n<DOC>b</DOC>\n",
        "g2.page": f"<!--{'x' * 8183}-->\n<page/>",
        "h.page": "<!-- about -->\n<!DOCTYPE a [\n<!ENTITY b 'c'>]><a/>",
    }
    others = {
        ".git/x.xml": "<a/>",
        ".hidden.xml": "<a/>",
        "LICENSE": "Copyright\n<ann@example.org>\n",
        "README": "Write it so:\n\n  <para>one</para>\n\nor so:\n\n  <note>two</note>\n",
        "README.links": "<!-- doc/README.links -->\nLinks are written\n<link linkend=a>so</link>.\n",
        "book.dtd": "<!ELEMENT a EMPTY>",
        "changelog.gz": gzip.compress(b"1.1\n  Allow\n  <example> in lists.\n"),
        "isolat1": "<!-- Latin letters -->\n<!ENTITY eacute SDATA '[eacute]'>",
        "logo.png": b"\x89PNG\r\n\x1a\n\0\0\n<a>",
        "logo.svg": "<svg/>",
        "old.xml~": "<a/>",
        "style.css": "a {}",
    }
    write(tmp_path, others | documents)
    passed_over = []
    assert names(tmp_path, tmp_path, passed_over) == list(documents)
    assert [os.path.relpath(path, tmp_path) for path in passed_over] == [".git", *list(others)[1:]]


def test_a_named_file_is_never_passed_over(tmp_path):
    assert names(write(tmp_path, {".logo.svg": "<svg/>"}), tmp_path) == [".logo.svg"]


def test_globs_reach_into_folders_and_each_file_comes_once(tmp_path):
    write(tmp_path, {"b.xml": "<a/>", "a/c.xml": "<a/>", "d.html": "", "[x].xml": "<a/>"})
    (tmp_path / "link.xml").symlink_to(tmp_path / "b.xml")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert names(f"{tmp_path}/[ab]*/*.xml", tmp_path) == ["a/c.xml"]
    assert names(tmp_path / "[x].xml", tmp_path) == ["[x].xml"]
    assert names([tmp_path / "b.xml", tmp_path], tmp_path) == ["b.xml", "[x].xml", "a/c.xml", "d.html"]


def test_a_glob_for_one_kind_of_file_is_taken_at_its_word(tmp_path):
    write(tmp_path, {"a.svg": "<svg/>", "b.xml": "<b/>"})
    assert names(f"{tmp_path}/*.svg", tmp_path) == ["a.svg"]
    assert names(f"{tmp_path}/*", tmp_path) == ["b.xml"]


def test_a_missing_file_fails_only_when_it_is_read(tmp_path):
    assert names(tmp_path / "gone.xml", tmp_path) == ["gone.xml"]
    with pytest.raises(ReadError, match=r"gone\.xml: No such file"):
        find_sources(tmp_path / "gone.xml")[0].read()


@pytest.mark.parametrize(
    "stream", [io.BytesIO(b"<a>1</a>"), io.BytesIO(gzip.compress(b"<a>1</a>")), io.StringIO("<a>1</a>")]
)
def test_a_stream_can_be_read_twice(stream):
    (source,) = find_sources(stream, "piped")
    assert [b"".join(source.blocks()) for _ in range(2)] == [b"<a>1</a>"] * 2


def test_a_named_pipe_can_be_read_twice():
    reading, writing = os.pipe()
    os.write(writing, b"<a/>")
    os.close(writing)
    (source,) = find_sources(f"/dev/fd/{reading}", "piped")
    os.close(reading)
    assert [b"".join(source.blocks()) for _ in range(2)] == [b"<a/>"] * 2


def test_a_name_is_needed_for_bytes_and_is_for_one_file(tmp_path):
    write(tmp_path, {"a.xml": "<a/>", "b.xml": "<b/>"})
    with pytest.raises(ReadError, match="need a name"):
        find_sources(b"<a/>")
    with pytest.raises(ReadError, match="one file only"):
        find_sources(tmp_path, "both")


def test_gzip_is_known_by_its_content_and_damage_is_reported():
    packed = gzip.compress(b"<a>" + os.urandom(500).hex().encode() + b"</a>")
    assert find_sources(packed, "a")[0].read() == gzip.decompress(packed)
    with pytest.raises(ReadError, match="gzip data is damaged"):
        find_sources(packed[:-100], "a")[0].read()


def test_a_source_can_go_to_another_process(tmp_path):
    (source,) = find_sources(write(tmp_path, {"a.xml": "<a/>"}))
    assert pickle.loads(pickle.dumps(source)) == source


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_a_folder_gives_a_document_in_any_encoding_that_shows_itself(tmp_path, encoding):
    write(tmp_path, {"a.page": "<!-- about -->\n<a/>".encode(encoding), "README": "Prose.".encode(encoding)})
    assert names(tmp_path, tmp_path) == ["a.page"]


def test_a_link_in_a_folder_gives_the_real_path_of_its_file(tmp_path):
    write(tmp_path, {"real/a.xml": "<a/>", "real/b.xml": "<a/>", "real/inner/c.xml": "<a/>"})
    (tmp_path / "links").mkdir()
    links = {
        "shortcut": "real/inner",
        "onward": "real/b.xml",
        "links/1": "../shortcut/../a.xml",
        "links/2": "../onward",
        "links/3": tmp_path / "shortcut/c.xml",
        "links/loop": "loop",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    passed_over = []
    found = names(tmp_path / "links", tmp_path, passed_over, allow=[tmp_path / "real"])
    assert found == ["real/a.xml", "real/b.xml", "real/inner/c.xml"]
    assert passed_over == [str(tmp_path / "links/loop")]
