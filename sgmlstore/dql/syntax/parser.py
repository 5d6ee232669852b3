"""Text to a syntax tree."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from itertools import pairwise
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput
from lark.visitors import Transformer_NonRecursive

from sgmlstore.dql.functions import FUNCTIONS, Function, function_named
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.dql.syntax.errors import mistakes_in, place_of, syntax_mistake, unknown_function
from sgmlstore.dql.syntax.limits import check_length, check_range, check_size
from sgmlstore.dql.syntax.nodes import Mistake

_SYNONYMS = {"SUBSTRING": "SUBSTR", "CHAR_LENGTH": "LENGTH", "GROUP_CONCAT": "STRING_AGG"}
_TYPES = {
    **dict.fromkeys(("INTEGER", "INT", "BIGINT", "SMALLINT"), "CAST AS INTEGER"),
    **dict.fromkeys(("REAL", "FLOAT", "DOUBLE", "NUMERIC", "DECIMAL"), "CAST AS REAL"),
    **dict.fromkeys(("TEXT", "VARCHAR", "CHAR"), "CAST AS TEXT"),
    "DATE": "DATE",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_AXES: dict[str | None, s.Axis] = {"/": "child", ".": "child", "//": "descendant"}
_FIRST_AXES: dict[str | None, s.Axis] = {None: "bare", "/": "top", "//": "anywhere"}
_RELATIVE_AXES: dict[str, s.Axis] = {"NEXT": "next", "PREVIOUS": "previous", "ANCESTOR": "ancestor"}

# What a step tests: its name, and for (a | b[...]) the filter that the options' own filters amount to.
_Test = s.Name | tuple[s.Choice, tuple[s.Node, ...]]


@cache
def grammar() -> Lark:
    text = files("sgmlstore.grammar").joinpath("dql.lark").read_text("utf-8")
    # Building the tables takes a fifth of a second. They are kept beside this module's bytecode, which only
    # those who can change the code can write to. Lark checks that they fit, and does without if it must.
    tables = Path(cache_from_source(__file__)).with_suffix(".lark")
    with suppress(OSError):
        tables.parent.mkdir(parents=True, exist_ok=True)
    starts = ["start", "lone_expression", "lone_path"]
    return Lark(text, parser="lalr", start=starts, propagate_positions=True, cache=str(tables))


def parse(text: str) -> s.ParsedQuery:
    """A whole query. Like the functions below, it raises a QueryError that points into the text."""
    (explain, query), parameters = _parse(text, "start")
    return s.ParsedQuery(query, explain is not None, parameters)


def parse_value(text: str) -> s.Node:
    """What can stand as a column."""
    node: s.Node = _parse(text, "lone_expression")[0][-1]
    return node


def parse_condition(text: str) -> s.Node:
    """What can stand after WHERE."""
    node = parse_value(text)
    if not isinstance(node, s.Condition | s.Path):
        with mistakes_in(text):
            raise Mistake("this is a value, where a condition should stand", node)
    return node


def parse_path(text: str) -> s.Path:
    """A path. A choice of names needs no brackets here."""
    path: s.Path = _parse(text, "lone_path")[0][-1]
    return path


def _parse(text: str, start: str) -> tuple[Any, tuple[s.Parameter, ...]]:
    with mistakes_in(text):
        check_length(text)
        try:
            tree = grammar().parse(text, start)
        except UnexpectedInput as error:
            raise syntax_mistake(error, text, grammar(), start) from None
        builder = _Builder()
        parts = builder.transform(tree)
        check_size(parts[-1])
        return parts, tuple(builder.parameters)


def _compare(left: s.Node, operator: str, right: s.Node) -> s.Node:
    operator = "!=" if operator == "<>" else str(operator)
    at = min(left.at[0], right.at[0]), max(left.at[1], right.at[1])
    if s.is_constant(left) and not s.is_constant(right):
        left, operator, right = right, _MIRRORED.get(operator, operator), left
    if _is_date(left) and isinstance(right, s.Constant) and isinstance(right.value, int | float):
        raise Mistake("a date is text, so compare it with text such as '2012-01-01'", right)
    return s.Comparison(left, operator, right, at=at)


def _is_date(node: s.Node) -> bool:
    passes_it_on = s.is_call(node, "MIN", "MAX", "COALESCE", "NULLIF")
    return s.is_call(node, "DATE") or (passes_it_on and _is_date(s.children(node)[0]))


def _call(name: str, arguments: tuple[s.Node, ...], distinct: bool = False) -> s.Call:
    for kind, argument in zip(function_named(name).arguments, arguments, strict=False):
        if (kind == "number" or name in ("SUM", "AVG")) and _is_date(argument):
            raise Mistake(
                "a date is text, and DQL does no arithmetic on it; its year is SUBSTR(DATE(x), 1, 4)",
                argument,
            )
    return s.Call(name, arguments, distinct)


def _step(axis: s.Axis, test: _Test, filters: tuple[s.Node, ...]) -> s.Step:
    name, own = test if isinstance(test, tuple) else (test, ())
    return s.Step(axis, name, (*own, *filters))


def _no_positions(checks: tuple[s.Node, ...]) -> tuple[s.Node, ...]:
    for position in filter(s.is_constant, checks):
        raise Mistake("a position counts among siblings, so it cannot follow these brackets", position)
    return checks


def _function(name: Token) -> tuple[str, Function]:
    known = _SYNONYMS.get(name.upper(), name.upper())
    if known not in FUNCTIONS:
        raise unknown_function(name)
    return known, FUNCTIONS[known]


def _check_arguments(name: Token, function: Function, arguments: tuple[s.Node, ...]) -> None:
    if not function.fewest <= len(arguments) <= function.most:
        count = f"{function.fewest} to {function.most}" if function.fewest < function.most else function.most
        wanted = "a date, or a year, a month and a day" if name.upper() == "DATE" else f"{count} argument"
        raise Mistake(f"{name.upper()} takes {wanted}{'s' * (function.most != 1)}", place_of(name))
    for kind, argument in zip(function.arguments, arguments, strict=False):
        path = argument.subject if isinstance(argument, s.Except) else argument
        if kind in ("element", "node") and not isinstance(path, s.Path):
            raise Mistake(f"{name.upper()} takes an element", argument)
        needs_element = kind == "element" or path is not argument
        if needs_element and isinstance(path, s.Path) and path.steps[-1].axis == "attribute":
            raise Mistake(f"{name.upper()} takes an element, not an attribute", path)
        if kind == "constant" and not s.is_constant(argument):
            quoting = "; text goes in single quotes" if isinstance(argument, s.Path) else ""
            raise Mistake(f"{name.upper()} takes a literal or a parameter here{quoting}", argument)


class _Builder(Transformer_NonRecursive[Token, Any]):
    """A method for each rule of the grammar, given the rule's children. Other rules become tuples."""

    def __init__(self) -> None:
        super().__init__(visit_tokens=False)
        self.parameters: list[s.Parameter] = []
        self._unnamed = 0

    def __default__(self, data: str, children: list[Any], meta: Any) -> Any:
        build: Callable[..., Any] | None = getattr(self, f"on_{data}", None)
        node = build(*children) if build else tuple(children)
        if isinstance(node, s.Node) and node.at == (0, 0) and not meta.empty:
            object.__setattr__(node, "at", (meta.start_pos, meta.end_pos))
        return node

    def on_query(self, *parts: Any) -> s.Node:
        *others, last = selects = parts[::2]
        for select in others:
            if len(select.columns) != len(last.columns):
                counts = f"{len(select.columns)} and {len(last.columns)}"
                raise Mistake(
                    f"the SELECTs of a UNION need as many columns; these have {counts}", last.columns[-1]
                )
            for clause in filter(None, (*select.order_by, select.limit, select.offset)):
                raise Mistake("ORDER BY, LIMIT and OFFSET come after the last SELECT of a UNION", clause)
        if not others:
            return selects[0]  # type: ignore[no-any-return]
        distinct = max(
            (place + 2 for place, (keeps_all,) in enumerate(parts[1::2]) if not keeps_all), default=0
        )
        plain = s.changed(last, order_by=(), limit=None, offset=None)
        return s.Union((*others, plain), distinct, last.order_by, last.limit, last.offset)

    def on_select(self, distinct: Any, columns: Any, source: Any, where: Any, *rest: Any) -> s.Node:
        group_by, having, order_by, limit, offset = rest
        for bound in (limit, offset):
            if bound is not None and not s.is_constant(bound):
                raise Mistake("LIMIT and OFFSET take a number or a parameter", bound)
        return s.Select(
            bool(distinct), columns, source, where, group_by or (), having, order_by or (), limit, offset
        )

    on_column = staticmethod(s.Column)
    on_source = staticmethod(s.Source)

    def on_ordering(self, value: s.Node, direction: Token | None, nulls: Token | None) -> s.Node:
        return s.Ordering(
            value, bool(direction and direction.type == "DESC"), bool(nulls and nulls.type == "FIRST")
        )

    def on_either(self, *parts: s.Node) -> s.Node:
        return s.any_of(parts)

    def on_both(self, *parts: s.Node) -> s.Node:
        return s.all_of(parts)

    def on_negation(self, _: Token, condition: s.Node) -> s.Node:
        return s.Not(condition)

    def on_comparison(self, left: s.Node, operator: Token, right: s.Node) -> s.Node:
        return s.changed(_compare(left, operator, right), at=(0, 0))  # its place includes any brackets

    def on_like(self, subject: s.Node, negated: Any, operator: Token, pattern: s.Node, escape: Any) -> s.Node:
        is_plain_like = operator.type in ("LIKE", "ILIKE") and escape is None
        for part in () if is_plain_like else (pattern, escape):
            if part is not None and not s.is_constant(part):
                what = "ESCAPE and its pattern each take" if escape else f"{operator.type} takes"
                quoting = "; text goes in single quotes" if isinstance(part, s.Path) else ""
                raise Mistake(f"{what} a string or a parameter{quoting}", part)
        return s.Search(subject, operator.type, pattern, bool(negated), escape)

    def on_search(self, subject: s.Node, negated: Any, operator: Token, pattern: s.Node) -> s.Node:
        if operator.type != "REGEXP" and not (isinstance(subject, s.Path) or s.is_call(subject, "TEXT")):
            raise Mistake(f"{operator.type} needs an element or an attribute on its left", subject)
        return self.on_like(subject, negated, operator, pattern, None)

    def on_between(self, subject: s.Node, negated: Any, low: s.Node, high: s.Node) -> s.Node:
        if negated:
            return s.Or((_compare(subject, "<", low), _compare(subject, ">", high)))
        return s.And((_compare(subject, ">=", low), _compare(subject, "<=", high)))

    def on_membership(self, subject: s.Node, negated: Any, among: Any) -> s.Node:
        if isinstance(among, s.Select | s.Union):
            columns = (among.selects[0] if isinstance(among, s.Union) else among).columns
            if len(columns) != 1:
                raise Mistake("a query inside IN selects one column", columns[1])
            return s.InQuery(subject, among, bool(negated))
        if all(map(s.is_constant, among or ())):
            return s.InList(subject, among or (), bool(negated))
        comparisons = (_compare(subject, "!=" if negated else "=", item) for item in among)
        return s.all_of(comparisons) if negated else s.any_of(comparisons)

    def on_is_null(self, subject: s.Node, negated: Any) -> s.Node:
        return s.IsNull(subject, bool(negated))

    def on_operation(self, left: s.Node, operator: Token, right: s.Node) -> s.Node:
        return _call(str(operator), (left, right))

    def on_sign(self, sign: Token, value: s.Node) -> s.Node:
        if isinstance(value, s.Constant) and isinstance(value.value, int | float):
            return s.Constant(-value.value if sign == "-" else value.value)
        return _call(str(sign), (s.Constant(0), value))

    def on_literal(self, token: Token) -> s.Node:
        if token.type == "STRING":
            return s.Constant(token[1:-1].replace("''", "'"))
        check_range(float(token), place_of(token))
        return s.Constant(int(token.lstrip("0") or 0) if token.isdigit() else float(token))

    def on_parameter(self, token: Token) -> s.Node:
        self.parameters.append(s.Parameter(self._unnamed if token == "?" else token[1:]))
        self._unnamed += token == "?"
        return self.parameters[-1]

    def on_null(self) -> s.Node:
        return s.Constant(None)

    def on_true(self) -> s.Node:
        return s.And(())

    def on_false(self) -> s.Node:
        return s.Or(())

    def on_call(self, name: Token, distinct: Token | None, arguments: tuple[s.Node, ...] | None) -> s.Node:
        (known, function), arguments = _function(name), arguments or ()
        if known == "DATE" and len(arguments) == 3:
            arguments = s.date_of_parts(*arguments).arguments
        _check_arguments(name, function, arguments)
        if distinct and not (function.is_aggregate or known == "LIST"):
            raise Mistake(f"{known} takes no DISTINCT", place_of(distinct))
        if known == "COUNT" and not distinct and arguments == (s.Path((s.Step("bare", s.ANY_NAME),)),):
            return s.Call(known, ())
        defaults = map(s.Constant, function.defaults[len(arguments) - function.fewest :])
        return _call(known, (*arguments, *defaults), bool(distinct))

    def on_call_except(
        self, name: Token, subject: s.Path, *options: tuple[_Test, tuple[s.Node, ...]]
    ) -> s.Node:
        known, function = _function(name)
        if not function.takes_except:
            takers = ", ".join(each for each, entry in FUNCTIONS.items() if entry.takes_except)
            raise Mistake(f"{known} takes no EXCEPT; {takers} do", place_of(name))
        step = _step("descendant", *(options[0] if len(options) == 1 else (self.on_choice(*options), ())))
        argument = s.Except(subject, step, at=(subject.at[0], step.name.at[1]))
        _check_arguments(name, function, (argument,))
        return s.Call(known, (argument,))

    def on_cast(self, _: Token, value: s.Node, type_words: tuple[Token, ...]) -> s.Node:
        if type_words[0].upper() not in _TYPES:
            raise Mistake("CAST gives INTEGER, REAL, TEXT or DATE", place_of(type_words[0]))
        return _call(_TYPES[type_words[0].upper()], (value,))

    def on_case(
        self, _: Token, subject: s.Node | None, branches: tuple[s.Node, ...], otherwise: Any
    ) -> s.Node:
        parts = [*branches, otherwise or s.Constant(None)]
        if subject is not None:
            parts[:-1:2] = [_compare(subject, "=", when) for when in branches[::2]]
        return s.Case(tuple(parts))

    def on_path(self, *steps: s.Step) -> s.Node:
        for before, step in pairwise(steps):
            if before.axis == "attribute":
                raise Mistake("an attribute has nothing inside it", step)
        return s.Path(steps)

    def on_lone_choice(self, *options: tuple[_Test, tuple[s.Node, ...]]) -> tuple[s.Path]:
        return (s.Path((_step("bare", self.on_choice(*options), ()),)),)

    def on_choice(self, *options: tuple[_Test, tuple[s.Node, ...]]) -> _Test:
        names: list[s.Name] = []
        tests = []
        for step in (_step("bare", *option) for option in options):
            for position in filter(s.is_constant, step.filters):
                raise Mistake("a position goes after the brackets, as in (a | b)[1]", position)
            own = step.name.options if isinstance(step.name, s.Choice) else (step.name,)
            names += own
            tests.append(s.all_of((s.any_of(map(s.HasName, own)), *step.filters)))
        choice = s.Choice(tuple(names), at=(names[0].at[0], names[-1].at[1]))
        return choice, (s.any_of(tests),) if any(isinstance(each, s.And) for each in tests) else ()

    def on_first(self, start: Token | None, test: _Test, filters: tuple[s.Node, ...]) -> s.Node:
        return _step(_FIRST_AXES[start], test, filters)

    def on_parent(self, *parts: Any) -> s.Node:
        *_, dots, filters = parts
        return s.Step("parent", s.Name("*", False, "..", at=place_of(dots).at), filters)

    def on_relative(self, word: Token, start: s.Path, test: _Test, filters: Any, checks: Any) -> s.Node:
        if start.steps[-1].axis == "attribute":
            raise Mistake(f"{word.upper()} starts from an element, not from an attribute", start)
        return s.changed(
            _step(_RELATIVE_AXES[word.upper()], test, filters), start=start, checks=_no_positions(checks)
        )

    def on_referenced(self, word: Token, start: s.Path, checks: tuple[s.Node, ...]) -> s.Node:
        if start.steps[-1].axis != "attribute":
            raise Mistake("REF takes an attribute that holds ids, as in REF(xref/@rid)", start)
        return s.Step(
            "ref", s.Name("*", False, "REF", at=place_of(word).at), (), start, _no_positions(checks)
        )

    def on_later(self, separator: Token, test: _Test, filters: tuple[s.Node, ...]) -> s.Node:
        # SQL tools know attributes as columns, and quote them whole: t."@id".
        if isinstance(test, s.Name) and test.exact and test.key.startswith("@") and not filters:
            return s.Step("attribute", s.changed(test, key=test.key[1:], written=test.written[1:]))
        return _step(_AXES[separator], test, filters)

    def on_last(self, _: Token, attribute: s.Step) -> s.Node:
        return attribute

    def on_attribute(self, name: s.Name) -> s.Node:
        return s.Step("attribute", name)

    def on_name(self, token: Token) -> s.Node:
        if token.type == "QUOTED":
            name = token[1:-1].replace('""', '"')
            return s.Name(name, True, name)
        return s.Name(token.casefold(), False, str(token))
