"""Moved."""

from sgmlstore.storage.writing.writer import Writer

__all__ = ["Writer"]
