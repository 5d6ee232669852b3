"""What SQL can say of one element: its text, name, path and document."""

from __future__ import annotations

from sqlalchemy import Text, case, cast, func

from sgmlstore.dql.sql.aliases import Row
from sgmlstore.dql.sql.backend import EMPTY, ZERO, Sql, sql
from sgmlstore.dql.sql.joins import Joins
from sgmlstore.dql.sql.steps.ranges import add_around, nesting_of
from sgmlstore.storage.structure import enclosing


def rows_within(joins: Joins, start: Sql, element: Row) -> tuple[Joins, Row]:
    """The text rows from an id to the end of an element."""
    inner = Joins(joins.build, joins)
    row = inner.new_row(joins.build.tables.text)
    inner.add(row, [*inner.same_document(row, element), row.id.between(start, element["last"])])
    return inner, row


def text_of(joins: Joins, row: Row) -> Sql:
    if row.variable is not None and not row.variable.has_long:
        return row["value"]
    if row.is_attribute:
        return func.coalesce(row["value"], row["long_value"])
    rows, text_row = rows_within(joins, row.id, row)
    joined = joins.build.backend.text_in(rows.select(), text_row["text"], text_row.id)
    # Only an element that stands apart can have no text rows.
    has_rows = row.variable is not None and not row.variable.has_apart
    return func.coalesce(row["value"], *([] if has_rows else [row["long_value"]]), joined)


def _looked_up(joins: Joins, table: str, column: str, key: Sql) -> Sql:
    inner = Joins(joins.build)
    row = inner.new_row(getattr(joins.build.tables, table))
    inner.add(row, [row.id == key])
    return inner.select(row[column]).scalar_subquery()


def name_of(joins: Joins, row: Row) -> Sql:
    return _looked_up(joins, "name", "name", row["name"])


def document_of(joins: Joins, row: Row) -> Sql:
    return _looked_up(joins, "document", "name", row.document)


def path_of(joins: Joins, row: Row) -> Sql:
    build = joins.build
    each = Joins(build)
    path_row = each.new_row(build.tables.structure)
    each.add(path_row, [path_row.id == row["path"]])
    each.add_table(build.backend.each_integer(path_row["lineage"], build.alias()))
    inner = Joins(build, joins)
    names = inner.new_row(None)
    inner.add_table(each.select(sql("value")).distinct().subquery(names.alias))
    above = inner.new_row(build.tables.tag)
    assert row.variable is not None
    lineages = enclosing(row.variable.paths).union(() if row.is_attribute else row.variable.paths)
    add_around(inner, above, names["value"], row, False, nesting_of(joins, lineages))
    index = sql("'['").concat(cast(above["position"], Text)).concat(sql("']'"))
    step = (
        sql("'/'").concat(name_of(inner, above)).concat(case((above["position"] > ZERO, index), else_=EMPTY))
    )
    path = func.nullif(
        build.backend.joined(inner.select(step.label("part")).order_by(above.id), build.alias()), EMPTY
    )
    return path.concat(sql("'/@'")).concat(name_of(joins, row)) if row.is_attribute else path
