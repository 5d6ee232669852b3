"""XInclude: a document with what its include elements name in their place."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.text import Text
from sgmlstore.readers.markup import (
    CHUNK_BYTES,
    Event,
    Start,
    Verbatim,
    escape_text,
    events_of,
    start_tag,
    verbatim,
)
from sgmlstore.readers.xml.context import XmlContext
from sgmlstore.readers.xml.splitting import documents_of
from sgmlstore.readers.xml.xpointer import Namespaces, expanded_name, scope_within, select, with_scope

_NAMESPACES = ("http://www.w3.org/2001/XInclude", "http://www.w3.org/2003/XInclude")
_INCLUDE = {f"{{{namespace}}}include" for namespace in _NAMESPACES}
_FALLBACK = {f"{{{namespace}}}fallback" for namespace in _NAMESPACES}
_CONTROL_CHARACTERS = dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {9, 10, 13}, "\ufffd")


class Includer:
    def __init__(self, context: XmlContext) -> None:
        self._context = context

    def resolve(self, pieces: Iterable[bytes], text: Text) -> Iterator[bytes]:
        tokens: list[str] = []
        names: list[str] = []
        tops = size = 0
        for previous, event in pairwise(chain([None], self._resolved(_events(pieces), text, {}, ()))):
            if isinstance(event, tuple):
                tops += not names
                names.append(event[0])
                tokens.append(start_tag(*event))
                if len(names) > limits.MAX_DEPTH:
                    raise ReadError(limits.TOO_DEEP, text.source.name)
            elif isinstance(event, str):
                tops += 0 if names else 2
                tokens.append(escape_text(event))
            elif isinstance(event, Verbatim):
                tokens.append(verbatim(event.markup))
            elif isinstance(previous, tuple):
                tokens[-1] = tokens[-1][:-1] + "/>"
                names.pop()
            else:
                tokens.append(f"</{names.pop()}>")
            size += len(tokens[-1])
            if tops > 1:
                break
            if size >= CHUNK_BYTES and tops and not isinstance(event, tuple):
                yield "".join(tokens).encode()
                tokens, size = [], 0
        if tops != 1:
            raise ReadError("an include at the top must give exactly one element", text.source.name)
        yield "".join(tokens).encode()

    def _resolved(
        self, events: Iterator[Event], text: Text, scope: Namespaces, within: tuple[Path, ...], level: int = 0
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
        scope: Namespaces,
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
            path = self._context.locator.find(None, href, text.source.folder) if href else text.source.path
            # Text and a part of a file may come from the file itself; a loop ends at the limit on nesting.
            loop = () if is_text or pointer else within
            target = path and self._context.open(path, loop, attributes.get("encoding") if is_text else None)
            found = self._content(target, is_text, pointer) if target else None
        except ReadError as error:
            raise error.placed(file) from None
        if href and path and (is_text or pointer):
            self._context.findings.excerpted.add(str(path))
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
        events = _top_elements(_events(chain.from_iterable(documents_of(target, self._context))))
        if pointer is None:
            return events
        selected = select(list(events), pointer, self._context.budget)
        return iter(selected) if selected else None


def _events(pieces: Iterable[bytes]) -> Iterator[Event]:
    return chain.from_iterable(events_of(piece.decode()) for piece in pieces)


def _top_elements(events: Iterable[Event]) -> Iterator[Event]:
    """The events without the prolog, which cannot stand inside another document."""
    depth = 0
    for event in events:
        depth += isinstance(event, tuple) - (event is None)
        if depth or not isinstance(event, Verbatim):
            yield event


def _fallback(events: Iterator[Event], scope: Namespaces) -> list[Event] | None:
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
