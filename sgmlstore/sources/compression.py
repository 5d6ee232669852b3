"""Recognising and undoing compression, a chunk at a time, so that memory stays flat."""

import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.sources.streams import BLOCK_BYTES, as_file

Compression: TypeAlias = Literal["gzip", "bzip2", "xz", "zstd", "lzma", "deflate", "zlib", "brotli"]

SIGNATURE_BYTES = 10
# The other compressions have no signature, so a container has to name them.
_SIGNATURES: dict[Compression, bytes] = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % signature for signature in _SIGNATURES.values()))


def compression_of(head: bytes) -> Compression | None:
    match = _SIGNATURE.match(head)
    return list(_SIGNATURES)[match.lastindex - 1] if match and match.lastindex else None


def decompress(chunks: Iterator[bytes], compression: Compression) -> Iterator[bytes]:
    """Gives all that can be decompressed, then raises ReadError if the data is damaged."""
    errors: tuple[type[Exception], ...] = (EOFError, OSError, MemoryError, zlib.error)
    try:
        if compression in ("deflate", "zlib"):
            bits = zlib.MAX_WBITS if compression == "zlib" else -zlib.MAX_WBITS
            yield from _inflate(chunks, zlib.decompressobj(bits))
        else:
            read, own_error = _reader(as_file(chunks), compression)
            errors += (own_error,)
            while chunk := read(BLOCK_BYTES):
                yield chunk
    except errors as error:
        raise ReadError(f"the {compression} data is damaged or cut short ({error})") from None


def _inflate(chunks: Iterator[bytes], inflater: Any) -> Iterator[bytes]:
    while not inflater.eof:
        data = inflater.unconsumed_tail or next(chunks, None)
        chunk = inflater.decompress(data or b"", BLOCK_BYTES)
        if data is None and not chunk:
            raise EOFError("its end is missing")
        yield chunk


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _reader(file: Any, compression: Compression) -> tuple[Any, type[Exception]]:
    """A function that reads decompressed bytes, and the exception that its library raises."""
    # `read1` returns what it has. `read` would discard that on meeting damage further on.
    if compression == "gzip":
        import gzip

        return gzip.GzipFile(fileobj=file).read1, gzip.BadGzipFile
    if compression == "bzip2":
        import bz2

        return bz2.BZ2File(file).read1, OSError
    if compression == "zstd":
        return zstd_module().ZstdFile(file).read1, zstd_module().ZstdError
    if compression == "brotli":
        import pyarrow

        return pyarrow.CompressedInputStream(file, "brotli").read, pyarrow.ArrowException
    import lzma

    return lzma.LZMAFile(file).read1, lzma.LZMAError
