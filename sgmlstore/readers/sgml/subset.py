"""Reads the declarations of a DTD: its internal subset, and its external one through a cache."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from sgmlstore.errors import ReadError
from sgmlstore.readers.locating.reach import OutOfReach
from sgmlstore.readers.options import ReadOptions
from sgmlstore.readers.sgml import declarations
from sgmlstore.readers.sgml.declarations import MalformedDeclaration, Tokens
from sgmlstore.readers.sgml.delimited import read_comment, read_instruction, skip_ignored_section
from sgmlstore.readers.sgml.dtd import Dtd, Entity
from sgmlstore.readers.sgml.inputs import Inputs
from sgmlstore.readers.sgml.parameters import PARAMETER_NAME, Parameters, find_file
from sgmlstore.readers.sgml.references import References

_NEXT = re.compile(
    r"\s*(?:(?=(?P<comment><!--|<!>)|(?P<instruction><\?))|(?P<section><!\[)|<!(?P<declaration>[A-Za-z]+)"
    rf"|(?P<reference>%{PARAMETER_NAME});?|(?P<section_end>\]\]>)|(?P<end>\])|(?P<stray>.[^<%\]]*)|)",
    re.DOTALL,
)
_CACHED_DTDS = 16


class SubsetReader:
    def __init__(self, dtd: Dtd, inputs: Inputs) -> None:
        self._dtd = dtd
        self._inputs = inputs
        self.parameters = Parameters(dtd, inputs)
        self.references = References(dtd, inputs)

    def read(self, internal: bool) -> None:
        """Read the open entity up to its end, or an internal subset up to its `]`."""
        inputs = self._inputs
        level, open_sections = len(inputs.stack), 0
        while match := inputs.top.take(_NEXT):
            kind, outermost = match.lastgroup, len(inputs.stack) == level
            if kind == "comment":
                read_comment(inputs)
            elif kind == "instruction":
                read_instruction(inputs.top, self._dtd.syntax)
            elif kind == "declaration":
                self._declare(match[kind].upper())
            elif kind == "reference":
                if entity := self.parameters.entity(match[kind]):
                    self.parameters.open(entity)
            elif kind == "section":
                if self.parameters.section_status() == "IGNORE":
                    skip_ignored_section(inputs.top)
                else:
                    open_sections += 1
            elif kind == "section_end" and open_sections:
                open_sections -= 1
            elif kind == "end" and internal and outermost:
                return
            elif kind:
                inputs.repairs.add("text between declarations", match[kind][:30].split("\n")[0], "ignored")
            elif not outermost:
                inputs.close()
            elif internal:
                raise ReadError("the DOCTYPE is never closed")
            else:
                return

    def _declare(self, keyword: str) -> None:
        dtd, inputs = self._dtd, self._inputs
        written = self.parameters.read(">")
        tokens = Tokens(written, dtd.syntax)
        try:
            if keyword == "ENTITY":
                declarations.declare_entity(tokens, dtd, self.parameters, inputs.current_file.folder)
            elif keyword == "ELEMENT":
                declarations.declare_element(tokens, dtd)
            elif keyword == "ATTLIST":
                declarations.declare_attributes(tokens, dtd, self.references, inputs.budget)
            elif keyword == "SHORTREF":
                declarations.declare_map(tokens, dtd, self.parameters)
            elif keyword == "USEMAP":
                declarations.declare_map_use(tokens, dtd)
            elif keyword != "NOTATION":
                raise MalformedDeclaration
        except MalformedDeclaration:
            inputs.repairs.add("a malformed declaration", f"<!{keyword} {' '.join(written[:2])}", "ignored")


@dataclass(frozen=True, slots=True)
class _Cached:
    dtd: Dtd
    names_used: set[str]
    files: Sequence[tuple[Entity, Path | None, object]]

    def is_current(self, inputs: Inputs) -> bool:
        """Looking its files up again also checks this document's reach and records its dependencies."""
        with suppress(OutOfReach):
            return all(
                find_file(entity, inputs) == path and _stamp(path, inputs) == stamp
                for entity, path, stamp in self.files
            )
        return False


# A catalogued DTD belongs to no document, and is kept between loads. Any other may hold a document's
# text in its entities, so it is forgotten with the options of its load.
_catalogued_dtds: dict[object, _Cached] = {}
_other_dtds: WeakKeyDictionary[ReadOptions, dict[object, _Cached]] = WeakKeyDictionary()


def _stamp(path: Path | None, inputs: Inputs) -> object:
    return path and inputs.locator.open(path).stamp


def add_external_subset(dtd: Dtd, path: Path, inputs: Inputs) -> Dtd:
    """Returns the whole DTD. It is cached for documents whose internal subsets do not affect it."""
    options = inputs.options
    key = path, _stamp(path, inputs), dtd.syntax, inputs.encoding, options.encoding, options.include
    switches = {dtd.syntax.entity(f"%{name}") for name in options.include}
    own = {name: entity for name, entity in dtd.entities.items() if name not in switches}
    only_entities = dtd == Dtd(dtd.name, dtd.syntax, dtd.entities)
    cached = _catalogued_dtds.get(key) or _other_dtds.get(options, {}).get(key)
    if only_entities and cached and cached.names_used.isdisjoint(own) and cached.is_current(inputs):
        return replace(cached.dtd, name=dtd.name, entities=cached.dtd.entities | own)

    repairs_before = inputs.repairs.count
    reader = SubsetReader(dtd, inputs)
    inputs.open_file("the DTD", path, declarations=True)
    reader.read(internal=False)
    inputs.close()
    if inputs.repairs.count > repairs_before:
        # It may be a document that was named by mistake, and must then still be stored.
        inputs.findings.excerpted.add(str(path))
    names_used = reader.parameters.names_used | reader.references.names_used
    if only_entities and names_used.isdisjoint(own) and inputs.repairs.count == repairs_before:
        files = [(entity, file, _stamp(file, inputs)) for entity, file in reader.parameters.files_used]
        paths = [path, *(file for _, file, _ in files if file)]
        is_catalogued = all(map(inputs.locator.reach.is_catalogued, paths))
        cache = _catalogued_dtds if is_catalogued else _other_dtds.setdefault(options, {})
        if len(cache) >= _CACHED_DTDS:
            cache.clear()
        shared = {name: entity for name, entity in dtd.entities.items() if name not in own}
        cache[key] = _Cached(replace(dtd, entities=shared), names_used, files)
    return dtd
