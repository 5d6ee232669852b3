"""Processor time and peak memory of reading files into events, with no database.

python benchmarks/reading.py PATH...
"""

import resource
import sys
import time

from sgmlstore.readers.events import Findings, ReadOptions
from sgmlstore.readers.read import read
from sgmlstore.readers.sources import find_sources


def main(targets: list[str]) -> None:
    for target in targets:
        started = time.process_time()
        sources = list(find_sources(target))
        found = time.process_time()
        events = sum(
            len(batch)
            for source in sources
            for document in read(source, ReadOptions(), Findings())
            for batch in document.events
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"{target}: {len(sources):,} files found in {found - started:.2f} s; "
            f"{events:,} events in {time.process_time() - found:.2f} s; peak so far {peak} MB"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
