"""The quality and the speed of ranked search.

    python -m benchmarks.ranking quality CRANFIELD_FOLDER
    python -m benchmarks.ranking speed POSTGRES_SGML --catalog CATALOG

`quality` gives nDCG@10 on the Cranfield collection. `speed` times ten hits with their snippets from the
sect1 elements of the PostgreSQL manual, beside a plain FTS5 table of their texts.
"""

import argparse
import re
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from functools import partial
from math import log2
from pathlib import Path
from statistics import mean

from benchmarks.timing import print_table, typical
from sgmlstore import Store
from sgmlstore.snippets.stored import known_of

SEARCHES = (
    "reclaim disk space",
    "write ahead log",
    "foreign key",
    "index scan",
    "vacuum",
    "streaming replication",
    "time zone",
    "deadlock",
    "client certificate authentication",
    "how do I create a table",
)
FTS5 = (
    "SELECT rowid, snippet(plain, 0, '[', ']', '…', 32) FROM plain WHERE plain MATCH ? ORDER BY {} LIMIT 10"
)


def gain(ranks):
    return sum(1 / log2(rank + 2) for rank in ranks)


def ndcg_of_topics(store, folder):
    store.load(folder / "cran.all.1400.xml")
    numbers = dict(store.query("SELECT ID(doc), docno FROM doc", elements="text"))
    relevant = defaultdict(set)
    for line in (folder / "cranqrel.trec.txt").read_text().splitlines():
        topic, _, number, grade = line.split()
        if int(grade) > 0:
            relevant[int(topic)].add(number)
    # The judgements number the topics by their position.
    for topic, words in enumerate(
        re.findall("<title>(.*?)</title>", (folder / "cran.qry.xml").read_text(), re.S), 1
    ):
        found = [numbers[hit.element.id] for hit in store.search(words, within="doc")]
        ranks = [rank for rank, number in enumerate(found) if number in relevant[topic]]
        yield gain(ranks) / gain(range(min(10, len(relevant[topic]))))


def quality(store, arguments):
    scores = list(ndcg_of_topics(store, arguments.path))
    print(f"nDCG@10 over {len(scores)} topics: {mean(scores):.3f}")


def milliseconds(call, *arguments, **options):
    return 1000 * typical([partial(call, *arguments, **options)], budget=0.2)


def speed(store, arguments):
    store.load(arguments.path, catalog=arguments.catalog)
    with closing(sqlite3.connect(":memory:")) as plain:
        plain.execute("CREATE VIRTUAL TABLE plain USING fts5(text, tokenize='porter unicode61')")
        plain.executemany(
            "INSERT INTO plain VALUES (?)", store.query("SELECT sect1 FROM sect1", elements="text")
        )

        def fts5(order, words):
            return plain.execute(FTS5.format(order), [" OR ".join(words.split())]).fetchall()

        def first_time(words):
            known_of.cache_clear()
            store.search(words, within="sect1")

        rows = {
            words: (
                milliseconds(first_time, words),
                milliseconds(store.search, words, within="sect1"),
                milliseconds(fts5, "bm25(plain)", words),
                milliseconds(fts5, "rank", words),
            )
            for words in SEARCHES
        }
    rows["mean"] = tuple(map(mean, zip(*rows.values(), strict=True)))
    header = ["search", "new sections", "sections seen lately", "FTS5 by bm25()", "FTS5 by rank"]
    lines = [[words, *(f"{time:.1f}" for time in times)] for words, times in rows.items()]
    print_table("Ten hits with snippets, in milliseconds", header, lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("quality", "speed"))
    parser.add_argument("path", type=Path)
    parser.add_argument("--catalog", action="append", default=[])
    parser.add_argument("--db", help="by default a temporary SQLite file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Store(arguments.db or Path(scratch, "store.db")) as store:
        {"quality": quality, "speed": speed}[arguments.what](store, arguments)


if __name__ == "__main__":
    main()
