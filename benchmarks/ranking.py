"""The quality of ranked search: nDCG@10 on the Cranfield collection.

python -m benchmarks.ranking CRANFIELD_FOLDER
"""

import argparse
import re
import tempfile
from collections import defaultdict
from math import log2
from pathlib import Path
from statistics import mean

from sgmlstore import Store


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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--db", help="by default a temporary SQLite file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Store(arguments.db or Path(scratch, "store.db")) as store:
        scores = list(ndcg_of_topics(store, arguments.folder))
    print(f"nDCG@10 over {len(scores)} topics: {mean(scores):.3f}")


if __name__ == "__main__":
    main()
