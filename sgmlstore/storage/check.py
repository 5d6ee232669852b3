"""Moved."""

from sgmlstore.storage.maintenance.check import check

__all__ = ["check"]
