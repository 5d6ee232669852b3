"""Ten hits with their snippets, beside the database's own full-text search and tantivy.

    python -m benchmarks.search_speed CORPUS --in sp --language german [--db URL]

The others get a table with one row for each element's text. On SQLite that is FTS5 with `ORDER BY rank` and
`snippet()`. On PostgreSQL it is a stored tsvector under a GIN index, with `ts_rank` and `ts_headline`.
Searches are drawn from the corpus at random, without stop words. Those of the first kind are words that
stand together in some element, as from someone who is looking for it. The other kinds each take words of one
frequency, and never a word that an earlier search had. So the first timing finds nothing about them in a
cache; "again" is a second timing. The last row combines the common words anew, so their statistics are kept
but the hits are new. FTS5 stems only English, so in another language it is given texts and searches
that are stemmed already.
"""

import argparse
import random
import re
import sqlite3
import tempfile
from collections import Counter
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.timing import milliseconds, print_table, timed
from sgmlstore import Store
from sgmlstore.ranking.languages import stem, stop_words
from sgmlstore.text.words import words

SAMPLED_TEXTS = 40_000
COMMON = "3 to 5 of the 300 commonest words"


def draw_searches(texts, language, count, seed):
    """For each kind, lists of words and phrases. Words are ranked by how many sampled texts have them."""
    chance = random.Random(seed)
    sample = [
        re.findall(r"\w+", text.lower()) for text in chance.sample(texts, min(len(texts), SAMPLED_TEXTS))
    ]
    counts = Counter(word for text in sample for word in dict.fromkeys(text))
    usable = {
        word: stem(word, language)
        for word, _ in counts.most_common()
        if len(word) > 2 and word.isalpha() and word not in stop_words(language)
    }
    ranked = {}
    for word, stemmed in usable.items():
        ranked.setdefault(stemmed, word)
    ranked = list(ranked.values())
    choices = ([word for word in dict.fromkeys(text) if word in usable] for text in sample)
    of_elements = [
        chance.sample(terms, chance.randint(2, 4))
        for terms in islice((terms for terms in choices if len(terms) >= 4), count)
    ]
    used = {usable[word] for terms in of_elements for word in terms}

    def searches(pool, fewest, most):
        pool = [term for term in pool if usable.get(term) not in used]
        chance.shuffle(pool)
        return [[pool.pop() for _ in range(chance.randint(fewest, most))] for _ in range(count)]

    pairs = Counter(
        " ".join(pair) for text in sample for pair in pairwise(text) if stop_words(language).isdisjoint(pair)
    )
    return {
        "2 to 4 words of a random element": of_elements,
        COMMON: searches(ranked[:300], 3, 5),
        "2 or 3 of the next 3,000": searches(ranked[300:3300], 2, 3),
        "1 or 2 rare words": searches(ranked[3300:], 1, 2),
        "a common phrase of two words": searches([pair for pair, _ in pairs.most_common(2000)], 1, 1),
    }


def written(terms, between=" "):
    return between.join(f'"{term}"' if " " in term else term for term in terms)


def fts5(texts, language, scratch):
    database = sqlite3.connect(Path(scratch, "fts5.db"))
    tokenizer = "porter unicode61" if language == "english" else "unicode61"
    stem_of = cache(partial(stem, language=language))

    def prepared(text):
        return text if language == "english" else " ".join(map(stem_of, words(text)))

    with database:
        database.execute(f"CREATE VIRTUAL TABLE plain USING fts5(text, tokenize='{tokenizer}')")
        database.executemany("INSERT INTO plain VALUES (?)", zip(map(prepared, texts)))
        database.execute("INSERT INTO plain(plain) VALUES ('optimize')")
    sql = """SELECT rowid, snippet(plain, 0, '[', ']', '…', 32) FROM plain
        WHERE plain MATCH ? ORDER BY rank LIMIT 10"""
    return lambda terms: database.execute(sql, [written(map(prepared, terms), " OR ")]).fetchall()


def ts_rank(texts, language, url):
    import psycopg

    database = psycopg.connect(re.sub(r"\+\w+", "", url, count=1), autocommit=True)
    if database.execute("SELECT to_regclass('plain')").fetchone() == (None,):
        vector = f"tsvector GENERATED ALWAYS AS (to_tsvector('{language}', text)) STORED"
        database.execute(f"CREATE TABLE plain (text text, vector {vector})")
        with database.cursor().copy("COPY plain (text) FROM STDIN") as copy:
            for row in zip(texts):
                copy.write_row(row)
        database.execute("CREATE INDEX ON plain USING gin (vector)")
        database.execute("VACUUM ANALYZE")
    best = f"""SELECT text, query FROM plain, websearch_to_tsquery('{language}', %s) AS query
        WHERE vector @@ query ORDER BY ts_rank(vector, query) DESC LIMIT 10"""
    sql = f"SELECT ts_headline('{language}', text, query) FROM ({best}) AS best"
    return lambda terms: database.execute(sql, [written(terms, " or ")], prepare=False).fetchall()


def tantivy_search(texts, language):
    import tantivy

    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", stored=True, tokenizer_name="stemmed")
    schema = builder.build()
    index = tantivy.Index(schema)
    analyser = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    index.register_tokenizer("stemmed", analyser.filter(tantivy.Filter.stemmer(language)).build())
    writer = index.writer(500_000_000, 1)
    for text in texts:
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(terms):
        query = index.parse_query(written(terms), ["text"])
        snippets = tantivy.SnippetGenerator.create(searcher, query, schema, "text")
        hits = searcher.search(query, 10, count=False).hits
        return [snippets.snippet_from_doc(searcher.doc(address)).to_html() for _, address in hits]

    return search


def compare(store, arguments, scratch):
    texts = [text for (text,) in store.query(f"SELECT * FROM {arguments.within}", elements="text").tuples()]
    on_sqlite, language = store.database.backend == "sqlite", arguments.language
    rival = fts5(texts, language, scratch) if on_sqlite else ts_rank(texts, language, arguments.db)
    tantivy = tantivy_search(texts, language) if arguments.tantivy else None
    kinds = draw_searches(texts, language, arguments.searches, arguments.seed)

    def ours(terms):
        return store.search(written(terms), within=arguments.within)

    first, _ = timed(partial(ours, kinds[COMMON].pop()))
    systems = [ours, ours, rival, rival, *filter(None, [tantivy])]

    def time_each(searches):
        return [[timed(partial(system, terms))[0] for system in systems] for terms in searches]

    times = {kind: time_each(searches) for kind, searches in kinds.items()}
    times["all of these"] = [each for kind in times.values() for each in kind]
    known, chance = [word for terms in kinds[COMMON] for word in terms], random.Random(arguments.seed)
    mixed = [chance.sample(known, chance.randint(3, 5)) for _ in range(arguments.searches)]
    times["the common words in new combinations"] = time_each(mixed)
    names = [
        "sgmlstore",
        "again",
        "FTS5" if on_sqlite else "ts_rank",
        "again",
        *["tantivy"] * arguments.tantivy,
    ]
    title = f"Ten of {len(texts):,} elements, median ms; the first search took {milliseconds(first)}"
    header = ["search", *names, f"times {names[2]}'s speed (worst)", "again (worst)"]
    print_table(title, header, [[kind, *summary(each)] for kind, each in times.items()])


def summary(times):
    """Each system's median, and the geometric mean and the worst of our speed, at first and again."""
    ratios = ([each[2 + turn] / each[turn] for each in times] for turn in (0, 1))
    medians = (milliseconds(median(each)) for each in zip(*times, strict=True))
    return [*medians, *(f"{geometric_mean(each):.1f} ({min(each):.2f})" for each in ratios)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, nargs="*", help="nothing, if --db has it already")
    parser.add_argument("--in", dest="within", required=True, help="the name of the elements to rank")
    parser.add_argument("--language", default="english")
    parser.add_argument("--catalog", action="append", default=[])
    parser.add_argument(
        "--db", help="by default a temporary SQLite file; on PostgreSQL, adds the table `plain`"
    )
    parser.add_argument("--searches", type=int, default=30, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tantivy", action="store_true", help="needs the package tantivy")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Store(arguments.db or Path(scratch, "store.db")) as store:
        if arguments.corpus:
            store.load(arguments.corpus, catalog=arguments.catalog)
        store.search_settings.language = arguments.language
        compare(store, arguments, scratch)


if __name__ == "__main__":
    main()
