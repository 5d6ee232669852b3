"""A load's reading process: takes shares of sources on stdin, and gives their messages on stdout."""

import gc
import os
import pickle
import sys
from io import BytesIO
from itertools import chain
from queue import Queue
from threading import Thread
from typing import BinaryIO

# The worker writes this first, so that a program which is no Python of ours cannot pass for one.
GREETING = b"sgmlstore worker\n"
# It may be this many messages ahead of the writer.
_AHEAD = 4


def main() -> None:
    # Under PYTHONUNBUFFERED, `sys.stdout.buffer` may write only a part of what it is given.
    output = open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115
    output.write(GREETING)
    output.flush()
    from sgmlstore.storage.loading.reading import Reading

    try:
        options, roles, shares = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        return  # the load was killed while it gave its orders
    gc.freeze()  # the collector need not walk the imported modules again and again
    gc.set_threshold(20_000)
    queue: Queue[memoryview] = Queue(_AHEAD)
    Thread(target=_send, args=(queue, output), daemon=True).start()
    reading = Reading(options, roles)
    for share in shares:
        for message in chain(reading.messages(share), [None]):
            queue.put(_pickled(message))
    queue.join()


def _pickled(message: object) -> memoryview:
    file = BytesIO()
    pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # a message has no cycles, and noting each of its strings would double the time
    pickler.dump(message)
    return file.getbuffer()


def _send(queue: Queue[memoryview], output: BinaryIO) -> None:
    try:
        while True:
            output.write(queue.get())
            output.flush()
            queue.task_done()
    except OSError:
        os._exit(1)  # the load is gone


if __name__ == "__main__":
    main()
