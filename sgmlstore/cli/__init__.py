"""The command line. docs/cli.md is its manual."""

import gc
import os
import sys
from contextlib import suppress
from io import TextIOWrapper


def main() -> None:
    # Most of a short command is importing, which makes many objects and little garbage.
    gc.set_threshold(100_000)
    # No command multiplies matrices, and numpy's idle threads would spin for longer than a search takes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from sgmlstore.cli.group import sgmlstore

    _replace_closed_streams()
    # Output is UTF-8 whatever the locale says: JSON must be, and so must exported XML.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    try:
        sgmlstore(prog_name="sgmlstore")
    finally:
        # A failed write has been reported already. Without this, Python would retry it at exit and complain.
        with suppress(OSError):
            sys.stdout.close()
        # Skip the garbage collection at exit, which would take a sixth of a short command's time.
        gc.freeze()


def _replace_closed_streams() -> None:
    """Python sets a closed standard stream to None.

    With these replacements, a closed stdin is empty, writing to a closed stdout fails, and messages to a
    closed stderr are dropped.
    """
    for name, access, mode in (
        ("stdin", os.O_RDONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))
