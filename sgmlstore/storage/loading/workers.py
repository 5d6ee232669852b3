"""Reading in other processes, beside the writer."""

import os

from sgmlstore.readers.sources import Source


def size_of(source: Source) -> int:
    """The bytes that a source takes as it lies; 0 if that cannot be told."""
    if source.path is None and isinstance(source.content, bytes):
        return len(source.content)
    try:
        return os.path.getsize(source.path or source.content.name)
    except OSError:
        return 0
