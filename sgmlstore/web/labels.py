"""Short names for documents that still tell them apart."""

import re
from collections import Counter
from collections.abc import Iterable

from sgmlstore.storage.documents.lookup import list_documents
from sgmlstore.storage.session import Session

_SEPARATOR = re.compile(r"[\\/]")
_ADDRESS = re.compile(r"\w+://(.+)")


class DocumentLabels(dict[str, str]):
    """By a document's name. One that has been deleted meanwhile keeps its whole name."""

    def __missing__(self, name: str) -> str:
        return name


def document_labels(session: Session) -> DocumentLabels:
    latest = session.database.cached(_by_version)
    if (labels := latest.get(session.version)) is None:
        labels = shortest_labels(document.name for document in list_documents(session))
        latest.clear()
        latest[session.version] = labels
    return labels


def _by_version() -> dict[int, DocumentLabels]:
    return {}


def shortest_labels(names: Iterable[str]) -> DocumentLabels:
    """A file's name with its folder, and with more folders where another has the same. An address is kept."""
    labels, paths = DocumentLabels(), {}
    for name in names:
        if address := _ADDRESS.match(name):
            labels[name] = address[1]
        else:
            paths[name] = _SEPARATOR.split(name)
    kept = 2
    while paths:
        endings = {name: "/".join(parts[-kept:]) for name, parts in paths.items()}
        uses = Counter(endings.values())
        labels.update(endings)
        paths = {
            name: parts for name, parts in paths.items() if uses[endings[name]] > 1 and len(parts) > kept
        }
        kept += 1
    uses = Counter(labels.values())
    return DocumentLabels({name: label for name, label in labels.items() if uses[label] == 1})
