"""One XML document, or one external entity, as events. Expat does the parsing."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from pyexpat import ExpatError, ParserCreate, errors
from typing import Any, NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.encoding import Text
from sgmlstore.readers.events import Event, Verbatim
from sgmlstore.readers.sources import BLOCK_BYTES
from sgmlstore.readers.xml.dtd import UNKNOWN_MARK, Declarations, Dtd, ExternalEntity
from sgmlstore.readers.xml.input import Feed, Malformed, Reading, cause_of

_MARKED_NAME = re.compile(f"{UNKNOWN_MARK}([^;]*);")
_TEXT_DECLARATION = re.compile(r"\A<\?xml\s[^>]*\?>")
_SECOND_ELEMENT = errors.codes[errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]
_BOM = "\ufeff".encode()


class Place(NamedTuple):
    line: int = 1
    column: int = 1

    def plus(self, line: int, offset: int) -> "Place":
        """The place that a parser which started here calls line and offset."""
        return Place(self.line + line - 1, offset + (self.column if line == 1 else 1))


class XmlParser:
    """Reads from the feed's position to the end of the input, or to where the next document starts."""

    def __init__(
        self,
        feed: Feed,
        text: Text,
        reading: Reading,
        declared: Declarations,
        start: Place,
        within: tuple[Path, ...] = (),
        depth: int = 0,
    ) -> None:
        self.next_document: Place | None = None
        self._feed = feed
        self._file = text.source.name
        self._reading = reading
        self._start = start
        self._origin = feed.position
        self._within = within
        self._events: list[Any] = []
        self._references: list[tuple[int, ExternalEntity, int, int]] = []  # index in events, depth, line
        self._has_started = self._has_ended = False
        self._names: dict[str, str] = {}
        self._checked_names = 0
        self._parser = ParserCreate("utf-8", intern=self._names)
        self._parser.ordered_attributes = self._parser.buffer_text = True
        self._dtd = Dtd(self._parser, reading, declared, text.source)
        self._set_handlers(depth)

    def events(self, size: int = BLOCK_BYTES) -> Iterator[list[Event]]:
        """The events; all that precedes the top element is one Verbatim. `size` bytes are tried first."""
        feed, parser = self._feed, self._parser
        line = self._start.line
        try:
            while self.next_document is None:
                data = feed.take(size)
                is_last = len(data) < size
                self._reading.budget.earn(len(data))
                self._dtd.prepare(data, line)
                self._parse(data, is_last)
                yield from self._batches()
                if is_last or self.next_document:
                    return
                line += data.count(b"\n")
                parsed = self._origin + max(parser.CurrentByteIndex, 0)
                if feed.position - parsed > limits.MAX_TOKEN_LENGTH:
                    raise ReadError(limits.TOKEN_TOO_LONG)
                if self._has_started:
                    feed.release(parsed)
                # Expat scans an unfinished token again from its start, so a long one gets longer pieces.
                size = max(min(size * 2, BLOCK_BYTES), min(feed.position - parsed, BLOCK_BYTES * 16))
        except ReadError as error:
            place = self._start.plus(parser.CurrentLineNumber, parser.CurrentColumnNumber)
            raise error.placed(self._file, *place) from None
        finally:
            # The handlers refer back to the parser, and a load may run with the cycle collector off.
            del self._parser, self._dtd
            for handler in _HANDLERS:
                setattr(parser, handler, None)

    def _set_handlers(self, outer_depth: int) -> None:
        """The handlers of tags are closures because they run for every element."""
        parser, append = self._parser, self._events.append
        default_sizes, spend = self._dtd.declared.default_sizes, self._reading.budget.spend
        depth, max_depth = 0, limits.MAX_DEPTH - outer_depth

        def start(*tag: Any) -> None:
            nonlocal depth
            depth += 1
            if depth > max_depth:
                raise ReadError(limits.TOO_DEEP)
            append(tag)

        def start_with_defaults(name: str, attributes: list[str]) -> None:
            spend(default_sizes.get(name, 0))
            start(name, attributes)

        def start_top(name: str, attributes: list[str]) -> None:
            self._begin(start_with_defaults if default_sizes else start)
            start(name, attributes)

        def end(_: str) -> None:
            nonlocal depth
            depth -= 1
            append(None)
            if not depth:
                self._has_ended = True
                parser.DefaultHandlerExpand = lambda space: append(Verbatim(space))

        def external(context: str | None, base: str | None, system: str | None, public: str | None) -> int:
            if context is None:
                self._dtd.read_part(base, system, public)
            else:
                entity = self._dtd.external_entity(context)
                line = self._start.line + parser.CurrentLineNumber - 1
                self._references.append((len(self._events), entity, outer_depth + depth, line))
            return 1

        parser.StartElementHandler = start_top
        parser.EndElementHandler = end
        parser.CharacterDataHandler = append
        parser.ExternalEntityRefHandler = external

    def _begin(self, start: Callable[..., None]) -> None:
        parser, append = self._parser, self._events.append
        self._has_started = True
        prolog = self._feed.between(self._origin, self._origin + parser.CurrentByteIndex)
        if markup := prolog.decode().removeprefix("\ufeff"):
            append(Verbatim(markup))
        parser.StartElementHandler = start
        parser.CommentHandler = lambda comment: append(Verbatim(f"<!--{comment}-->"))
        parser.ProcessingInstructionHandler = lambda target, data: append(
            Verbatim(f"<?{target} {data}?>" if data else f"<?{target}?>")
        )

    def _parse(self, data: bytes, is_last: bool) -> None:
        try:
            self._parser.Parse(data, is_last)
        except ExpatError as error:
            place = self._start.plus(error.lineno, error.offset)
            position = self._origin + self._parser.ErrorByteIndex
            rest = self._feed.between(position, position + len(_BOM)) if self._has_ended else b""
            if rest not in (_BOM, b"\x1a") and not (rest.startswith(b"<") and error.code == _SECOND_ELEMENT):
                raise Malformed(cause_of(error), self._file, *place) from None
            self._reading.budget.earn(position - self._feed.position)
            self._feed.position, self.next_document = position, place
        new_names = islice(reversed(self._names), len(self._names) - self._checked_names)
        if max(map(len, filter(None, new_names)), default=0) > limits.MAX_NAME_LENGTH:
            raise ReadError(limits.NAME_TOO_LONG)
        self._checked_names = len(self._names)

    def _batches(self) -> Iterator[list[Event]]:
        events = self._events.copy()
        self._events.clear()
        if self._dtd.unknown:
            events = [self._reveal_unknown(event) for event in events]
        done = 0
        for index, entity, depth, line in self._references:
            if index > done:
                yield events[done:index]
            yield from self._entity_events(entity, depth, line)
            done = index
        self._references.clear()
        if done < len(events):
            yield events[done:] if done else events

    def _reveal_unknown(self, event: Event) -> Event:
        if isinstance(event, str):
            return _MARKED_NAME.sub(self._report_unknown, event)
        if isinstance(event, tuple):
            event[1][1::2] = [_MARKED_NAME.sub(self._report_unknown, value) for value in event[1][1::2]]
        return event

    def _report_unknown(self, marked: re.Match[str]) -> str:
        if marked[1] not in self._dtd.unknown:
            return marked[0]
        self._reading.notes.unknown_entity(marked[1], self._file, self._dtd.unknown[marked[1]])
        if missing := self._dtd.declared.missing:
            message = f"the DTD {missing[0]} was not found; --catalog can supply it"
            self._reading.notes.remark(message, self._file)
        return f"&{marked[1]};"

    def _entity_events(self, entity: ExternalEntity, depth: int, line: int) -> Iterator[list[Event]]:
        """An external entity has a parser of its own, so that it streams like any other file."""
        path = self._reading.locator.find(entity.public, entity.system, entity.base, entity=entity.name)
        if path is None:
            self._reading.budget.spend(len(entity.system) + 1_000)
            fault = "an entity's file was not found, and nothing is fetched"
            self._reading.notes.repair(fault, entity.system, "its reference is kept", self._file, line)
            yield [f"&{entity.name};"]
            return
        text = self._reading.open(path, self._within)
        # The wrapper makes a document of the content; it takes the place of the text declaration.
        declaration = "".join(_TEXT_DECLARATION.findall(text.head))
        wrapper = "<_" + "\n" * declaration.count("\n") + ">"
        head = wrapper + text.head.removeprefix(declaration)
        feed = Feed(chain([head], islice(text, 1, None), ["</_>"]))
        start = Place(1, 1 + len(declaration) - len(wrapper))
        parser = XmlParser(
            feed, text, self._reading, self._dtd.declared, start, (*self._within, path), depth - 1
        )
        batches = parser.events()
        held = next(batches)[1:]
        for batch in batches:
            if held:
                yield held
            held = batch
        if parser.next_document:
            raise Malformed("not well-formed XML: an end tag has no start tag", text.source.name)
        if held[:-1]:
            yield held[:-1]


_HANDLERS = (
    *("StartElementHandler", "EndElementHandler", "ExternalEntityRefHandler"),
    *("StartDoctypeDeclHandler", "EndDoctypeDeclHandler", "EntityDeclHandler", "AttlistDeclHandler"),
)
