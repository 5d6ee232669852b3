"""A rule: which elements are records, and the way from a record to each of its values."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import Literal

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.rules.cuts import Cut
from sgmlstore.extraction.rules.selectors import PathStep, Selector, quoted
from sgmlstore.extraction.rules.serialization import from_plain, to_plain

FORMAT = "sgmlstore rule 1"

# Where a value stands. "inside": in the record's element. "beside": in a sibling before the next record.
# "shared": the same, but consecutive records share it. "before", "after": in the nearest such element.
Side = Literal["inside", "beside", "shared", "before", "after"]

# "key": the field that identifies an element as a record. "required": a record without it is dropped.
# "usual": nearly all records have it.
FieldRole = Literal["key", "required", "usual", "optional"]


def check_name(name: object, of: str) -> str:
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > 200:
        raise ExtractionError(f"the name of a {of} is 1 to 200 printable characters, not {str(name)[:60]!r}")
    return name


@dataclass(frozen=True, slots=True, kw_only=True)
class RelativePosition:
    """Where a value lies, seen from its record's element."""

    side: Side = "inside"
    # For "before" and "after": the value's ancestor this many levels up also contains the record.
    reach: int = 0
    outer: bool = False  # For "before": the value is in a list around the record's own list.

    @property
    def is_own(self) -> bool:
        """Whether the value belongs to this record alone, as a heading does not."""
        return self.side not in ("before", "after")


@dataclass(frozen=True, slots=True)
class FieldRoute(RelativePosition):
    selector: Selector
    cut: Cut = field(default_factory=Cut)

    def __str__(self) -> str:
        place = {
            "inside": "",
            "beside": "the next ",
            "shared": "the next, shared ",
            "before": "the nearest earlier " if self.reach else "the enclosing ",
            "after": "the nearest later ",
        }[self.side]
        place += "outer " * self.outer
        return place + ", ".join(filter(None, (str(self.selector), str(self.cut))))


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    routes: tuple[FieldRoute, ...]  # the first that finds a value gives it
    role: FieldRole = "optional"

    @property
    def is_own(self) -> bool:
        return self.routes[0].is_own


@dataclass(frozen=True, slots=True)
class Given:
    """A value of an example. Without a text, the example is known to lack the field."""

    field: str
    text: str | None
    offset: int | None = None  # `PageTree.offset` of its element, if it was picked
    attribute: str = ""


@dataclass(frozen=True, slots=True)
class Example:
    document: str
    values: tuple[Given, ...]

    def __str__(self) -> str:
        texts = (f"{it.field} = {quoted(it.text[:40])}" for it in self.values if it.text)
        return f"{', '.join(texts)} in {self.document}"


@dataclass(frozen=True, slots=True)
class Filter:
    """Drops some of the records that a rule found, and changes no other. Exactly one member is set."""

    unless: Selector | None = None  # drops the records that match
    only: Selector | None = None  # drops those that do not match
    needs: str = ""  # drops those that lack this field
    record: Example | None = None  # drops this one record

    def __str__(self) -> str:
        if self.only or self.needs:
            return f"only {self.only or f'with a value for {self.needs}'}"
        return f"but not {self.unless or self.record}"


@dataclass(frozen=True, slots=True, repr=False)
class Rule:
    """`str` shows what it does. It keeps its examples, so that it can be refined."""

    columns: tuple[Field, ...]
    records: Selector | None = None  # if None, each document is one record
    outermost: bool = False  # ignore the lists that are nested in a list of records
    lines: tuple[PathStep, ...] = ()  # the elements in which each line gets a virtual node
    transposed: bool = False  # a table's columns are read as its rows
    landmarks: tuple[str, ...] = ()  # an HTML page with too few of these is of another site
    alternatives: tuple[Rule, ...] = ()  # for records that are marked up in another way
    filters: tuple[Filter, ...] = ()
    literals: tuple[Example, ...] = ()  # examples that follow no pattern, and are given as they were shown
    examples: tuple[Example, ...] = ()
    wrong: tuple[Example, ...] = ()
    name: str | None = field(default=None, compare=False)

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def regrouping(self) -> tuple[tuple[PathStep, ...], bool]:
        return self.lines, self.transposed

    @property
    def fewest_values(self) -> int:
        """How many values a whole page needs to be a record. Other pages can have one or two by chance."""
        usual = sum(column.role != "optional" for column in self.columns)
        return max(1 + (usual > 1 and len(self.columns) > 2), (usual + 1) // 2)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **to_plain(self)}, ensure_ascii=False, indent=1)

    @classmethod
    def from_json(cls, text: str | bytes, name: str | None = None) -> Rule:
        try:
            plain = json.loads(text)
            if not isinstance(plain, dict) or plain.pop("format", None) != FORMAT:
                raise ValueError(f'its "format" is not "{FORMAT}"')
            rule = from_plain(cls, plain, "rule")
            rule._check()
        except (ValueError, RecursionError) as error:
            raise ExtractionError(f"this is not an exported rule: {error}") from None
        return rule if name is None else replace(rule, name=name)

    def _check(self) -> None:
        for name in self.fields:
            check_name(name, "field")
        if len(set(self.fields)) < len(self.fields):
            raise ValueError("two fields have one name")
        for alternative in self.alternatives:
            alternative._check()
        shown = {it.field for example in (*self.examples, *self.literals) for it in example.values}
        if unknown := shown.union(*(it.fields for it in self.alternatives)) - set(self.fields):
            raise ValueError(f"it lacks the field {min(unknown)!r}")
        for route in (route for column in self.columns for route in column.routes):
            delimiters = [delimiter for delimiter in (route.cut.after, route.cut.before) if delimiter]
            counts = [route.cut.until_nth, *(delimiter.nth for delimiter in delimiters)]
            if not all(delimiter.text for delimiter in delimiters) or any(
                count < -1 or not count for count in counts
            ):
                raise ValueError("a delimiter needs a text, and an nth that is positive or -1")

    def __str__(self) -> str:
        width = max(map(len, self.fields))
        lines = [f"a record for each {'outermost ' * self.outermost}{self.records or 'document'}"]
        lines[0] += ", with rows and columns exchanged" * self.transposed
        for column in self.columns:
            first, *others = column.routes
            lines.append(f"  {column.name:{width}} = {first}" + " (required)" * (column.role == "required"))
            lines += [f"  {'or':>{width}}   {route}" for route in others]
        lines += [f"and {alternative}" for alternative in self.alternatives]
        return "\n".join([*lines, *map(str, self.filters), *(f"and {it}" for it in self.literals)])

    def __repr__(self) -> str:
        return f"<Rule {self.name + ': ' if self.name else ''}{', '.join(self.fields)}>"
