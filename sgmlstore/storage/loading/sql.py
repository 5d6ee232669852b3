"""Moved."""

from sgmlstore.storage.conditions import is_listed, listed

__all__ = ["is_listed", "listed"]
