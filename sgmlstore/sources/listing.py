"""What was found in the files, folders and archives that a load was given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from sgmlstore.errors import ReadError
from sgmlstore.sources.source import Source
from sgmlstore.sources.temporary import TemporaryFile

NO_DOCUMENT = "it is no document"
HIDDEN = "it is hidden"


class Scope(NamedTuple):
    """A folder, a glob or an archive. Stored files within it that were not found may have vanished."""

    prefix: str  # of every location within it
    has_documents: bool
    matches: Callable[[str], object] | None = None  # for a glob: whether a location is within it


@dataclass(slots=True)
class Listing:
    """A context manager, at whose end the temporary files behind the sources are deleted."""

    sources: dict[str, Source] = field(default_factory=dict)  # by name, in load order
    passed_over: dict[str, str] = field(default_factory=dict)  # names, each with the reason
    failed: list[ReadError] = field(default_factory=list)  # archives that could not be read to their end
    scopes: list[Scope] = field(default_factory=list)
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
        if (earlier := self.sources.pop(source.name, None)) and earlier is not source:
            self.passed_over[f"{earlier.location or earlier.name} (earlier copy)"] = (
                "a later one has its name"
            )
        self.sources[source.name] = source

    def temporary_file(self) -> TemporaryFile:
        self.temporary_files.append(TemporaryFile())
        return self.temporary_files[-1]
