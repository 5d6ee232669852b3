"""Reads a document's content, one delimiter at a time, and tells the tree what it finds."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from sgmlstore.errors import ReadError
from sgmlstore.readers.sgml.characters import Characters
from sgmlstore.readers.sgml.declarations import MalformedDeclaration, Tokens
from sgmlstore.readers.sgml.delimited import read_comment, read_instruction, skip_ignored_section
from sgmlstore.readers.sgml.delimiters import Delimiters
from sgmlstore.readers.sgml.dtd import EMPTY_MAP, DeclaredContent, Dtd
from sgmlstore.readers.sgml.fast_path import read_plain
from sgmlstore.readers.sgml.inputs import Input, Inputs
from sgmlstore.readers.sgml.output import MarkupOutput
from sgmlstore.readers.sgml.parameters import Parameters
from sgmlstore.readers.sgml.references import References
from sgmlstore.readers.sgml.syntax import unsupported
from sgmlstore.readers.sgml.tags import TagReader
from sgmlstore.readers.sgml.tree import Tree

_DECLARATION = re.compile(r"<!([A-Za-z]+)")
_NEXT_PROLOG = re.compile(r"<!(?:DOCTYPE|SGML)\b", re.IGNORECASE)


class Scanner:
    """Serves the documents that follow one prolog."""

    def __init__(self, dtd: Dtd, inputs: Inputs) -> None:
        self._dtd = dtd
        self._inputs = inputs
        self._repairs = inputs.repairs
        self._parameters = Parameters(dtd, inputs)
        references = References(dtd, inputs)
        self._tags = TagReader(dtd, inputs, references)
        self._output = MarkupOutput()
        self._tree = Tree(dtd, self._tags, inputs.repairs, self._output)
        self._delimiters = Delimiters(dtd, self._tags.name_start, references.name_start)
        self._characters = Characters(dtd, inputs, references, self._delimiters, self._tree, self._output)
        self._open_sections = 0
        self._raw_level = 0  # raw content ends only in the entity where it began
        self._has_met_next = False
        self.has_more_elements = False
        self._handlers: dict[str | None, Callable[[Input], None]] = {
            "start_tag": self._start_tag,
            "end_tag": self._end_tag,
            "empty_tag": self._empty_tag,
            "null_end_tag": self._null_end_tag,
            "reference": self._characters.reference,
            "comment": self._comment,
            "instruction": self._instruction,
            "declaration": self._declaration,
            "section": self._section,
            "section_end": self._section_end,
            "concurrent_tag": self._concurrent_tag,
        }

    def read_document(self) -> Iterator[tuple[bytes, bool]]:
        """The markup up to the next prolog or top-level element, in pieces, each with whether it is last."""
        inputs, tree, output, known = self._inputs, self._tree, self._output, self._tags.known
        if self.has_more_elements:
            tree.next_document()
        inputs.top.record_start = self._has_met_next = self.has_more_elements = False
        while not self._has_met_next:
            source = inputs.top
            if output.is_full:
                yield output.take(), False
            if not source.has_more():
                if len(inputs.stack) == 1:
                    break
                inputs.close()
                self._raw_level = min(self._raw_level, len(inputs.stack))
            elif source.record_start:
                self._characters.record_start(source)
            elif self._characters.is_raw:
                self._scan_raw(source)
            else:
                if tree.state.is_plain and source.text[source.position] == "<":
                    read_plain(source, tree, output, known, self._open_sections > 0)
                if source.has_more():
                    self._scan(source)
        if self._open_sections and not self._has_met_next:
            self._repairs.add("a marked section is never closed", "<![", "closed at the end")
        tree.end_all()
        if not tree.is_complete:
            raise ReadError("the document has no element")
        yield output.take(), True

    def _scan(self, source: Input) -> None:
        scope = self._tree.state.scope
        pattern = self._delimiters.in_content(scope.map, scope.in_null_ended, self._open_sections > 0)
        self._scan_with(pattern, source)

    def _scan_raw(self, source: Input) -> None:
        state = self._tree.state
        pattern = self._delimiters.in_raw(
            has_references=(self._characters.raw_section or state.element.content) is DeclaredContent.RCDATA,
            can_end=len(self._inputs.stack) <= self._raw_level,
            is_section=self._characters.raw_section is not None,
            in_null_ended=state.scope.in_null_ended,
        )
        self._scan_with(pattern, source)

    def _scan_with(self, pattern: re.Pattern[str], source: Input) -> None:
        """Read the text up to the next delimiter or, if there is none before it, the delimiter."""
        match = pattern.search(source.text, source.position)
        if match is None or match.start() > source.position:
            end = min(match.start(), source.safe_end) if match else source.safe_end
            self._characters.run_of_text(source, source.text[source.position : end])
        elif handler := self._handlers.get(match.lastgroup):
            handler(source)
        else:
            self._characters.short_reference(source, match)

    def _start_tag(self, source: Input) -> None:
        if self._tree.is_complete:
            if self._dtd.name and not self._dtd.missing:
                tag_start = source.text[source.position : source.position + 40].split()[0].partition(">")[0]
                self._repairs.add("an element after the last end tag", tag_start, "read as another document")
            self._has_met_next = self.has_more_elements = True
            return
        tag, close = self._tags.read_start(source)
        self._tree.start(tag, is_null_ended=close == "/")
        self._raw_level = len(self._inputs.stack)
        if close == "/>" and not tag.is_empty:
            self._tree.end_innermost()

    def _end_tag(self, source: Input) -> None:
        name, written = self._tags.read_end(source)
        self._tree.end(name)
        self._tree.states.learn_end_tag(name, written)

    def _empty_tag(self, source: Input) -> None:
        tree = self._tree
        if source.text.startswith("</>", source.position):
            source.position += len("</>")
            tree.end_innermost()
            return
        source.position += len("<>")
        name = (tree.state.scope.name if self._dtd.syntax.omittag else tree.last_ended) or self._dtd.name
        # Without the DTD's models, <> is far more likely to be the operator than another such element.
        if not self._dtd.element(name).declared or tree.is_complete:
            self._repairs.add("an empty start tag that cannot be placed", "<>", "kept as text")
            self._characters.data("<>")
        else:
            tree.start(self._tags.implied(name))
            self._raw_level = len(self._inputs.stack)

    def _null_end_tag(self, source: Input) -> None:
        source.position += len("/")
        self._tree.end_null()

    def _concurrent_tag(self, source: Input) -> None:
        raise unsupported("CONCUR")

    def _comment(self, source: Input) -> None:
        self._output.markup(read_comment(self._inputs))

    def _instruction(self, source: Input) -> None:
        self._output.markup(read_instruction(source, self._dtd.syntax))

    def _declaration(self, source: Input) -> None:
        if self._tree.is_complete and len(self._inputs.stack) == 1 and source.peek(_NEXT_PROLOG):
            self._has_met_next = True
            return
        match = source.take(_DECLARATION)
        assert match, "the delimiter is the start of a declaration"
        keyword = match[1].upper()
        if keyword in ("LINKTYPE", "USELINK"):
            raise unsupported("LINK")
        if keyword == "DOCTYPE" and not (self._tree.outer or source.entity):
            raise unsupported("CONCUR (more than one DOCTYPE)")
        if keyword in ("USEMAP", "DOCTYPE", "ENTITY", "ELEMENT", "ATTLIST", "NOTATION", "SHORTREF"):
            tokens = Tokens(self._parameters.read(">"), self._dtd.syntax)
            self._output.markup()
            with suppress(MalformedDeclaration):
                if keyword == "USEMAP" and (name := tokens.name(EMPTY_MAP)) in (EMPTY_MAP, *self._dtd.maps):
                    self._tree.use_map(name)
                    return
            self._repairs.add("a declaration that cannot be used in content", match[0], "ignored")
        else:
            self._repairs.add("an unknown declaration", match[0], "kept as text")
            self._characters.lines(match[0])

    def _section(self, source: Input) -> None:
        source.position += len("<![")
        status = self._parameters.section_status()
        self._output.markup()
        if status == "IGNORE":
            skip_ignored_section(source)
            return
        self._open_sections += 1
        if status != "INCLUDE":
            self._characters.raw_section, self._raw_level = DeclaredContent[status], len(self._inputs.stack)

    def _section_end(self, source: Input) -> None:
        source.position += len("]]>")
        self._open_sections -= 1
        self._characters.raw_section = None
        self._output.markup()
