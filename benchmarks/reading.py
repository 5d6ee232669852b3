"""Processor time and peak memory of reading files into normalised markup, with no database.

python benchmarks/reading.py PATH...
"""

import resource
import sys
import time

from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.read import read_markup
from sgmlstore.sources.finding import find_sources


def main(targets: list[str]) -> None:
    for target in targets:
        started = time.process_time()
        sources = find_sources([target]).sources.values()
        found = time.process_time()
        size = sum(
            len(chunk.markup)
            for source in sources
            for chunk in read_markup(source, ReadOptions(), Findings())
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"{target}: {len(sources):,} files found in {found - started:.2f} s; "
            f"{size / 1e6:,.1f} MB of markup in {time.process_time() - found:.2f} s; peak so far {peak} MB"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
