"""Deleting documents."""

from collections.abc import Callable, Iterable

from sgmlstore.storage.database import Database
from sgmlstore.storage.documents import find_documents
from sgmlstore.storage.loading.writer import Writer


def delete(
    database: Database, names: Iterable[str], on_wait: Callable[[], object] | None = None
) -> list[str]:
    """Deletes these documents, with all the others from their files, and gives the names of all.

    If one is not stored, none is deleted.
    """
    with database.write(on_wait=on_wait) as session:
        sources = {document.source for name in names for document in find_documents(session, name)}
        documents = {
            document.id: document.name
            for source in sources
            for document in find_documents(session, source)
            if document.source == source
        }
        with Writer(session) as writer:
            writer.remove(sources)
    return [documents[document] for document in sorted(documents)]
