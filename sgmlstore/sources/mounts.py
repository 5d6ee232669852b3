"""Telling a file that was deleted from one whose disk is not mounted."""

import os
from functools import cache
from pathlib import PurePath


def nearest_existing(path: str) -> str:
    """The closest path above this one that exists. For a member of an archive, that is the archive."""
    return next((each for each in map(str, PurePath(path).parents) if os.path.lexists(each)), "")


class Mounts:
    """Serves one load, and looks at each folder once."""

    def __init__(self) -> None:
        self._mount_point_at = cache(self._find_mount_point)
        self._is_empty = cache(_is_empty_folder)

    def mount_point(self, path: str) -> str:
        """Where the disk that holds a file is mounted; "" for the root."""
        return self._mount_point_at(os.path.dirname(path))

    def may_be_unmounted(self, path: str, mount_point: str) -> bool:
        """For a file that is not there. `mount_point` is the one that it had when it was stored."""
        if mount_point and mount_point != self.mount_point(path):
            return True
        # Not every mount shows as one, but an unused mount point is empty.
        return self._is_empty(nearest_existing(path))

    def _find_mount_point(self, folder: str) -> str:
        above = os.path.dirname(folder)
        if above == folder:
            return ""
        return folder if os.path.ismount(folder) else self._mount_point_at(above)


def _is_empty_folder(path: str) -> bool:
    try:
        with os.scandir(path) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except OSError:
        return False
