"""Start and end tags in all their short forms, and the attributes that the DTD adds."""

import re
from typing import NamedTuple

from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import start_tag
from sgmlstore.readers.sgml.dtd import ALL_ELEMENTS, Attribute, DeclaredContent, Dtd
from sgmlstore.readers.sgml.inputs import Input, Inputs
from sgmlstore.readers.sgml.references import References, check_name, name_patterns

MAX_ATTRIBUTES = 1_000
_CACHED = 20_000
_LONGEST_CACHED = 300


class StartTag(NamedTuple):
    markup: str  # normalised
    name: str
    is_empty: bool


class _Definitions(NamedTuple):
    by_name: dict[str, Attribute]
    by_choice: dict[str, Attribute]
    implicit: list[Attribute]  # those that matter when a tag leaves them out


class TagReader:
    """Reads tags, and completes their attributes from the DTD."""

    def __init__(self, dtd: Dtd, inputs: Inputs, references: References) -> None:
        self._dtd = dtd
        self._inputs = inputs
        self._references = references
        self._definitions: dict[str, _Definitions] = {}
        self._current: dict[Attribute, str] = {}
        # For the fast path: valid start tags that mean the same everywhere, by what is between < and >.
        self.known: dict[str, StartTag] = {}

        self.name_start = name_patterns(dtd.elements)[0]
        rest = name_patterns({*dtd.elements}.union(*dtd.attributes.values()))[1]
        name = rf"[\w:{rest}]+"
        # An unquoted value should be a name; one that goes on with other characters runs to a space or >.
        value = rf"""(?:"([^"]*)"?|'([^']*)'?|([\w{rest}]+(?![^\s/<>"'])|[^\s>]*))"""
        attribute = rf"\s*({name})(?:\s*(=)\s*{value})?"
        self._attribute = re.compile(attribute)
        self._start_tag = re.compile(
            rf"<({name})(?P<attributes>(?:{attribute}){{0,{MAX_ATTRIBUTES + 1}}})\s*(?P<close>/?>|/|)"
        )
        self._end_tag = re.compile(rf"</({name})\s*(>?)")

    def read_start(self, source: Input) -> tuple[StartTag, str]:
        """The tag, and how it is closed: by `>`, `/`, `/>` or nothing."""
        match = source.peek(self._start_tag)
        assert match, "the scanner has seen the start of a name"
        name, close = self._dtd.syntax.name(check_name(match[1])), match["close"]
        repairs, budget = self._inputs.repairs, self._inputs.budget
        repairs_before = repairs.count
        written = self._attribute.findall(match["attributes"])
        if len(written) > MAX_ATTRIBUTES:
            raise ReadError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")
        end = match.end()
        if close == "/>" and not self._dtd.syntax.xml_empty_tags:
            close, end = "/", end - 1
        elif not close and end == len(source.text):
            raise ReadError(f"the start tag of {name} is never closed")
        elif not close and source.text[end] != "<":
            # What cannot be part of the tag is left to be read as text, so that none is lost.
            repairs.add("a stray character in a start tag", f"<{name}", "the tag ends there")
        tag, is_constant = self._complete(name, written)
        source.position = end
        size = len(tag.markup)
        budget.spend(size)
        if close == ">" and is_constant and repairs.count == repairs_before:
            self._cache(match[0][1:-1], tag, size)
        return tag, close

    def read_end(self, source: Input) -> tuple[str, str]:
        """The element's name, and the name as it is written."""
        match = source.take(self._end_tag)
        assert match, "the scanner has seen the start of a name"
        if not match[2] and not source.text.startswith("<", source.position):
            self._inputs.repairs.add("a stray character in an end tag", f"</{match[1]}", "the tag ends there")
        return self._dtd.syntax.name(check_name(match[1])), match[1]

    def implied(self, name: str) -> StartTag:
        tag = self._complete(name, [])[0]
        self._inputs.budget.spend(len(tag.markup))
        return tag

    def _cache(self, written: str, tag: StartTag, size: int) -> None:
        # A tag that defaults make much longer is read each time, so that the expansion budget counts it.
        if len(written) <= _LONGEST_CACHED and size <= 2 * len(written) + 80:
            if len(self.known) >= _CACHED:
                self.known.clear()
            self.known[written] = tag

    def _complete(self, name: str, written: list[tuple[str, ...]]) -> tuple[StartTag, bool]:
        element, repairs = self._dtd.element(name), self._inputs.repairs
        if not element.declared and not self._dtd.missing:
            repairs.add("an undeclared element", name, "kept")
        definitions = self._definitions_of(name)
        values: dict[str, str] = {}
        for parts in written:
            key, value = self._specified(parts, name, definitions, element.declared)
            if key in values:
                repairs.add("a repeated attribute", f"{name}/@{key}", "the first is kept")
            values.setdefault(key, value)
        is_empty, is_constant = element.content is DeclaredContent.EMPTY, True
        for attribute in definitions.implicit:
            key, default = attribute.name, attribute.default
            if attribute.keyword == "#CURRENT":
                is_constant = False
                if key in values:
                    self._current[attribute] = values[key]
                default = self._current.get(attribute)
            if attribute.keyword == "#CONREF":
                is_empty = is_empty or key in values
            elif default is not None:
                values.setdefault(key, default)
            elif key not in values:
                repairs.add("a required attribute is missing", f"{name}/@{key}", "left out")
        markup = start_tag(name, [part for pair in values.items() for part in pair])
        return StartTag(markup, name, is_empty), is_constant

    def _specified(
        self, parts: tuple[str, ...], element: str, definitions: _Definitions, checked: bool
    ) -> tuple[str, str]:
        written, equals, in_quotes, in_apostrophes, bare = parts
        fold = self._dtd.syntax.name
        key = fold(check_name(written))
        if equals:
            attribute = definitions.by_name.get(key)
            value = bare or self._references.attribute_value(in_quotes or in_apostrophes)
        else:
            attribute, value = definitions.by_choice.get(key), written
        if attribute is None:
            if checked:
                self._inputs.repairs.add("an undeclared attribute", f"{element}/@{key}", "kept")
            return key, value
        if not attribute.is_cdata:
            value = " ".join(filter(None, value.split(" ")))
        if checked and attribute.choices and fold(value) not in attribute.choices:
            self._inputs.repairs.add(
                "a value that the DTD does not list", f"{element}/@{key}={value}", "kept"
            )
        return attribute.name, value

    def _definitions_of(self, name: str) -> _Definitions:
        key = name if name in self._dtd.attributes else ALL_ELEMENTS
        if key not in self._definitions:
            by_name = self._dtd.attributes.get(ALL_ELEMENTS, {}) | self._dtd.attributes.get(key, {})
            by_choice = {choice: each for each in reversed(by_name.values()) for choice in each.choices}
            implicit = [each for each in by_name.values() if each.keyword != "#IMPLIED"]
            if len(implicit) > MAX_ATTRIBUTES:
                raise ReadError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")
            self._definitions[key] = _Definitions(by_name, by_choice, implicit)
        return self._definitions[key]
