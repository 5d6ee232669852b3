"""The entries of one catalog file, in the TR9401 or the XML format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sgmlstore.errors import ReadError
from sgmlstore.sources.source import Source

_CACHED_CATALOGS = 256
_MAX_BLOCKS = 160  # 10 MB
_TOKEN = re.compile(r"""--.*?(?:--|\Z)|"([^"]*)"?|'([^']*)'?|([^\s"']+)""", re.DOTALL)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_KEYED = {"PUBLIC", "SYSTEM", "ENTITY", "DOCTYPE", "DTDDECL", "DELEGATE", "NOTATION", "LINKTYPE", "SGML"}
_UNKEYED = {"CATALOG", "SGMLDECL", "DOCUMENT", "BASE", "OVERRIDE"}
_PREFIXED = {"DELEGATE", "DELEGATE-SYSTEM", "REWRITE"}
# An XML catalog's element: its kind of entry, the attribute with its key and the one with its target.
_XML_ENTRIES = {
    "public": ("PUBLIC", "publicId", "uri"),
    "system": ("SYSTEM", "systemId", "uri"),
    "uri": ("SYSTEM", "name", "uri"),
    "rewriteSystem": ("REWRITE", "systemIdStartString", "rewritePrefix"),
    "rewriteURI": ("REWRITE", "uriStartString", "rewritePrefix"),
    "delegatePublic": ("DELEGATE", "publicIdStartString", "catalog"),
    "delegateSystem": ("DELEGATE-SYSTEM", "systemIdStartString", "catalog"),
    "delegateURI": ("DELEGATE-SYSTEM", "uriStartString", "catalog"),
    "nextCatalog": ("CATALOG", "", "catalog"),
    "doctype": ("DOCTYPE", "name", "uri"),
    "dtddecl": ("DTDDECL", "publicId", "uri"),
    "sgmldecl": ("SGMLDECL", "", "uri"),
}


class Entry(NamedTuple):
    kind: str
    key: str
    target: Path
    overrides: bool  # it wins over a system identifier in the document


@dataclass
class CatalogFile:
    exact: dict[tuple[str, str], Entry] = field(default_factory=dict)
    prefixed: list[Entry] = field(default_factory=list)  # the longest prefix first
    next_catalogs: list[Path] = field(default_factory=list)


_cache: dict[object, CatalogFile] = {}


def read_catalog(path: Path, file: Source) -> CatalogFile:
    """Entries are relative to `path`, the catalog's path as it was named, even if that is a link."""
    key = path, file.stamp
    if (catalog := _cache.get(key)) is None:
        if len(_cache) >= _CACHED_CATALOGS:
            _cache.clear()
        catalog = _cache[key] = _parse_catalog(path, b"".join(islice(file.blocks(), _MAX_BLOCKS)))
    return catalog


def local_path(identifier: str, base: Path) -> Path | None:
    """The file that a system identifier names, or None if it names something on a network."""
    if identifier.startswith("file:"):
        identifier = unquote(re.sub(r"^file:(//(localhost)?(?=/))?", "", identifier))
    return None if _URL.match(identifier) or "\0" in identifier else base / identifier


def normal_public_id(identifier: str) -> str:
    return " ".join(identifier.split())


def _parse_catalog(path: Path, content: bytes) -> CatalogFile:
    content = content.removeprefix(b"\xef\xbb\xbf")
    parse = _xml_entries if content.lstrip().startswith(b"<") else _text_entries
    catalog = CatalogFile()
    for kind, key, target, overrides in parse(content, path):
        if target is None:
            continue
        key = key.lower() if kind == "DOCTYPE" else normal_public_id(key)
        entry = Entry(kind, key, target, overrides)
        if kind == "CATALOG":
            catalog.next_catalogs.append(target)
        elif kind in _PREFIXED:
            catalog.prefixed.append(entry)
        else:
            catalog.exact.setdefault((kind, key), entry)
    catalog.prefixed.sort(key=lambda entry: -len(entry.key))
    return catalog


def _text_entries(content: bytes, path: Path) -> Iterator[tuple[str, str, Path | None, bool]]:
    matches = _TOKEN.finditer(content.decode(errors="replace"))
    tokens = (match[match.lastindex] for match in matches if match.lastindex)
    base, overrides = path.parent, False
    for token in tokens:
        kind = token.upper()
        if kind not in _KEYED and kind not in _UNKEYED:
            continue
        key = next(tokens, "") if kind in _KEYED else ""
        if key == "%":
            key += next(tokens, "")
        value = next(tokens, "")
        if kind == "OVERRIDE":
            overrides = value.upper() == "YES"
        elif kind == "BASE":
            base = _base_folder(value, base)
        else:
            yield kind, key, local_path(value, base), overrides


def _xml_entries(content: bytes, path: Path) -> Iterator[tuple[str, str, Path | None, bool]]:
    from lxml import etree

    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise ReadError(f"the catalog {path} is not well-formed: {error.msg}") from None
    for element in root.iter("{*}*"):
        if form := _XML_ENTRIES.get(element.tag.rpartition("}")[2]):  # type: ignore[union-attr,arg-type]
            kind, key, target = form
            base, prefer = path.parent, "public"
            for scope in (*reversed(list(element.iterancestors())), element):
                base = _base_folder(scope.get("{http://www.w3.org/XML/1998/namespace}base", "./"), base)
                prefer = scope.get("prefer", prefer)
            file = local_path(unquote(element.get(target, "")), base)
            yield kind, element.get(key, "") if key else "", file, prefer == "public"


def _base_folder(identifier: str, base: Path) -> Path:
    path = local_path(identifier, base)
    if path is None:
        return base
    return path if identifier.endswith("/") or path.is_dir() else path.parent
