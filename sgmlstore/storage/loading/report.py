"""What a load tells its caller, while it runs and when it is done."""

from dataclasses import dataclass, field

from sgmlstore.errors import ReadError


@dataclass(slots=True)
class LoadReport:
    """What became of each file, by its name in the store."""

    stored: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)  # those of `stored` that were there before
    unchanged: list[str] = field(default_factory=list)
    failed: list[ReadError] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # files in folders and archives that were left out
    # Files that are part of another file of the load, with that file. They are not stored on their own.
    included: dict[str, str] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)  # repairs and guesses, for each stored file
    documents: int = 0  # in the stored files
    elements: int = 0
    why_passed_over: dict[str, str] = field(default_factory=dict)
    # For each stored file that pulled others in: the paths of those entities, includes and DTDs.
    pulled_in: dict[str, list[str]] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # old names, each with the new one
    missing: list[str] = field(default_factory=list)  # gone from a loaded folder or archive, but still stored
    pruned: list[str] = field(default_factory=list)  # gone, and deleted from the store
    meta_changed: list[str] = field(default_factory=list)  # not read again, but given other metadata


@dataclass(slots=True)
class Progress:
    """How far a load is. Files and bytes count whole files to be read; elements also rise within one."""

    files_total: int = 0
    bytes_total: int = 0
    files_done: int = 0
    bytes_done: int = 0
    elements: int = 0
    name: str = ""  # the file in hand
    waiting: bool = False  # for another writer to finish
