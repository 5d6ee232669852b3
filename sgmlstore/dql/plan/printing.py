"""A plan as text, for EXPLAIN and for the plan tests. Each join is a line, with its tests below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.resolve.query import Aggregate, ColumnNumber
from sgmlstore.dql.syntax import nodes as s

_STEPS = {
    p.Itself: "the same as",
    p.Children: "children of",
    p.Attributes: "of",
    p.Descendants: "descendants of",
    p.Parent: "parent of",
    p.Ancestors: "ancestors of",
    p.Climb: "lowest common element above",
    p.DocumentOf: "of",
    p.TopElement: "top of",
    p.Following: "after",
    p.Preceding: "before",
    p.Referenced: "value index, for the ids in",
    p.EqualValue: "value index, equal to",
    p.Listed: "listed in",
}


def printed(plan: s.Node) -> str:
    return "\n".join(_Printer().query(plan))


def _indented(lines: Iterator[str] | list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


class _Printer:
    """A block inside an expression is written as [1], [2] and so on, and then below that line."""

    def __init__(self) -> None:
        self._names: dict[Alias, str] = {}
        self._used: Counter[str] = Counter()
        self._waiting: list[tuple[str, s.Node]] = []
        self._blocks = 0

    def query(self, plan: s.Node) -> Iterator[str]:
        if isinstance(plan, s.Union):
            yield f"union, without repeats among the first {plan.distinct}" if plan.distinct else "union all"
            for select in plan.selects:
                yield from _indented(self.query(select))
        else:
            assert isinstance(plan, p.Select)
            if isinstance(plan.source, p.Rows):
                yield from self._rows(plan.source)
            else:
                yield from (line for part in plan.source.parts for line in self._part(part))
            yield from self._line("having ", plan.having) if plan.having else ()
            yield from self._line("select distinct " if plan.distinct else "select ", *plan.columns)
        yield from self._line("sort by ", *plan.order_by) if plan.order_by else ()
        yield from self._line("limit ", plan.limit) if plan.limit else ()
        yield from self._line("offset ", plan.offset) if plan.offset else ()

    def _part(self, part: p.Part) -> Iterator[str]:
        yield "the groups' rows" if part.is_own else "rows for an aggregate"
        lines = [*self._rows(part.rows)]
        lines += self._line("count once for each ", *map(p.Ref, part.once)) if part.once else ()
        lines += (
            self._line("group in index order by " if part.is_presorted else "group by ", *part.keys)
            if part.keys
            else ()
        )
        for given in part.inputs:
            lines += self._line(f"argument {given.argument + 1}: ", *filter(None, (given.value, given.count)))
        yield from _indented(lines)

    def _rows(self, rows: p.Rows) -> Iterator[str]:
        yield from self._block(rows.block)
        if rows.identity is not None:
            yield "merge repeated rows"

    def _block(self, block: p.Block) -> Iterator[str]:
        for join in block.joins:
            marks = {
                "optional": join.optional,
                f"number {join.pick} only": join.pick,
                "id only": join.id_only,
                "up to the limit": join.is_limited,
                join.note: join.note,
            }
            said = "; ".join(mark for mark, applies in marks.items() if applies)
            yield from self._flushed(
                f"{self._name(join.alias)}: {self._access(join.access)}" + f" ({said})" * bool(said)
            )
            for test in join.tests:
                yield from _indented(self._line("if ", test))
        for test in block.tests:
            yield from self._line("if ", test)

    def _access(self, access: p.Access) -> str:
        match access:
            case p.Step():
                ways = {
                    "or itself": getattr(access, "or_self", False),
                    "by parents": getattr(access, "by_parents", False),
                }
                return ", ".join(
                    [f"{_STEPS[type(access)]} {self._name(access.of)}", *(way for way in ways if ways[way])]
                )
            case p.Scan():
                return "scan"
            case p.ValueSeek():
                return f"value index, {' AND '.join(map(self._text, access.predicates)) or access.range}"
            case p.WordSeek():
                return f"word index, {self._text(access.predicate)}" + ", across tags" * (
                    access.hits == "across"
                )
            case p.IdSeek(condition=condition) | p.DocumentSeek(predicate=condition):
                return f"seek, {self._text(condition)}"
            case p.Among():
                return f"each once of {self._each(access.branches)}"
            case p.Deepest():
                return (
                    f"deepest of {', '.join(self._name(each.end) for each in access.candidates)},"
                    f" else {self._name(access.default)}"
                )
        return self._text(access)

    def _line(self, start: str, *nodes: s.Node) -> Iterator[str]:
        return self._flushed(start + self._each(nodes))

    def _flushed(self, line: str) -> Iterator[str]:
        waiting, self._waiting = self._waiting, []
        yield line
        for label, node in waiting:
            printer = (
                self._block
                if isinstance(node, p.Block)
                else self._part
                if isinstance(node, p.Part)
                else self.query
            )
            for place, inner in enumerate([*printer(node)]):  # type: ignore[arg-type]
                yield f"  {label if place == 0 else ' ' * len(label)} {inner}"

    def _name(self, alias: Alias) -> str:
        if alias not in self._names:
            self._used[alias.label] += 1
            self._names[alias] = alias.label + (
                f"#{self._used[alias.label]}" if self._used[alias.label] > 1 else ""
            )
        return self._names[alias]

    def _each(self, nodes: Sequence[object], separator: str = ", ") -> str:
        return separator.join(
            self._name(each) if isinstance(each, Alias) else self._text(each) for each in nodes
        )

    def _text(self, node: object) -> str:
        text, name = self._text, self._name
        match node:
            case p.Block() | p.Part() | p.Select() | s.Union():
                self._blocks += 1
                self._waiting.append((f"[{self._blocks}]", node))
                return f"[{self._blocks}]"
            case p.Ref(alias):
                return name(alias)
            case s.Constant(value):
                return "NULL" if value is None else repr(value)
            case s.Parameter(key):
                return f":{key}" if isinstance(key, str) and key.isidentifier() else "?"
            case s.And(parts) | s.Or(parts):
                word = "AND" if isinstance(node, s.And) else "OR"
                return f"({self._each(parts, f' {word} ')})" if parts else str(word == "AND").upper()
            case s.Not(condition):
                return f"NOT {text(condition)}"
            case s.Comparison(subject, operator, other):
                return f"{text(subject)} {operator} {text(other)}"
            case s.Search(subject, operator, pattern, negated):
                return f"{text(subject)} {'NOT ' * negated}{operator} {text(pattern)}"
            case s.InList(subject, items, negated):
                return (
                    f"{text(subject)} {'NOT ' * negated}IN"
                    f" ({self._each(items[:5])}{', ...' * (len(items) > 5)})"
                )
            case s.InQuery(subject, query, negated):
                return f"{text(subject)} {'NOT ' * negated}IN {text(query)}"
            case s.IsNull(subject, negated):
                return f"{text(subject)} IS {'NOT ' * negated}NULL"
            case s.Call(function, arguments):
                return (
                    f"{function}({self._each(arguments)})"
                    if function[0].isalpha()
                    else f"({self._each(arguments, f' {function} ')})"
                )
            case s.Ordering(value, descending):
                return text(value) + " DESC" * descending
            case ColumnNumber(index):
                return f"column {index + 1}"
            case Aggregate(function, argument):
                return f"{function}({'*' if argument is None else f'argument {argument + 1}'})"
            case p.Exists(block):
                return f"exists {text(block)}"
            case p.IsAmong(alias, branches):
                return f"{name(alias)} in the set of {self._each(branches)}"
            case p.OnPaths(alias, paths):
                return f"{name(alias)} is at one of {len(paths)} of its {len(alias.namesakes)} paths"
            case p.Inside(inner, outer, or_self):
                return f"{name(inner)} is {'or is ' * or_self}inside {name(outer)}"
            case p.Matches(search=search, candidates=candidates, best=best):
                how = f"in the texts of {text(candidates)}" if candidates else "by the word index"
                return f"{text(search)} {how}" + ", the best only" * bool(best)
            case p.TextWithout(subject):
                return f"TEXT({name(subject)} EXCEPT {node.left_out.joins[0].alias.label})"
            case p.StructureCount(alias):
                return f"the structure's count of {name(alias)}" + "'s parents" * node.counts_parents
            case s.Node():
                shown = [
                    part for part in s.parts_of(node) if isinstance(part, Alias | s.Node) or type(part) is int
                ]
                return f"{re.sub('(?<=.)(?=[A-Z])', ' ', type(node).__name__).lower()}({self._each(shown)})"
        return str(node)
