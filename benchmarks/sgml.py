"""The SGML reader beside OpenSP: whether it builds the same trees, and how long a load takes.

    python -m benchmarks.sgml trees CORPUS
    python -m benchmarks.sgml speed CORPUS [--db URL]

CORPUS holds manifest.jsonl, the documents that it lists, and the PostgreSQL manual among them. `trees`
fails if a valid file differs from OpenSP's reading; `speed` fails if a load takes over 8 times osx's time.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.opensp import compare, manifest, reader_markup, run_opensp
from benchmarks.timing import print_table, timed
from sgmlstore.readers.options import Findings

MOST_TIMES_OSX = 8
ROUNDS = 5


def check_trees(corpus):
    files, same = Counter(), Counter()
    for case in manifest(corpus):
        key = case.path.parent.name, "valid" if case.is_valid else "invalid"
        difference, _ = compare(case, corpus)
        files[key] += 1
        same[key] += not difference
        if difference:
            print(f"{case.path} ({key[1]}): {difference}", file=sys.stderr)
    rows = [[*key, files[key], same[key]] for key in files]
    print_table("Trees", ["Folder", "Kind", "Files", "Same as OpenSP"], rows)
    return all(same[key] == files[key] for key in files if key[1] == "valid")


def load(path, catalogs, url):
    """The seconds of one `sgmlstore load` into a store that does not hold the file."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "sgmlstore"]
        target = ["--db", url or str(Path(folder, "store.db"))]
        options = [f"--catalog={catalog}" for catalog in catalogs]
        run = partial(subprocess.run, check=True, capture_output=True)
        seconds, _ = timed(lambda: run([*command, "load", str(path), *options, *target]))
        run([*command, "delete", str(path), *target])
    return seconds


def check_speed(corpus, url):
    (case,) = (case for case in manifest(corpus) if case.path.name == "postgres.sgml")
    osx = ["osx", *case.command[1:]]
    bare = replace(case.options, catalogs=())

    def read(options):
        return timed(lambda: reader_markup(case.path, options, Findings()))[0]

    clocks = {
        "osx": lambda: timed(lambda: run_opensp(osx, corpus, case.environment).check_returncode())[0],
        "load, with the DTD": lambda: load(case.path, case.options.catalogs, url),
        "load, with no catalog": lambda: load(case.path, (), url),
        "the reader alone, with the DTD cached": lambda: read(case.options),
        "the reader alone, with no catalog": lambda: read(bare),
    }
    rounds = [[clock() for clock in clocks.values()] for _ in range(ROUNDS)]
    seconds = dict(zip(clocks, map(median, zip(*rounds, strict=True)), strict=True))
    rows = [[name, f"{value:.2f}", f"{value / seconds['osx']:.1f}"] for name, value in seconds.items()]
    print_table(f"The PostgreSQL manual, median of {ROUNDS}", ["", "Seconds", "Times osx"], rows)
    return max(seconds.values()) <= MOST_TIMES_OSX * seconds["osx"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=["trees", "speed"])
    parser.add_argument("corpus", type=lambda name: Path(name).resolve())
    parser.add_argument("--db", help="a database URL to load into, instead of a new SQLite file")
    arguments = parser.parse_args()
    if arguments.check == "trees":
        return check_trees(arguments.corpus)
    return check_speed(arguments.corpus, arguments.db)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
