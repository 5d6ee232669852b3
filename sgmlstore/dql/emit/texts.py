"""An element's text and words, put together from its text rows."""

from __future__ import annotations

from sgmlstore.dql.emit.fragments import SqlRow, both, first_of
from sgmlstore.dql.emit.scope import SqlScope
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias

# No stored text has this, as it counts as white space.
ROW_BREAK = "\x1f"
_FEW_WORDS = 100


def text_rows(scope: SqlScope, element: SqlRow, start: str = "", end: str = "") -> tuple[SqlScope, SqlRow]:
    """The text rows of an element, or those between two ids in its document."""
    inner = scope.inner()
    row = inner.new_row()
    bounds = f"{row.id} BETWEEN {start or element.id} AND {end or element.last}"
    inner.add(
        f"{scope.tables.text} {row.sql_name}",
        [*scope.dialect.same_document(row, element), bounds],
        column=row.id,
    )
    return inner, row


def text_of(scope: SqlScope, row: SqlRow, alias: Alias) -> str:
    if alias.table == "text":
        return f"ltrim({row.text}, ' ')"
    if alias.is_attribute:
        return first_of(row.long_value, row.value) if alias.has_long or alias.has_caseless else row.value
    if not alias.has_long:
        return row.value
    inner, text = text_rows(scope, row)
    joined = scope.dialect.joined(inner, text.text)
    if alias.average_words < _FEW_WORDS and not scope.dialect.abilities.is_distributed:
        # Such an element often holds one text row and nothing else, which is quicker to read by its key.
        keys = both([*scope.dialect.same_document(text, row), f"{text.id} = {row.id} + 1"])
        only = f"(SELECT {text.text} FROM {scope.tables.text} {text.sql_name} WHERE {keys})"
        joined = f"CASE {row.span} WHEN 2 THEN {only} ELSE {joined} END"
    return first_of(row.value, *[row.long_value] * alias.has_hidden, f"ltrim({joined}, ' ')")


def words_of(scope: SqlScope, row: SqlRow, alias: Alias) -> str:
    inner, text = text_rows(scope, row)
    return first_of(
        *[row.words] * alias.has_hidden, scope.dialect.joined(inner, scope.dialect.row_words(text))
    )


def text_without(scope: SqlScope, node: p.TextWithout, between_rows: str = "") -> str:
    """The space before an element that is left out stands in its first text row, and stays."""
    element, dialect = scope[node.subject], scope.dialect
    inner, row = text_rows(scope, element)
    inner.rows[node.row] = row
    around = inner.inner().join(node.left_out)
    left_out = around[node.left_out.joins[0].alias]
    earlier, before = text_rows(around, element, left_out.id, f"{row.id} - 1")
    earlier.tests.append(f"{before.text} <> ''")
    is_first = f"{row.id} = {left_out.id} + 1 OR NOT {dialect.exists(earlier.select('1'))}"
    space = f"CASE WHEN substr({row.text}, 1, 1) = ' ' AND ({is_first}) THEN ' ' ELSE '' END"
    # Where those that are left out nest, the outermost decides.
    instead = around.first(space, *[left_out.id] * (left_out.alias is not None and left_out.alias.nests))
    joined = dialect.joined(
        inner, first_of(instead, f"{between_rows} || {row.text}" if between_rows else row.text)
    )
    # This collapses runs of spaces without a regular expression: each space becomes an opening and a closing
    # mark, the marks between two spaces cancel out, and each pair that is left becomes one space.
    marked = f"replace(replace(replace({joined}, ' ', '\x1c\x1d'), '\x1d\x1c', ''), '\x1c\x1d', ' ')"
    text = first_of(
        f"ltrim(rtrim({marked}, ' '), ' ')",
        *[element.long_value] * node.subject.has_hidden,
        element.value,
        "''",
    )
    return f"CASE WHEN {element.id} IS NOT NULL THEN {text} END"


def touches_both_sides(scope: SqlScope, element: SqlRow) -> str:
    tests = []
    for start in (element.id, element.last):
        inner, row = text_rows(scope, element, start, str(2**62))
        inner.tests.append(f"{row.text} <> ''")
        tests.append(f"{inner.first(f'substr({row.text}, 1, 1)', row.id)} <> ' '")
    return f"({' AND '.join(tests)})"
