"""Character data, and the references and short references that stand in it."""

import re

from sgmlstore.readers.sgml.delimiters import Delimiters
from sgmlstore.readers.sgml.dtd import DeclaredContent, Dtd, Entity, EntityKind
from sgmlstore.readers.sgml.inputs import Input, Inputs
from sgmlstore.readers.sgml.output import MarkupOutput
from sgmlstore.readers.sgml.parameters import find_file
from sgmlstore.readers.sgml.references import RECORD_END, RECORD_START, References, character
from sgmlstore.readers.sgml.syntax import unsupported
from sgmlstore.readers.sgml.tree import Tree
from sgmlstore.readers.sgml.writing import escape_text, short_reference_note


class Characters:
    """Passes text to the output, after the tree has implied the tags that the text needs."""

    def __init__(
        self,
        dtd: Dtd,
        inputs: Inputs,
        references: References,
        delimiters: Delimiters,
        tree: Tree,
        output: MarkupOutput,
    ) -> None:
        self._dtd = dtd
        self._inputs = inputs
        self._repairs = inputs.repairs
        self._references = references
        self._delimiters = delimiters
        self._tree = tree
        self._output = output
        self.raw_section: DeclaredContent | None = None  # an open CDATA or RCDATA marked section

    @property
    def is_raw(self) -> bool:
        return self.raw_section is not None or self._tree.state.is_raw

    def run_of_text(self, source: Input, text: str) -> None:
        """Read all or the beginning of the text that lies between the position and the next delimiter."""
        tree = self._tree
        if not (tree.state.after_text or tree.takes_stray_text or self.raw_section) and not tree.is_complete:
            blanks = 0 if tree.state.is_mixed else len(text) - len(text.lstrip(" \n\t"))
            if blanks or tree.outer or tree.accept_text():
                # Tags that the first character implies can change what the next delimiter is.
                text = text[: blanks or 1]
                source.record_start = text == "\n" and not blanks
        source.position += len(text)
        self.lines(text)

    def lines(self, text: str) -> None:
        """Characters as they stand in the source, where white space may be no data."""
        tree = self._tree
        if not (tree.state.is_mixed or tree.takes_stray_text or self.raw_section):
            text = text.lstrip(" \n\t")
        if text and self._accept(text):
            self._output.lines(text)

    def data(self, text: str) -> None:
        if self._accept(text):
            self._output.data(text)

    def _accept(self, text: str) -> bool:
        if self._tree.accept_text():
            return True
        if text.strip():
            self._repairs.add(
                "text outside the document element", text.split()[0][:30], "kept for export only"
            )
            self._output.markup(escape_text(text.strip()))
        return False

    def record_start(self, source: Input) -> None:
        source.record_start = False
        if not self.is_raw and (short := self._delimiters.short_references(self._tree.state.scope.map)):
            match = short.at_line_start.match(source.text, source.position)
            assert match, "a record start alone is a delimiter"
            self.short_reference(source, match)
        else:
            self._plain_record_start()

    def _plain_record_start(self) -> None:
        tree = self._tree
        if (tree.state.is_mixed or tree.takes_stray_text) and tree.accept_text():
            self._output.record_start()

    def short_reference(self, source: Input, match: re.Match[str]) -> None:
        short = self._delimiters.short_references(self._tree.state.scope.map)
        assert short, "only a map's pattern matches a short reference"
        delimiter = short.delimiter(match)
        source.position, source.record_start = match.end(), delimiter[-1] == RECORD_END
        name = short.entity_name(match)
        if name in self._dtd.entities:
            self._use_short(self._dtd.entities[name], delimiter, match[0])
            return
        if name:
            self._repairs.add("a short reference to an unknown entity", name, "kept as text")
        is_mixed = self._tree.state.is_mixed or self._tree.takes_stray_text
        if delimiter[0] == RECORD_START:
            self._plain_record_start()
        if is_mixed or match[0].strip(" \n\t"):
            self.lines(match[0])

    def _use_short(self, entity: Entity, delimiter: str, written: str) -> None:
        """As in OpenSP, the characters that a short reference stands for imply no tags."""
        tree = self._tree
        is_data = entity.kind in (EntityKind.CDATA, EntityKind.SDATA)
        if not is_data or tree.states.after_text(tree.state) or delimiter != written or written.isspace():
            self._use(entity, written)
        elif text := self._references.data(entity):
            self._output.markup(short_reference_note(tree.state.scope.map, written, text))
            self._output.data(text)

    def reference(self, source: Input) -> None:
        reference = source.take(self._references.pattern)
        assert reference, "the delimiter is the start of a reference"
        source.record_start = reference["close"] == "\n"
        if reference["name"]:
            if entity := self._references.entity(reference):
                self._use(entity, reference[0])
                return
        elif found := character(reference, self._inputs):
            if not reference["function"]:
                self.data(found.replace(RECORD_END, "\n"))
            elif found == RECORD_START:
                self._plain_record_start()
            else:
                self.lines(found.replace(RECORD_END, "\n"))
            return
        self.lines(reference[0])

    def _use(self, entity: Entity, written: str) -> None:
        if entity.kind is EntityKind.SUBDOC:
            raise unsupported("SUBDOC")
        if entity.kind in (EntityKind.EXTERNAL_DATA, EntityKind.PI) and self.is_raw:
            self._repairs.add("an entity that RCDATA may not hold", entity.name, "kept as text")
            self.lines(written)
        elif entity.kind is EntityKind.EXTERNAL_DATA:
            self.data("")
            self._output.markup(f"&{entity.name};")
        elif entity.text is None:
            if path := find_file(entity, self._inputs):
                self._inputs.open_file(entity.name, path)
            else:
                self._repairs.add(
                    "an entity's file was not found", entity.identifier, "its reference is kept"
                )
                self.lines(written)
        elif entity.kind is EntityKind.TEXT:
            self._inputs.open_text(entity.name, entity.text)
        elif entity.kind is EntityKind.PI:
            self._inputs.budget.spend(len(entity.text))
            close = self._dtd.syntax.instruction_close
            self._output.markup(f"&{entity.name};" if close in entity.text else f"<?{entity.text}{close}")
        elif text := self._references.data(entity):
            self.data(text)
