"""Moved."""

from sgmlstore.storage.shredding.limits import check_name

__all__ = ["check_name"]
