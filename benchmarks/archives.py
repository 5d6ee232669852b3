"""The time to load an archive, beside that for the same files in a folder.

python benchmarks/archives.py [--files N] [--rounds N] [--kinds zip,tar.gz] FOLDER SUFFIX

It takes the first N files of that suffix under FOLDER. Each time is the best of the rounds.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from sgmlstore import Store

FORMATS = {"zip": "zip", "tar": "tar", "tar.gz": "gztar", "tar.bz2": "bztar", "tar.xz": "xztar"}


def timed_loads(target, database):
    """The seconds for a first load and for one that finds nothing changed, and the number of documents."""
    with Store(database) as store:
        began = time.perf_counter()
        documents = store.load(target).documents
        middle = time.perf_counter()
        assert not store.load(target).stored
        ended = time.perf_counter()
    database.unlink()
    return middle - began, ended - middle, documents


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--kinds", default="zip,tar.gz", help=f"some of {', '.join(FORMATS)}")
    parser.add_argument("folder", type=Path)
    parser.add_argument("suffix")
    arguments = parser.parse_args()
    files = sorted(path for path in arguments.folder.rglob(f"*{arguments.suffix}") if path.is_file())
    files = files[: arguments.files]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "files")
        folder.mkdir()
        for number, file in enumerate(files):
            shutil.copyfile(file, folder / f"{number:06}-{file.name}")
        targets = {"folder": str(folder)}
        for kind in arguments.kinds.split(","):
            targets[kind] = shutil.make_archive(str(folder), FORMATS[kind], folder)
        runs = {kind: [] for kind in targets}
        for _ in range(arguments.rounds):
            for kind, target in targets.items():
                runs[kind].append(timed_loads(target, Path(scratch, "store.db")))
    print(f"{len(files):,} files, {sum(file.stat().st_size for file in files) / 1e6:.0f} MB")
    print("| Input | Documents | Load | Times the folder's | Load again |\n| --- | --- | --- | --- | --- |")
    best = {kind: tuple(map(min, zip(*times, strict=True))) for kind, times in runs.items()}
    for kind, (first, again, documents) in best.items():
        print(f"| {kind} | {documents:,} | {first:.1f} s | {first / best['folder'][0]:.2f} | {again:.1f} s |")


if __name__ == "__main__":
    main()
