"""From the identifiers of a DTD or an entity to a file that may be read. Nothing is fetched."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sgmlstore.errors import ReadError
from sgmlstore.readers.locating.catalogs import CatalogFile, Entry, local_path, normal_public_id, read_catalog
from sgmlstore.readers.locating.reach import OutOfReach, Reach, real_path
from sgmlstore.readers.options import CATALOG_VARIABLES, Findings, ReadOptions
from sgmlstore.sources.source import Source


class _Catalog(NamedTuple):
    entries: CatalogFile
    trusted: bool  # chosen by the user or the system, so that what it names may be read


class Locator:
    """Finds the files that one document refers to, and records them as its dependencies."""

    def __init__(self, source: Source, options: ReadOptions, findings: Findings) -> None:
        self.folder = source.folder
        self.reach = Reach(source, options.allow)
        self._source = source
        self._options = options
        self._findings = findings

    def find(
        self,
        public: str | None,
        system: str | None,
        base: Path | None = None,
        *,
        doctype: str | None = None,
        entity: str | None = None,
    ) -> Path | None:
        """The real path of the file, or None if there is none; OutOfReach if it may not be read.

        `base` is the folder of the file that holds the identifiers, by default the document's.
        `doctype` names the document type when a DTD is sought, `entity` the entity (`%name` for a
        parameter entity): catalogs can list both by name.
        """
        keys = [("PUBLIC", normal_public_id(public or "")), ("DOCTYPE", (doctype or "").lower())]
        keys = [key for key in (*keys, ("ENTITY", entity or "")) if key[1]]
        listed = [each for catalog in self._catalogs for each in self._listed(catalog, keys, set())]
        mapped = [each for catalog in self._catalogs for each in self._mapped(catalog, system, set())]
        candidates = [(entry.target, catalog) for entry, catalog in mapped]
        candidates += [(entry.target, catalog) for entry, catalog in listed if entry.overrides or not system]
        written = self._written(system, base or self.folder)
        fallbacks = [(entry.target, catalog) for entry, catalog in listed]
        beside = self._beside(system, doctype)
        found = self._first([*candidates, *written, *fallbacks, *beside])
        if found is None and self.folder:
            self._findings.dependencies.add(str(real_path(self.folder) / "catalog"))
        return found

    def open(self, path: Path) -> Source:
        """The file at a path that `find` gave."""
        if file := self._source.find(path):
            return file
        raise ReadError(f"{path} was removed while it was being read")

    def find_declaration(self, public: str | None) -> Path | None:
        """The SGML declaration that the catalogs give for a DTD, or for every document."""
        keys = [("DTDDECL", normal_public_id(public or "")), ("SGMLDECL", "")]
        with suppress(OutOfReach):
            return self._first(
                [
                    (catalog.entries.exact[key].target, catalog)
                    for key in keys
                    for catalog in self._catalogs
                    if key in catalog.entries.exact
                ]
            )
        return None

    def _first(self, candidates: list[tuple[Path, _Catalog | None]]) -> Path | None:
        refusal = None
        for path, catalog in candidates:
            try:
                real = self.reach.admit(path) if catalog and catalog.trusted else self.reach.check(path)
            except OutOfReach as error:
                refusal = refusal or error
                continue
            self._findings.dependencies.add(str(real))  # even if it is missing: it may turn up later
            if self._source.find(real):
                if not self.reach.is_catalogued(real):
                    self._findings.pulled_in.add(str(real))
                return real
        if refusal:
            raise refusal
        return None

    def _written(self, system: str | None, base: Path | None) -> list[tuple[Path, None]]:
        forms = dict.fromkeys((system, unquote(system), system.replace("\\", "/"))) if system else ()
        # SGML tools also look from the document's folder, whichever file holds the identifier.
        folders = [folder for folder in dict.fromkeys((base, self.folder)) if folder] or [Path()]
        paths = (local_path(form, folder) for folder in folders for form in forms)
        return [(path, None) for path in paths if path]

    def _beside(self, system: str | None, doctype: str | None) -> list[tuple[Path, None]]:
        """A DTD beside the document, under the last part of its identifier or its document type."""
        if not doctype or not self.folder:
            return []
        names = [system.rpartition("/")[2]] if system else [f"{doctype}.dtd", f"{doctype.lower()}.dtd"]
        return [(self.folder / name, None) for name in names if "\0" not in name]

    def _listed(
        self, catalog: _Catalog, keys: list[tuple[str, str]], seen: set[Path]
    ) -> Iterator[tuple[Entry, _Catalog]]:
        for kind, key in keys:
            if entry := catalog.entries.exact.get((kind, key)):
                yield entry, catalog
            if kind == "PUBLIC":
                for delegate in self._delegates(catalog, "DELEGATE", key, seen):
                    yield from self._listed(delegate, [(kind, key)], seen)

    def _mapped(
        self, catalog: _Catalog, system: str | None, seen: set[Path]
    ) -> Iterator[tuple[Entry, _Catalog]]:
        if not system:
            return
        if entry := catalog.entries.exact.get(("SYSTEM", system)):
            yield entry, catalog
        for entry in catalog.entries.prefixed:
            if entry.kind == "REWRITE" and system.startswith(entry.key):
                steps = system.removeprefix(entry.key).split("/")
                # The document writes this part, so it must not lead out of the catalogued folder.
                if not any(step.startswith(".") or "\0" in step for step in steps):
                    yield entry._replace(target=entry.target.joinpath(*steps)), catalog
        for delegate in self._delegates(catalog, "DELEGATE-SYSTEM", system, seen):
            yield from self._mapped(delegate, system, seen)

    def _delegates(self, catalog: _Catalog, kind: str, key: str, seen: set[Path]) -> list[_Catalog]:
        entries = catalog.entries.prefixed
        paths = [entry.target for entry in entries if entry.kind == kind and key.startswith(entry.key)]
        return self._open(paths, catalog.trusted, seen)

    @cached_property
    def _catalogs(self) -> list[_Catalog]:
        chosen = [Path(name) for name in self._options.catalogs]
        for path in chosen:
            if not self._source.find(real_path(path)):
                raise ReadError(f"the catalog {path} cannot be read: there is no such file")
        beside = [self.folder / name for name in ("catalog", "CATALOG")] if self.folder else []
        system = []
        for variable, default in CATALOG_VARIABLES.items():
            if variable in os.environ:
                names = os.environ[variable].split(os.pathsep if variable.startswith("SGML") else None)
                chosen += [file for name in names if name and (file := local_path(name, Path()))]
            else:
                system.append(Path(default))
        seen: set[Path] = set()
        return (
            self._open(chosen, True, seen) + self._open(beside, False, seen) + self._open(system, True, seen)
        )

    def _open(self, paths: list[Path], trusted: bool, seen: set[Path]) -> list[_Catalog]:
        """These catalogs in order, each followed by those that it names."""
        catalogs = []
        waiting = paths[::-1]
        while waiting:
            path = waiting.pop().absolute()
            with suppress(OutOfReach):
                real = real_path(path) if trusted else self.reach.check(path, is_catalog=True)
                if real not in seen and (file := self._source.find(real)):
                    seen.add(real)
                    self._findings.dependencies.add(str(real))
                    catalogs.append(_Catalog(read_catalog(path, file), trusted))
                    waiting += reversed(catalogs[-1].entries.next_catalogs)
        return catalogs
