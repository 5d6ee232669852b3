"""How loading scales: time and memory for one file of growing size, and the cost of one page after it.

python benchmarks/loading.py [--db URL] [--syntax xml|sgml] MEGABYTES...

--db takes an empty PostgreSQL database. Memory is the peak so far, of this process plus its reader.
"""

import argparse
import resource
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import median
from string import ascii_lowercase

from sgmlstore import Store

DOCTYPE = """<!DOCTYPE book [<!ELEMENT book - - (section+)><!ELEMENT section - - (title, para+)>
<!ELEMENT (title|em) - - (#PCDATA)><!ELEMENT para - - (#PCDATA|em)*><!ATTLIST section n CDATA #IMPLIED>]>"""
VOCABULARY = 200_000
PAGES = 21


def sections(random):
    """Prose whose words follow Zipf's law."""
    words = ["".join(random.choices(ascii_lowercase, k=random.randint(2, 9))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    pool = random.choices(words, cum_weights=weights, k=5 * VOCABULARY)

    def prose(count):
        start = random.randrange(len(pool) - count)
        return " ".join(pool[start : start + count])

    while True:
        paras = "".join(f"<para>{prose(30)} <em>{prose(2)}</em>, {prose(20)}.</para>\n" for _ in range(5))
        yield f'<section n="{random.randrange(10**9)}"><title>{prose(4)}</title>\n{paras}</section>\n'


def usage():
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def processor_time():
    return sum(each.ru_utime + each.ru_stime for each in usage())


def peak_megabytes():
    return "+".join(str(each.ru_maxrss >> 10) for each in usage())


def milliseconds(action):
    times = []
    for number in range(PAGES):
        started = time.perf_counter()
        action(f"page{number}.xml")
        times.append(time.perf_counter() - started)
    return median(times) * 1000


def measure(store, path, megabytes):
    content = sections(Random(megabytes))
    pages = [f"<book>{next(content)}{next(content)}</book>".encode() for _ in range(PAGES)]
    with path.open("w") as file:
        file.write(f"{DOCTYPE if path.suffix == '.sgml' else ''}<book>")
        while file.tell() < megabytes * 10**6:
            file.writelines(next(content) for _ in range(50))
        file.write("</book>")
    content.close()
    started, used = time.perf_counter(), processor_time()
    elements = store.load(path).elements
    print(
        f"{megabytes} MB, {elements:,} elements: {time.perf_counter() - started:.1f} s, "
        f"{processor_time() - used:.1f} s of processor, {peak_megabytes()} MB of memory; then one page: "
        f"load {milliseconds(lambda name: store.load(pages.pop(), name=name)):.1f} ms, "
        f"delete {milliseconds(store.delete):.1f} ms",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="+")
    parser.add_argument("--db")
    parser.add_argument("--syntax", choices=["xml", "sgml"], default="xml")
    arguments = parser.parse_args()
    for number, megabytes in enumerate(arguments.megabytes):
        with tempfile.TemporaryDirectory() as folder:
            place = {"schema": f"loading_{number}"} if arguments.db else {}
            with Store(arguments.db or Path(folder, "store.db"), **place) as store:
                measure(store, Path(folder, f"book.{arguments.syntax}"), megabytes)


if __name__ == "__main__":
    main()
