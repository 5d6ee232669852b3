"""Damaged archives from a seed. `python -m tests.sources.fuzzing FIRST COUNT` tries many more of them."""

import bz2
import gzip
import lzma
import random
import sys
import zipfile
from contextlib import suppress
from functools import cache

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import zstd_module
from sgmlstore.sources.finding import find_sources
from tests.sources.samples import tarred, warc_record, zipped

_COMPRESSIONS = [
    gzip.compress,
    bz2.compress,
    lambda data: lzma.compress(data, preset=0),
    zstd_module().compress,
]
_TROUBLE = [b"\0" * 8, b"\xff" * 8, b"\xff" * 4, b"-1", b"9" * 30, b"\r\n", b"../", b"\x80", b"PK\3\4"]
_TROUBLE += [b"\xc2\xb2", b" ", b"x", b"S"]


@cache
def _archives():
    files = {
        "a.xml": "<a>one</a>" * 9,
        "é/" + "long" * 30: "<b/>",
        "c.xml.gz": gzip.compress(b"<c/>", mtime=0),
    }
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    html = "Content-Type: text/html; charset=utf-8"
    crawl = (
        warc_record("http://a/", "<p>one</p>", html)
        + warc_record("http://a/b", "4\r\n<p/>\r\n0\r\n\r\n", html, "Transfer-Encoding: chunked")
        + warc_record("http://a/c", b"\x8b\x01\x80<p/>\x03", html, "Content-Encoding: br")
        + warc_record("http://a/d", b"\xb3)\xd0\xb7\x03\x00", html, "Content-Encoding: deflate")
    )
    tar = tarred(files, {"link": "a.xml"}).rstrip(b"\0") + bytes(1024)
    zips = [zipped(files, method) for method in methods] + [zipped(files, streamed=True)]
    nested = [zipped({"t.tar": tar, "c.warc": crawl}, zipfile.ZIP_STORED), tarred({"z.zip": zips[0]})[:2048]]
    return [*zips, *nested, *[tar, crawl] * 3]


def _damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice((1, 1, 2, 5))):
        # Headers are mostly zeros in a tar, so places are drawn near bytes that are not.
        at = chance.choice([at for at in range(0, len(data), 3) if data[at]] or [0]) + chance.randrange(3)
        new = chance.choice(_TROUBLE) if chance.random() < 0.6 else chance.randbytes(chance.randint(1, 3))
        kind = chance.random()
        if kind < 0.1:
            del data[at:]
        else:
            data[at : at + (len(new) if kind < 0.8 else chance.randrange(20))] = new
    return bytes(data)


def _with_tar_checksums(data):
    """Makes damaged tar headers pass their check, so that their fields are read."""
    data = bytearray(data)
    for at in range(0, len(data) - 511, 512):
        if data[at + 257 : at + 262] == b"ustar":
            data[at + 148 : at + 156] = b" " * 8
            data[at + 148 : at + 156] = b"%06o\0 " % sum(data[at : at + 512])
    return bytes(data)


def damaged_archive(seed):
    chance = random.Random(seed)
    data, compress = chance.choice(_archives()), chance.choice(_COMPRESSIONS)
    if chance.random() < 0.15:
        return _damaged(compress(data), chance)
    data = _with_tar_checksums(_damaged(data, chance))
    return compress(data) if chance.random() < 0.2 else data


def read_or_refuse(data):
    """Gives the numbers of sources read and of errors. Any exception but a ReadError escapes."""
    read = 0
    with find_sources([data], "input") as listing:
        for source in listing.sources.values():
            assert "\0" not in source.name and source.name.encode()
            with suppress(ReadError):
                source.snapshot()
                read += 1
    assert all(error.file and error.cause for error in listing.failed)
    return read, len(listing.failed) + len(listing.sources) - read


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try:
            read_or_refuse(damaged_archive(seed))
        except Exception as error:
            print(f"seed {seed}: {error!r}")
