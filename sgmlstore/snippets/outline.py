"""One stored element as flat rows: its descendants, its ancestors and its text. No tree is built."""

from __future__ import annotations

import json
from bisect import bisect_left
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import Select, Table, any_, bindparam, func, select

from sgmlstore.snippets.rules import parse_path
from sgmlstore.storage.ranges import Range, texts_in
from sgmlstore.storage.structure import PathNode, Structure, structure_of
from sgmlstore.storage.tables import Tables
from sgmlstore.storage.tags import Tag

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


class Row(NamedTuple):
    """Columns of the tag table."""

    id: int
    span: int
    up: int
    path: int
    has_text: bool
    word_count: int
    position: int

    @property
    def last_id(self) -> int:
        return self.id + self.span

    @property
    def parent_id(self) -> int:
        """0 for a top element."""
        return self.id - self.up if self.up else 0


_names_below: WeakKeyDictionary[Structure, dict[str, list[int]]] = WeakKeyDictionary()


def local_name(path: PathNode) -> str:
    return path.name.rpartition(":")[2].lower()


def _in_range(table: Table, *columns: Any) -> Select[Any]:
    rows = select(*columns).where(table.c.id.between(bindparam("first_id"), bindparam("last_id")))
    if "document" in table.primary_key.columns:
        return rows.where(table.c.document == bindparam("document"), table.c.name == any_(bindparam("names")))
    return rows.where(table.c.name.in_(select(func.json_each(bindparam("names")).table_valued("value"))))


def _tags(tables: Tables) -> Select[Any]:
    return _in_range(tables.tag, *(tables.tag.c[column] for column in Row._fields))


def _first_tag(tables: Tables) -> Select[Any]:
    return _tags(tables).order_by(tables.tag.c.id).limit(1)


def _attributes(tables: Tables) -> Select[Any]:
    attribute = tables.attribute.c
    value = func.coalesce(attribute.value, attribute.long_value, "")
    return _in_range(tables.attribute, attribute.id, attribute.path, value)


class Outline:
    """`rows` are the element and its descendants, `ids` and `texts` its text rows, all in document order.

    `most_ids` limits them to the element's opening.
    """

    def __init__(self, session: Session, tag: Tag, most_ids: int | None = None) -> None:
        ids = tag.ids._replace(last_id=tag.id + min(tag.span, most_ids or tag.span))
        self.session, self.tag = session, tag
        self.structure = structure_of(session)
        self.paths = self.structure.nodes
        self.rows = self._rows(_tags, self._names(), tag.id, ids.last_id)
        text_rows = texts_in(session, ids)
        self.ids: list[int] = [text_id for text_id, _ in text_rows]
        self.texts: list[str] = [text for _, text in text_rows]
        self.is_html = tag.document.is_html

    @cached_property
    def ancestors(self) -> list[Row]:
        """From the parent up."""
        found = [self.rows[0]]
        while above := self.paths[found[-1].path].parent:
            parent = found[-1].parent_id
            found += self._rows(_tags, [above.name_id], parent, parent)
        return found[1:]

    def text_rows(self, row: Row) -> slice:
        """Which of the text rows lie in this element."""
        return slice(bisect_left(self.ids, row.id), bisect_left(self.ids, row.last_id))

    def text_of(self, row: Row) -> str:
        """The text of any element of the document."""
        document = self.tag.document.id
        rows = texts_in(self.session, Range(row.id, row.last_id, document, document))
        return "".join(text for _, text in rows).strip()

    def first_named(self, names: list[int], first_id: int, last_id: int) -> Row | None:
        """The first element of the document in this range that has one of these names."""
        return next(iter(self._rows(_first_tag, names, first_id, last_id)), None)

    def attributes(self, names: tuple[str, ...], with_ancestors: bool = False) -> list[tuple[int, str, str]]:
        """The element's id, the name and the value of each attribute of these names."""
        stored = [
            self.structure.attributes[name][0].name_id for name in names if name in self.structure.attributes
        ]
        ranges = [(self.tag.id, self.tag.id + self.tag.span)]
        if with_ancestors:
            ranges += [(row.id, row.id) for row in self.ancestors]
        found = (row for ids in ranges for row in self._fetch(_attributes, stored, *ids))
        return [(element, self.paths[path].name, value) for element, path, value in found]

    def find(self, path: str) -> list[Row]:
        """The elements at a rule's path, among the element, its ancestors and its descendants."""
        rows = [*reversed(self.ancestors), *self.rows]
        reached = {0}  # stands above the top element
        for step in parse_path(path):
            below, inside = [], set(reached)
            for row in rows:
                if row.parent_id in inside:
                    below.append(row)
                    if not step.is_child:
                        inside.add(row.id)
            reached = {row.id for row in below if step.fits(self.paths[row.path].name, row.position or 1)}
            if step.attribute:
                names = tuple(
                    name for name in self.structure.attributes if name.lower() == step.attribute.lower()
                )
                values = self.attributes(names, with_ancestors=True)
                reached &= {element for element, _, value in values if step.value in (None, value)}
        return [row for row in rows if row.id in reached]

    def _rows(self, build: Any, names: list[int], first_id: int, last_id: int) -> list[Row]:
        return list(map(Row._make, sorted(self._fetch(build, names, first_id, last_id))))

    def _fetch(self, build: Any, names: list[int], first_id: int, last_id: int) -> list[Any]:
        database = self.session.database
        values = {
            "names": json.dumps(names) if database.backend == "sqlite" else names,
            "document": self.tag.document.id,
            "first_id": first_id,
            "last_id": last_id,
        }
        return self.session.fetch(database.statement(build), values) if names else []

    def _names(self) -> list[int]:
        """The tag table is keyed by name first, so only names that can occur here are looked up."""
        known = _names_below.setdefault(self.structure, {})
        if self.tag.name not in known:
            paths = set(waiting := list(self.structure.elements[self.tag.name]))
            while waiting:
                children = [child for child in waiting.pop().children if child not in paths]
                paths.update(children)
                waiting += children
            known[self.tag.name] = sorted({path.name_id for path in paths})
        return known[self.tag.name]
