"""Queries whose time must grow in step with their documents: `python -m benchmarks.shapes --help`.

Each is timed on a document of some size and on one ten times as large. Linear time gives a ratio near 10,
and quadratic time one near 100. Exits with 1 if a ratio is above 25, or a query fails or gives a wrong
number of rows.
"""

import argparse
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks.timing import milliseconds, print_table, typical
from benchmarks.workspace import running_postgresql, work_folder
from sgmlstore import Error, Store
from tests.postgresql_server import fresh_database

HIGHEST_RATIO = 25  # leaves room for sorting, caches and noise
LOOSE_SCENES = 60
LEVELS_PER_ITEM = 0.04  # 1,000 items make a nest 40 deep, and 10,000 one 400 deep


def table(size):
    rows = "".join(f'<row n="{number}"><c>{number}</c></row>' for number in range(size))
    return f"<table>{rows}</table>"


def definitions(size):
    """Only the first term is "x", and only the last definition has c="z"."""
    pairs = "".join(
        f'<dt>{number or "x"}</dt><dd c="{"z" if number == size - 1 else "a"}">meaning {number}</dd>'
        for number in range(size)
    )
    return f"<dl>{pairs}</dl>"


def play(size):
    """An act with one scene for every ten items, then scenes that stand in no act."""
    acts = "".join(f'<div type="act" n="{n}"><div type="scene" n="{n}.1"/></div>' for n in range(size // 10))
    loose = "".join(f'<div type="scene" n="{number}"/>' for number in range(LOOSE_SCENES))
    return f"<play>{acts}{loose}</play>"


def links(size):
    targets = "".join(f'<target id="t{number}" n="{number}"/>' for number in range(size))
    sources = "".join(f'<link to="#t{number}" key="t{number}"/>' for number in reversed(range(size)))
    return f"<links>{targets}{sources}</links>"


def depth(size):
    return int(size * LEVELS_PER_ITEM)


def nest(size):
    """Only the innermost part has a remark."""
    parts = "".join(f"<part><name>{level}</name><line>a</line><line>b</line>" for level in range(depth(size)))
    return f"<nest>{parts}<remark>x</remark>{'</part>' * depth(size)}</nest>"


@dataclass(frozen=True)
class Shape:
    """`{half}` in the query is half of the size."""

    document: Callable[[int], str]
    dql: str
    row_count: Callable[[int], int] = lambda size: size


SHAPES = [
    Shape(table, "SELECT row, table/row[-1]/@n FROM table"),
    Shape(table, "SELECT row/c, //row[1] FROM row"),
    Shape(table, "SELECT row[@n][{half}] FROM table", lambda size: 1),
    Shape(definitions, "SELECT dt, NEXT(dt, dd[@c = 'z']) FROM dl"),
    Shape(definitions, "SELECT dt, COUNT(dd) FROM dl GROUP BY dt"),
    Shape(definitions, "SELECT dt, LENGTH(dl) FROM dl"),
    Shape(definitions, "SELECT dt, dd FROM dl LIMIT 10", lambda size: 10),
    Shape(definitions, "SELECT dt FROM dl WHERE dt = 'x' OR dd = 'y'", lambda size: 1),
    Shape(
        play,
        "SELECT div[@type = 'act']/@n, div[@type = 'scene']/@n FROM play",
        lambda size: size // 10 * (1 + LOOSE_SCENES),
    ),
    Shape(links, "SELECT REF(@to)/@n FROM link"),
    Shape(links, "SELECT @key FROM link WHERE @key = //target/@id"),
    Shape(nest, "SELECT line FROM nest WHERE remark = 'x'", lambda size: 2 * depth(size)),
    Shape(nest, "SELECT part/name, remark FROM nest", depth),
]


def measure(store, shape, size):
    """The seconds that the query takes, or why it failed."""
    dql = shape.dql.format(half=size // 2)

    def call():
        return store.query(dql, elements="text").all()

    try:
        if (count := len(call())) != shape.row_count(size):
            return f"{count} rows instead of {shape.row_count(size)}"
        return typical([call], 0.1)
    except Error as error:
        return str(error).splitlines()[0]


def measure_all(url, shapes, size, timeout):
    with Store(url, timeout=timeout) as store:
        for document in dict.fromkeys(shape.document for shape in shapes):
            store.load(document(size).encode(), name=f"{document.__name__}.xml")
        return [measure(store, shape, size) for shape in shapes]


def report(database, shapes, sizes, small, large):
    """Print a table, and tell whether every shape is linear."""
    rows, all_linear = [], True
    for shape, *times in zip(shapes, small, large, strict=True):
        ratio = times[1] / times[0] if all(isinstance(each, float) for each in times) else None
        linear = ratio is not None and ratio <= HIGHEST_RATIO
        cells = [milliseconds(each) if isinstance(each, float) else each for each in times]
        rows.append([f"`{shape.dql}`", *cells, f"{ratio:.1f}" if ratio else "", "yes" if linear else "no"])
        all_linear &= linear
    header = ["Query", *(f"{size:,} items" for size in sizes), "Ratio", "Linear"]
    print_table(f"{database}: milliseconds a query", header, rows)
    return all_linear


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--size", type=int, default=1000, help="the number of items in the smaller document")
    add("--systems", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"])
    add("--only", default="", metavar="TEXT", help="run only the queries that hold this text")
    add("--timeout", type=float, default=5, help="the seconds after which a query fails")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    shapes = [shape for shape in SHAPES if options.only in shape.dql]
    sizes, all_linear = (options.size, 10 * options.size), True
    with ExitStack() as stack:
        work = stack.enter_context(work_folder())
        for system in options.systems:
            if system == "sqlite":
                urls = [work / f"{size}.db" for size in sizes]
            else:
                server = stack.enter_context(running_postgresql(work / "postgresql"))
                urls = [stack.enter_context(fresh_database(server)) for _ in sizes]
            times = [
                measure_all(url, shapes, size, options.timeout) for url, size in zip(urls, sizes, strict=True)
            ]
            all_linear &= report("SQLite" if system == "sqlite" else "PostgreSQL", shapes, sizes, *times)
    return 0 if all_linear else 1


if __name__ == "__main__":
    sys.exit(main())
