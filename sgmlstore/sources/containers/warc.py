"""Crawls in the WARC format. The members are the pages that were fetched successfully."""

from collections import deque
from collections.abc import Iterator
from email.message import Message
from typing import Any

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import Compression
from sgmlstore.sources.containers.interface import ArchiveFile, Member
from sgmlstore.sources.limits import MAX_HEADER_BYTES
from sgmlstore.sources.streams import BLOCK_BYTES, as_file, peek

SUFFIXES = frozenset({".warc"})

_CUT_SHORT = "the WARC file is cut short"
_MEDIA_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".xhtml",
    "text/xml": ".xml",
    "application/xml": ".xml",
    "text/sgml": ".sgml",
    "application/sgml": ".sgml",
    # Servers send these for files that they know nothing about, so the content decides.
    "text/plain": "",
    "application/octet-stream": "",
}


def recognises(head: bytes) -> bool:
    return head.startswith((b"WARC/1.", b"WARC/0."))


def members(archive: ArchiveFile) -> Iterator[Member]:
    file = _RecordFile(archive.chunks())
    while record := _next_record(file):
        address = record.rec_headers.get_header("WARC-Target-URI")
        if address and record.rec_type in ("response", "resource"):
            yield _page(record, address)
        deque(_rest_of(record, record.raw_stream), maxlen=0)


def _next_record(file: "_RecordFile") -> Any:
    # warcio's ArchiveIterator would print to stderr, and take a file that is cut short for a whole one.
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.recordloader import ArcWarcRecordLoader

    file.header_bytes_left = MAX_HEADER_BYTES
    while (line := file.readline()).isspace():
        pass
    if not line:
        return None
    damage = ReadError(f"the WARC file is damaged or cut short at byte {file.tell() - len(line):,}")
    try:
        record = ArcWarcRecordLoader(verify_http=False).parse_record_stream(file, line, "warc")
    except (ArchiveLoadFailed, EOFError, AttributeError, OverflowError):  # a response may lack its address
        raise damage from None
    if not (record.rec_headers.get_header("Content-Length") or "").isdecimal() or not file.ended_line:
        raise damage
    file.header_bytes_left = None
    return record


def _page(record: Any, address: str) -> Member:
    from warcio.bufferedreaders import ChunkedDataReader

    http, header = record.http_headers, Message()
    header["Content-Type"] = (http.get_header("Content-Type") if http else record.content_type) or ""
    media_type = header.get_content_type()
    is_xml = media_type.endswith("+xml") and not media_type.startswith("image/")
    suffix = _MEDIA_SUFFIXES.get(media_type, ".xml" if is_xml else None)
    if suffix is None or (http and http.get_statuscode() not in ("200", "203")):
        return Member(address, is_page=True)
    is_chunked = http and "chunked" in (http.get_header("Transfer-Encoding") or "").lower()
    size = record.raw_stream.limit
    body = _rest_of(record, ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream)
    head, body = peek(body, 16)
    compression = _compression(http.get_header("Content-Encoding") or "", head) if http else None
    charset = header.get_content_charset()
    return Member(
        address,
        size,
        chunks=body,
        compression=compression,
        is_page=True,
        charset=charset,
        media_suffix=suffix,
    )


def _compression(content_encoding: str, head: bytes) -> Compression | None:
    """The HTTP compression, unless it has a signature, as gzip and zstd do."""
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return None  # some crawlers store the decoded page under its original header
    if content_encoding.lower() == "deflate":
        return "zlib" if head[:1] == b"\x78" else "deflate"  # servers send both
    return "brotli" if content_encoding.lower() == "br" else None


def _rest_of(record: Any, stream: Any) -> Iterator[bytes]:
    while chunk := stream.read(BLOCK_BYTES):
        yield chunk
    while record.raw_stream.read(BLOCK_BYTES):
        pass
    if record.raw_stream.limit:
        raise ReadError(_CUT_SHORT)


class _RecordFile:
    """What warcio reads from. It bounds the headers, which warcio holds in memory."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._file = as_file(chunks)
        self.tell = self._file.tell
        self.header_bytes_left: int | None = None
        self.ended_line = True  # whether the last line was whole

    def read(self, size: int) -> bytes:
        return self._file.read(min(size, MAX_HEADER_BYTES))

    def readline(self, size: int = MAX_HEADER_BYTES) -> bytes:
        line = self._file.readline(min(size, MAX_HEADER_BYTES))
        self.ended_line = line.endswith(b"\n") or len(line) == size
        if self.header_bytes_left is not None:
            self.header_bytes_left -= len(line)
            if self.header_bytes_left <= 0:
                raise ReadError(f"a header in the WARC file is longer than {MAX_HEADER_BYTES:,} bytes")
        return line
