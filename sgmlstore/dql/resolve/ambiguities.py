"""The four forms of query that have two equally likely readings. Each is refused, with a query for both."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from sgmlstore.dql.resolve.facts import Paths, children_among, paths_under
from sgmlstore.dql.resolve.variables import StoreSchema, Variable
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.dql.syntax.lexemes import as_written
from sgmlstore.dql.syntax.nodes import Mistake
from sgmlstore.storage.structure import PathNode, enclosing


@dataclass(frozen=True)
class Rewriter:
    """Writes a query anew with one piece changed."""

    schema: StoreSchema
    frame: Variable
    source: s.Source | None

    def replacing(self, node: s.Node, new: str) -> str:
        return spliced(self.schema.text, [(node.at, new)])

    def from_frame(self, node: s.Node, rest: str) -> str:
        """The query with a path from the FROM element in place of a node."""
        edits = [(node.at, self.frame.written + rest)]
        if self.frame.written == "*" and self.source:
            edits = [(node.at, f"this{rest}"), ((self.source.at[1],) * 2, " AS this")]
        return spliced(self.schema.text, edits)

    def kinds(self) -> Iterable[Paths]:
        """The FROM element's paths, for each kind of document."""
        by_kind: dict[PathNode, list[PathNode]] = {}
        for path in sorted(self.frame.paths, key=lambda path: path.id):
            by_kind.setdefault(self.schema.facts.kind(path), []).append(path)
        return map(frozenset, by_kind.values())


def spliced(text: str, edits: Iterable[tuple[tuple[int, int], str]]) -> str:
    for (start, end), new in sorted(set(edits), reverse=True):
        text = text[:start] + new + text[end:]
    return text.strip()


def _route(path: PathNode, frames: Paths, passing: frozenset[str] | None = None) -> list[PathNode]:
    """The steps down to a path from the nearest FROM element; with `passing`, one at or above such a name."""
    steps: list[PathNode] = []
    has_passed = passing is None
    for above in path.upwards():
        has_passed = has_passed or (bool(steps) and above.name in (passing or ()))
        if steps and has_passed and above in frames:
            return steps[::-1]
        steps.append(above)
    return []


def check_later_step(rewriter: Rewriter, step: s.Step, namesake: Variable) -> None:
    """SELECT sect1/title FROM chapter WHERE title = 'X'"""
    parent, frame = namesake.source, rewriter.frame
    if namesake.axis not in ("child", "descendant") or parent is None or parent is frame:
        return
    named = sorted(rewriter.schema.facts.named(namesake.names), key=lambda path: path.id)
    under_parent = [
        p for p in named if namesake.axis != "child" or (p.parent and p.parent.name in parent.names)
    ]
    for frames in rewriter.kinds():
        nearest = min(filter(None, (_route(path, frames) for path in named)), key=len, default=None)
        lengths = filter(None, (len(_route(path, frames, parent.names)) for path in under_parent))
        if nearest and (len(nearest) == 1 or len(nearest) < min(lengths, default=0)):
            name, between = step.name.written, "".join(f"/{as_written(path.name)}" for path in nearest[:-1])
            raise Mistake(
                f"{name} could mean the column's {namesake.written}, or the {name} nearer to {frame.label}",
                step.name,
                [
                    (f"For the {name} of the column", rewriter.replacing(step.name, namesake.written)),
                    ("For the nearer one", rewriter.from_frame(step.name, f"{between}/{name}")),
                ],
            )


def check_dropped_filter(rewriter: Rewriter, step: s.Step, namesake: Variable) -> None:
    """SELECT meaning[@lang = 'fr'] FROM entry WHERE meaning = 'water'"""
    if namesake.step.filters:
        name = step.name.written
        raise Mistake(
            f"{name} could mean the column's {namesake.written}, or any {name}",
            step.name,
            [
                (f"For the {name} of the column", rewriter.replacing(step.name, namesake.written)),
                (f"For any {name}", rewriter.from_frame(step.name, f"//{name}")),
            ],
        )


def tested_path(predicate: s.Node) -> s.Path | None:
    """The subject of a predicate, if that is a path or its TEXT and no other operand has a path."""
    subject, *others = s.children(predicate)
    if isinstance(subject, s.Call) and subject.function == "TEXT":
        subject = subject.arguments[0]
        subject = subject.subject if isinstance(subject, s.Except) else subject
    is_alone = not any(isinstance(each, s.Path) for each in s.walk(*others))
    return subject if isinstance(subject, s.Path) and is_alone else None


def negations(condition: s.Node) -> Iterator[tuple[s.Node, s.Path]]:
    """Each !=, NOT LIKE and NOT IN outside filters whose subject is a plain path to an element."""
    if isinstance(condition, s.And | s.Or | s.Not):
        for part in s.children(condition):
            yield from negations(part)
    elif (
        (isinstance(condition, s.Comparison) and condition.operator == "!=")
        or (isinstance(condition, s.Search) and condition.operator == "LIKE" and condition.negated)
        or (isinstance(condition, s.InList | s.InQuery) and condition.negated)
    ):
        path = tested_path(condition)
        plain = ("bare", "top", "anywhere", "child", "descendant")
        if (
            path
            and path.bare_name != s.ANY_NAME
            and all(e.axis in plain and not e.filters for e in path.steps)
        ):
            yield condition, path


def check_negation(rewriter: Rewriter, predicate: s.Node, path: s.Path, variable: Variable) -> None:
    """WHERE kwd != 'review'"""
    schema, frames = rewriter.schema, rewriter.frame.paths
    named = schema.facts.named(variable.names)
    seen = schema.facts.in_kinds(named, frames) if variable.is_outside else paths_under(named, frames)
    parents = variable.source.names if variable.axis == "child" and variable.source else None
    if variable.axis == "top" or not any(
        schema.facts.repeats(each) and each.parent and (parents is None or each.parent.name in parents)
        for each in seen
    ):
        return
    before, after = schema.text[predicate.at[0] : path.at[0]], schema.text[path.at[1] : predicate.at[1]]
    whole, name = schema.written(path), variable.step.name.written
    positive = re.compile(r"(!=|<>)|\bNOT\s+", re.IGNORECASE)
    if positive.search(after):
        none = before + whole + positive.sub(lambda found: "=" * bool(found[1]), after, 1)
    else:
        none = re.sub(r"(?s)(.*)(?:!=|<>)", r"\1=", before) + whole + after
    raise Mistake(
        f"{name} repeats, so this could ask that no {name} matches, or that some {name} does not",
        predicate,
        [
            ("For none", rewriter.replacing(predicate, f"NOT {none}")),
            ("For some", rewriter.replacing(predicate, f"{whole}[{before}{name}{after}]")),
        ],
    )


def check_header(rewriter: Rewriter, variable: Variable) -> None:
    """SELECT title-group/article-title FROM article WHERE year = 1999"""
    facts, name = rewriter.schema.facts, variable.step.name
    tops = (path for path in rewriter.frame.paths if path.parent is None) if variable.columns else ()
    for top in sorted(tops, key=lambda path: path.id):
        named = facts.in_kinds(variable.paths, [top])
        if any(path.parent and path.parent.name == top.name and facts.is_label(path) for path in named):
            continue
        meetings: set[PathNode] = set()
        for column in variable.columns:
            last = column.variable.source if column.variable.axis == "attribute" else column.variable
            assert last is not None
            starts = _possible_paths(rewriter, last, top)
            ends = facts.climbs(starts, last.axis == "child", variable.names)
            if (met := {ends.get(start, top) for start in starts}) != {top}:
                meetings |= met
        taken = variable.names.union(*(each.names for each in variable.earlier if _is_named_element(each)))
        if not meetings or any(
            path is top or path.name in taken or any(map(facts.repeats, path.upwards())) for path in meetings
        ):
            continue
        around = enclosing(meetings)
        headers = meetings - around
        if named - {top} - paths_under(named, headers) - children_among(named, around):
            header = min(headers, key=lambda path: path.id)
            steps = reversed([*takewhile(lambda path: path.parent, header.upwards())])
            route = "".join(f"/{as_written(path.name)}" for path in steps)
            raise Mistake(
                f"{name.written} could mean one in {header.name}, where it meets the columns,"
                f" or any in the {top.name}",
                name,
                [
                    (f"For one in {header.name}", rewriter.from_frame(name, f"{route}//{name.written}")),
                    (f"For any in the {top.name}", rewriter.from_frame(name, f"//{name.written}")),
                ],
            )


def _is_named_element(variable: Variable) -> bool:
    return variable.axis != "attribute" and not variable.step.name.is_wildcard


def _possible_paths(rewriter: Rewriter, variable: Variable, top: PathNode) -> Paths:
    """Where a column's step can stand if FROM is this top element, whatever its filters say."""
    schema, tops = rewriter.schema, frozenset([top])
    if variable.axis == "from":
        return tops
    if variable.axis in ("bare", "own"):
        fields = (
            schema.facts.fields(tops, variable.names, schema.counts) if variable.clause == "column" else ()
        )
        return frozenset(path for path, _ in fields) or schema.facts.in_kinds(variable.paths, tops)
    if variable.axis not in ("child", "descendant") or variable.source is None:
        return frozenset()
    parents = _possible_paths(rewriter, variable.source, top)
    return (children_among if variable.axis == "child" else paths_under)(variable.paths, parents)
