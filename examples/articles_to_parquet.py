"""Articles in JATS as a tidy Parquet table: a row for each author, with a list of affiliations.

python examples/articles_to_parquet.py examples/articles.xml authors.parquet
"""

import sys

import pyarrow.parquet

from sgmlstore import Store

# Editors are contributors too, hence the filter. An affiliation's label is its footnote mark.
# A group of authors has a `collab` in place of a `name`, so its row has no author.
AUTHORS = """
    SELECT article-meta/article-id[@pub-id-type = 'doi'] AS doi,
           article-meta/title-group/article-title AS title,
           article-meta//contrib[@contrib-type = 'author']/name AS author,
           LIST(TEXT(REF(contrib/xref[@ref-type = 'aff']/@rid) EXCEPT label)) AS affiliations
    FROM article-meta
"""

articles, destination = sys.argv[1:]
# With missing="null", the query also runs on articles that have no labels or no affiliations at all.
with Store("articles.db", missing="null") as store:
    store.load(articles)
    table = store.query(AUTHORS).to_arrow()
pyarrow.parquet.write_table(table, destination)
print(f"Wrote {table.num_rows} rows to {destination}.")
