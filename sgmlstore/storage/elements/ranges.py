"""Reading the pages and the text rows of a range of ids."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ARRAY, BigInteger, Select, bindparam, cast, column, func, literal_column, select, true
from zstandard import ZstdError

from sgmlstore.errors import StoreError
from sgmlstore.storage.databases.statement import Rows
from sgmlstore.storage.documents.lookup import no_element
from sgmlstore.storage.pages import Page
from sgmlstore.storage.tables import Tables

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session

# Pages are large rows, so they are fetched in smaller batches than a stream's.
MOST_PAGES = 64
# Few pages hold fewer ids than this, but for a document's last.
_IDS_IN_A_PAGE = 500


class Range(NamedTuple):
    """The ids from `first_id` to `last_id`, which lie in the documents from `document` to `last_document`."""

    first_id: int
    last_id: int
    document: int
    last_document: int


def unpacked(session: Session, last_id: int, content: bytes) -> Page:
    return session.database.cached(_recent_pages)(last_id, content)


def _recent_pages() -> Callable[[int, bytes], Page]:
    """Neighbouring elements share a page. Keyed by its content, a kept page can never be out of date."""
    return lru_cache(maxsize=32)(unpack)


def unpack(last_id: int, content: bytes) -> Page:
    try:
        return Page(last_id, content)
    except (ZstdError, ValueError):
        raise StoreError(
            f"the page that ends at id {last_id} is damaged; `sgmlstore check` says more"
        ) from None


def _rows_from(tables: Tables, name: str, column: str, one_document: bool) -> Select[Any]:
    table = getattr(tables, name)
    rows = select(table.c.id, table.c[column]).where(table.c.id >= bindparam("first_id"))
    if "document" in table.primary_key.columns:
        # Only an equality lets the index seek on the id, and Citus ask a single worker.
        document = table.c.document
        several = document.between(bindparam("document"), bindparam("last_document"))
        rows = rows.where(document == bindparam("document") if one_document else several)
    return rows.order_by(*table.primary_key)


def _pages_of_one(tables: Tables) -> Select[Any]:
    return _rows_from(tables, "page", "content", True).limit(bindparam("count"))


def _pages_of_several(tables: Tables) -> Select[Any]:
    return _rows_from(tables, "page", "content", False).limit(bindparam("count"))


def _pages_on_sqlite(tables: Tables) -> Select[Any]:
    page, first = tables.page.c, tables.page.alias("first").c
    holder = select(func.min(first.id)).where(first.id >= column("value")).scalar_subquery()
    holders = select(holder).select_from(func.json_each(bindparam("ids")))
    return select(page.id, page.content).where(page.id.in_(holders)).order_by(page.id)


def _pages_on_postgresql(tables: Tables) -> Select[Any]:
    page, arrays = tables.page.c, (cast(bindparam(name), ARRAY(BigInteger)) for name in ("documents", "ids"))
    wanted = func.unnest(*arrays).table_valued("document", "id").render_derived("wanted")
    holders = select(page.id, page.content).where(page.document == wanted.c.document, page.id >= wanted.c.id)
    first = holders.order_by(page.id).limit(literal_column("1")).lateral("first")
    chosen = select(first.c.id, first.c.content).select_from(wanted.join(first, true()))
    return chosen.prefix_with("DISTINCT ON (first.id)").order_by(first.c.id)


def _texts(tables: Tables, one_document: bool) -> Select[Any]:
    text = tables.text.c
    # A join row has no text.
    return _rows_from(tables, "text", "text", one_document).where(
        text.id <= bindparam("last_id"), text.text != literal_column("''")
    )


def _texts_of_one(tables: Tables) -> Select[Any]:
    return _texts(tables, True)


def _texts_of_several(tables: Tables) -> Select[Any]:
    return _texts(tables, False)


def fetch_pages(session: Session, first_id: int, count: int, document: int, last_document: int) -> Rows:
    """The last id and the content of up to `count` pages in a row, from the one that holds `first_id`."""
    statement = session.database.statement(_pages_of_one if document == last_document else _pages_of_several)
    values = {"first_id": first_id, "count": count, "document": document, "last_document": last_document}
    if rows := session.fetch(statement, values):
        return rows
    raise no_element(first_id)


def first_pages(session: Session, documents_by_id: Mapping[int, int]) -> Rows:
    """The last id and the content of the pages that hold some ids, in order; on Citus, none."""
    if session.database.backend == "sqlite":
        return session.fetch(
            session.database.statement(_pages_on_sqlite), {"ids": json.dumps([*documents_by_id])}
        )
    from sgmlstore.storage.citus import has_citus

    # On Citus a list cannot drive seeks on the workers.
    values = {"ids": [*documents_by_id], "documents": [*documents_by_id.values()]}
    return (
        [] if has_citus(session) else session.fetch(session.database.statement(_pages_on_postgresql), values)
    )


def page_at(session: Session, event_id: int, document: int) -> Page:
    return unpacked(session, *fetch_pages(session, event_id, 1, document, document)[0])


def pages_in(session: Session, ids: Range) -> Iterator[Page]:
    """The pages that hold a range, in order."""
    first_id, last_id, document, last_document = ids
    while first_id <= last_id:
        count = min((last_id - first_id) // _IDS_IN_A_PAGE + last_document - document + 1, MOST_PAGES)
        for end, content in fetch_pages(session, first_id, count, document, last_document):
            yield unpacked(session, end, content)
            first_id = end + 1
            if first_id > last_id:
                break


def texts_in(session: Session, ids: Range) -> Rows:
    """The id and the text of the text rows in a range, in order."""
    statement = _texts_of_one if ids.document == ids.last_document else _texts_of_several
    return session.fetch(session.database.statement(statement), ids._asdict())
