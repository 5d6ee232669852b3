"""The tags and character data of a range of ids, straight from its pages."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from sgmlstore.storage.pages import Page

# An id, its kind as pages.py defines it, and its markup.
Token: TypeAlias = tuple[int, str, str]
IdRange: TypeAlias = tuple[int, int]  # both ends included


def kept_ranges(first_id: int, last_id: int, without: Iterable[IdRange]) -> Iterator[IdRange]:
    """What remains of a range when others, which may nest, are taken out."""
    for start, end in sorted(without):
        if first_id < start <= last_id:
            yield first_id, start - 1
        if start <= last_id:
            first_id = max(first_id, end + 1)
    if first_id <= last_id:
        yield first_id, last_id


def tokens_in(pages: Iterable[Page], first_id: int, last_id: int) -> Iterator[Token]:
    return chain.from_iterable(_of_page(page, first_id, last_id) for page in pages)


def _of_page(page: Page, first_id: int, last_id: int) -> Iterator[Token]:
    ids = range(max(first_id, page.first_id), min(last_id, page.last_id) + 1)
    wanted = slice(ids.start - page.first_id, ids.stop - page.first_id)
    return zip(ids, page.kinds[wanted], page.pieces[wanted], strict=True)
