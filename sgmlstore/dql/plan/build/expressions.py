"""Steps as joins, and values and conditions over them. Filters make these depend on each other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from sgmlstore.dql.functions import function_named
from sgmlstore.dql.operands.parameters import as_number
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import always_has, on_paths, other_tests
from sgmlstore.dql.plan.build.first_steps import FirstStep
from sgmlstore.dql.plan.build.scope import JoinScope, label_of
from sgmlstore.dql.resolve.facts import children_among, parents_of, paths_under
from sgmlstore.dql.resolve.variables import NameIn, PathRef, Position, Variable, Without, needed_by
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.dql.syntax.names import ID_ATTRIBUTES
from sgmlstore.storage.structure import enclosing

# Up to this many elements above a step are worth counting, to see whether each has one.
_FEW = 20


def join_variable(scope: JoinScope, variable: Variable, optional: bool) -> Alias:
    if variable.axis in ("bare", "own"):
        join = FirstStep(scope, variable, filter_tests).join(optional)
    else:
        join = _later_step(scope, variable, optional)
    if join.optional and _is_always_there(scope, join):
        join = s.changed(join, optional=False, is_always_there=True)
    alias = scope.aliases[variable] = scope.add(join)
    scope.context.note_path(variable, alias, scope[variable.source] if variable.source else None)
    return alias


def _later_step(scope: JoinScope, variable: Variable, optional: bool) -> p.Join:
    context, source, axis = scope.context, scope[variable.source], variable.axis
    paths, pick, tests = variable.paths, 0, []
    access: p.Access
    if axis in ("child", "attribute"):
        access, paths = (
            (p.Children if axis == "child" else p.Attributes)(source),
            children_among(paths, source.paths),
        )
    elif axis == "descendant":
        access, paths = p.Descendants(source), paths_under(paths, source.paths)
    elif axis == "self":
        access, paths = p.Itself(source), source.paths
        tests = [s.IsNull(p.Ref(scope[variable.provided]), negated=True)] if variable.provided else []
    elif axis == "parent":
        access, paths = p.Parent(source), parents_of(source.paths)
    elif axis == "ancestor":
        access, paths, pick = p.Ancestors(source), paths & enclosing(source.paths), -1
    elif axis in ("next", "previous"):
        frame = scope[variable.frame]
        access, pick = (p.Following(source, frame), 1) if axis == "next" else (p.Preceding(source, frame), -1)
    elif axis == "ref":
        access = p.Referenced(
            source, document_of(scope, scope[variable.frame]), id_attributes(scope, variable)
        )
    else:
        access = (p.TopElement if axis == "top" else p.Descendants)(document_of(scope, source))
    alias = context.alias(variable, variable.label, paths, "attribute" if axis == "attribute" else "tag")
    checks = _tests(scope, variable, alias, variable.checks)
    if pick and checks:
        found = context.alias((variable, "found"), variable.label, paths)
        scope.add(p.Join(found, access, filter_tests(scope, variable, found), optional, pick))
        return p.Join(alias, p.Itself(found), checks, optional)
    return p.Join(alias, access, (*tests, *filter_tests(scope, variable, alias), *checks), optional, pick)


def document_of(scope: JoinScope, alias: Alias) -> Alias:
    document = scope.context.alias((alias, "document"), "document", table="document")
    return scope.helper(p.Join(document, p.DocumentOf(alias)))


def id_attributes(scope: JoinScope, reference: Variable) -> Alias:
    facts = scope.context.schema.facts
    named = facts.named(facts.structure.attributes.keys() & ID_ATTRIBUTES, attributes=True)
    return scope.context.alias((reference, "ids"), "@id", children_among(named, reference.paths), "attribute")


def _is_always_there(scope: JoinScope, join: p.Join) -> bool:
    access = join.access
    if not isinstance(access, p.Children | p.Descendants | p.Attributes) or not scope.is_present(access.of):
        return False
    if access.of.table != "tag" or any(test != p.AtPosition(join.alias, 1) for test in other_tests(join)):
        return False
    sources, is_deep = access.of.paths, isinstance(access, p.Descendants)
    if always_has(sources, join.alias.paths, is_deep):
        return True
    # An element that is alone at its path has all the paths below that. Only a count that is fresh shows it.
    if (
        not is_deep
        or not 0 < access.of.count == len(sources) <= _FEW
        or not sources <= enclosing(join.alias.paths)
    ):
        return False
    counts = scope.context.schema.counts(access.of.name_ids)
    return all(counts[path.id].elements == 1 for path in sources)


def filter_tests(scope: JoinScope, variable: Variable, alias: Alias) -> tuple[s.Node, ...]:
    return _tests(scope, variable, alias, variable.filters)


def _tests(
    scope: JoinScope, variable: Variable, alias: Alias, filters: Sequence[s.Node]
) -> tuple[s.Node, ...]:
    inside = JoinScope(scope.context)
    inside.aliases[variable] = alias
    return tuple(
        test
        for place, each in enumerate(filters)
        for test in s.conjuncts(
            _at_position(inside, variable, each, filters[:place])
            if isinstance(each, Position)
            else condition(inside, each)
        )
    )


def _position(run: Run, position: Position) -> int:
    index = as_number(run.value(position.index))
    if index is None or index != int(index) or not 0 < abs(index) < 2**31:
        raise s.Mistake("a position counts from 1, or from -1 at the end", position)
    return int(index)


def _at_position(
    scope: JoinScope, variable: Variable, position: Position, earlier: Sequence[s.Node]
) -> s.Node:
    context, alias = scope.context, scope[variable]
    index = context.decide(lambda run: _position(run, position))
    parents = parents_of(alias.paths)
    siblings = context.new_alias(
        variable.label, children_among(context.schema.facts.named(variable.names), parents)
    )
    if index > 0 and not earlier and len(siblings.names | alias.names) <= 1:
        return p.AtPosition(alias, index)
    parent = context.new_alias(label_of(parents), parents)
    nearer = (p.Preceding if index > 0 else p.Following)(alias, parent)
    tests = (p.ChildOf(siblings, parent), *_tests(scope, variable, siblings, earlier))
    return p.HasCount(
        p.Block((p.Join(parent, p.Parent(alias)), p.Join(siblings, nearer, tests))), abs(index) - 1
    )


def condition(scope: JoinScope, node: s.Node) -> s.Node:
    """It holds if some choice of the elements that are not yet joined satisfies it."""
    if isinstance(node, s.Not):
        return s.Not(condition(scope, node.condition))
    if isinstance(node, s.Or):
        return s.any_of(condition(scope, part) for part in node.parts)
    return s.all_of(_group(scope, group) for group in _groups(scope, s.conjuncts(node)))


def _shared(node: s.Node) -> Iterator[Variable]:
    """The variables that a condition can share with its neighbours. NOT looks afresh, so it shares none."""
    if isinstance(node, PathRef):
        yield node.variable
    elif not isinstance(node, s.Not):
        for child in s.children(node):
            yield from _shared(child)


def unjoined(scope: JoinScope, variables: Iterable[Variable]) -> list[Variable]:
    """The steps that have yet to be joined to reach these variables, in the order of joining."""
    found: dict[Variable, None] = {}

    def visit(variable: Variable | None) -> None:
        if variable is not None and variable not in found and not scope.knows(variable):
            for earlier in (*variable.earlier, variable.source, variable.provided):
                visit(earlier)
            found[variable] = None

    for each in variables:
        visit(each)
    return list(found)


def _groups(scope: JoinScope, parts: Sequence[s.Node]) -> list[list[s.Node]]:
    """The parts of an AND, gathered so that no two groups share a variable that is not yet joined."""
    groups: list[tuple[list[s.Node], set[Variable]]] = []
    for part in parts:
        members, variables = [part], set(unjoined(scope, _shared(part)))
        for group in [group for group in groups if group[1] & variables]:
            groups = [other for other in groups if other is not group]
            members, variables = group[0] + members, variables | group[1]
        groups.append((members, variables))
    return [members for members, _ in groups]


def _group(scope: JoinScope, parts: list[s.Node]) -> s.Node:
    whole = s.all_of(parts)
    if isinstance(whole, s.Or | s.Not):
        return condition(scope, whole)
    variables = unjoined(scope, _shared(whole))
    if not variables:
        return _predicate(scope, whole)
    inner = scope.inner()
    if isinstance(whole, s.IsNull) and isinstance(whole.subject, PathRef) and len(variables) == 1:
        join_variable(inner, variables[0], optional=False)
        return p.Exists(inner.block()) if whole.negated else s.Not(p.Exists(inner.block()))
    needed = needed_by(whole)
    # Choose elements until the parts no longer depend on each other. Each then looks on its own.
    for variable in variables:
        join_variable(inner, variable, optional=variable not in needed)
        if len(_groups(inner, parts)) > 1:
            break
    return p.Exists(inner.block([condition(inner, whole)]))


def _predicate(scope: JoinScope, node: s.Node) -> s.Node:
    if isinstance(node, NameIn):
        alias = scope[node.subject.variable]
        return p.OnPaths(alias, frozenset(path for path in alias.paths if path.name in node.names))
    if (
        isinstance(node, s.IsNull)
        and isinstance(node.subject, PathRef)
        and scope.is_present(scope[node.subject.variable])
    ):
        return s.TRUE if node.negated else s.FALSE
    built = s.map_children(node, lambda child: value(scope, child))
    if isinstance(built, s.InQuery):
        return s.changed(built, query=scope.context.plan_subquery(built.query, scope.context))
    if not isinstance(built, s.Search) or not s.is_constant(built.pattern):
        return built
    if scope.context.decide(lambda run: run.value(built.pattern) is None):
        return s.FALSE
    if not built.is_for_words:
        return built
    found = word_search(built)
    if not built.negated:
        return found
    return s.And((s.IsNull(p.Ref(subject_of(built)), negated=True), s.Not(found)))


def subject_of(search: s.Search) -> Alias:
    subject = search.subject
    assert isinstance(subject, p.Ref | p.TextWithout)
    return subject.alias if isinstance(subject, p.Ref) else subject.subject


def word_search(search: s.Search) -> s.Node:
    """SQL tests a CONTAINS on an element's own words. Other searches need the tokenizer or the stemmer."""
    alias, search = subject_of(search), s.changed(search, negated=False)
    if isinstance(search.subject, p.Ref) and not alias.is_attribute:
        return search if search.operator == "CONTAINS" else p.Matches(alias, search, None)
    return p.Matches(alias, search, p.Block((p.Join(alias, p.Scan(), on_paths(alias, alias.paths)),)))


def value(scope: JoinScope, node: s.Node) -> s.Node:
    """A path that is not joined stands for its first element."""
    if isinstance(node, s.Condition):
        return _predicate(scope, node) if _is_about_groups(node) else condition(scope, node)
    path = _path_read_by(node)
    if path is not None and not scope.knows(path.variable):
        return _first(scope, node, path)
    if isinstance(node, PathRef):
        return p.Ref(scope[node.variable])
    if isinstance(node, s.Call) and node.arguments and isinstance(without := node.arguments[0], Without):
        return _without(scope, node, without)
    return s.map_children(node, lambda child: value(scope, child))


def _is_about_groups(node: s.Node) -> bool:
    return isinstance(node, s.Predicate) and next(_shared(node), None) is None


def _path_read_by(node: s.Node) -> PathRef | None:
    if isinstance(node, s.Call) and function_named(node.function).arguments[:1] in (("element",), ("node",)):
        node = node.arguments[0]
    node = node.subject if isinstance(node, Without) else node
    return node if isinstance(node, PathRef) else None


def _first(scope: JoinScope, node: s.Node, path: PathRef) -> s.Node:
    inner, needed = scope.inner(), needed_by(path)
    for variable in unjoined(scope, [path.variable]):
        join_variable(inner, variable, optional=variable not in needed)
    order = (*reference_orders(inner, path.steps)[-1:], p.FirstId((inner[path.variable],)))
    return p.First(inner.block(), value(inner, node), order)


def reference_orders(scope: JoinScope, steps: Iterable[Variable]) -> list[p.ReferenceOrder]:
    references = (step for step in steps if step.axis == "ref")
    return [
        p.ReferenceOrder(scope[step], scope[step.source], id_attributes(scope, step)) for step in references
    ]


def _without(scope: JoinScope, call: s.Call, without: Without) -> s.Node:
    context, subject, variable = scope.context, scope[without.subject.variable], without.left_out
    left_out = context.alias(variable, variable.label, paths_under(variable.paths, subject.paths))
    tests = filter_tests(scope, variable, left_out)
    if call.function != "TEXT":
        ranges = p.Ranges(p.Block((p.Join(left_out, p.Descendants(subject), tests),)))
        return s.changed(call, arguments=(p.Ref(subject), ranges))
    row = context.alias((variable, "text"), "text", table="text")
    around = p.Block((p.Join(left_out, p.Ancestors(row), (p.Inside(left_out, subject), *tests)),))
    return p.TextWithout(subject, row, around)
