"""Where links lead within the store: to an element of their own document, or to another document.

Addresses are compared with stored names only. Nothing here looks at a file or at the network.
"""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from sqlalchemy import Select, bindparam, func, literal, select

from sgmlstore.storage.documents.conditions import is_listed, listed
from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.elements.rendering.links import LinkTargets
from sgmlstore.storage.session import Session
from sgmlstore.storage.tables import Tables
from sgmlstore.text.roles import local_name

_ADDRESS_ATTRIBUTES = ("href", "xref", "url", "target")
_ANCHOR_ATTRIBUTES = ("id", "ID", "xml:id", "name")

Link = dict[str, Any]


class Links:
    """The links of one document."""

    def __init__(self, session: Session, document: DocumentInfo) -> None:
        self._session, self._document = session, document
        self._own = LinkTargets(session, document.id)

    def resolve(self, links: Sequence[tuple[Mapping[str, str], bool]]) -> list[Link | None]:
        """Takes each link's attributes, and whether it is empty and so needs its target's title.

        Gives `{at, title?}`, or `{at, anchor}` where the anchor is yet to be looked up in the document `at`.
        """
        addresses = [self._address(attributes) for attributes, _ in links]
        names = {address: list(self._names_meant(address)) for address in set(addresses) if address}
        stored = self._stored({name for each in names.values() for name in each})
        found: list[Link | None] = []
        for (attributes, is_empty), address in zip(links, addresses, strict=True):
            document = next((stored[name] for name in names.get(address, ()) if name in stored), None)
            found.append(
                self._inside(attributes, is_empty)
                or (document and self._into(*document, unquote(address.partition("#")[2]), is_empty))
            )
        return found

    def _address(self, attributes: Mapping[str, str]) -> str:
        keys = _ADDRESS_ATTRIBUTES[:1] if self._document.is_html else _ADDRESS_ATTRIBUTES
        written = {local_name(key): value for key, value in attributes.items()}
        return next((written[key].strip() for key in keys if key in written), "")

    def _inside(self, attributes: Mapping[str, str], is_empty: bool) -> Link | None:
        if self._document.is_html:
            return None
        # DocBook's `endterm` gives a link its text, and not its target.
        target = self._own.target({key: value for key, value in attributes.items() if key != "endterm"})
        if target is None:
            return None
        return {"at": target, "title": self._own.title(attributes)} if is_empty else {"at": target}

    def _into(self, document: int, root: int, anchor: str, is_empty: bool) -> Link:
        if not is_empty or self._document.is_html:
            return {"at": root, "anchor": anchor}
        target = find_anchor(self._session, document, anchor) or root
        return {"at": target, "title": LinkTargets(self._session, document).title_of(target)}

    def _names_meant(self, address: str) -> Iterator[str]:
        """The names that the document at an address may be stored under, the likeliest first."""
        own, address = self._document.name, address.partition("#")[0]
        try:
            parts = urlsplit(address)
            places = [urljoin(own, address)] if "://" in own or parts.scheme or parts.netloc else None
        except ValueError:
            return
        if not address:
            places = [own]
        elif places is None:
            file, path = PurePosixPath(own.replace("\\", "/")), unquote(parts.path).replace("\0", "")
            # The top folder of a site is not known, so each enclosing folder is tried for "/path".
            folders = file.parents if path.startswith("/") else [file.parent]
            places = [posixpath.normpath(folder / path.lstrip("/")) for folder in folders]
        for place in places:
            # Mallard and many sites leave a page's ending out.
            for name in (place, place + PurePosixPath(own).suffix, place.rstrip("/") + "/index.html"):
                yield name.replace("/", "\\") if "/" not in own and "\\" in own else name

    def _stored(self, names: set[str]) -> dict[str, tuple[int, int]]:
        statement = self._session.database.statement(_documents_named)
        rows = self._session.fetch(statement, {"names": listed(self._session, names)}) if names else []
        return {name: (document, root) for name, document, root in rows}


def find_anchor(session: Session, document: int, anchor: str) -> int | None:
    """The first element of a document that has this id, or this name as HTML's anchors do."""
    # DITA writes "#topic/element".
    for name in filter(None, dict.fromkeys([anchor, anchor.rpartition("/")[2]])):
        [(found,)] = session.fetch(session.database.statement(_anchor), {"document": document, "name": name})
        if found:
            return int(found)
    return None


def _documents_named(tables: Tables) -> Select[Any]:
    document = tables.document.c
    return select(document.name, document.id, document.root).where(is_listed(tables, document.name, "names"))


def _anchor(tables: Tables) -> Select[Any]:
    attribute, name = tables.attribute.c, tables.name.c
    names = select(name.id).where(name.name.in_([literal(each) for each in _ANCHOR_ATTRIBUTES]))
    return select(func.min(attribute.id)).where(
        attribute.name.in_(names),
        attribute.value == bindparam("name"),
        attribute.document == bindparam("document"),
    )
