"""Joins as SQL: for each access, the keys by which an index finds its rows."""

from __future__ import annotations

from collections.abc import Sequence

from sgmlstore.dql.emit import ancestors, seeks
from sgmlstore.dql.emit.fragments import SqlRow, both, named
from sgmlstore.dql.emit.scope import SqlScope, emit_join
from sgmlstore.dql.emit.values import of_number, of_text
from sgmlstore.dql.emit.words import scores_of
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.resolve.facts import children_among
from sgmlstore.dql.syntax import nodes as s


@emit_join.register
def _join(join: p.Join, scope: SqlScope) -> None:
    alias, access = join.alias, join.access
    if alias.table == "value":
        scope.rows[alias] = _value_row(access, scope, join)
    elif (row := _without_a_table(join, scope)) is not None:
        _bind(scope, join, row)
        is_tested = join.id_only and isinstance(access, p.Ancestors)  # inside the seek that gives its id
        scope.tests += [] if is_tested else _tests(scope, join)
    elif join.pick:
        _picked(join, scope)
    elif isinstance(access, p.Among | p.Referenced):
        _among(join, access, scope)
    elif join.optional and isinstance(access, p.Ancestors) and len(alias.name_ids) > 1:
        # An outer join takes only one table, and several names need a second.
        _among(join, p.Among((p.Block((p.Join(alias, access),)),)), scope)
    elif isinstance(access, p.WordSeek):
        seeks.seek_words(scope, _bind(scope, join, scope.new_row(alias)), access)
        scope.tests += _tests(scope, join)
    else:
        _seek(access, scope, _bind(scope, join, scope.new_row(alias)), join)


def _bind(scope: SqlScope, join: p.Join, row: SqlRow) -> SqlRow:
    scope.rows[join.alias] = row
    if not scope.document and not join.optional and scope.dialect.has_document_keys:
        scope.document = row.document
    return row


def _among(join: p.Join, access: p.Among | p.Referenced, scope: SqlScope) -> None:
    dialect, row = scope.dialect, scope.new_row(join.alias)
    found, had_document = _branches(scope, row, access), bool(scope.document)
    _bind(scope, join, row)
    if join.alias.table == "document":
        documents = dialect.union_all([each.select(its.document) for each, its in found])
        dialect.seek(scope, row, [f"{row.document} IN ({documents})"], _tests(scope, join), join.optional)
        return
    if join.id_only and not dialect.abilities.is_distributed:
        row.__dict__.update(id=row.id, document=row.document, name=row.name, is_whole=False)
    dialect.seek_among(scope, row, found, _tests(scope, join), join.optional)
    if scope.document and not had_document:
        scope.document = row.document  # the dialect may have found a column that is known to be in order


def _tests(scope: SqlScope, join: p.Join) -> list[str]:
    return [scope.condition(test) for test in join.tests]


def _branches(scope: SqlScope, row: SqlRow, access: p.Among | p.Referenced) -> list[tuple[SqlScope, SqlRow]]:
    assert row.alias is not None
    if isinstance(access, p.Referenced):
        return seeks.referenced(scope, row.alias, access)
    inners = [scope.inner().join(branch) for branch in access.branches]
    return [(inner, inner[row.alias]) for inner in inners]


def _picked(join: p.Join, scope: SqlScope) -> None:
    dialect = scope.dialect
    inner = scope.inner().join(p.Block((p.Join(join.alias, join.access, join.tests),)))
    found, row = inner[join.alias], scope.new_row(join.alias)
    keys = (
        [found.id]
        if scope.sources or scope.outer or not dialect.has_document_keys
        else [found.document, found.id]
    )
    order = ", ".join(key + " DESC" * (join.pick < 0) for key in keys)
    ending = f"ORDER BY {order} LIMIT 1" + (f" OFFSET {abs(join.pick) - 1}" if abs(join.pick) > 1 else "")
    _bind(scope, join, row)
    if dialect.has_lateral:
        scope.add(
            f"LATERAL ({inner.select(f'{found.sql_name}.*')} {ending}) {row.sql_name}",
            (),
            join.optional,
            row.id,
        )
        return
    same = dialect.same_document(row, scope[join.access.of]) if isinstance(join.access, p.Step) else []
    dialect.seek(
        scope, row, [named(row), *same, f"{row.id} = ({inner.select(found.id)} {ending})"], (), join.optional
    )


# Rows that are known without reading a table.


class _Chosen(SqlRow):
    """One of several rows, by the number that a piece of SQL gives."""

    def __init__(self, number: str, options: Sequence[SqlRow], default: SqlRow, alias: Alias) -> None:
        super().__init__("", alias, document=default.document)
        self._number, self._options, self._default = number, options, default

    def __getattr__(self, column: str) -> str:
        cases = " ".join(
            f"WHEN {place} THEN {getattr(row, column)}" for place, row in enumerate(self._options, 1)
        )
        return f"CASE {self._number} {cases} ELSE {getattr(self._default, column)} END"


def _without_a_table(join: p.Join, scope: SqlScope) -> SqlRow | None:
    alias, access, dialect = join.alias, join.access, scope.dialect
    if isinstance(access, p.Deepest):
        ends = [scope[each.end] for each in access.candidates]
        ranks = []
        for place, (each, end) in enumerate(zip(access.candidates, ends, strict=True), 1):
            depth = (
                scope.writer.by_path(end.path, {path: path.depth for path in each.end.paths})
                if len(ends) > 1
                else "0"
            )
            is_there = both(dict.fromkeys(f"{row.id} IS NOT NULL" for row in (scope[each.start], end)))
            ranks.append(
                f"CASE WHEN {is_there} THEN {depth} * 1024 + {place} ELSE 0 END"
                if len(ends) > 1
                else f"CASE WHEN {is_there} THEN 1 END"
            )
        number = f"({dialect.greatest}({', '.join(ranks)}) & 1023)" if len(ranks) > 1 else ranks[0]
        return _Chosen(number, ends, scope[access.default], alias)
    if join.optional or join.pick or (dialect.abilities.is_distributed and not scope.sources):
        return None
    if isinstance(access, p.Itself) and not scope.is_sorted:
        source = scope[access.of]
        scope.tests.append(
            f"{source.id} IS NOT NULL"
            if alias.names >= access.of.names
            else named(SqlRow("", alias, name=source.name))
        )
        return source
    if join.id_only and isinstance(access, p.Parent):
        lower = scope[access.of]
        id = lower.id if access.of.is_attribute else lower.parent
        return _only_id(alias, id, _parent_name(scope, join), lower)
    if join.id_only and isinstance(access, p.Ancestors) and not dialect.abilities.is_distributed:
        lower, below = scope[access.of], access.of
        is_child = below.table == "tag" and not join.tests and not access.or_self and lower.is_whole
        children = children_among(below.paths, alias.paths) if is_child else frozenset()
        are_most = 2 * sum(path.count for path in children) > below.count
        if dialect.has_lateral and not are_most:
            return None  # there the seek gives the whole row as cheaply
        row = scope.rows[alias] = scope.new_row(alias)
        id = ancestors.id_around(scope, row, lower, access.or_self or below.is_attribute, _tests(scope, join))
        if are_most:
            is_parent = scope.writer.on_paths(lower.path, children, below.namesakes)
            id = f"CASE WHEN {is_parent} THEN {lower.parent} ELSE {id} END"
        return _only_id(alias, id, str(alias.name_ids[0]), lower)
    return None


def _only_id(alias: Alias, id: str, name: str, lower: SqlRow) -> SqlRow:
    row = SqlRow("", alias, id=id, name=name, document=lower.document)
    row.is_whole = False
    return row


def _parent_name(scope: SqlScope, join: p.Join) -> str:
    assert isinstance(join.access, p.Parent)
    parents = {
        path: path.parent for path in join.access.of.paths if path.parent and path.parent in join.alias.paths
    }
    return ancestors.name_by_path(scope, scope[join.access.of], parents)


def _value_row(access: p.Access, scope: SqlScope, join: p.Join) -> SqlRow:
    dialect, row = scope.dialect, SqlRow("")
    if isinstance(access, p.Neighbours):
        return dialect.join_pairs(scope, _neighbours(scope, access), join.optional)
    if isinstance(access, p.EqualAttributes):
        return _equal_attributes(scope, access)
    if isinstance(access, p.CollectedIds):
        inner = scope.inner().join(access.block)
        return SqlRow(
            "", ids=dialect.hold(scope, dialect.id_list(inner, inner[access.block.joins[-1].alias].id))
        )
    if isinstance(access, p.ScoreOf):
        scores = scores_of(scope, access.matches)
        row.held = of_number(
            scope, dialect.join_score(scope, scores, scope[access.matches.alias].id, join.optional)
        )
        return row
    assert isinstance(access, p.Computed)
    if isinstance(access.value, s.Condition):
        row.held = of_number(
            scope, dialect.hold(scope, f"CASE WHEN {scope.condition(access.value)} THEN 1 END"), "integer"
        )
    elif (value := scope.value(access.value)).kind == "integer":
        row.held = of_number(scope, dialect.hold(scope, value.number), "integer")
    else:
        row.held = of_text(scope, dialect.hold(scope, value.text))
    return row


def _equal_attributes(scope: SqlScope, access: p.EqualAttributes) -> SqlRow:
    inner, row = scope.inner().join(access.block), scope.new_row()
    first, text = inner[access.first], inner.value(p.Ref(access.attribute)).text
    totals = ["count(*)", *(f"sum({inner.value(each).number})" for each in access.added_up)]
    columns = (f"{total} AS total_{place}" for place, total in enumerate(totals))
    groups = inner.select(f"{first.document} AS document", f"min({first.id}) AS source", *columns)
    scope.add(f"({groups} GROUP BY {first.document}, {text}) {row.sql_name}", column=row.source)
    return row


def _neighbours(scope: SqlScope, access: p.Neighbours) -> str:
    """Sources and targets in one order, in which each source takes the nearest target that has gone by."""
    sources, targets = scope.inner().join(access.sources), scope.inner().join(access.targets)
    source, target = sources[access.sources.joins[0].alias], targets[access.targets.joins[0].alias]
    null, is_forward = scope.dialect.null("integer"), access.is_forward
    every = scope.dialect.union_all(
        [
            sources.select(
                f"{source.last if is_forward else source.id} AS place",
                f"{source.id} AS source",
                f"{null} AS target",
            ),
            targets.select(target.id if is_forward else target.last, null, target.id),
        ]
    )
    nearest = "min(target) OVER (ORDER BY place DESC" if is_forward else "max(target) OVER (ORDER BY place"
    swept = f"SELECT source, {nearest} ROWS UNBOUNDED PRECEDING) AS neighbour FROM ({every}) every"
    return f"SELECT source, neighbour FROM ({swept}) swept WHERE source IS NOT NULL"


# Rows that an index finds.


def _seek(access: p.Access, scope: SqlScope, row: SqlRow, join: p.Join) -> None:
    tests = _tests(scope, join)
    if isinstance(access, p.Ancestors):
        ancestors.join_ancestors(scope, row, access, tests, join.optional)
    elif isinstance(access, p.Step) and not isinstance(access, p.EqualValue):
        keys, more = _step_keys(access, scope, row, join)
        ending = f"ORDER BY {row.id} LIMIT {scope.writer.limit}" if join.is_limited else ""
        scope.dialect.seek(scope, row, keys, [*more, *tests], join.optional, ending)
    elif isinstance(access, p.Scan):
        scope.dialect.seek(
            scope, row, [] if join.alias.table == "document" else [named(row)], tests, join.optional
        )
    else:
        seeks.seek(access, scope, row, tests)


def _child_name(scope: SqlScope, row: SqlRow, access: p.Children) -> str:
    """Each of several names would take a seek, but the parent's path often leaves only one."""
    assert row.alias is not None
    children = children_among(row.alias.namesakes, access.of.namesakes)
    by_parent = {path.parent: path for path in children if path.parent}
    if len(row.alias.name_ids) < 2 or not children or len(by_parent) < len(children):
        return named(row)
    name = ancestors.name_by_path(scope, scope[access.of], by_parent)
    return f"{row.name} = {name}"


def _step_keys(access: p.Step, scope: SqlScope, row: SqlRow, join: p.Join) -> tuple[list[str], list[str]]:
    """The keys, and the tests that an index cannot serve."""
    source, dialect = scope[access.of], scope.dialect
    if isinstance(access, p.DocumentOf):
        return [f"{row.document} = {source.document}"], []
    if isinstance(access, p.Climb):
        return ancestors.climb_keys(scope, row, access), []
    around = scope[access.within] if isinstance(access, p.Following | p.Preceding | p.Listed) else source
    same = dialect.same_document(row, around)
    keys = [_child_name(scope, row, access) if isinstance(access, p.Children) else named(row), *same]
    match access:
        case p.Parent():
            id = source.id if access.of.is_attribute else source.parent
            return [f"{row.name} = {_parent_name(scope, join)}", *same, f"{row.id} = {id}"], []
        case p.Itself() | p.Attributes():
            return [*keys, f"{row.id} = {source.id}"], []
        case p.TopElement():
            return [*keys, f"{row.id} = {source.root}"], []
        case p.Listed(column="ids"):
            return [*keys, dialect.is_in_id_list(row.id, source.ids)], []
        case p.Listed():
            return [*keys, f"{row.id} = {getattr(source, access.column)}"], []
        case p.Following():
            after = f"{dialect.greatest}({source.last}, {around.id})"
            return [*keys, f"{row.id} > {after}", f"{row.id} < {around.last}"], [f"{source.id} IS NOT NULL"]
        case p.Preceding():
            bounds = [f"{row.id} > {around.id}", f"{row.id} < {source.id}"]
            return [*keys, *bounds], [f"{row.last} < {source.id}", f"{row.id} + 0 < {around.last}"]
    or_self = isinstance(access, p.Descendants) and access.or_self
    keys += f"{row.id} >{'=' * or_self} {source.id}", f"{row.id} < {source.last}"
    return keys, [f"{row.id} - {row.up} = {source.id}"] if isinstance(access, p.Children) else []
