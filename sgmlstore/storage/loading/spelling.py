"""Stretches to pages: each event spelt out as a piece of markup in the document's own syntax."""

from collections.abc import Iterator

import numpy as np

from sgmlstore.readers.events import XML_SYNTAXES, Syntax
from sgmlstore.storage.loading.columns import Array, Columns, lengths, objects, offsets, run_starts
from sgmlstore.storage.loading.html_rules import HtmlRules
from sgmlstore.storage.loading.outline import Outline
from sgmlstore.storage.loading.stretch import END, OMITTED_END, RAW_TEXT, START, VERBATIM
from sgmlstore.storage.loading.values import Attributes
from sgmlstore.storage.pages import NamespaceChange, escape_attribute, escape_text, pack_page

PAGE_CHARACTERS = 12_000


class Speller:
    """Makes the pages of one stretch after another."""

    def __init__(self, syntax: Syntax, names: list[str]) -> None:
        self._syntax, self._names = syntax, names
        self._in_force: dict[str, str] = {}
        self._most_in_force = 0  # characters, anywhere in the stretch
        # For each open element that declares namespaces: its id, and what they were before it.
        self._shadowed: list[tuple[int, list[tuple[str, str | None]]]] = []

    def pages(self, outline: Outline, attributes: Attributes, html: HtmlRules | None) -> Columns:
        """Page rows without their documents. No page reaches past a document's end or the stretch's."""
        stretch = outline.stretch
        kinds, pieces = stretch.kinds.copy(), self._pieces(outline, attributes)
        if html and self._syntax == "html":
            raw = html.raw_texts()
            kinds[raw], pieces[raw] = RAW_TEXT, stretch.events[raw]
            pieces[html.starts_that_eat_a_newline()] += "\n"
            pieces[html.unspellable_ends()] = ""
        letters, spelt = kinds.tobytes().decode(), pieces.tolist()
        changes = list(self._namespace_changes(outline, attributes))[::-1]
        # Every page repeats what is in force, which must not come to outweigh its pieces.
        size = max(PAGE_CHARACTERS, self._most_in_force)
        stops = _page_stops(lengths(spelt) + 1, stretch.document_stops, size)
        contents, start = [], 0
        for stop in stops.tolist():
            namespaces = self._namespaces_of_page(changes, start, stop)
            contents.append(pack_page(namespaces, letters[start:stop], spelt[start:stop]))
            start = stop
        return Columns(id=stops - 1 + outline.first_id, content=objects(contents))

    def _pieces(self, outline: Outline, attributes: Attributes) -> Array:
        stretch, names = outline.stretch, outline.elements["name"]
        pieces = np.empty(stretch.size, object)
        pieces[stretch.ends] = self._spelt("</", ">", names[outline.ended])
        pieces[stretch.kinds == OMITTED_END] = ""
        closers = np.full(len(stretch.starts), ">", object)
        if self._syntax in XML_SYNTAXES:
            is_empty = np.isin(stretch.kinds[stretch.starts + 1], (END, OMITTED_END))
            closers[is_empty] = ""
            pieces[stretch.starts[is_empty] + 1] = "/>"
        pieces[stretch.starts] = self._start_tags(names[outline.new], closers, attributes)
        texts = "\0".join(stretch.events[stretch.texts].tolist())
        pieces[stretch.texts] = _parts(escape_text(texts), len(stretch.texts))
        is_verbatim = stretch.kinds == VERBATIM
        pieces[is_verbatim] = objects([event.markup for event in stretch.events[is_verbatim]])
        return pieces

    def _start_tags(self, names: Array, closers: Array, attributes: Attributes) -> Array:
        is_bare = (attributes.counts == 0) & (closers == ">")
        tags = np.empty(len(names), object)
        tags[is_bare] = self._spelt("<", ">", names[is_bare])
        # The others are laid out in one row of parts: a tag's name, three for each attribute, its closer.
        bounds = offsets(3 * attributes.counts[~is_bare] + 3)
        parts = np.full(bounds[-1], '"', object)
        is_attribute = np.ones(len(parts), bool)
        opening, closing, parting = bounds[:-1], bounds[1:] - 2, bounds[1:] - 1
        is_attribute[opening] = is_attribute[closing] = is_attribute[parting] = False
        parts[opening] = self._spelt("<", "", names[~is_bare])
        parts[closing], parts[parting] = closers[~is_bare], "\0"
        values = _parts(escape_attribute("\0".join(attributes.values), self._syntax), len(attributes.values))
        places = np.flatnonzero(is_attribute)
        parts[places[0::3]] = self._spelt(" ", '="', attributes.names)
        parts[places[1::3]] = values[attributes.value_numbers]
        tags[~is_bare] = _parts("".join(parts[:-1].tolist()), len(opening))
        return tags

    def _spelt(self, before: str, after: str, names: Array) -> Array:
        spellings = np.empty(len(self._names), object)
        for name in np.flatnonzero(np.bincount(names)).tolist():
            spellings[name] = before + self._names[name] + after
        return spellings[names]

    def _namespace_changes(self, outline: Outline, attributes: Attributes) -> Iterator[NamespaceChange]:
        """The changes in the stretch, in order, each at the place of the tag after which it holds."""
        stretch, ids = outline.stretch, outline.elements["id"]
        used = np.flatnonzero(np.bincount(attributes.names)).tolist()
        xmlns = [name for name in used if self._names[name].partition(":")[0] == "xmlns"]
        chosen = np.isin(attributes.names, xmlns)
        declared: dict[int, list[tuple[str, str]]] = {}
        for element, name, value in zip(
            ids[attributes.owners[chosen]].tolist(),
            attributes.names[chosen].tolist(),
            attributes.value_numbers[chosen].tolist(),
            strict=True,
        ):
            declared.setdefault(element, []).append((self._names[name], attributes.values[value]))
        closing = np.isin(ids[outline.ended], [*declared, *(element for element, _ in self._shadowed)])
        places = [element - outline.first_id for element in declared] + stretch.ends[closing].tolist()
        now: dict[str, str | None] = dict(self._in_force)
        self._most_in_force = size = sum(map(_declaration_size, now, now.values()))
        for place in sorted(places):
            changed: list[tuple[str, str | None]]
            if stretch.kinds[place] == START:
                changed = [*declared[place + outline.first_id]]
                self._shadowed.append(
                    (place + outline.first_id, [(name, now.get(name)) for name, _ in changed])
                )
            else:
                changed = self._shadowed.pop()[1]
            for name, value in changed:
                if now.get(name) != value:
                    size += _declaration_size(name, value) - _declaration_size(name, now.get(name))
                    self._most_in_force = max(self._most_in_force, size)
                    now[name] = value
                    yield place, name, value

    def _namespaces_of_page(
        self, changes: list[NamespaceChange], start: int, stop: int
    ) -> list[NamespaceChange]:
        """Takes the page's changes from the end of the list."""
        listed: list[NamespaceChange] = [(0, name, value) for name, value in self._in_force.items()]
        while changes and changes[-1][0] < stop:
            place, name, value = changes.pop()
            if place + 1 < stop:
                listed.append((place + 1 - start, name, value))
            if value is None:
                del self._in_force[name]
            else:
                self._in_force[name] = value
        return listed


def _declaration_size(name: str, value: str | None) -> int:
    return 0 if value is None else len(name) + len(value)


def _parts(joined: str, count: int) -> Array:
    return objects(joined.split("\0") if count else [])


def _page_stops(sizes: Array, document_stops: Array, page_size: int) -> Array:
    """The place after each page's last piece. Pages are measured from the start of their document."""
    starts = offsets(sizes)
    document_starts = np.concatenate(([0], document_stops))
    origins = np.repeat(starts[document_starts], np.diff(document_starts, append=len(sizes)))
    is_first = run_starts((starts[:-1] - origins) // page_size) | run_starts(origins)
    return np.flatnonzero(np.append(is_first, True))[1:]
