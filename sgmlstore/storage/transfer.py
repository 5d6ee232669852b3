"""Moved."""

from sgmlstore.storage.maintenance.transfer import copy_store

__all__ = ["copy_store"]
