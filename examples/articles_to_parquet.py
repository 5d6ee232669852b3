"""Articles in JATS as a tidy Parquet table: a row for each author, with a list of affiliations.

python examples/articles_to_parquet.py examples/articles.xml authors.parquet
"""

import sys

import pyarrow.parquet

from sgmlstore import Store

AUTHORS = """
    SELECT article-meta/article-id[@pub-id-type = 'doi'] AS doi,
           article-meta/title-group/article-title AS title,
           article-meta//contrib/name AS author,
           LIST(TEXT(REF(contrib/xref[@ref-type = 'aff']/@rid) EXCEPT label)) AS affiliations
    FROM article-meta
"""

articles, destination = sys.argv[1:]
with Store("articles.db") as store:
    store.load(articles)
    table = store.query(AUTHORS).to_arrow()
pyarrow.parquet.write_table(table, destination)
print(f"Wrote {table.num_rows} authors to {destination}.")
