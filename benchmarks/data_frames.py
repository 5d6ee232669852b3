"""A tidy table with two list columns, in pandas: from a store, and by an lxml script that parses the files.

python -m benchmarks.data_frames [--records 100000] [--bare] [--postgresql URL]
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import pandas
from lxml import etree

from sgmlstore import Store

QUERY = """
    SELECT PMID AS id, ArticleTitle AS title, PubDate/Year AS year,
           LIST(LastName) AS authors, LIST(DescriptorName) AS subjects
    FROM PubmedArticle
"""
RECORDS_IN_A_FILE = 10_000


def record(number, rng, bare):
    """A generated record in MEDLINE's form. A bare one has only an abstract and the table's fields."""

    def words(count):
        return " ".join(f"w{int(rng.paretovariate(0.4)) % 50_000}" for _ in range(count))

    def fields(names):
        return "" if bare else "".join(f"<{name}>{words(2)}</{name}>" for name in names.split())

    def repeated(name, most, content):
        return "".join(f"<{name}>{content()}</{name}>" for _ in range(rng.randint(0, most)))

    def author():
        return f"<LastName>Name{rng.randrange(50_000)}</LastName>{fields('ForeName Initials Affiliation')}"

    def subject():
        return f"<DescriptorName>Subject {rng.randrange(5000)}</DescriptorName>{fields('QualifierName')}"

    rest = "" if bare else (
        repeated("Chemical", 6, lambda: fields("RegistryNumber NameOfSubstance"))
        + repeated("PubMedPubDate", 8, lambda: fields("Year Month Day Hour Minute"))
        + repeated("Reference", 30, lambda: fields("Citation ArticleId"))
    )  # fmt: skip
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{number}</PMID><Article><Journal>"
        f"{fields('ISSN Volume Issue Title ISOAbbreviation')}<PubDate><Year>{rng.randint(1970, 2020)}</Year>"
        f"</PubDate></Journal><ArticleTitle>{words(14)}</ArticleTitle>{fields('MedlinePgn Language')}"
        f"<Abstract><AbstractText>{words(200)}</AbstractText></Abstract>"
        f"<AuthorList>{repeated('Author', 8, author)}</AuthorList></Article>"
        f"<MeshHeadingList>{repeated('MeshHeading', 10, subject)}</MeshHeadingList></MedlineCitation>"
        f"<PubmedData>{rest}</PubmedData></PubmedArticle>\n"
    )


def with_lxml(files):
    rows = []
    for file in files:
        for _, article in etree.iterparse(file, tag="PubmedArticle"):
            rows.append(
                (
                    article.findtext("MedlineCitation/PMID"),
                    "".join(article.find("MedlineCitation/Article/ArticleTitle").itertext()),
                    article.findtext("MedlineCitation/Article/Journal/PubDate/Year"),
                    [name.text for name in article.iter("LastName")],
                    [name.text for name in article.iter("DescriptorName")],
                )
            )
            article.clear()
    return pandas.DataFrame(rows, columns=["id", "title", "year", "authors", "subjects"])


def best_of_three(make):
    times = []
    for _ in range(3):
        frame = None  # so that freeing the last one is not timed
        start = time.perf_counter()
        frame = make()
        times.append(time.perf_counter() - start)
    return min(times), frame.to_dict("list")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--bare", action="store_true", help="the worst case: lxml has little else to parse")
    parser.add_argument("--postgresql", metavar="URL", help="an empty database to use instead of SQLite")
    arguments, rng = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for first in range(0, arguments.records, RECORDS_IN_A_FILE):
            numbers = range(first, min(first + RECORDS_IN_A_FILE, arguments.records))
            files.append(Path(folder, f"{first:09}.xml"))
            records = "".join(record(number, rng, arguments.bare) for number in numbers)
            files[-1].write_text(f"<PubmedArticleSet>{records}</PubmedArticleSet>")
        with Store(arguments.postgresql or Path(folder, "store.db")) as store:
            store.load(files)
            ours, our_table = best_of_three(lambda: store.query(QUERY).to_pandas())
        theirs, their_table = best_of_three(lambda: with_lxml(files))
    if our_table != their_table:
        raise SystemExit("the two tables differ")
    print(f"sgmlstore {ours:.2f} s, lxml {theirs:.2f} s: {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
