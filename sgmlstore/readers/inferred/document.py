"""SGML without a DTD. Where an end tag is missing, the file's own evidence says where the element ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.decoding.text import Text
from sgmlstore.readers.entities import entity_text
from sgmlstore.readers.inferred.evidence import NameUsage, TagEvidence
from sgmlstore.readers.inferred.tokens import ATTRIBUTE, EMPTY, END, LITERAL, OTHER, START, Token, tokens
from sgmlstore.readers.markup import (
    CASELESS_WITHOUT_DTD,
    CHUNK_BYTES,
    MarkupChunk,
    escape_text,
    start_tag,
    verbatim,
)
from sgmlstore.readers.options import Findings, ReadOptions
from sgmlstore.readers.repairs import NUL, Repairs

_REFERENCE = re.compile(r"&(?:#0*([0-9]{1,7})(?![0-9]);?|#[xX]0*([0-9a-fA-F]{1,6});|([A-Za-z][\w.-]{0,99});)")
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ONE_WORD_LINE = re.compile(r"[ \t]*+\S++(?<!:)(?=[ \t]*\n)")
_ON_A_LATER_LINE = re.compile(r"[ \t]*\n")


class Ending(Enum):
    TAG = "at its end tag"
    SIBLING = "at the next start tag of its name or of one that follows it elsewhere, or with its parent"
    FIELD = "at the next tag that is not part of its text"


@dataclass(slots=True)
class _Open:
    usage: NameUsage
    ending: Ending
    has_text: bool = False


def read_inferred(text: Text, options: ReadOptions, findings: Findings) -> Iterator[MarkupChunk]:
    file = text.source.name
    evidence, repairs = TagEvidence(tokens(text, file), file), Repairs(options.strict)
    evidence.check_complete()
    for pieces, is_last in _Builder(evidence, repairs, file).batches(tokens(text, file)):
        yield MarkupChunk("sgml", "".join(pieces).encode(), is_last, CASELESS_WITHOUT_DTD)
    findings.notes += repairs.summary()


class _Builder:
    """The second pass. Every element gets an end tag, so that its export needs no inference."""

    def __init__(self, evidence: TagEvidence, repairs: Repairs, file: str) -> None:
        self._evidence = evidence
        self._repairs = repairs
        self._file = file
        self._pieces: list[str] = []
        self._open: list[_Open] = []
        self._has_element = self._has_unknown = False
        self._finished: list[list[str]] = []
        self._line = 1

    def batches(self, tokens: Iterator[Token]) -> Iterator[tuple[list[str], bool]]:
        """Lists of normalised tokens, each with whether it is the last of its document."""
        usage_of, is_closed = self._evidence.usage_of, self._evidence.is_closed
        number = size = 0
        for kind, name, markup, text, self._line in tokens:
            size += len(markup) + len(text)
            if "\0" in text or "\0" in markup:
                self._repairs.add(*NUL, (self._file, self._line + (markup + text).split("\0")[0].count("\n")))
                markup, text = markup.replace("\0", "\ufffd"), text.replace("\0", "\ufffd")
            if kind in (START, EMPTY):
                usage = usage_of(name)
                if number == len(is_closed) or usage is None:
                    raise ReadError("the file changed while it was being read", self._file)
                if not is_closed[number] and usage.is_prose:
                    text = markup + text
                else:
                    text = self._start(usage, markup, bool(is_closed[number]), text, kind == EMPTY)
                number += 1
            elif kind == END:
                self._end(name, markup)
            elif kind == OTHER or (kind == LITERAL and not self._open):
                if markup[:9].upper() == "<!DOCTYPE" and not self._open:
                    self._finish_document()
                self._pieces.append(verbatim(markup))
            elif kind == LITERAL:
                text = markup[len("<![CDATA[") : -len("]]>")].replace("&", "&amp;") + text
            else:
                text = markup + text
            if text:
                self._text(text)
            if self._finished:
                yield self._finished.pop(), True
                size = len(text)
            if size > CHUNK_BYTES:
                yield self._pieces, False
                self._pieces, size = [], 0
        if not self._has_element:
            raise ReadError("the file holds no element; it is not SGML, XML or HTML", self._file)
        self._close_from(0)
        yield self._pieces, True

    def _start(self, usage: NameUsage, markup: str, is_closed: bool, text: str, is_empty: bool) -> str:
        """Opens an element, and returns what is left of the text after its tag."""
        stack = self._open
        if stack and stack[-1].ending is not Ending.TAG:
            self._end_implied_by(usage, is_closed)
        if not stack:
            self._finish_document()
        self._has_element = True
        if len(stack) >= limits.MAX_DEPTH:
            raise ReadError(limits.TOO_DEEP, self._file, self._line)
        attributes = self._attributes(markup) if len(markup) > len(usage.name) + 2 else ()
        self._pieces.append(start_tag(usage.name, attributes) if attributes else usage.start_tag)
        if is_empty:
            self._pieces.append(usage.end_tag)
        elif is_closed:
            stack.append(_Open(usage, Ending.TAG))
        else:
            return self._start_unclosed(usage, text)
        return text

    def _finish_document(self) -> None:
        if self._has_element:
            self._finished.append(self._pieces)
            self._pieces, self._has_element = [], False

    def _start_unclosed(self, usage: NameUsage, text: str) -> str:
        stack = self._open
        if usage.has_children:
            self._repair("no end tag where the file has one elsewhere", usage.name, "inferred")
        elif not stack and self._evidence.lacks_end_tags:
            self._repair("no end tag at all, so the file may be cut short", usage.name, "ended with it")
        elif not usage.is_record:
            return self._start_field(usage, text)
        stack.append(_Open(usage, Ending.SIBLING))
        return text

    def _start_field(self, usage: NameUsage, text: str) -> str:
        """Opens an element that has no end tag and no children, and closes it at once if it has no value."""
        amid_text = bool(self._open) and self._open[-1].has_text
        is_mostly_bare = usage.with_text * 2 <= usage.starts
        starts_later = not text or text.isspace() or _ON_A_LATER_LINE.match(text)
        if _is_break(usage) or (starts_later and (amid_text or is_mostly_bare)):
            self._pieces.append(usage.end_tag)
            return text
        # In its parent's running text, `<STAMP>20100406` on a line of its own holds only that line.
        if amid_text and not usage.ends and (value := _ONE_WORD_LINE.match(text)):
            self._pieces += escape_text(self._resolve(value[0])), usage.end_tag
            return text[value.end() :]
        self._open.append(_Open(usage, Ending.FIELD))
        return text

    def _end_implied_by(self, usage: NameUsage, is_closed: bool) -> None:
        """Closes the open elements without end tags that this start tag ends."""
        stack = self._open
        if stack[-1].ending is Ending.FIELD and not (usage.is_inline if is_closed else _is_break(usage)):
            self._close_from(len(stack) - 1)
        for index in range(len(stack) - 1, -1, -1):
            if stack[index].ending is Ending.TAG:
                return
            if stack[index].usage is usage or usage in stack[index].usage.followers:
                self._close_from(index)
                return

    def _end(self, name: str, markup: str) -> None:
        """The first pass paired the tags, so an end tag belongs to the innermost element that has one."""
        stack = self._open
        index = len(stack) - 1
        while index >= 0 and stack[index].ending is not Ending.TAG:
            index -= 1
        if index >= 0 and (not name or stack[index].usage is self._evidence.usage_of(name)):
            self._close_from(index)
        else:
            self._repair("an end tag of no open element", markup, "left out")

    def _close_from(self, index: int) -> None:
        pieces, stack = self._pieces, self._open
        while len(stack) > index:
            element = stack.pop()
            # The line break after a field's value belongs to the layout of its parent.
            if element.ending is Ending.FIELD and stack and pieces and pieces[-1][-1] in " \t\n":
                last = pieces[-1]
                value = last.rstrip(" \t\n")
                pieces[-1:] = value + element.usage.end_tag, last[len(value) :]
            else:
                pieces.append(element.usage.end_tag)

    def _text(self, text: str) -> None:
        if self._open:
            self._pieces.append(escape_text(self._resolve(text)))
            self._open[-1].has_text |= not text.isspace()
            return
        self._pieces.append(verbatim(text))
        if self._has_element and text.strip("\ufeff \t\n\f"):
            message = "text stands outside every element; it is kept for export, but queries do not see it"
            self._repairs.remark(message, f"{self._file}:{self._line}")

    def _attributes(self, markup: str) -> list[str]:
        attributes: dict[str, str] = {}
        for name, value in ATTRIBUTE.findall(markup, 0, len(markup) - (2 if markup[-2] == "/" else 1)):
            if len(name) > limits.MAX_NAME_LENGTH:
                raise ReadError(limits.NAME_TOO_LONG, self._file, self._line)
            if name in attributes:
                self._repair("a repeated attribute", name, "left out")
            elif value.startswith(("'", '"')):
                attributes[name] = self._resolve(value[1:-1].replace("\n", " ").replace("\t", " "))
            else:
                attributes[name] = self._resolve(value)
        return [part for pair in attributes.items() for part in pair]

    def _repair(self, fault: str, subject: str, remedy: str) -> None:
        self._repairs.add(fault, subject, remedy, (self._file, self._line))

    def _resolve(self, text: str) -> str:
        if "&" not in text:
            return text
        text = _SURROGATE_PAIR.sub(self._joined, _REFERENCE.sub(self._replacement, text))
        return _SURROGATE.sub(lambda half: self._kept_as_text(f"&#{ord(half[0])};"), text)

    def _joined(self, pair: re.Match[str]) -> str:
        character = pair[0].encode("utf-16", "surrogatepass").decode("utf-16")
        self._repair("a character written as two surrogates", f"U+{ord(character):X}", "joined")
        return character

    def _kept_as_text(self, reference: str) -> str:
        self._repair("a reference to no character", reference, "kept as text")
        return reference

    def _replacement(self, reference: re.Match[str]) -> str:
        decimal, hexadecimal, name = reference.groups()
        if name:
            if known := entity_text(name):
                return known
            # Only the first is reported with its line, and counting lines for each would take quadratic time.
            lines = 0 if self._has_unknown else reference.string.count("\n", 0, reference.start())
            self._has_unknown = True
            self._repairs.add_unknown_entity(name, (self._file, self._line + lines))
            return reference[0]
        code = int(decimal) if decimal else int(hexadecimal, 16)
        if 0x80 <= code < 0xA0:  # control characters in Unicode, but always meant as Windows punctuation
            return bytes([code]).decode("cp1252", "ignore") or chr(code)
        return chr(code) if 0 < code <= 0x10FFFF else self._kept_as_text(reference[0])


def _is_break(usage: NameUsage) -> bool:
    """Whether it stands amid text and never ends, like `<BR>`."""
    return usage.interrupts_text and not usage.ends
