"""What a file without a DTD shows about its own elements: the first of two passes over it."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.inferred.tokens import (
    ATTRIBUTE,
    CUT_SHORT,
    EMPTY,
    END,
    LITERAL,
    OTHER,
    START,
    Token,
    tokens,
)
from sgmlstore.readers.markup import end_tag, start_tag

_MAX_NAMES = 100_000
_MAX_WAITING = 100_000
_MAX_FOLLOWERS = 50
# In `</title><section><title>`, the section is not an empty element between two titles.
_HEADING = re.compile(r"title|ti|head(?:ing)?|h\d?|name|label", re.IGNORECASE)
_FILE_ATTRIBUTES = {"src", "file", "fileref", "entityref"}
_DATA_ENTITY = re.compile(r"<!ENTITY\s++(\S++)[^<>]*?\sNDATA\s", re.IGNORECASE)


@dataclass(eq=False)
class NameUsage:
    """How the file uses one name, whatever its case."""

    name: str  # as written; in lower case if the file writes it in several ways
    starts: int = 0
    latest: int = 0  # the number of its latest start tag
    ends: int = 0
    with_text: int = 0  # start tags that text follows
    with_loose_words: int = 0  # start tags such as `<b and c>`
    with_attributes: int = 0
    holding_nothing: int = 0  # start tags that can have no content, or that stand for a file such as an image
    between_namesakes: int = 0  # start tags such as that in `</p><hr><p>`
    has_children: bool = False  # where it has an end tag
    is_inline: bool = False  # it has an end tag, and text on both sides
    interrupts_text: bool = False  # it has no end tag, and stands within a line of its parent's text
    repeats: bool = False  # it has no end tag, more than once in one parent
    opens_parent: bool = False  # it has no end tag, and is the first child of its parent
    first_child: "NameUsage | None" = None
    first_child_varies: bool = False
    followers: set["NameUsage"] = field(default_factory=set)  # what starts right after its end tag

    @cached_property
    def start_tag(self) -> str:
        return start_tag(self.name)

    @cached_property
    def end_tag(self) -> str:
        return end_tag(self.name)

    @property
    def is_prose(self) -> bool:
        """Whether it only looks like a tag, as in `a <b and c> d`."""
        return not self.ends and self.with_loose_words == self.starts

    @property
    def is_record(self) -> bool:
        """Whether it never has an end tag, yet always begins a run of the same fields, like a table's row."""
        if self.ends or self.with_text or not self.repeats or self.first_child_varies:
            return False
        return self.first_child not in (None, self) and (self.opens_parent or self._begins_with_field)

    @property
    def is_empty(self) -> bool:
        """Whether the file shows that the element has no content and no end tag, like HTML's `br`."""
        if self.ends or self.interrupts_text:
            return not self.ends
        if self.with_text or not self.holding_nothing:
            return not self.with_text and self.between_namesakes == self.starts
        # Repeated cells or items, of which one happens to hold nothing, must not pass for empty elements.
        return self.starts <= max(self.holding_nothing, self.with_attributes) or not self.repeats

    @property
    def _begins_with_field(self) -> bool:
        return bool(self.first_child and not self.first_child.ends and self.first_child.with_text)


# A start tag that waits for its end tag: its usage, number and line, and whether it is within a line of text.
_Waiting = tuple[NameUsage, int, int, bool]


class TagEvidence:
    """Matches end tags to start tags, and notes for each name what surrounds it."""

    def __init__(self, tokens: Iterable[Token], file: str) -> None:
        self.usages: dict[str, NameUsage] = {}  # by each way in which the name is written
        self.is_closed = bytearray()  # for each start tag, whether it has an end tag
        self.lacks_end_tags = False
        self._file = file
        self._waiting: list[_Waiting] = []
        self._open: Counter[NameUsage] = Counter()
        self._room = _MAX_WAITING
        self._names = 0
        self._first: NameUsage | None = None
        self._gather(tokens)
        self._note_unclosed(self._waiting, -1)

    def usage_of(self, written: str) -> NameUsage | None:
        return self.usages.get(written) or self.usages.get(written.lower())

    def _gather(self, tokens: Iterable[Token]) -> None:
        usages, waiting, is_closed, open_names = self.usages, self._waiting, self.is_closed, self._open
        previous: NameUsage | None = None  # a start tag with only white space after it so far
        just_ended: NameUsage | None = None
        before_previous: NameUsage | None = None  # the element that ended just before `previous`
        in_line = False
        data_entities: set[str] = set()
        first_without_text = 0  # no text has come since the start tag of this number
        for kind, name, markup, text, line in tokens:
            has_text = bool(text) and not text.isspace()
            if kind in (START, EMPTY):
                usage = usages.get(name)
                if usage is None or usage.name != name:
                    usage = self._usage_for(name, line)
                usage.starts += 1
                usage.latest = len(is_closed)
                is_closed.append(kind == EMPTY)
                if previous:
                    previous.holding_nothing += previous is usage
                    previous.between_namesakes += usage is before_previous and not _HEADING.fullmatch(name)
                    previous.first_child_varies |= previous.first_child not in (None, usage)
                    previous.first_child = usage
                elif just_ended and len(just_ended.followers) < _MAX_FOLLOWERS:
                    just_ended.followers.add(usage)
                previous, before_previous, just_ended = None, just_ended, None
                if kind == EMPTY:
                    usage.ends += 1
                else:
                    if len(markup) > len(name) + 2:
                        usage.with_attributes += 1
                        usage.holding_nothing += not usage.ends and _stands_for_a_file(markup, data_entities)
                        usage.with_loose_words += _has_loose_words(name, markup)
                    usage.with_text += has_text
                    previous = None if has_text else usage
                    waiting.append((usage, usage.latest, line, in_line))
                    open_names[usage] += 1
                    if len(waiting) > self._room:
                        self._forget_oldest()
            elif kind == END:
                previous = None
                ended = self.usage_of(name) if name else waiting[-1][0] if waiting else None
                if ended and open_names[ended]:
                    self._close(ended, has_text, first_without_text)
                    just_ended = None if has_text else ended
            elif kind == CUT_SHORT:
                raise ReadError("the input ends inside the tag or comment that starts here", self._file, line)
            elif kind == OTHER and markup[:9].upper() == "<!DOCTYPE":
                data_entities = set(_DATA_ENTITY.findall(markup))
            elif previous and (has_text or kind == LITERAL):
                previous.with_text += 1
                previous = None
            if has_text or kind in (END, EMPTY, LITERAL):
                first_without_text = len(is_closed)
            in_line = has_text and not text.rstrip(" \t").endswith("\n")

    def _usage_for(self, written: str, line: int) -> NameUsage:
        folded = written.lower()
        if folded not in self.usages:
            self._names += 1
            if self._names > _MAX_NAMES:
                raise ReadError(f"the file has more than {_MAX_NAMES:,} element names", self._file, line)
        usage = self.usages.setdefault(folded, NameUsage(written))
        if len(self.usages) < 2 * _MAX_NAMES:  # this entry only speeds up the next look-up
            self.usages[written] = usage
        # Lower-casing İ gives a combining mark, which no name may hold.
        if usage.name != written and len(folded) == len(written):
            usage.name = folded
        self._first = self._first or usage
        return usage

    def _close(self, usage: NameUsage, text_follows: bool, first_without_text: int) -> None:
        waiting = self._waiting
        index = len(waiting) - 1
        while waiting[index][0] is not usage:
            index -= 1
        _, number, _, in_line = waiting[index]
        if index + 1 < len(waiting):
            self._note_unclosed(waiting[index + 1 :], number)
            for child, child_number, _, _ in waiting[index + 1 :]:
                child.holding_nothing += child_number >= first_without_text
        del waiting[index:]
        self._open[usage] -= 1
        self.is_closed[number] = True
        usage.ends += 1
        usage.has_children |= number + 1 < len(self.is_closed)
        usage.is_inline |= in_line and text_follows

    def _note_unclosed(self, children: list[_Waiting], parent: int) -> None:
        seen = set()
        for usage, number, _, in_line in children:
            self._open[usage] -= 1
            usage.repeats |= usage in seen
            seen.add(usage)
            if number == parent + 1:
                usage.opens_parent = True
                usage.interrupts_text |= in_line and parent >= 0

    def _forget_oldest(self) -> None:
        """Keeps memory flat. Under the depth limit, only a name's first and latest tags can still close."""
        kept: list[_Waiting] = []
        passed: Counter[NameUsage] = Counter()
        for tag in self._waiting:
            passed[tag[0]] += 1
            if passed[tag[0]] == 1 or self._open[tag[0]] - passed[tag[0]] <= limits.MAX_DEPTH:
                kept.append(tag)
        self._waiting[:] = kept
        self._open.clear()
        self._open.update(tag[0] for tag in kept)
        self._room = max(self._room, 2 * len(kept))

    def check_complete(self) -> None:
        """Raises ReadError if the file seems to be cut short."""
        first = self._first
        if first is None:
            raise ReadError("the file holds no element; it is not SGML, XML or HTML", self._file)
        unclosed = [tag for tag in self._waiting if not tag[0].is_prose]
        # An end tag that is missing before the last record is a mistake in the file, which is not cut short.
        if self.is_closed[0] or first.ends > 1:
            unclosed = [tag for tag in unclosed if tag[1] >= first.latest]
        for usage, _, line, _ in reversed(unclosed):
            if usage.ends:
                cause = f"the input ends inside {usage.name}, which this file closes elsewhere"
                raise ReadError(f"{cause}; is it cut short?", self._file, line)
        if not unclosed or first.is_record:
            return
        fields = [tag[0] for tag in unclosed[1:]]
        if any(self.is_closed) or first.with_text or not fields or not all(each.with_text for each in fields):
            usage, _, line, _ = unclosed[0]
            cause = f"the input ends inside {usage.name}; it is cut short, or needs a DOCTYPE and its DTD"
            raise ReadError(cause, self._file, line)
        self.lacks_end_tags = True


def empty_elements(text: Iterable[str]) -> list[str]:
    """The names of the elements that a file shows to be empty."""
    with suppress(ReadError):
        usages = TagEvidence(tokens(text, ""), "").usages.values()
        return sorted({usage.name for usage in usages if usage.is_empty})
    return []


def _stands_for_a_file(tag: str, data_entities: set[str]) -> bool:
    attributes = ATTRIBUTE.findall(tag)
    return any(
        key.lower() in _FILE_ATTRIBUTES or value.strip("\"'") in data_entities for key, value in attributes
    )


def _has_loose_words(name: str, markup: str) -> bool:
    return "=" not in markup and not markup[len(name) + 1 : -1].isspace()
