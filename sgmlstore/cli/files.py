"""Writing an output file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sgmlstore.errors import Error
from sgmlstore.sources.database_files import IsDatabase, open_unless_database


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
