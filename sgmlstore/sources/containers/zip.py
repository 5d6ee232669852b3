"""Zip archives, among them the files of office programs and EPUB books.

zipfile lists the members. They are read without it, because it would parse the whole list again in
each worker, and cannot read an archive that has lost its list by being cut off.
"""

import struct
import zipfile
import zlib
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import Compression, decompress, inflate
from sgmlstore.sources.containers.interface import ArchiveFile, Member
from sgmlstore.sources.contents import OnDisk
from sgmlstore.sources.database_files import open_unless_database
from sgmlstore.sources.limits import expands_too_much, expansion_limit
from sgmlstore.sources.streams import BLOCK_BYTES, peek

SUFFIXES = frozenset({".zip", ".docx", ".odt", ".epub"})

_MEMBER_SIGNATURE, _DESCRIPTOR_SIGNATURE = b"PK\3\4", b"PK\7\10"
_ENCRYPTED, _SIZES_FOLLOW, _UTF8_NAME = 0x1, 0x8, 0x800
_STORED, _DEFLATE, _LZMA = 0, 8, 14
_METHODS: dict[int, Compression] = {_DEFLATE: "deflate", 12: "bzip2", _LZMA: "lzma", 93: "zstd", 95: "xz"}
_IN_ZIP64_FIELD = 0xFFFFFFFF
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")


class _LocalHeader(NamedTuple):
    """What stands before each member's data."""

    signature: bytes
    flags: int
    method: int
    crc: int
    packed_size: int
    size: int
    name_length: int
    extra_length: int


@dataclass(frozen=True, slots=True)
class _MemberContent:
    file: OnDisk
    offset: int  # of its local header
    packed_size: int
    size: int
    crc: int

    @property
    def stamp(self) -> Hashable:
        return self.file.stamp, self.offset

    def chunks(self) -> Iterator[bytes]:
        size = crc = 0
        for chunk in self._unchecked_chunks():
            size, crc = size + len(chunk), zlib.crc32(chunk, crc)
            if size > self.size:
                break
            yield chunk
            if size == self.size:
                break  # LZMA data need not mark its end
        if (size, crc) != (self.size, self.crc):
            raise ReadError("it is damaged: its size or checksum is not the one that the zip archive gives")

    def _unchecked_chunks(self) -> Iterator[bytes]:
        head, chunks = peek(self.file.part(self.offset).chunks(), _LOCAL_HEADER.size)
        if not (header := _local_header(head)):
            raise ReadError("it is damaged: the zip archive has no member where its list says")
        if header.flags & _ENCRYPTED:
            raise ReadError("it is encrypted; unpack the archive with its password, and load the result")
        start = _LOCAL_HEADER.size + header.name_length + header.extra_length
        if start + self.packed_size <= len(head):
            chunks = iter([head[start : start + self.packed_size]])
        else:
            chunks = self.file.part(self.offset + start, self.packed_size).chunks()
        if header.method == _STORED:
            return chunks
        if header.method not in _METHODS:
            raise ReadError(f"zip compression method {header.method} is not supported; unpack the archive")
        if header.method == _LZMA:
            # Zip's header for LZMA has the same five bytes of settings as that of a .lzma file.
            head, _ = peek(chunks, 9)
            chunks = chain([head[4:9], b"\xff" * 8, head[9:]], chunks)
        return decompress(chunks, _METHODS[header.method])


def recognises(head: bytes) -> bool:
    return head.startswith((_MEMBER_SIGNATURE, b"PK\5\6"))


def members(archive: ArchiveFile) -> Iterator[Member]:
    content = archive.seekable()
    file: Any
    with open_unless_database(content.path) as file:
        length = file.seek(0, 2)
        entries = _listed_entries(file, length)
        if entries is None:
            yield from _salvaged_members(file, content, length)
            raise ReadError("the zip archive is damaged or cut short: its list of members cannot be read")
    for entry in entries:
        name = entry.orig_filename
        if not entry.flag_bits & _UTF8_NAME and not name.isascii():
            name = _decoded_name(name.encode("cp437"))
        if not name.endswith(("/", "\\")):
            place = _MemberContent(
                content, entry.header_offset, entry.compress_size, entry.file_size, entry.CRC
            )
            is_link = entry.external_attr >> 28 == 0o12
            yield Member(name) if is_link else Member(name, entry.file_size, place)


def _listed_entries(file: IO[bytes], length: int) -> list[zipfile.ZipInfo] | None:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError, OSError, OverflowError, struct.error):
        with zipfile.ZipFile(file) as listing:
            entries = listing.infolist()
        file.seek(0)
        # In an archive that is cut off after a stored zip, zipfile finds the list of that inner one.
        starts_with_member = file.read(4) == _MEMBER_SIGNATURE
        offsets = [entry.header_offset for entry in entries]
        if all(0 <= offset < length for offset in offsets) and (0 in offsets or not starts_with_member):
            return entries
    return None


def _salvaged_members(file: IO[bytes], content: OnDisk, length: int) -> Iterator[Member]:
    """The whole members, found by going from each local header to the next."""
    offset, allowance = file.seek(0), expansion_limit(length)
    with suppress(EOFError, zlib.error, struct.error):
        while header := _local_header(file.read(_LOCAL_HEADER.size)):
            name, extra = _decoded_name(file.read(header.name_length)), file.read(header.extra_length)
            start, crc, packed_size, size = file.tell(), header.crc, header.packed_size, header.size
            if header.flags & _SIZES_FOLLOW:
                if header.method != _DEFLATE:
                    return
                crc, packed_size, size = _measure_deflated(file, allowance)
                allowance -= size
                file.seek(start + packed_size)
                _skip_descriptor(file)
            else:
                if packed_size == _IN_ZIP64_FIELD and extra.startswith(b"\1\0"):
                    size, packed_size = struct.unpack_from("<QQ", extra, 4)
                if start + packed_size > length:
                    return
                file.seek(start + packed_size)
            if not name.endswith(("/", "\\")):
                yield Member(name, size, _MemberContent(content, offset, packed_size, size, crc))
            offset = file.tell()


def _measure_deflated(file: IO[bytes], allowance: int) -> tuple[int, int, int]:
    """The checksum, the packed size and the size of the deflate stream that starts here."""
    start, inflater = file.tell(), zlib.decompressobj(-zlib.MAX_WBITS)
    crc = size = 0
    for chunk in inflate(iter(lambda: file.read(BLOCK_BYTES), b""), inflater):
        crc, size = zlib.crc32(chunk, crc), size + len(chunk)
        if size > allowance:
            raise expands_too_much()
    return crc, file.tell() - len(inflater.unused_data) - start, size


def _skip_descriptor(file: IO[bytes]) -> None:
    """The record after a streamed member has 12 or 20 bytes, and may have a signature before them."""
    start, ahead = file.tell(), file.read(28)
    lengths = (16, 24) if ahead.startswith(_DESCRIPTOR_SIGNATURE) else (12, 20)
    file.seek(start + (lengths[0] if ahead.startswith(_MEMBER_SIGNATURE, lengths[0]) else lengths[1]))


def _local_header(data: bytes) -> _LocalHeader | None:
    if len(data) < _LOCAL_HEADER.size or not data.startswith(_MEMBER_SIGNATURE):
        return None
    return _LocalHeader._make(_LOCAL_HEADER.unpack_from(data))


def _decoded_name(name: bytes) -> str:
    """The format prescribes code page 437, but Linux and macOS write UTF-8 without saying so."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("cp437")
