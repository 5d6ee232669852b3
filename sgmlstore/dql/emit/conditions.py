"""Conditions as SQL. Each is true where it holds, and elsewhere false or NULL."""

from __future__ import annotations

from collections.abc import Callable

from sgmlstore.dql.emit.fragments import FALSE, NUMERIC, SqlValue, both, either
from sgmlstore.dql.emit.scope import SqlScope, emit_condition
from sgmlstore.dql.emit.texts import words_of
from sgmlstore.dql.emit.values import call, constant
from sgmlstore.dql.emit.words import has_phrase
from sgmlstore.dql.operands.predicates import ListOperand, like, listed, regexp, stored_form
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.constants import is_short
from sgmlstore.storage.structure import PathNode


@emit_condition.register
def _and(node: s.And, scope: SqlScope) -> str:
    return both(map(scope.condition, node.parts))


@emit_condition.register
def _or(node: s.Or, scope: SqlScope) -> str:
    return either(map(scope.condition, node.parts))


@emit_condition.register
def _not(node: s.Not, scope: SqlScope) -> str:
    inner = scope.condition(node.condition)
    return f"NOT {inner}" if isinstance(node.condition, p.Exists) else f"({inner}) IS NOT TRUE"


@emit_condition.register
def _exists(node: p.Exists, scope: SqlScope) -> str:
    inner = scope.inner().join(node.block)
    return (
        scope.dialect.exists(inner.select("1"))
        if inner.sources
        else f"coalesce({both(inner.tests)}, {FALSE})"
    )


@emit_condition.register
def _has_count(node: p.HasCount, scope: SqlScope) -> str:
    inner = scope.inner().join(node.block)
    last = node.block.joins[-1]
    # The nearest first, and no further than it takes to tell.
    order = f" ORDER BY {inner[last.alias].id}" + " DESC" * isinstance(last.access, p.Preceding)
    rows = inner.select("1") + order * (len(last.alias.name_ids) == 1)
    return f"(SELECT count(*) FROM ({rows} LIMIT {node.count + 1}) {scope.writer.new_name()}) = {node.count}"


@emit_condition.register
def _is_among(node: p.IsAmong, scope: SqlScope) -> str:
    inners = [SqlScope(scope.writer).join(branch) for branch in node.branches]
    table = scope.writer.common_table(
        scope.dialect.union_all([each.select(f"{each[node.alias].id} AS id") for each in inners])
    )
    return scope.dialect.is_returned(scope[node.alias].id, f"SELECT id FROM {table}")


@emit_condition.register
def _on_paths(node: p.OnPaths, scope: SqlScope) -> str:
    return scope.writer.on_paths(scope[node.alias].path, node.paths, node.alias.namesakes)


@emit_condition.register
def _linked(node: p.Linked, scope: SqlScope) -> str:
    layers: list[dict[PathNode, int]] = []
    for lower, upper in sorted(node.pairs, key=lambda pair: (pair[0].id, pair[1].id)):
        if (layer := next((each for each in layers if lower not in each), None)) is None:
            layers.append(layer := {})
        layer[lower] = upper.id
    return either(
        f"{scope.writer.by_path(scope[node.lower].path, layer)} = {scope[node.upper].path}"
        for layer in layers
    )


@emit_condition.register
def _inside(node: p.Inside, scope: SqlScope) -> str:
    # With + 0, a planner cannot prefer these bounds to the keys that the plan chose.
    inner, outer = f"{scope[node.inner].id} + 0", scope[node.outer]
    return f"({inner} >{'=' * node.or_self} {outer.id} + 0 AND {inner} < {outer.last})"


@emit_condition.register
def _child_of(node: p.ChildOf, scope: SqlScope) -> str:
    return f"{scope[node.child].parent} = {scope[node.parent].id} + 0"


@emit_condition.register
def _at_position(node: p.AtPosition, scope: SqlScope) -> str:
    return f"{scope[node.alias].position} {'<=' if node.position == 1 else '='} {node.position}"


@emit_condition.register
def _is_long(node: p.IsLong, scope: SqlScope) -> str:
    return f"{scope[node.alias].value} IS NULL"


@emit_condition.register
def _is_null(node: s.IsNull, scope: SqlScope) -> str:
    value = scope.value(node.subject)
    return f"{value['id'] if value.alias else value.native} IS {'NOT ' * node.negated}NULL"


def _tested(scope: SqlScope, node: s.Node) -> SqlValue:
    value = scope.value(node)
    return value.through(scope.dialect.unindexed) if isinstance(node, p.Ref) and value.alias else value


def _compare_numbers(left: SqlValue, operator: str, right: SqlValue) -> str:
    plain = f"{left.number} {operator} {right.number}"
    if not all(each.may_be_numeral or each.about == "huge" for each in (left, right)):
        return plain
    is_tie = f"{left.number} = {right.number} AND {left['exact']} IS NOT NULL"
    return f"CASE WHEN {is_tie} THEN {left['exact']} {operator} {right['exact']} ELSE {plain} END"


def _is_caseless(*values: SqlValue) -> str:
    return either(f"{value['caseless']} = 1" for value in values if value.may_be_caseless)


@emit_condition.register
def _comparison(node: s.Comparison, scope: SqlScope) -> str:
    dialect, operator, is_constant = scope.dialect, node.operator, s.is_constant(node.other)
    left = _tested(scope, node.subject)
    right = constant(scope, node.other, operator) if is_constant else _tested(scope, node.other)
    if left.kind in NUMERIC or right.kind in NUMERIC:
        return _compare_numbers(left, operator, right)
    if (
        operator == "="
        and is_constant
        and isinstance(node.subject, p.Ref)
        and left.alias
        and not left.may_be_caseless
    ):
        is_attribute = left.alias.is_attribute
        form = scope.writer.decide(lambda run: stored_form(run, node.other, is_attribute))
        if form == "long":
            return f"({left['short']} IS NULL AND {left.text} = {right.text})"
        # With the number too, the value index can find a value's rows within a range of ids.
        number = f"{left.number} IS NULL" if form == "plain" else f"{left.number} = {right.number}"
        return both([*[number] * dialect.abilities.has_covering_index, f"{left['short']} = {right.text}"])
    if operator not in ("=", "!="):
        test = f"{dialect.by_code_point(left.text)} {operator} {right.text}"
    elif (is_caseless := _is_caseless(left, right)) != FALSE:
        lowered = f"{call(scope, 'LOWER', left.text)} {operator} {call(scope, 'LOWER', right.text)}"
        test = f"CASE WHEN {is_caseless} THEN {lowered} ELSE {left.text} {operator} {right.text} END"
    else:
        test = f"{left.text} {operator} {right.text}"
    if {left.kind, right.kind} <= {"stored", "any"} and left.may_be_numeral and right.may_be_numeral:
        are_numbers = f"{left.number} IS NOT NULL AND {right.number} IS NOT NULL"
        return f"CASE WHEN {are_numbers} THEN {_compare_numbers(left, operator, right)} ELSE {test} END"
    return test


@emit_condition.register
def _in_list(node: s.InList, scope: SqlScope) -> str:
    writer, dialect, value = scope.writer, scope.dialect, _tested(scope, node.subject)
    is_attribute = value.alias is not None and value.alias.is_attribute

    def items(run: Run) -> ListOperand:
        return run.once(listed, node.items)

    def contents(run: Run) -> tuple[bool, ...]:
        texts = items(run).texts
        return *map(bool, items(run)), all(is_short(text, is_attribute) for text in texts)

    def among(sql: str, kind: str, pick: Callable[[ListOperand], list[object]]) -> str:
        return dialect.is_listed(writer, sql, lambda run: pick(items(run)), kind, not value.alias)  # type: ignore[arg-type]

    has_texts, has_numbers, has_huge, has_null, are_short = writer.decide(contents)
    tests = []
    if value.kind in NUMERIC:
        if has_texts or has_numbers or has_huge:
            tests.append(among(value.number, "number", lambda each: [*map(float, each.all_as_numbers)]))
    else:
        if has_numbers:
            tests.append(among(value.number, "number", lambda each: [*map(float, each.numbers)]))
        if has_huge:
            exact = among(value["exact"], "exact", lambda each: [*map(dialect.exact_value, each.huge)])
            tests.append(f"CASE WHEN {value.number} IS NOT NULL THEN coalesce({exact}, {FALSE}) END")
        if has_texts:
            is_enough = value.alias and are_short and not node.negated and not value.may_be_caseless
            test = among(value["short"] if is_enough else value.text, "text", lambda each: [*each.texts])
            if value.may_be_caseless:
                lowered = among(value["short"], "text", lambda each: [*map(str.lower, each.texts)])
                test = f"CASE WHEN {_is_caseless(value)} THEN {lowered} ELSE {test} END"
            tests.append(test)
    if not node.negated:
        return either(tests)
    if has_null:
        return FALSE
    return both(f"NOT ({test})" for test in tests) if tests else f"{value.native} IS NOT NULL"


@emit_condition.register
def _search(node: s.Search, scope: SqlScope) -> str:
    writer, dialect = scope.writer, scope.dialect
    if node.operator == "CONTAINS":
        assert isinstance(node.subject, p.Ref)
        return has_phrase(scope, words_of(scope, scope[node.subject.alias], node.subject.alias), node)
    text = _tested(scope, node.subject).text
    if node.operator == "REGEXP":
        found = dialect.regexp(
            text, writer.bind(lambda run: dialect.regexp_pattern(run.once(regexp, node)), "text")
        )
    else:
        if s.is_constant(node.pattern):
            pattern = writer.bind(lambda run: dialect.like_pattern(run.once(like, node)), "text")
        else:
            given = scope.value(node.pattern).text
            pattern = dialect.computed_like_pattern(
                call(scope, "LOWER", given) if node.operator == "ILIKE" else given
            )
        found = dialect.like(call(scope, "LOWER", text) if node.operator == "ILIKE" else text, pattern)
    return f"NOT ({found})" if node.negated else found
