"""What was found in the files, folders and archives that a load was given."""

import os
import re
import stat
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple, Self

from sgmlstore.errors import ReadError
from sgmlstore.sources.globs import matches_glob
from sgmlstore.sources.mounts import nearest_existing
from sgmlstore.sources.source import Source, printable, system_path
from sgmlstore.sources.temporary import TemporaryFile

NO_DOCUMENT = "it is no document"
HIDDEN = "it is hidden"

_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


class ScannedPlace(NamedTuple):
    """A folder, a glob or an archive. Stored files within it that were not found may have vanished."""

    prefix: str  # of every location within it
    has_documents: bool
    pattern: str = "**"  # a glob, for the rest of the location

    def contains(self, location: str) -> bool:
        return location.startswith(self.prefix) and matches_glob(self.pattern, location[len(self.prefix) :])


@dataclass
class Listing:
    """A context manager, at whose end the temporary files behind the sources are deleted."""

    sources: dict[str, Source] = field(default_factory=dict)  # by name, in load order
    passed_over: dict[str, str] = field(default_factory=dict)  # names, each with the reason
    failed: list[ReadError] = field(default_factory=list)  # archives that could not be read to their end
    scanned: list[ScannedPlace] = field(default_factory=list)
    # The locations of all that archives hold, documents or not, and of the archives that were wholly read.
    members: set[str] = field(default_factory=set)
    whole_archives: set[str] = field(default_factory=set)
    temporary_files: list[TemporaryFile] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for file in self.temporary_files:
            file.delete()

    def add(self, source: Source) -> None:
        """Of two with one name, such as two captures of a page, the later is kept."""
        self.passed_over.pop(source.name, None)  # a page that failed once may have been fetched again
        if self.sources.pop(source.name, None):
            self.passed_over[f"{source.name} (earlier copy)"] = "a later one has the same name"
        self.sources[source.name] = source

    def temporary_file(self) -> TemporaryFile:
        self.temporary_files.append(TemporaryFile())
        return self.temporary_files[-1]

    @cached_property
    def spool(self) -> TemporaryFile:
        """The temporary file that all archives share."""
        return self.temporary_file()

    def has_gone(self, location: str) -> bool:
        """Whether a file is certainly no longer there. One in a folder that cannot be read may still be."""
        if location in self.members:
            return False
        # An archive inside another may have been passed over, with its members unlisted.
        for archive in self.members.intersection(map(str, PurePath(location).parents)):
            if archive not in self.whole_archives:
                return False
        # A name whose bytes were not UTF-8 has them as escapes, unless the backslash is really in the name.
        unescaped = _ESCAPED_BYTE.sub(lambda match: chr(0xDC00 + int(match[1], 16)), location)
        return all(map(self._has_gone, {system_path(location), system_path(unescaped)}))

    def _has_gone(self, path: str) -> bool:
        try:
            return stat.S_ISDIR(os.lstat(path).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            # If a file stands where a folder above it should, that is the archive that held it.
            above = nearest_existing(path)
            return os.path.isdir(above) or printable(above) in self.whole_archives
        except OSError:
            return False
