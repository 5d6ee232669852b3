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
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING

from sgmlstore.errors import StoreError
from sgmlstore.readers.events import ReadOptions
from sgmlstore.readers.sources import Source

if TYPE_CHECKING:
    from sgmlstore.storage.loading.reading import Message

# Below this many bytes, starting a process takes longer than it saves.
WORKER_BYTES = 3_000_000
# Workers take turns at shares of about this many bytes.
SHARE_BYTES = 2_000_000
# One writer cannot keep up with more.
_MOST_WORKERS = 4
_GZIP_RATIO = 5
_INCLUDES = re.compile(rb"<!entity\s[^>]{0,200}\ssystem\s|/XInclude", re.IGNORECASE)
_FEW_SOURCES, _MOST_NEARBY = 10, 1_000
# No idle threads for numpy, and glibc keeps one batch's memory for the next instead of mapping it anew.
_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


def size_of(source: Source) -> int:
    """The bytes that a source takes as it lies; 0 if that cannot be told."""
    try:
        if source.path:
            return os.path.getsize(source.path)
        return (
            len(source.content) if isinstance(source.content, bytes) else os.path.getsize(source.content.name)
        )
    except OSError:
        return 0


@contextmanager
def read_all(
    sources: list[Source], sizes: dict[str, int], options: ReadOptions
) -> Iterator[Iterator[Message]]:
    """The messages of these sources, in order. Workers start at once, and do not outlive the block."""
    weights = [
        sizes[source.name] * (_GZIP_RATIO if str(source.path).endswith(".gz") else 1) for source in sources
    ]
    is_big = sum(weights) >= WORKER_BYTES or any(map(_may_include_much, sources[:_FEW_SOURCES]))
    if not is_big or not all(source.path for source in sources):
        from sgmlstore.storage.loading.reading import Reading

        with closing(Reading(options).messages(sources)) as messages:
            yield messages
        return
    shares = _shares(sources, weights)
    count = min(len(shares), os.cpu_count() or 1, _MOST_WORKERS)
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(_Worker())) for _ in range(count)]
        for number, worker in enumerate(workers):
            worker.assign(options, shares[number::count])
        yield (
            message
            for number, share in enumerate(shares)
            for message in workers[number % count].results(share)
        )


def _may_include_much(source: Source) -> bool:
    """A manual's main file is often small, and names the chapters that lie around it."""
    try:
        if source.path is None or not _INCLUDES.search(source.path.read_bytes()):
            return False
        nearby = (path.stat().st_size for path in islice(source.path.parent.rglob("*"), _MOST_NEARBY))
        return sum(nearby) >= WORKER_BYTES
    except OSError:
        return False


def _shares(sources: list[Source], weights: list[int]) -> list[list[Source]]:
    shares: list[list[Source]] = []
    filled = SHARE_BYTES
    for source, weight in zip(sources, weights, strict=True):
        if filled >= SHARE_BYTES:
            shares.append([])
            filled = 0
        shares[-1].append(source)
        filled += weight
    return shares


class _Worker:
    def __init__(self) -> None:
        environment = os.environ | _TUNING | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        try:
            # In a session of its own it misses the terminal's Ctrl-C, which is ours to handle.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sgmlstore.storage.loading.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise StoreError(f"cannot start a process to read with: {error}") from None
        assert self._process.stdin and self._process.stdout
        self._orders, self._results = self._process.stdin, self._process.stdout

    def assign(self, options: ReadOptions, shares: list[list[Source]]) -> None:
        # If it has died already, `results` says so.
        with suppress(BrokenPipeError), self._orders:
            pickle.dump((options, shares), self._orders)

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
