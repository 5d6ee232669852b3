"""Zip archives, among them the files of office programs and EPUB books.

zipfile lists the members. They are read without it, because it would parse the whole list again in
each worker, and cannot read an archive that has lost its list by being cut off.
"""

import os
import re
import struct
import zipfile
import zlib
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any, NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import Compression, decompress
from sgmlstore.sources.containers.interface import ArchiveFile, Member
from sgmlstore.sources.contents import OnDisk
from sgmlstore.sources.database_files import open_unless_database
from sgmlstore.sources.streams import BLOCK_BYTES, peek

SUFFIXES = frozenset({".zip", ".docx", ".odt", ".epub"})

_MEMBER_SIGNATURE = b"PK\3\4"
_DESCRIPTOR = re.compile(rb"PK\x07\x08(?=.{4}(.{4}))", re.DOTALL)  # then the checksum and the packed size
_ENCRYPTED, _SIZES_FOLLOW, _UTF8_NAME = 0x1, 0x8, 0x800
_STORED, _LZMA = 0, 14
_METHODS: dict[int, Compression] = {8: "deflate", 12: "bzip2", _LZMA: "lzma", 93: "zstd", 95: "xz"}
_IN_ZIP64_FIELD = 0xFFFFFFFF
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_USUAL_HEADER_BYTES = 512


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


class _MemberContent(NamedTuple):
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
        # One read serves for both the header and the data of a small member.
        first = self.file.part(self.offset, _USUAL_HEADER_BYTES + self.packed_size)
        head, _ = peek(first.chunks(), _LOCAL_HEADER.size)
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
        length = file.seek(0, os.SEEK_END)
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
            yield (
                Member(name, why_passed_over="it is a link")
                if is_link
                else Member(name, entry.file_size, place)
            )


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
    offset = file.seek(0)
    with suppress(struct.error):  # the archive ends inside a record
        while header := _local_header(file.read(_LOCAL_HEADER.size)):
            name, extra = _decoded_name(file.read(header.name_length)), file.read(header.extra_length)
            crc, packed_size, size = header.crc, header.packed_size, header.size
            is_zip64 = extra.startswith(b"\1\0")
            if header.flags & _SIZES_FOLLOW:
                if not _seek_descriptor(file):
                    return
                descriptor = struct.Struct("<4xIQQ" if is_zip64 else "<4xIII")
                crc, packed_size, size = descriptor.unpack(file.read(descriptor.size))
            else:
                if is_zip64 and packed_size == _IN_ZIP64_FIELD:
                    size, packed_size = struct.unpack_from("<QQ", extra, 4)
                if file.tell() + packed_size > length:
                    return
                file.seek(packed_size, os.SEEK_CUR)
            if not name.endswith(("/", "\\")):
                yield Member(name, size, _MemberContent(content, offset, packed_size, size, crc))
            offset = file.tell()


def _seek_descriptor(file: IO[bytes]) -> bool:
    """Moves from the start of a member's data to the record after it, which states the distance moved."""
    start = position = file.tell()
    while block := file.read(BLOCK_BYTES + 12):
        for match in _DESCRIPTOR.finditer(block):
            if int.from_bytes(match[1], "little") == (position + match.start() - start) % 2**32:
                file.seek(position + match.start())
                return True
        position = file.seek(position + BLOCK_BYTES)
    return False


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
