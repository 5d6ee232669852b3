"""Reading in other processes, beside the writer.

They are started as programs, not forked or spawned by multiprocessing, so they share no connection or
lock with the caller and never import the caller's script.
"""

from __future__ import annotations

import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from sgmlstore.errors import ReadError, StoreError
from sgmlstore.readers.options import ReadOptions
from sgmlstore.sources.source import Source
from sgmlstore.storage.loading.reading import Message, Reading
from sgmlstore.storage.loading.worker import GREETING

# Below this many bytes, starting a process takes longer than it saves.
WORKER_BYTES = 3_000_000
# Workers take turns at shares of about this many bytes.
SHARE_BYTES = 2_000_000
# One writer cannot keep up with more.
_MOST_WORKERS = 4
_INCLUDES = re.compile(rb"<!entity\s[^>]{0,200}\ssystem\s|/XInclude", re.IGNORECASE)
_FEW_SOURCES, _MOST_NEARBY = 10, 1_000


def is_large(sources: Sequence[Source]) -> bool:
    """Whether a load is worth starting processes for."""
    return sum(source.size for source in sources) >= WORKER_BYTES or any(
        map(_may_include_much, sources[:_FEW_SOURCES])
    )


def _may_include_much(source: Source) -> bool:
    """A manual's main file is often small, and names the chapters that lie around it."""
    try:
        if source.folder is None or not _INCLUDES.search(next(source.blocks(), b"")):
            return False
        return (
            sum(path.stat().st_size for path in islice(source.folder.rglob("*"), _MOST_NEARBY))
            >= WORKER_BYTES
        )
    except (OSError, ReadError):
        return False


@contextmanager
def read_all(
    sources: Sequence[Source], options: ReadOptions, roles: Mapping[str, str], *, in_workers: bool
) -> Iterator[Iterator[Message]]:
    """The messages of these sources, in order. Workers start at once, and do not outlive the block.

    Where no worker can be started, the sources are read in this process.
    """
    shares = _shares(sources) if in_workers else []
    with ExitStack() as stack:
        workers = _start_workers(min(len(shares), os.cpu_count() or 1, _MOST_WORKERS), stack)
        if not workers:
            yield stack.enter_context(closing(Reading(options, roles).messages(sources)))
            return
        for number, worker in enumerate(workers):
            worker.assign(options, dict(roles), shares[number :: len(workers)])
        yield (
            message
            for number, share in enumerate(shares)
            for message in workers[number % len(workers)].results(share)
        )


def _shares(sources: Sequence[Source]) -> list[list[Source]]:
    shares: list[list[Source]] = []
    filled = SHARE_BYTES
    for source in sources:
        if filled >= SHARE_BYTES:
            shares.append([])
            filled = 0
        shares[-1].append(source)
        filled += source.size
    return shares


def _start_workers(count: int, stack: ExitStack) -> list[_Worker]:
    workers = []
    if count and (python := _find_python()):
        with suppress(OSError):
            for _ in range(count):
                workers.append(stack.enter_context(closing(_Worker(python))))
    return [worker for worker in workers if worker.has_started()]


def _find_python() -> Path | None:
    """Where Python is embedded, as in uWSGI, `sys.executable` is the host program, which must not be run."""
    name = "python.exe" if os.name == "nt" else f"bin/python{sys.version_info.major}.{sys.version_info.minor}"
    candidates = Path(sys.executable or ""), Path(sys.prefix, name), Path(sys.base_prefix, name)
    return next(
        (path for path in candidates if path.name.lower().startswith("python") and path.is_file()), None
    )


class _Worker:
    def __init__(self, python: Path) -> None:
        # numpy would otherwise start a thread for each core, for algebra that is never done here.
        environment = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        # In a session of its own it misses the terminal's Ctrl-C, which is ours to handle.
        self._process = subprocess.Popen(
            [python, "-P", "-m", "sgmlstore.storage.loading.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | environment,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._orders, self._results = self._process.stdin, self._process.stdout

    def has_started(self) -> bool:
        return bool(self._results.readline() == GREETING)

    def assign(self, options: ReadOptions, roles: dict[str, str], shares: list[list[Source]]) -> None:
        # If it has died already, `results` says so.
        with suppress(BrokenPipeError), self._orders:
            pickle.dump((options, roles, shares), self._orders)

    def results(self, share: list[Source]) -> Iterator[Message]:
        try:
            while (message := pickle.load(self._results)) is not None:
                yield message
        except (EOFError, pickle.UnpicklingError):
            self._process.kill()
            status = self._process.wait()
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            files = share[0].name + (f" to {share[-1].name}" if len(share) > 1 else "")
            raise StoreError(
                f"the process that was reading {files} {how}; no file is half stored, so load again to go on"
            ) from None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._orders.close()
        self._results.close()
