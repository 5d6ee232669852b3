"""Temporary files for bytes that can be read only once. No input has any say in their paths."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sgmlstore.errors import ReadError
from sgmlstore.sources.compression import zstd_module
from sgmlstore.sources.contents import Compressed, Content, OnDisk


class TemporaryFile:
    """Deleted by `delete`, or when the process that made it no longer refers to any of its contents.

    It is never left open between calls, because Windows cannot always open such a file again.
    """

    def __init__(self) -> None:
        with _reporting_failure():
            descriptor, self._path = tempfile.mkstemp(prefix="sgmlstore-")
        os.close(descriptor)
        self.delete = weakref.finalize(self, _delete, self._path, os.getpid())
        self._compressor: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()  # other processes only read it

    def append(self, chunks: Iterable[bytes]) -> OnDisk:
        with _reporting_failure(), open(self._path, "ab") as file:
            offset = file.tell()
            file.writelines(chunks)
            return OnDisk(self._path, offset, file.tell() - offset, owner=self)

    def append_compressed(self, chunks: Iterable[bytes]) -> Content:
        """As `append`, in about a fifth of the space."""
        # Making a compressor takes longer than compressing a small file. One that failed is not reused.
        compressor, self._compressor = self._compressor or zstd_module().ZstdCompressor(level=1), None

        def compressed() -> Iterator[bytes]:
            yield from map(compressor.compress, chunks)
            yield compressor.flush()

        content = Compressed(self.append(compressed()), "zstd")
        self._compressor = compressor
        return content


@contextmanager
def _reporting_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReadError(
            f"a temporary file cannot be written ({error.strerror}); set TMPDIR to a folder with more room"
        ) from None


def _delete(path: str, creator: int) -> None:
    if os.getpid() == creator:  # a forked child must leave its parent's files alone
        with suppress(OSError):
            os.unlink(path)
