"""A load's reading process: takes shares of sources on stdin, and gives their messages on stdout."""

import gc
import io
import os
import pickle
import sys
from itertools import chain
from queue import Queue
from threading import Thread

# It may be this many blocks ahead of the writer.
_AHEAD = 24
_BLOCK_BYTES = 1 << 20


def main() -> None:
    try:
        options, shares = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        return  # the load was killed while it gave its orders
    # Imported only now, so that the load is not kept waiting to give them.
    from sgmlstore.storage.loading.reading import Reading

    # Events are millions of short-lived containers, none in a cycle.
    gc.freeze()
    gc.set_threshold(200_000)
    queue: Queue[bytes] = Queue(_AHEAD)
    Thread(target=_send, args=(queue,), daemon=True).start()
    reading = Reading(options)
    for share in shares:
        for message in chain(reading.messages(share), [None]):
            with _pickled(message) as file:
                while block := file.read(_BLOCK_BYTES):
                    queue.put(block)
    queue.join()


def _pickled(message: object) -> io.BytesIO:
    file = io.BytesIO()
    pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # a message has no cycles, and noting each of its strings would double the time
    pickler.dump(message)
    file.seek(0)
    return file


def _send(queue: Queue[bytes]) -> None:
    try:
        while True:
            sys.stdout.buffer.write(queue.get())
            sys.stdout.buffer.flush()
            queue.task_done()
    except OSError:
        os._exit(1)  # the load is gone


if __name__ == "__main__":
    main()
