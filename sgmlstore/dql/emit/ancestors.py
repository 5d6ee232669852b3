"""Finding the elements around a row.

Those of one name are the last to start before it, or enclose that one.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sgmlstore.dql.emit.fragments import SqlRow, both, first_of, named
from sgmlstore.dql.emit.scope import SqlScope
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.storage.structure import PathNode, enclosing

# A name is dense if its elements start within so many words of each other, and a document has this many.
_DENSE_WORDS, _DENSE_COUNT = 150, 50
_NEAR_IDS = 200


def _before(scope: SqlScope, row: SqlRow, name: str, lower: SqlRow, or_self: bool) -> list[str]:
    return [
        f"{row.name} = {name}",
        *scope.dialect.same_document(row, lower),
        f"{row.id} <{'=' * or_self} {lower.id}",
    ]


def _covers(row: SqlRow, lower: SqlRow) -> str:
    return f"{row.last} > {lower.id}"


def _last_before(
    scope: SqlScope, row: SqlRow, name: str, lower: SqlRow, or_self: bool, value: str, *tests: str
) -> str:
    inner = scope.inner()
    scope.dialect.seek(inner, row, _before(scope, row, name, lower, or_self), tests, False)
    return inner.first(value, f"{row.id} DESC")


def _select_last_before(scope: SqlScope, row: SqlRow, name: str, lower: SqlRow, or_self: bool) -> str:
    """The whole row, for a lateral join.

    PostgreSQL tests all the index page's entries that are in range before it gives the first. So a dense name
    is first sought in a short range.
    """
    before = _before(scope, row, name, lower, or_self)

    def last(*tests: str) -> str:
        rows = f"SELECT {row.sql_name}.* FROM {scope.tables.tag} {row.sql_name} WHERE {both(tests)}"
        return f"({rows} ORDER BY {row.id} DESC LIMIT 1)"

    if row.alias is None or not _is_dense(row.alias):
        return last(*before)
    return f"({last(*before, f'{row.id} > {lower.id} - {_NEAR_IDS}')} UNION ALL {last(*before)} LIMIT 1)"


def _is_dense(alias: Alias) -> bool:
    roots, count = alias.structure.roots, alias.scanned / max(1, len(alias.name_ids))
    words, documents = sum(root.word_count for root in roots), sum(root.count for root in roots)
    return words < _DENSE_WORDS * count and count > _DENSE_COUNT * documents


def _select_nest(scope: SqlScope, row: SqlRow, name: str, lower: SqlRow, or_self: bool) -> str:
    """For a lateral join: the last one to start before a row, and the earlier ones in its nest, if any."""
    last, table = scope.new_row(row.alias), row.sql_name
    earlier = [
        f"{last.nest} > 0",
        *_before(scope, row, name, last, False),
        f"{row.id} >= {last.id} - {last.nest}",
    ]
    nest = (
        f"SELECT {table}.* FROM {scope.tables.tag} {table} WHERE {both(earlier)} ORDER BY {row.id} OFFSET 0"
    )
    return (
        f"(SELECT {table}.* FROM {_select_last_before(scope, last, name, lower, or_self)} {last.sql_name},"
        f" LATERAL (({nest}) UNION ALL SELECT {last.sql_name}.*) {table} OFFSET 0)"
    )


def id_around(scope: SqlScope, row: SqlRow, lower: SqlRow, or_self: bool, tests: Sequence[str]) -> str:
    """The id of the one element of a name that does not nest, if it is around the row and passes."""
    assert row.alias is not None
    value = f"CASE WHEN {both([_covers(row, lower), *tests])} THEN {row.id} END"
    name = str(row.alias.name_ids[0])
    if scope.dialect.has_lateral:
        return f"(SELECT {value} FROM {_select_last_before(scope, row, name, lower, or_self)} {row.sql_name})"
    return _last_before(scope, row, name, lower, or_self, value)


def join_ancestors(
    scope: SqlScope, row: SqlRow, access: p.Ancestors, tests: Sequence[str], optional: bool
) -> None:
    assert row.alias is not None
    lower, names = scope[access.of], row.alias.name_ids or [0]
    or_self = access.or_self or access.of.is_attribute
    if access.scan_from is not None:
        keys = [
            named(row),
            *_before(scope, row, "", lower, or_self)[1:],
            f"{row.id} >= {scope[access.scan_from].id}",
        ]
        scope.dialect.seek(scope, row, keys, [_covers(row, lower), *tests], optional)
        return
    name = str(names[0]) if len(names) == 1 else scope.dialect.join_items(scope, f"'{names}'", "integers")
    _join_named(scope, row, name, lower, or_self, bool(row.alias.nesting), access.by_parents, tests, optional)


def _join_named(
    scope: SqlScope,
    row: SqlRow,
    name: str,
    lower: SqlRow,
    or_self: bool,
    nests: bool,
    by_parents: bool,
    tests: Sequence[str],
    optional: bool = False,
) -> None:
    dialect, before, last = scope.dialect, _before(scope, row, name, lower, or_self), scope.new_row()
    tests = [_covers(row, lower), *tests]
    if by_parents:
        keys = [*before[:-1], dialect.is_in_id_list(row.id, _line_of_parents(scope, name, lower, or_self))]
    elif dialect.has_lateral:
        rows = (_select_nest if nests else _select_last_before)(scope, row, name, lower, or_self)
        scope.add(f"LATERAL {rows} {row.sql_name}", tests, optional, row.id)
        return
    elif nests:
        keys = [
            *before,
            f"{row.id} >= {_last_before(scope, last, name, lower, or_self, f'{last.id} - {last.nest}')}",
        ]
    else:
        keys = [*before[:-1], f"{row.id} = {_last_before(scope, last, name, lower, or_self, last.id)}"]
    dialect.seek(scope, row, keys, tests, optional)


def _line_of_parents(scope: SqlScope, name: str, lower: SqlRow, or_self: bool) -> str:
    """The ids of the last element of a name to start before a row, and of the ancestors of that."""
    dialect, tables = scope.dialect, scope.tables
    start, last = scope.inner(), scope.new_row()
    _join_named(start, last, name, lower, or_self, False, False, ())
    start.tests = [test for test in start.tests if test != _covers(last, lower)]
    line, step, parent = scope.new_row(), SqlScope(scope.writer), scope.new_row()
    step.add(line.sql_name, [f"{line.above} >= {line.outermost}"])
    above = (
        f"(SELECT b.name FROM {tables.structure} a JOIN {tables.structure}"
        f" b ON b.id = a.parent WHERE a.id = {line.path})"
    )
    keys = [f"{parent.name} = {above}", *dialect.same_document(parent, line), f"{parent.id} = {line.above}"]
    dialect.seek(step, parent, keys, (), False)
    first = start.select(last.document, last.id, last.parent, last.path, f"{last.id} - {last.nest}")
    later = step.select(parent.document, parent.id, parent.parent, parent.path, line.outermost)
    whole = scope.inner()
    walk = (
        f"WITH RECURSIVE {line.sql_name} (document, id, above,"
        f" path, outermost) AS ({first} UNION ALL {later})"
    )
    whole.add(f"({walk} SELECT id FROM {line.sql_name}) {line.sql_name}")
    return dialect.id_list(whole, line.id)


def name_by_path(scope: SqlScope, lower: SqlRow, ends: Mapping[PathNode, PathNode]) -> str:
    """The name of the element at the end that the mapping gives a row's path."""
    names = {end.name_id for end in ends.values()}
    if len(names) == 1:
        return str(*names)
    return scope.writer.by_path(lower.path, {path: end.name_id for path, end in ends.items()})


def climb_keys(scope: SqlScope, row: SqlRow, access: p.Climb) -> list[str]:
    lower, ends, writer = scope[access.of], dict(access.ends), scope.writer
    name = name_by_path(scope, lower, ends)
    # 1 for the row itself, 2 for its parent, and 3 for anything higher.
    steps = {path: min(path.depth - end.depth, 2) + 1 for path, end in ends.items()}
    ids = {1: lower.id, 2: lower.parent}
    if 3 in steps.values():
        above = scope.new_row()
        if access.by_parents:
            inner, last = scope.inner(), scope.new_row()
            _join_named(inner, above, name, lower, False, True, True, ())
            nearest = _last_before(
                scope, last, name, lower, False, f"CASE WHEN {_covers(last, lower)} THEN {last.id} END"
            )
            ids[3] = first_of(nearest, f"({inner.select(f'max({above.id} + 0)')})")
        else:
            ids[3] = _last_before(scope, above, name, lower, False, above.id, _covers(above, lower))
    used = sorted(set(steps.values()))
    if len(used) == 1 and len(ends) == len(access.of.paths):
        id = ids[used[0]]
    else:
        id = (
            f"CASE {writer.by_path(lower.path, steps)}"
            f" {' '.join(f'WHEN {step} THEN {ids[step]}' for step in used)} END"
        )
    return [f"{row.name} = {name}", *scope.dialect.same_document(row, lower), f"{row.id} = {id}"]


def location_of(scope: SqlScope, row: SqlRow, alias: Alias) -> str:
    """An element's place, such as /book/chapter[2]/title."""
    dialect, tables = scope.dialect, scope.tables
    lineage, each = scope.new_row(), scope.inner()
    each.add(f"{tables.structure} {lineage.sql_name}", [f"{lineage.id} = {row.path}"])
    value = dialect.join_items(each, lineage.lineage, "integers")
    inner, names, above = scope.inner(), scope.new_row(), scope.new_row()
    inner.add(f"({each.select(f'DISTINCT {value} AS value')}) {names.sql_name}", column=names.value)
    on_the_way = {
        path.name for path in enclosing(alias.paths).union(() if alias.is_attribute else alias.paths)
    }
    nesting = max(map(alias.structure.nesting, on_the_way), default=0)
    is_wide = nesting > p.WIDE_NEST and not dialect.abilities.is_distributed
    _join_named(inner, above, names.value, row, True, bool(nesting), is_wide, ())

    def name_of(named_row: SqlRow) -> str:
        return f"(SELECT n.name FROM {tables.name} n WHERE n.id = {named_row.name})"

    index = f"CASE WHEN {above.position} > 0 THEN '[' || {above.position} || ']' ELSE '' END"
    path = dialect.joined(inner, f"'/' || {name_of(above)} || {index}", above.id)
    return f"({path} || '/@' || {name_of(row)})" if alias.is_attribute else path
