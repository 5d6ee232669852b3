"""XInclude: the events of a document, with what its include elements name in their place."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.encoding import Text
from sgmlstore.readers.events import BATCH_CHARACTERS, BATCH_EVENTS, Event, Start, Verbatim
from sgmlstore.readers.xml.input import Reading
from sgmlstore.readers.xml.splitting import documents_of
from sgmlstore.readers.xml.xpointer import Scope, expanded_name, scope_within, select, with_scope

_NAMESPACES = ("http://www.w3.org/2001/XInclude", "http://www.w3.org/2003/XInclude")
_INCLUDE = {f"{{{namespace}}}include" for namespace in _NAMESPACES}
_FALLBACK = {f"{{{namespace}}}fallback" for namespace in _NAMESPACES}
_CONTROL_CHARACTERS = dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {9, 10, 13}, "\ufffd")


class Includer:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading

    def resolve(self, batches: Iterable[list[Event]], text: Text) -> Iterator[list[Event]]:
        batch: list[Event] = []
        depth = tops = size = 0
        for event in self._resolved(chain.from_iterable(batches), text, {}, ()):
            if isinstance(event, tuple):
                tops += not depth
                depth += 1
                if depth > limits.MAX_DEPTH:
                    raise ReadError(limits.TOO_DEEP, text.source.name)
            elif event is None:
                depth -= 1
            elif isinstance(event, str):
                size += len(event)
                tops += 0 if depth else 2
            batch.append(event)
            if tops > 1:
                break
            if len(batch) >= BATCH_EVENTS or size > BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        if tops != 1:
            raise ReadError("an include at the top must give exactly one element", text.source.name)
        if batch:
            yield batch

    def _resolved(
        self, events: Iterator[Event], text: Text, scope: Scope, within: tuple[Path, ...], level: int = 0
    ) -> Iterator[Event]:
        if level > limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP, text.source.name)
        scopes = [scope]
        for event in events:
            if isinstance(event, tuple):
                inner = scope_within(event, scopes[-1])
                if event[0].endswith("include") and expanded_name(event[0], inner) in _INCLUDE:
                    fallback = _fallback(events, inner)
                    included = self._included(event, inner, fallback, text, within, level + 1)
                    yield from _without_default_namespace(included) if scopes[-1].get("xmlns") else included
                    continue
                scopes.append(inner)
            elif event is None:
                scopes.pop()
            yield event

    def _included(
        self,
        include: Start,
        scope: Scope,
        fallback: list[Event] | None,
        text: Text,
        within: tuple[Path, ...],
        level: int,
    ) -> Iterator[Event]:
        file = text.source.name
        attributes = dict(zip(include[1][::2], include[1][1::2], strict=True))
        href, pointer = attributes.get("href") or "", attributes.get("xpointer")
        is_text = attributes.get("parse", "xml") != "xml"
        try:
            path = self._reading.locator.find(None, href, text.source.folder) if href else text.source.path
            # Text and a part of a file may come from the file itself; a loop ends at the limit on nesting.
            loop = () if is_text or pointer else within
            target = path and self._reading.open(path, loop, attributes.get("encoding") if is_text else None)
            found = self._content(target, is_text, pointer) if target else None
        except ReadError as error:
            raise error.placed(file) from None
        if href and path and (is_text or pointer):
            self._reading.findings.excerpted.add(str(path))
        if path and target and found is not None:
            yield from self._resolved(found, target, {}, (*within, path), level)
        elif fallback is not None:
            yield from self._resolved(iter(fallback), text, scope, within, level)
        else:
            what = f"{pointer} in {href or 'this file'}" if target else href
            raise ReadError(f"the include of {what} finds nothing, and has no fallback", file)

    def _content(self, target: Text, is_text: bool, pointer: str | None) -> Iterator[Event] | None:
        if is_text:
            return (chunk.translate(_CONTROL_CHARACTERS) for chunk in target if chunk)
        batches = chain.from_iterable(documents_of(target, self._reading))
        events = _top_elements(chain.from_iterable(batches))
        if pointer is None:
            return events
        selected = select(list(events), pointer, self._reading.budget)
        return iter(selected) if selected else None


def _top_elements(events: Iterable[Event]) -> Iterator[Event]:
    """The events without the prolog, which cannot stand inside another document."""
    depth = 0
    for event in events:
        depth += isinstance(event, tuple) - (event is None)
        if depth or not isinstance(event, Verbatim):
            yield event


def _fallback(events: Iterator[Event], scope: Scope) -> list[Event] | None:
    """Read to the end of an include element, and give the content of its fallback."""
    content: list[Event] | None = None
    depth, is_inside = 1, False
    for event in events:
        depth += isinstance(event, tuple) - (event is None)
        if not depth:
            break
        if depth == 2 and isinstance(event, tuple):
            inner = scope_within(event, scope)
            if is_inside := expanded_name(event[0], inner) in _FALLBACK:
                content, declared = [], inner
        elif is_inside and content is not None and depth > 1:
            content.append(with_scope(event, declared) if depth == 3 and isinstance(event, tuple) else event)
    return content


def _without_default_namespace(events: Iterable[Event]) -> Iterator[Event]:
    """Elements that were in no namespace must not fall into that of their new parent."""
    depth = 0
    for event in events:
        is_top = not depth
        depth += isinstance(event, tuple) - (event is None)
        yield with_scope(event, {"xmlns": ""}) if is_top and isinstance(event, tuple) else event
