"""Writes a stored document as SGML that parses to the same tree under the same DTD."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from sgmlstore.readers.markup import Event, Start, Verbatim
from sgmlstore.readers.sgml.dtd import DeclaredContent, Dtd

_RULES = re.compile(r'<\?sgmlstore cdata="([^"]*)" included="([^"]*)" mapped="([^"]*)" spaced="([^"]*)">')
_SHORT_REFERENCE_NOTE = re.compile(
    r'<\?sgmlstore map="([^"]*)" written="((?:[0-9a-f]{2})+)" length="(\d{1,9})">'
)
# Numeric references need no declaration. In SGML the line end is character 13.
_LINE_END = "&#13;"
_IN_TEXT = re.compile(r"[&<\r]|(?<![^\]])>")
_IN_ATTRIBUTE = re.compile(r'[&"\t\n\r]')


@dataclass(frozen=True, slots=True)
class WritingRules:
    """What export must know of the DTD. It is stored with each document, so that export needs no files."""

    cdata: frozenset[str]  # elements in which references are plain text
    included: frozenset[str]  # inclusions, for which SGML has other rules about line ends
    mapped: frozenset[str]  # elements that turn short references on
    spaced: frozenset[str]  # elements in which white space is not data, so that lines can be broken

    @classmethod
    def of(cls, dtd: Dtd) -> "WritingRules":
        elements = dtd.elements.values()
        raw = {
            each.name for each in elements if each.content in (DeclaredContent.CDATA, DeclaredContent.RCDATA)
        }
        return cls(
            frozenset(each.name for each in elements if each.content is DeclaredContent.CDATA),
            frozenset().union(*{each.inclusions for each in elements}),
            frozenset(name for name, used in dtd.used_maps.items() if used in dtd.maps) - raw,
            frozenset(each.name for each in elements if each.content is DeclaredContent.ELEMENTS),
        )

    @classmethod
    def parse(cls, event: Event) -> "WritingRules | None":
        match = _RULES.fullmatch(event.markup) if isinstance(event, Verbatim) else None
        return cls(*(frozenset(names.split()) for names in match.groups())) if match else None

    def markup(self) -> str:
        names = (" ".join(sorted(each)) for each in (self.cdata, self.included, self.mapped, self.spaced))
        return '<?sgmlstore cdata="{}" included="{}" mapped="{}" spaced="{}">'.format(*names)


def write_sgml(events: Iterable[Event]) -> Iterator[str]:
    """One document, with every tag written in full and its entities replaced."""
    rest = iter(events)
    first = next(rest)
    rules = WritingRules.parse(first)
    return _write_by_rules(rest, rules) if rules else _write_plainly(chain([first], rest))


def short_reference_note(map_name: str, written: str, text: str) -> str:
    """A note for export, before text that is allowed in its place only when written as a short reference."""
    return f'<?sgmlstore map="{map_name}" written="{written.encode().hex()}" length="{len(text)}">'


def escape_text(text: str) -> str:
    return _IN_TEXT.sub(_reference, text)


def _reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def _start_tag(tag: Start, line_end: str) -> str:
    name, attributes = tag
    values = (_IN_ATTRIBUTE.sub(_reference, value).replace("&#10;", line_end) for value in attributes[1::2])
    pairs = (f' {key}="{value}"' for key, value in zip(attributes[::2], values, strict=True))
    return f"<{name}{''.join(pairs)}>"


def _write_plainly(events: Iterable[Event]) -> Iterator[str]:
    """For a document that was read without a DTD, where all white space is data."""
    names = []
    for event in events:
        if isinstance(event, tuple):
            names.append(event[0])
            yield _start_tag(event, "&#10;")
        elif isinstance(event, str):
            yield escape_text(event)
        elif isinstance(event, Verbatim):
            yield event.markup
        elif event is None:
            yield f"</{names.pop()}>"
        else:
            names.pop()


def _write_by_rules(events: Iterable[Event], rules: WritingRules) -> Iterator[str]:
    # For each open element: its name, and whether a line end is sure to be data once it has ended.
    open_elements: list[tuple[str, bool]] = []
    line_has_data = False
    previous: Event = None
    for event, following in pairwise(chain(events, [None])):
        if isinstance(event, tuple):
            name = event[0]
            open_elements.append((name, line_has_data or name not in rules.included))
            line_has_data = False
            yield _start_tag(event, _LINE_END)
            if name in rules.mapped and following:
                yield "<!USEMAP #EMPTY>"
        elif isinstance(event, str) and (rule := _short_reference_in(previous)):
            written = bytes.fromhex(rule[2]).decode(errors="replace")
            yield f"<!USEMAP {rule[1]}>{written}<!USEMAP #EMPTY>{escape_text(event[int(rule[3]) :])}"
            line_has_data = True
        elif isinstance(event, str):
            text = event if open_elements[-1][0] in rules.cdata else escape_text(event)
            if event[0] == "\n" and isinstance(previous, tuple):
                yield "\n"  # the first line end in an element is not data
            elif event[0] == "\n" and not (line_has_data or isinstance(previous, str)):
                text = _LINE_END + text[1:]
            yield _with_last_line_end(text, following, rules) if text[-1] == "\n" else text
            line_has_data = True
        elif isinstance(event, Verbatim):
            yield "" if _short_reference_in(event) else event.markup + ("" if open_elements else "\n")
        else:
            name, line_has_data = open_elements.pop()
            yield (f"</{name}>" if event is None else "") + ("" if open_elements else "\n")
        is_after_tag = not isinstance(event, str | Verbatim) and following is not False
        if is_after_tag and open_elements and open_elements[-1][0] in rules.spaced:
            yield "\n"
        previous = event


def _short_reference_in(event: Event) -> re.Match[str] | None:
    return _SHORT_REFERENCE_NOTE.fullmatch(event.markup) if isinstance(event, Verbatim) else None


def _with_last_line_end(text: str, following: Event, rules: WritingRules) -> str:
    if following is None:
        return text + "\n"  # the last line end in an element is not data
    if isinstance(following, Verbatim) or (isinstance(following, tuple) and following[0] in rules.included):
        return text[:-1] + _LINE_END
    return text
