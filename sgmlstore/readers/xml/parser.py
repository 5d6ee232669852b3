"""One XML document, or one external entity, as normalised markup.

Most of a typical file is normalised as it stands. Expat checks such runs with its handlers off, and they
are copied. Only the tokens between them, such as comments and references, go through handlers in Python.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from pyexpat import ExpatError, ParserCreate, errors
from typing import NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.text import Text
from sgmlstore.readers.markup import CHUNK_BYTES, escape_text, start_tag, verbatim
from sgmlstore.readers.xml.characters import CharacterMask
from sgmlstore.readers.xml.context import XmlContext
from sgmlstore.readers.xml.dtd import Declarations, DtdReader, ExternalEntity
from sgmlstore.readers.xml.faults import Malformed, MalformedSubset, cause_of
from sgmlstore.readers.xml.feed import Feed

_TEXT = rb"[^<>&]*+(?:&(?:amp|lt|gt);[^<>&]*+)*+"
# A DTD can declare that an attribute's spaces are trimmed, so only single spaces inside a value are copied.
_VALUE = rb'(?! )[^\0- "<>&]*+(?:(?: (?![ "])|&(?:amp|lt|gt|quot);)[^\0- "<>&]*+)*+'
# An end tag right after its start tag is not copied either: the two become one empty-element tag.
_TAG = rb'/[^\0- >]++>|[^\0- >/!?]++(?: [^\0- >/=]++="%s")*+(?:/>|>(?=[^<]|<[^/]))' % _VALUE
_LONGEST_RUN = 1 << 16
# Switching the handlers costs more than copying a run shorter than this saves.
_SHORTEST_USEFUL_RUN = 100

_TEXT_DECLARATION = re.compile(r"\A<\?xml\s[^>]*\?>")
_SECOND_ELEMENT = errors.codes[errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]
_BOM = "\ufeff".encode()
_HANDLERS = (
    *("StartElementHandler", "EndElementHandler", "CharacterDataHandler", "DefaultHandlerExpand"),
    *("CommentHandler", "ProcessingInstructionHandler", "StartCdataSectionHandler", "EndCdataSectionHandler"),
    *("StartDoctypeDeclHandler", "EndDoctypeDeclHandler", "EntityDeclHandler", "AttlistDeclHandler"),
    "ExternalEntityRefHandler",
)


class LineAndColumn(NamedTuple):
    line: int = 1
    column: int = 1

    def plus(self, line: int, offset: int) -> "LineAndColumn":
        """The position in the file, given Expat's line and offset for a parser that started here."""
        return LineAndColumn(self.line + line - 1, offset + (self.column if line == 1 else 1))


@dataclass(frozen=True, slots=True)
class XmlFile:
    """One file as its parsers read it. An external entity has the files that lead to it `within`."""

    text: Text
    feed: Feed
    mask: CharacterMask
    within: tuple[Path, ...] = ()
    open_entities: int = 0

    @classmethod
    def of(
        cls,
        text: Text,
        chunks: Iterator[str],
        context: XmlContext,
        within: tuple[Path, ...] = (),
        depth: int = 0,
    ) -> "XmlFile":
        mask, blocks = CharacterMask(context.repairs, text.source.name), map(str.encode, chunks)
        return cls(text, Feed(blocks if context.is_trial else mask.mask(blocks)), mask, within, depth)


class _EntityReference(NamedTuple):
    entity: ExternalEntity
    open_entities: int
    line: int


@lru_cache(maxsize=64)
def _normalised_run(except_names: frozenset[str]) -> re.Pattern[bytes]:
    """Matches text and tags that need no change, up to the end of a tag."""
    names = "|".join(map(re.escape, sorted(except_names))).encode()
    return re.compile(rb"(?:%s<(?!/?(?:%s)[ />])(?:%s))*+" % (_TEXT, names, _TAG))


class XmlParser:
    """Reads from the feed's position to the end of the input, or to where the next document starts."""

    def __init__(
        self, file: XmlFile, context: XmlContext, declared: Declarations, start: LineAndColumn
    ) -> None:
        self.next_document: LineAndColumn | None = None
        self._file, self._feed, self._name = file, file.feed, file.text.source.name
        self._context = context
        self._start = start
        self._origin = self._parsed = file.feed.position  # Expat has finished with all before `_parsed`
        self._output: list[bytes | _EntityReference] = []
        self._size = 0
        self._handled: list[str] = []  # what the handlers gave since `_output` last grew
        self._last_start_tag = ""
        self._top = ""
        self._open_tops = 0  # the top element and its namesakes, whose tags are never copied
        self._run = re.compile(b"")
        self._is_in_cdata = self._has_references = False
        self._parser = ParserCreate("utf-8")
        self._parser.ordered_attributes = self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start_top
        self._parser.ExternalEntityRefHandler = self._external_entity
        self._dtd = DtdReader(self._parser, context, declared, file.text.source, file.open_entities)

    def markup(self) -> Iterator[bytes]:
        """The markup in pieces. All that precedes the top element is one verbatim token."""
        feed, parser = self._feed, self._parser
        step = 1
        try:
            while self.next_document is None:
                if not feed.unread and not feed.extend(self._parsed if self._top else self._origin):
                    self._parse(b"", is_last=True)
                    break
                copied = self._copy() if self._can_copy() else 0
                step = 1 if copied >= _SHORTEST_USEFUL_RUN else min(2 * step, _LONGEST_RUN)
                if feed.unread:
                    self._handle(step)
                if self._size >= CHUNK_BYTES or self._has_references:
                    yield from self._take_output()
            yield from self._take_output()
        except ReadError as error:
            position = self._start.plus(parser.CurrentLineNumber, parser.CurrentColumnNumber)
            raise error.placed(self._name, *position) from None
        finally:
            # The handlers refer back to the parser, and the cycle collector would free it only much later.
            for handler in _HANDLERS:
                setattr(parser, handler, None)

    @property
    def _line(self) -> int:
        return self._start.line + self._parser.CurrentLineNumber - 1

    @property
    def _follows_start_tag(self) -> bool:
        return bool(self._handled) and self._handled[-1] is self._last_start_tag

    def _can_copy(self) -> bool:
        feed = self._feed
        is_between_tokens = self._open_tops > 0 and self._parsed == feed.position and not self._is_in_cdata
        return is_between_tokens and not (
            self._follows_start_tag and feed.data.startswith(b"</", feed.position - feed.start)
        )

    def _copy(self) -> int:
        """Copies the normalised run at the feed's position, and gives its length."""
        feed, parser = self._feed, self._parser
        offset = feed.position - feed.start
        match = self._run.match(feed.data, offset, offset + _LONGEST_RUN)
        if run := match and match[0]:
            parser.StartElementHandler = parser.EndElementHandler = parser.CharacterDataHandler = None
            self._parse(run)
            self._set_content_handlers()
            self._collect_handled()
            self._output.append(run.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in run else run)
        return len(run or b"")

    def _handle(self, least: int) -> None:
        """Parses so many bytes with the handlers on, and goes on to the next `>`."""
        feed = self._feed
        offset, unfinished = feed.position - feed.start, feed.position - self._parsed
        # Expat 2.6 puts off an unfinished token until its buffer has doubled, so it may be only half as long.
        if unfinished > 2.2 * limits.MAX_TOKEN_LENGTH:
            raise ReadError(limits.TOKEN_TOO_LONG)
        data = feed.data[offset : feed.data.find(b">", offset + max(least, unfinished)) + 1 or None]
        self._size += self._dtd.prepare(data, self._line)
        self._parse(data)

    def _parse(self, data: bytes, is_last: bool = False) -> None:
        feed = self._feed
        feed.position += len(data)
        self._size += len(data)
        self._context.budget.earn(len(data))
        try:
            self._parser.Parse(data, is_last)
        except ExpatError as error:
            self._stop_at(error)
        self._parsed = max(self._parsed, self._origin + self._parser.CurrentByteIndex)

    def _stop_at(self, error: ExpatError) -> None:
        """Raises the error, unless it is only the start of another document."""
        feed = self._feed
        position, offset = self._start.plus(error.lineno, error.offset), self._parser.ErrorByteIndex
        offset += self._origin
        rest = feed.between(offset, offset + len(_BOM)) if self._top and not self._open_tops else b""
        if rest not in (_BOM, b"\x1a") and not (rest.startswith(b"<") and error.code == _SECOND_ELEMENT):
            kind = MalformedSubset if self._dtd.is_in_subset else Malformed
            raise kind(cause_of(error), self._name, *position) from None
        self._context.budget.earn(offset - feed.position)
        feed.position, self.next_document = offset, position

    def _set_content_handlers(self) -> None:
        parser = self._parser
        parser.StartElementHandler = self._start_element
        parser.EndElementHandler = self._end_element
        parser.CharacterDataHandler = self._characters

    def _start_top(self, name: str, attributes: list[str]) -> None:
        parser = self._parser
        prolog = self._feed.between(self._origin, self._origin + parser.CurrentByteIndex)
        if markup := prolog.decode().removeprefix("\ufeff"):
            self._handled.append(verbatim(markup))
        self._top = name
        self._run = _normalised_run(frozenset([name, *self._dtd.declared.default_sizes]))
        self._set_content_handlers()
        parser.CommentHandler = lambda comment: self._keep(f"<!--{comment}-->")
        parser.ProcessingInstructionHandler = lambda target, data: self._keep(
            f"<?{target} {data}?>" if data else f"<?{target}?>"
        )
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._switch_cdata
        if self._file.within:
            self._open_tops = 1  # an entity's top element is only a wrapper
        else:
            self._start_element(name, attributes)

    def _start_element(self, name: str, attributes: list[str]) -> None:
        self._open_tops += name == self._top
        self._last_start_tag = tag = start_tag(name, attributes)
        self._handled.append(tag)
        if len(tag) > limits.MAX_TOKEN_LENGTH:
            raise ReadError(limits.TOKEN_TOO_LONG)
        if defaults := self._dtd.declared.default_sizes.get(name):
            self._context.budget.spend(defaults)
            self._size += defaults

    def _end_element(self, name: str) -> None:
        if name == self._top:
            self._open_tops -= 1
            if not self._open_tops:
                self._parser.DefaultHandlerExpand = self._keep
                if self._file.within:
                    return
        handled = self._handled
        if handled and handled[-1] is self._last_start_tag:
            handled[-1] = handled[-1][:-1] + "/>"
        else:
            handled.append(f"</{name}>")

    def _characters(self, text: str) -> None:
        self._handled.append(escape_text(text))

    def _keep(self, markup: str) -> None:
        if len(markup) > limits.MAX_TOKEN_LENGTH:
            raise ReadError(limits.TOKEN_TOO_LONG)
        self._handled.append(verbatim(markup))

    def _switch_cdata(self) -> None:
        self._is_in_cdata = not self._is_in_cdata

    def _external_entity(
        self, open_names: str | None, base: str | None, system: str | None, public: str | None
    ) -> int:
        if open_names is None:
            self._dtd.read_part(base, system, public)
        else:
            names = open_names.split("\f")
            depth = self._file.open_entities + len(names)
            self._collect_handled()
            self._output.append(_EntityReference(self._dtd.external_entity(names), depth, self._line))
            self._has_references = True
        return 1

    def _collect_handled(self) -> None:
        if self._handled:
            self._output.append(self._dtd.show_unknown_entities("".join(self._handled)).encode())
            self._handled.clear()

    def _take_output(self) -> Iterator[bytes]:
        self._collect_handled()
        output, self._output = self._output, []
        self._size, self._has_references = 0, False
        pieces: list[bytes] = []
        for item in output:
            if isinstance(item, bytes):
                pieces.append(item)
            else:
                yield self._file.mask.restore(b"".join(pieces))
                yield from self._read_entity(item)
                pieces.clear()
        yield self._file.mask.restore(b"".join(pieces))

    def _read_entity(self, reference: _EntityReference) -> Iterator[bytes]:
        """An external entity has a parser of its own, so that it streams like any other file."""
        context, entity = self._context, reference.entity
        if reference.open_entities > limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP)
        path = context.locator.find(entity.public, entity.system, entity.base, entity=entity.name)
        if path is None:
            context.budget.spend(len(entity.system) + 1_000)
            fault = "an entity's file was not found, and nothing is fetched"
            context.repairs.add(fault, entity.system, "its reference is kept", (self._name, reference.line))
            yield f"&amp;{entity.name};".encode()
            return
        text = context.open(path, self._file.within)
        # The wrapper makes a document of the content; it takes the place of the text declaration.
        declaration = "".join(_TEXT_DECLARATION.findall(text.head))
        wrapper = "<_" + "\n" * declaration.count("\n") + ">"
        chunks = iter(text)
        first = wrapper + "".join(islice(chunks, 1)).removeprefix(declaration)
        within = (*self._file.within, path)
        file = XmlFile.of(text, chain([first], chunks, ["</_>"]), context, within, reference.open_entities)
        parser = XmlParser(
            file, context, self._dtd.declared, LineAndColumn(1, 1 + len(declaration) - len(wrapper))
        )
        yield from parser.markup()
        if parser.next_document:
            raise Malformed("not well-formed XML: an end tag has no start tag", text.source.name)
