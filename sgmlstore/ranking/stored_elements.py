"""Reading the elements that are ranked: all of some names, or only those around some places."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sqlalchemy import Select, bindparam, case, func, literal_column, select

from sgmlstore.ranking.arrays import (
    NO_INTS,
    Ints,
    ints,
    packed,
    tally,
    unpacked,
)
from sgmlstore.ranking.bm25 import Collection
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.id_ranges import (
    IdRange,
    Selection,
    fetch_in_ranges,
    id_array,
    id_list,
    is_in_id_list,
    merged_ranges,
)
from sgmlstore.storage.citus import has_citus
from sgmlstore.storage.databases.statement import Values
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import Tables

_COLUMNS = ("id", "span", "word_count", "document", "name")
# Costs, where reading an element in packed columns costs 1: finding the element around one place, fetching
# a row by itself, and the rest of what a search does again while the elements are not at hand.
_COST_OF_A_PLACE, _COST_OF_A_ROW, _COST_OF_A_SEARCH = 10, 4, 3_000
# All elements are read once the partial reads have cost this share of that.
PARTIAL_READS_SHARE = 0.5


def collection_of(session: Session, names: tuple[int, ...]) -> Collection:
    """All the stored elements of these names."""

    def read() -> Collection:
        [(count, length)] = session.fetch(
            session.database.statement(_totals), {"listed": id_list(session, names)}
        )
        return Collection(int(count or 0), float(length or 1) / float(count or 1))

    return cache_of(session).keep(("totals", names), read)


def all_elements(session: Session, names: tuple[int, ...]) -> Elements:
    def read() -> Elements:
        documents, columns = _all_documents(session), []
        for name in names:
            # Each column that is read adds a fifth to the time, so the last two are worked out here.
            [row] = session.fetch(session.database.statement(_of_name), {"name": name})
            ids, spans, lengths = map(unpacked, row)
            owners = documents.documents[_document_positions(session, ids)]
            columns.append([ids, spans, lengths, owners, np.full(len(ids), name)])
        return _in_order(np.hstack(columns) if columns else NO_INTS.reshape(len(_COLUMNS), 0))

    return cache_of(session).keep(("elements", names), read, Elements.size)


def packed_elements(tables: Tables) -> Select[Any]:
    """A SELECT for `read_elements`, to which the caller adds conditions."""
    columns: list[Any] = [packed(tables, tables.tag.c[column]) for column in _COLUMNS]
    return select(*columns)


def read_elements(session: Session, selection: Selection, values: Values) -> Elements:
    [row] = session.fetch(session.database.statement(selection), values)
    return _in_order(ints(list(map(unpacked, row))))


def elements_around(session: Session, names: tuple[int, ...], places: Callable[[], Ints]) -> Elements | None:
    """The elements that have these ids, and perhaps others; or None if it pays to read `all_elements`.

    So one search, or the first after a write, stays quick in a large store, and a server soon has everything
    at hand.
    """
    cache = cache_of(session)
    if cache.get(("elements", names)) is not None:
        return None
    ids, count = tally(places())[0], collection_of(session, names).size
    spent = (cache.get(("spent", names)) or 0) + _COST_OF_A_SEARCH + _COST_OF_A_PLACE * len(ids) * len(names)
    if spent >= PARTIAL_READS_SHARE * count:
        return None
    documents, ranges = _all_documents(session), merged_ranges(_ranges_up_to(session, names, ids))
    share = sum(last - first for first, last, _ in ranges) / (documents.ends - documents.ids).sum()
    if (spent := spent + _COST_OF_A_ROW * share * count) >= PARTIAL_READS_SHARE * count:
        return None
    cache.put(("spent", names), spent)
    rows = fetch_in_ranges(session, _of_names, ranges, names)
    return _in_order(ints(rows).reshape(-1, len(_COLUMNS)).T)


def _ranges_up_to(session: Session, names: tuple[int, ...], ids: Ints) -> Iterator[IdRange]:
    """For each id, a range in which all the elements around it start."""
    documents = _all_documents(session).take(_document_positions(session, ids))
    widest = list(map(IdRange, documents.ids.tolist(), ids.tolist(), documents.documents.tolist()))
    if has_citus(session):  # which cannot seek once for each id
        yield from widest
        return
    given = {
        "ids": id_list(session, ids.tolist()),
        "documents": id_list(session, documents.documents.tolist()),
    }
    for name in names:
        starts: dict[int, int | None] = dict(
            session.fetch(session.database.statement(_outermost), given | {"name": name})
        )
        for first, last, document in widest:
            if (start := starts[last]) is not None and start >= first:
                yield IdRange(start, last, document)


def _all_documents(session: Session) -> Elements:
    """Each document's range of ids, as if it were an element."""

    def read() -> Elements:
        [row] = session.fetch(session.database.statement(_documents))
        ids, spans, documents = map(unpacked, row)
        return _in_order(ints([ids, spans, spans * 0, documents, spans * 0]))

    return cache_of(session).keep("documents", read, Elements.size)


def _document_positions(session: Session, ids: Ints) -> Ints:
    """Where each id's document is in `_all_documents`."""
    # Ids past the last document count as its own: on Citus, a load's rows may be seen before their document.
    return _all_documents(session).ends[:-1].searchsorted(ids)


def _in_order(columns: Ints) -> Elements:
    ids, spans, *others = columns
    elements = Elements(ids, ids + spans, *others)
    return elements if (ids[:-1] < ids[1:]).all() else elements.take(np.argsort(ids, kind="stable"))


def _totals(tables: Tables) -> Select[Any]:
    path = tables.structure.c
    totals = select(func.sum(path["count"]), func.sum(path.word_count))
    return totals.where(is_in_id_list(tables, path.name), ~path.is_attribute)


def _of_name(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    columns: list[Any] = [packed(tables, tag[column]) for column in _COLUMNS[:3]]
    return select(*columns).where(tag.name == bindparam("name"))


def _of_names(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return select(*(tag[column] for column in _COLUMNS)).where(is_in_id_list(tables, tag.name))


def _outermost(tables: Tables) -> Select[Any]:
    """Each id, with the start of the outermost element of a name that may lie around it, or NULL."""
    tag = tables.tag.c
    if tables.backend == "sqlite":
        given = func.json_each(bindparam("ids")).table_valued("value")
        earlier = [tag.id <= given.c.value]
    else:
        given = func.unnest(id_array("ids"), id_array("documents")).table_valued("value", "document")
        given = given.render_derived()
        earlier = [tag.id <= given.c.value, tag.document == given.c.document]
    start = case(((tag.nest > 0) | (tag.id + tag.span >= given.c.value), tag.id - tag.nest))
    nearest = select(start).where(tag.name == bindparam("name"), *earlier).order_by(tag.id.desc())
    return select(given.c.value, nearest.limit(literal_column("1")).correlate(given).scalar_subquery())


def _documents(tables: Tables) -> Select[Any]:
    document = tables.document.c
    span = document.last_id - document.first_id
    columns: list[Any] = [packed(tables, column) for column in (document.first_id, span, document.id)]
    return select(*columns)
