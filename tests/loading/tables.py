"""Reading a store's tables in tests."""

from sqlalchemy import select, text

from sgmlstore.storage.pages import Page


def rows_of(store, table):
    table = getattr(store.database.tables, table)
    order = [table.c.id] if "id" in table.c else table.primary_key
    with store.database.read() as session:
        return [dict(row) for row in session.connection.execute(select(table).order_by(*order)).mappings()]


def run(store, sql):
    with store.database.write() as session:
        result = session.connection.execute(text(sql))
        return result.all() if result.returns_rows else None


def pages_of(store, document):
    return [Page(row["id"], row["content"]) for row in rows_of(store, "page") if row["document"] == document]


def index_of(store):
    """The terms of each row of the word index."""
    if store.database.backend == "postgresql":
        return {row["id"]: row["words"].split() for row in rows_of(store, "text") if row["words"]}
    index = {}
    for term, row in run(store, "SELECT term, doc FROM sgmlstore_occurrences ORDER BY doc, offset"):
        index.setdefault(row, []).append(term)
    return index


def names_of(store):
    return [document.name for document in store.documents()]
