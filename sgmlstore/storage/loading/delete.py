"""Deleting documents."""

from collections.abc import Callable, Collection, Iterable

from sgmlstore.storage.database import Database
from sgmlstore.storage.documents.lookup import documents_of_sources, select_documents
from sgmlstore.storage.documents.metadata import delete_metadata
from sgmlstore.storage.session import Session
from sgmlstore.storage.writing.writer import Writer


def delete(
    database: Database, targets: Iterable[str], on_wait: Callable[[], object] | None = None
) -> list[str]:
    """Deletes the documents that names, folders and globs stand for, with all others from their files.

    Gives the names of all. If one target stands for no document, nothing is deleted.
    """
    with database.write(on_wait=on_wait) as session:
        sources = {document.source for document in select_documents(session, targets)}
        names = [document.name for document in documents_of_sources(session, sources)]
        delete_sources(session, sources)
    return names


def delete_sources(session: Session, sources: Collection[str]) -> None:
    with Writer(session) as writer:
        writer.remove(sources)
    delete_metadata(session, sources)
