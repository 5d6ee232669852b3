"""The posting table, which on PostgreSQL says in which text rows each word stands.

A GIN index gives its entries only by visiting every row that they name, which is slow for a common word.
FTS5 can list its own, so SQLite needs no such table.

The text rows are cut into segments. A segment's words are sorted and spread over rows of the table.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from sgmlstore.storage.shredding.columns import (
    Array,
    Columns,
    lengths,
    objects,
    offsets,
    run_starts,
    stable_order,
)
from sgmlstore.storage.word_index.terms import JOINT, SEAM

# How a text row's id is stored: as its distance from the first id of its segment.
DISTANCE = np.dtype("<u2")
SEGMENT_IDS = 1 << 8 * DISTANCE.itemsize
# Most rows then stay under the 2 KB at which PostgreSQL would compress them or move them aside.
_ROW_BYTES, _BYTES_OF_A_WORD = 1_500, 18
# Arrow numbers terms five times as fast as a dictionary does, but a small load should not import it.
ARROW_BYTES = 500_000


class Occurrences(NamedTuple):
    """For each occurrence of a word, the word's position in `words` and the id of the text row."""

    words: list[str]
    codes: Array
    ids: Array

    def take(self, which: Array | slice) -> "Occurrences":
        return Occurrences(self.words, self.codes[which], self.ids[which])

    def pairs(self) -> Iterator[tuple[str, int]]:
        return zip(map(self.words.__getitem__, self.codes.tolist()), self.ids.tolist(), strict=True)


def occurrences_in(ids: Array, terms: bytes) -> Occurrences:
    """In order, those of the text rows that have these ids and packed terms."""
    distinct, codes = _numbered_terms(terms.replace(b"\0", b"\0 "))
    kinds = np.array(distinct, "U1")  # numpy reads the NUL that ends a row as ""
    rows = np.cumsum((kinds == "")[codes])
    is_word = ~np.isin(kinds, ["", SEAM, JOINT])[codes]
    return Occurrences(distinct, codes[is_word], ids[rows[is_word]])


def _numbered_terms(terms: bytes) -> tuple[list[str], Array]:
    """The distinct terms in order, and each term's position among them. A space follows each."""
    if len(terms) < ARROW_BYTES:
        found = terms.decode().split()
        codes = {term: code for code, term in enumerate(sorted(set(found)))}
        return list(codes), np.fromiter(map(codes.__getitem__, found), np.int64)
    import pyarrow as pa
    from pyarrow import compute

    encoded = compute.split_pattern(pa.array([terms[:-1].decode()]), " ").values.dictionary_encode()
    order = compute.sort_indices(encoded.dictionary).to_numpy()
    return encoded.dictionary.take(order).to_pylist(), order.argsort()[encoded.indices.to_numpy()]


def postings_of_texts(texts: Columns, terms: bytes) -> list[Columns]:
    """The rows of each segment, for some text rows and their packed terms."""
    found = occurrences_in(texts["id"], terms)
    starts = np.flatnonzero(run_starts((found.ids - found.ids[:1]) // SEGMENT_IDS))
    documents = texts["document"][texts["id"].searchsorted(found.ids[starts])]
    segments = (found.take(slice(*bounds)) for bounds in pairwise([*starts, len(found.ids)]))
    return list(map(posting_rows, segments, documents))


def posting_rows(segment: Occurrences, document: int) -> Columns:
    """A segment's rows, with their arrays as COPY takes them."""
    counts = np.bincount(segment.codes, minlength=len(segment.words))
    words, sizes = list(compress(segment.words, counts.tolist())), counts[counts > 0] * DISTANCE.itemsize
    first_id, last_id = segment.ids.min(), segment.ids.max()
    digits = (segment.ids - first_id).astype(DISTANCE)[stable_order(segment.codes)].tobytes().hex()
    places = [digits[start:stop] for start, stop in pairwise(offsets(2 * sizes).tolist())]
    # Going by a word's middle gives a very common word a row to itself.
    middles = offsets(sizes + _BYTES_OF_A_WORD)[1:] - sizes // 2
    starts = np.flatnonzero(run_starts(middles // _ROW_BYTES)).tolist()
    parts = [slice(*bounds) for bounds in pairwise([*starts, len(words)])]
    return Columns(
        first_id=np.full(len(parts), first_id),
        last_id=np.full(len(parts), last_id),
        document=np.full(len(parts), document),
        part=np.arange(len(parts)),
        words=objects(['{"' + '","'.join(words[part]) + '"}' for part in parts]),
        places=objects([r"{\\x" + r",\\x".join(places[part]) + "}" for part in parts]),
    )


def ids_from(first_ids: Array, sizes: Array, places: bytes) -> Array:
    """The ids in some stored places that were joined, given the `first_id` and the length of each."""
    return first_ids.repeat(sizes // DISTANCE.itemsize) + np.frombuffer(places, DISTANCE)


def stored_occurrences(first_id: int, rows: Sequence[tuple[list[str], list[bytes]]]) -> Occurrences:
    """From the `words` and `places` of rows of one segment.

    What is malformed is left out, so that `check` can name a damaged document, and it can be deleted.
    """
    entries = (entry for row in rows for entry in zip(*row, strict=False))
    found = {word: places for word, places in entries if places and len(places) % DISTANCE.itemsize == 0}
    words, places = list(found), found.values()
    sizes = lengths(places)
    codes = np.arange(len(words)).repeat(sizes // DISTANCE.itemsize)
    return Occurrences(words, codes, ids_from(np.full(len(words), first_id), sizes, b"".join(places)))
