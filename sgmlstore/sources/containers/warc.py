"""Crawls in the WARC format. The members are the pages that were fetched successfully."""

import io
import re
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

_LENGTH = re.compile(r"[0-9]{1,18}")
_HEAD_BYTES = 512
_STATUS = re.compile(r"[0-9]{3}")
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
    # Only warcio's parts are used. Its iterator prints to stderr, and takes a cut-off file for a whole one.
    from warcio.limitreader import LimitReader

    file = as_file(archive.chunks())
    while record := _record_headers(file):
        block = LimitReader(_BoundedReads(file), int(record.get_header("Content-Length")))
        address = (record.get_header("WARC-Target-URI") or "").strip("<>")  # some versions of Wget add these
        if address and record.get_header("WARC-Type") in ("response", "resource"):
            yield _page(record, block, address)
        deque(_rest_of(block, block), maxlen=0)


def _record_headers(file: io.BufferedReader) -> Any:
    start, lines = file.tell(), _HeaderLines(file)
    while (first_line := lines.readline()).isspace():
        pass
    if not first_line:
        return None
    headers = lines.parse(first_line) if recognises(first_line) else None
    if (
        not headers
        or not lines.last_line
        or not _LENGTH.fullmatch(headers.get_header("Content-Length") or "")
    ):
        raise ReadError(f"the WARC file is damaged or cut short at byte {start:,}")
    return headers


def _page(record: Any, block: Any, address: str) -> Member:
    from warcio.bufferedreaders import ChunkedDataReader

    headers = record
    if record.get_header("WARC-Type") == "response":
        lines = _HeaderLines(block)
        if not (status_line := lines.readline()).startswith(b"HTTP/"):
            return Member(address, is_crawled=True)
        headers = lines.parse(status_line)
        if (status := headers.get_statuscode()) not in ("200", "203"):
            reason = f"its HTTP status is {status if _STATUS.fullmatch(status) else 'unreadable'}"
            return Member(address, is_crawled=True, why_passed_over=reason)
    content_type = Message()
    content_type["Content-Type"] = headers.get_header("Content-Type") or ""
    media_type = content_type.get_content_type()
    is_xml = media_type.endswith("+xml") and not media_type.startswith("image/")
    if (suffix := _MEDIA_SUFFIXES.get(media_type, ".xml" if is_xml else None)) is None:
        return Member(address, is_crawled=True)
    size, is_chunked = block.limit, "chunked" in (headers.get_header("Transfer-Encoding") or "").lower()
    head, body = peek(_rest_of(block, ChunkedDataReader(block) if is_chunked else block), _HEAD_BYTES)
    if len(head) < _HEAD_BYTES and not head.strip():
        return Member(address, is_crawled=True, why_passed_over="it is empty")
    return Member(
        address,
        size,
        chunks=body,
        compression=_compression(headers.get_header("Content-Encoding") or "", head),
        is_crawled=True,
        charset=content_type.get_content_charset(),
        media_suffix=suffix,
    )


def _compression(content_encoding: str, head: bytes) -> Compression | None:
    """The HTTP compression, unless it has a signature, as gzip and zstd do."""
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return None  # some crawlers store the decoded page under its original header
    if content_encoding.lower() == "deflate":
        return "zlib" if head[:1] == b"\x78" else "deflate"  # servers send both
    return "brotli" if content_encoding.lower() == "br" else None


def _rest_of(block: Any, body: Any) -> Iterator[bytes]:
    """The rest of a record's body. Raises ReadError at its end if the record is not whole."""
    while chunk := body.read(BLOCK_BYTES):
        yield chunk
    while block.read(BLOCK_BYTES):
        pass
    if block.limit:
        raise ReadError("the WARC file is cut short")


class _HeaderLines:
    """The lines of one header, which warcio holds in memory, up to the limit on their size."""

    def __init__(self, file: Any) -> None:
        self._file, self._left = file, MAX_HEADER_BYTES
        self.last_line: bytes = b""

    def readline(self) -> bytes:
        self.last_line = bytes(self._file.readline(self._left))
        self._left -= len(self.last_line)
        if not self._left:
            raise ReadError(f"a header in the WARC file is longer than {MAX_HEADER_BYTES:,} bytes")
        return self.last_line

    def parse(self, first_line: bytes) -> Any:
        from warcio.statusandheaders import StatusAndHeadersParser

        return StatusAndHeadersParser([], verify=False).parse(self, first_line)


class _BoundedReads:
    """A damaged chunk length would otherwise make a read allocate gigabytes."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self.readline = file.readline

    def read(self, size: int) -> bytes:
        return self._file.read(min(size, 256 * BLOCK_BYTES))
