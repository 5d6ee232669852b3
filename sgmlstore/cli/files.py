"""Sending a command's output to a file, which appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

import click

from sgmlstore.errors import Error
from sgmlstore.sources.database_files import IsDatabase, open_unless_database

# None stands for the command's default format.
_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".md": "text",
    ".parquet": "parquet",
    ".xml": "markup",
    ".txt": None,
    "": None,
}


def format_of_file(path: Path) -> str | None:
    """The format that a file's suffix asks for. An unknown one, such as .xlsx, is refused."""
    suffix = path.suffix.lower()
    if suffix not in _FORMAT_OF_SUFFIX:
        known = ", ".join(filter(None, _FORMAT_OF_SUFFIX))
        raise click.UsageError(f"The suffix {suffix} names no format. Use one of {known}, or give --format.")
    return _FORMAT_OF_SUFFIX[suffix]


@contextmanager
def stdout_to(path: Path | None) -> Iterator[None]:
    """What the block prints goes to the file, if there is one."""
    if path is None:
        yield
        return
    with replacing(path) as file:
        text = TextIOWrapper(file, encoding="utf-8", errors="surrogateescape", newline="")
        try:
            with redirect_stdout(text):
                yield
        finally:
            text.detach()  # this flushes, and leaves the file open for `replacing` to finish


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block succeeds."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    if target.exists():
        try:
            open_unless_database(str(target)).close()
        except IsDatabase:
            raise Error(f"{path} belongs to a SQLite database, and is not overwritten") from None
    temporary = target.with_name(f".sgmlstore-{secrets.token_hex(6)}.part")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        temporary.unlink(missing_ok=True)
