"""Hybrid search: word matches and embedding similarity, fused by rank.

The vectors live in a table of the application's own, under each chunk's key, so that after an edit only the
changed chunks are embedded again. `embed` is any function from a list of texts to a list of vectors.

    pip install sentence-transformers
    sgmlstore load examples/manual.sgml
    python examples/hybrid_search.py "my prints come out smudged"
"""

import json
import sys
from bisect import bisect_right
from collections import Counter

import numpy as np
import sqlalchemy as sa

from sgmlstore import Store

CHUNKS = sa.Table(
    "chunk",
    sa.MetaData(),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("text", sa.Text),
    sa.Column("elements", sa.Text),
    sa.Column("vector", sa.LargeBinary),
)


def update(store, engine, embed, length=1000):
    """Brings the table up to date with the store, and gives the number of chunks that were embedded."""
    CHUNKS.create(engine, checkfirst=True)
    chunks = {chunk.key: chunk for chunk in store.chunks(length=length)}
    with engine.connect() as connection:
        vectors = dict(connection.execute(sa.select(CHUNKS.c.key, CHUNKS.c.vector)).all())
    new = [chunk for key, chunk in chunks.items() if key not in vectors]
    texts = [" > ".join(chunk.headings) + "\n" + chunk.text for chunk in new]
    for chunk, vector in zip(new, embed(texts) if texts else [], strict=True):
        vectors[chunk.key] = unit(vector).tobytes()
    # A reloaded document's elements have new ids, so the rows of unchanged chunks are written again too.
    rows = [(key, chunk.text, json.dumps(chunk.elements), vectors[key]) for key, chunk in chunks.items()]
    with engine.begin() as connection:
        connection.execute(CHUNKS.delete())
        if rows:
            connection.execute(
                CHUNKS.insert(), [dict(zip(CHUNKS.c.keys(), row, strict=True)) for row in rows]
            )
    return len(new)


def search(store, engine, embed, question, within="para", limit=5, depth=50):
    """The texts of the best chunks, by reciprocal rank fusion of the best `depth` of each method."""
    with engine.connect() as connection:
        rows = connection.execute(sa.select(CHUNKS)).all()
    if not rows:
        return []
    matrix = np.stack([np.frombuffer(row.vector, np.float32) for row in rows])
    by_meaning = np.argsort(-matrix @ unit(embed([question])[0]))[:depth].tolist()

    # Ids rise in document order, so a hit lies in the chunk that has the nearest id at or before its own.
    places = sorted((id, number) for number, row in enumerate(rows) for id in json.loads(row.elements))
    hits = store.search(question, within=within, limit=depth, plain=True)
    holders = (places[max(bisect_right(places, (hit.element.id, len(rows))) - 1, 0)][1] for hit in hits)
    by_words = list(dict.fromkeys(holders))

    scores = Counter()
    for ranking in by_meaning, by_words:
        scores.update({number: 1 / (60 + rank) for rank, number in enumerate(ranking, 1)})
    return [rows[number].text for number, _ in scores.most_common(limit)]


def unit(vector):
    vector = np.asarray(vector, np.float32)
    return vector / (np.linalg.norm(vector) or np.float32(1))


if __name__ == "__main__":
    from sentence_transformers import SentenceTransformer

    embed = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode
    engine = sa.create_engine("sqlite:///vectors.db")
    with Store() as store:
        print(f"Embedded {update(store, engine, embed)} chunks.", file=sys.stderr)
        print("\n\n---\n\n".join(search(store, engine, embed, " ".join(sys.argv[1:]), limit=2)))
