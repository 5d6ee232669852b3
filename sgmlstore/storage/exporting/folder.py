"""Exporting many documents as files under one folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, groupby, takewhile
from pathlib import Path
from secrets import token_hex

from sgmlstore.errors import Error
from sgmlstore.readers.options import XML_SYNTAXES
from sgmlstore.sources.database_files import IsDatabase, open_unless_database
from sgmlstore.sources.source import system_path
from sgmlstore.sources.suffixes import without_compression_suffix
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents.lookup import DocumentInfo, list_documents, select_documents
from sgmlstore.storage.exporting.markup import export_all

_SCHEME = re.compile(r"\A[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# What some file system forbids in a name, and the names of Windows' devices.
_UNSAFE = re.compile(r'[\0-\x1f<>:"|?*]|[. ]\Z|\A(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z))', re.IGNORECASE)
_MAX_STEP_BYTES, _MAX_STEPS, _MAX_SUFFIX_LENGTH = 200, 32, 10


def export_to(
    database: Database,
    folder: str,
    targets: Sequence[str] | None,
    *,
    xml: bool = False,
    overwrite: bool = False,
) -> dict[str, str]:
    """Writes a file for each source, and gives the name of each document with the path of its file.

    If a file is in the way, or a link would lead out of the folder, nothing is written.
    """
    if not folder or "\0" in folder:
        raise Error(f"{folder!r} is not the name of a folder")
    root = Path(os.path.realpath(os.path.expanduser(folder)))
    with database.read() as session:
        documents = list(list_documents(session)) if targets is None else select_documents(session, targets)
        groups = list(_files_of(documents))
        paths = [root.joinpath(*map(system_path, steps)) for steps in _layout(groups, xml)]
        try:
            for path in paths:
                _check_free(path, root, overwrite)
            for path, group in zip(paths, groups, strict=True):
                _write(path, export_all(session, group, xml), overwrite)
        except OSError as error:
            raise Error(f"cannot write {path}: {error.strerror or error}") from None
    return {document.name: str(path) for path, group in zip(paths, groups, strict=True) for document in group}


def _files_of(documents: list[DocumentInfo]) -> Iterator[list[DocumentInfo]]:
    """The documents that go into one file: those of one source, as far as they follow each other."""
    for _, run in groupby(enumerate(documents), lambda pair: (pair[1].source, pair[1].id - pair[0])):
        yield [document for _, document in run]


def _layout(groups: list[list[DocumentInfo]], xml: bool) -> Iterator[list[str]]:
    """For each file a relative path, as safe steps. Files keep their places below their common folder."""
    names = [group[0].source if len(group) > 1 else group[0].name for group in groups]
    folders = [Path(name).parent.parts for name in names if os.path.isabs(name)]
    common = sum(1 for _ in takewhile(lambda steps: len(set(steps)) == 1, zip(*folders, strict=False)))
    wanted = []
    for name, group in zip(names, groups, strict=True):
        inner = "/".join(Path(name).parts[common:]) if os.path.isabs(name) else _SCHEME.sub("", name)
        wanted.append(_steps(inner, group[0].syntax, xml))
    # Names are compared without case, as on macOS and Windows.
    taken = {_key(steps[:depth]) for steps in wanted for depth in range(1, len(steps))}
    numbers: dict[str, Iterator[int]] = {}
    for steps in wanted:
        stem, suffix = os.path.splitext(steps[-1])
        unused = numbers.setdefault(_key(steps), count(2))
        while _key(steps) in taken:
            steps[-1] = f"{stem}-{next(unused)}{suffix}"
        taken.add(_key(steps))
        yield steps


def _steps(name: str, syntax: str, xml: bool) -> list[str]:
    *folders, last = re.split(r"[/\\]", name)
    stem, suffix = os.path.splitext(without_compression_suffix(last) or f"index.{syntax}")
    if xml and syntax not in XML_SYNTAXES:
        suffix = ".xml"
    folders = [_shortened(step) for step in folders if step not in ("", ".")][:_MAX_STEPS]
    last = _shortened(stem) + suffix if len(suffix) <= _MAX_SUFFIX_LENGTH else _shortened(stem + suffix)
    return [_UNSAFE.sub("_", step) for step in (*folders, last)]


def _shortened(step: str) -> str:
    return step.encode()[:_MAX_STEP_BYTES].decode(errors="ignore")


def _key(steps: list[str]) -> str:
    return "/".join(steps).casefold()


def _check_free(path: Path, root: Path, overwrite: bool) -> None:
    folder = next(parent for parent in path.parents if os.path.lexists(parent))
    if folder.is_relative_to(root) and not Path(os.path.realpath(folder)).is_relative_to(root):
        raise Error(f"{folder} is a link that leads out of {root}; nothing was written")
    if not folder.is_dir():
        raise Error(f"{folder} is a file, and a folder is needed there; nothing was written")
    if not os.path.lexists(path):
        return
    if not overwrite:
        raise Error(f"{path} exists, so nothing was written; to replace files, give --overwrite")
    if not path.is_symlink():  # a link is replaced, not followed
        if not path.is_file():
            raise Error(f"{path} is not a file, and cannot be replaced; nothing was written")
        try:
            open_unless_database(str(path)).close()
        except IsDatabase:
            raise Error(f"{path} belongs to a SQLite database; nothing was written") from None


def _write(path: Path, chunks: Iterable[str], overwrite: bool) -> None:
    """Leaves no half-written file, and replaces an old one only when the new one is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".sgmlstore-{token_hex(8)}") if overwrite else path
    file = draft.open("x", encoding="utf-8", newline="")
    try:
        with file:
            file.writelines(chunks)
        if overwrite:
            draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
