"""The four forms of query that have two equally likely readings, and so are refused."""

from collections import Counter

from tests.dql.reference.syntax import ANY, Refused, calls_in, paths_in, tested_path


def check_later_step(scope, variable):
    """`SELECT sect1/title FROM chapter WHERE title = 'X'`: the section's title, or the chapter's?"""
    step = variable.step
    if step.axis not in ("child", "descendant") or variable.parent is scope.origin:
        return
    routes = [
        route for route in scope.structure.routes_from(scope.origin.step.name) if step.name.matches(route[-1])
    ]
    parent_name = variable.parent.step.name
    lengths = [
        len(route)
        for route in routes
        if any(map(parent_name.matches, route[-2:-1] if step.axis == "child" else route[:-1]))
    ]
    if any(len(route) == 2 or len(route) < min(lengths, default=0) for route in routes):
        raise Refused("the name could be a column's later step, or an element nearer to FROM")


def check_dropped_filter(scope, variable):
    """`SELECT meaning[@lang = 'fr'] FROM entry WHERE meaning = 'water'`: the French meaning, or any?"""
    if scope.in_condition and variable.step.filters:
        raise Refused("the column has a filter, and the condition has none")


def check_negations(scope, where, aggregated_paths):
    """`WHERE kwd != 'review'`: no such keyword, or some other one?"""
    condition = scope.for_condition()
    uses = Counter(each for path in paths_in(where) for each in condition.resolve(path).all_variables)
    selected = (scope.origin, *scope.columns)
    aggregated = {scope.meaning(path.steps[-1].name) for path in aggregated_paths if path.steps}
    for path in filter(None, map(tested_path, calls_in([where], "!=", "not like", "not in", "not in query"))):
        if path.attribute or path.source or any(step.filters for step in path.steps):
            continue
        variables = condition.resolve(path).variables
        last = variables[-1]
        if last in selected or scope.meaning(last.step.name) in aggregated:
            continue
        if all(uses[each] == 1 for each in variables if each not in selected) and _repeats(scope, last):
            raise Refused("a negation on an element that repeats")


def _repeats(scope, variable):
    structure, step = scope.structure, variable.step
    return step.axis != "root" and any(
        step.name.matches(route[-1])
        and structure.repeats(*route[-2:])
        and (step.axis != "child" or variable.parent.step.name.matches(route[-2]))
        for route in structure.routes_from(ANY if variable.outside else scope.origin.step.name)
    )


def check_header(scope, name):
    """`SELECT title-group/article-title FROM article WHERE year = 1999`: the header's year, or any?"""
    structure = scope.structure
    top = (structure.top_name,)
    if not scope.in_condition or not scope.origin.step.name.matches(structure.top_name):
        return
    if any(structure.is_label(*top, stored) for stored in structure.stored_names(name)):
        return
    meetings = set()
    for column in scope.column_paths:
        last = column.variables[-1]
        paths = _possible_paths(structure, last)
        met = {path[: structure.meeting_length(path, last.step.axis, name, 1)] for path in paths}
        if met != {top}:
            meetings |= met
    written = [name, *(each.step.name for each in scope.columns if each.step.name != ANY)]
    if not meetings or top in meetings or not all(map(structure.never_repeats, meetings)):
        return
    if any(each.matches(path[-1]) for each in written for path in meetings):
        return
    headers = [path for path in meetings if not any(_is_below(other, path) for other in meetings)]
    for path in structure.path_counts:
        if name.matches(path[-1]) and not any(_is_in_sight(path, header) for header in headers):
            raise Refused("the name could be the header's, or any in the document")


def _possible_paths(structure, variable):
    """Where a column's step can stand if FROM is the top element, whatever its filters say."""
    step, paths = variable.step, structure.path_counts
    if variable.way == "from":
        return {(structure.top_name,)}
    if step.axis == "first":
        fields = variable.clause == "column" and structure.field_routes(structure.top_name, step.name)
        return fields or {path for path in paths if step.name.matches(path[-1])}
    if step.axis not in ("child", "descendant"):
        return set()
    parents = _possible_paths(structure, variable.parent)
    return {
        path
        for path in paths
        if step.name.matches(path[-1])
        and any(path[:-1] == each if step.axis == "child" else _is_below(path, each) for each in parents)
    }


def _is_below(path, outer):
    return len(path) > len(outer) and path[: len(outer)] == outer


def _is_in_sight(path, header):
    return _is_below(path, header) or _is_below(header, path[:-1])
