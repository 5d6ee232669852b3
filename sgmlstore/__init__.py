"""SGML, XML and HTML in ordinary SQL tables, queried by element name."""

from sgmlstore.errors import (
    Error,
    ExtractionError,
    LoadError,
    NotFound,
    QueryCancelled,
    QueryError,
    QueryTimeout,
    ReadError,
    StoreError,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sgmlstore.extraction.api import Pick
    from sgmlstore.storage.elements.element import Element
    from sgmlstore.store import Store

__all__ = [
    "Element",
    "Error",
    "ExtractionError",
    "LoadError",
    "NotFound",
    "Pick",
    "QueryCancelled",
    "QueryError",
    "QueryTimeout",
    "ReadError",
    "Store",
    "StoreError",
]

_HOMES = {
    "Store": "sgmlstore.store",
    "Element": "sgmlstore.storage.elements.element",
    "Pick": "sgmlstore.extraction.api",
}


def __getattr__(name: str) -> object:
    # Importing SQLAlchemy takes longer than `--help`, or the start of a load's worker, should.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
