import re

import pytest

from sgmlstore.readers.read import read_markup
from sgmlstore.storage.loading import reading, transactions


def in_small_chunks(*arguments):
    for chunk in read_markup(*arguments):
        *earlier, last = re.findall(b"(?:<[^>]*>|[^<]+){1,200}", chunk.markup) or [b""]
        yield from (chunk._replace(markup=markup, ends_document=False) for markup in earlier)
        yield chunk._replace(markup=last)


@pytest.fixture
def small_batches(monkeypatch):
    """Makes a file of over 10 KB come in parts, and one of over 50 KB get a transaction of its own."""
    monkeypatch.setattr(reading, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(transactions, "AWAITED_BYTES", 50_000)
    monkeypatch.setattr(reading, "read_markup", in_small_chunks)
