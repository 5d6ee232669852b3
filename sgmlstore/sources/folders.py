"""The files in a folder, or those that match a glob."""

import glob
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import PurePath

from sgmlstore.sources.listing import HIDDEN, NO_DOCUMENT
from sgmlstore.sources.source import printable

_LINK_LEADS_OUT = "it is a link out of the folder or to a hidden file; allow its target's folder with --allow"


class Resolver:
    """`os.path.realpath` for many files, resolving each of their folders once."""

    def __init__(self) -> None:
        self._real_folder = cache(os.path.realpath)

    def real_path(self, path: str) -> str:
        folder, last = os.path.split(path)
        is_plain = last not in ("", ".", "..") and not os.path.islink(path)
        return os.path.join(self._real_folder(folder), last) if is_plain else os.path.realpath(path)


class Walker:
    """Gives resolved paths in name order, and follows no link out of `folder` and those that are allowed."""

    def __init__(self, folder: str, allow: Iterable[str], passed_over: dict[str, str]) -> None:
        self._folders = [os.path.realpath(each) for each in (folder, *allow)]
        self._passed_over = passed_over
        self._resolver = Resolver()

    def walk(self, folder: str) -> Iterator[str]:
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError:
            yield folder  # reading it fails in the same way, and is reported like any bad file
            return
        for entry in entries:
            if entry.name.startswith("."):
                self._passed_over[printable(entry.path)] = HIDDEN
            elif entry.is_dir(follow_symlinks=False):
                yield from self.walk(entry.path)
            elif entry.is_file(follow_symlinks=False):
                yield entry.path
            elif not os.path.isfile(entry.path):  # a link to a folder or to nothing, a pipe, a device
                self._passed_over[printable(entry.path)] = NO_DOCUMENT
            elif target := self._followed(entry.path):
                yield target

    def matches(self, pattern: str, into_folders: bool = True) -> Iterator[str]:
        """The files for a pattern that is relative to the folder."""
        found = glob.glob(os.path.join(glob.escape(self._folders[0]), pattern), recursive=True)
        for match in sorted(found, key=lambda path: path.split(os.sep)):
            if path := self._followed(match):
                if os.path.isdir(path):
                    yield from self.walk(path) if into_folders else ()
                elif os.path.isfile(path):
                    yield path
                else:
                    self._passed_over[printable(match)] = NO_DOCUMENT

    def _followed(self, path: str) -> str | None:
        """The resolved path, unless a link takes it somewhere that the user did not ask for."""
        real = self._resolver.real_path(path)
        if real == os.path.normpath(path):
            return real
        for root in self._folders:
            inside = PurePath(real).is_relative_to(root)
            if inside and not any(step.startswith(".") for step in PurePath(real).relative_to(root).parts):
                return real
        self._passed_over[printable(path)] = _LINK_LEADS_OUT
        return None
