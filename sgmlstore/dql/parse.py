"""The first pass: text to a syntax tree."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput
from lark.visitors import Transformer_NonRecursive

from sgmlstore.dql import syntax as s
from sgmlstore.dql.limits import check_length, check_size
from sgmlstore.dql.parameters import within_range
from sgmlstore.dql.syntax import Mistake
from sgmlstore.dql.syntax_errors import place_of, syntax_mistake

# For each function, the least and the most arguments.
FUNCTIONS = {
    **dict.fromkeys(("MARKUP", "ID", "PATH", "NAME", "DOCUMENT", "LOWER", "UPPER", "LENGTH", "ABS"), (1, 1)),
    **dict.fromkeys(("COUNT", "SUM", "AVG", "MIN", "MAX"), (1, 1)),
    **dict.fromkeys(("SNIPPET", "TRIM", "ROUND", "STRING_AGG"), (1, 2)),
    "SCORE": (0, 0),
    "SUBSTR": (2, 3),
    "REPLACE": (3, 3),
    "NULLIF": (2, 2),
    "COALESCE": (1, 100),
}
_SYNONYMS = {"SUBSTRING": "SUBSTR", "CHAR_LENGTH": "LENGTH", "GROUP_CONCAT": "STRING_AGG"}
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("INTEGER", "INT", "BIGINT", "SMALLINT"), "integer"),
    **dict.fromkeys(("REAL", "FLOAT", "DOUBLE", "NUMERIC", "DECIMAL"), "number"),
    **dict.fromkeys(("TEXT", "VARCHAR", "CHAR"), "text"),
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_AXES: dict[str | None, s.StepAxis] = {"/": "child", ".": "child", "//": "descendant"}
_FIRST_AXES: dict[str | None, s.StepAxis] = {None: "bound", "/": "top", "//": "anywhere"}


@cache
def _parser() -> Lark:
    grammar = files("sgmlstore.grammar").joinpath("dql.lark").read_text("utf-8")
    # Building the tables takes a fifth of a second. They are kept beside this module's bytecode, which only
    # those who can change the code can write to; Lark checks that they fit, and does without if it must.
    tables = Path(cache_from_source(__file__)).with_suffix(".lark")
    with suppress(OSError):
        tables.parent.mkdir(parents=True, exist_ok=True)
    return Lark(grammar, parser="lalr", propagate_positions=True, cache=str(tables))


def parse(text: str) -> s.Statement:
    check_length(text)
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise syntax_mistake(error, text, _parser()) from None
    builder = _Builder()
    explain, select = builder.transform(tree)
    check_size(select)
    return s.Statement(select, explain is not None, tuple(builder.parameters))


def _flattened(kind: type[s.And] | type[s.Or], parts: tuple[s.Node, ...]) -> s.Node:
    if len(parts) == 1:
        return parts[0]
    return kind(tuple(p for part in parts for p in (part.parts if isinstance(part, kind) else (part,))))


def _compare(left: s.Node, operator: str, right: s.Node) -> s.Node:
    operator = "!=" if operator == "<>" else str(operator)
    if s.is_constant(left) and not s.is_constant(right):
        left, operator, right = right, _MIRRORED.get(operator, operator), left
    return s.Comparison(
        left, operator, right, at=(min(left.at[0], right.at[0]), max(left.at[1], right.at[1]))
    )


class _Builder(Transformer_NonRecursive[Token, Any]):
    """A method for each rule of the grammar, given the rule's children."""

    def __init__(self) -> None:
        super().__init__(visit_tokens=False)
        self.parameters: list[s.Parameter] = []
        self._unnamed = 0

    def _call_userfunc(self, tree: Tree[Token], new_children: Any = None) -> Any:
        build: Callable[..., Any] | None = getattr(self, f"on_{tree.data}", None)
        node = build(*new_children) if build else tuple(new_children)
        if isinstance(node, s.Node) and node.at == (0, 0) and not tree.meta.empty:
            object.__setattr__(node, "at", (tree.meta.start_pos, tree.meta.end_pos))
        return node

    def on_select(
        self, distinct: Any, columns: Any, source: Any, where: Any, group_by: Any, *rest: Any
    ) -> s.Node:
        having, order_by, limit, offset = rest
        return s.Select(
            bool(distinct), columns, source, where, group_by or (), having, order_by or (), limit, offset
        )

    on_column = staticmethod(s.Column)

    def on_source(self, top: Token | None, name: s.Name, alias: s.Name | None) -> s.Node:
        return s.Source(name, top == "/", alias)

    def on_ordering(self, value: s.Node, direction: Token | None, nulls: Token | None) -> s.Node:
        return s.Ordering(
            value, bool(direction and direction.type == "DESC"), bool(nulls and nulls.type == "FIRST")
        )

    def on_either(self, *parts: s.Node) -> s.Node:
        return _flattened(s.Or, parts)

    def on_both(self, *parts: s.Node) -> s.Node:
        return _flattened(s.And, parts)

    def on_negation(self, _: Token, condition: s.Node) -> s.Node:
        return s.Not(condition)

    on_comparison = staticmethod(_compare)

    def on_like(self, subject: s.Node, negated: Any, operator: Token, pattern: s.Node, escape: Any) -> s.Node:
        is_plain_like = operator.type in ("LIKE", "ILIKE") and escape is None
        for part in () if is_plain_like else (pattern, escape):
            if part is not None and not s.is_constant(part):
                what = "ESCAPE and its pattern each take" if escape else f"{operator.type} takes"
                quoting = "; text goes in single quotes" if isinstance(part, s.Path) else ""
                raise Mistake(f"{what} a string or a parameter{quoting}", part)
        return s.Search(subject, operator.type, pattern, bool(negated), escape)

    def on_search(self, subject: s.Node, negated: Any, operator: Token, pattern: s.Node) -> s.Node:
        if operator.type != "REGEXP" and not isinstance(subject, s.Path):
            raise Mistake(f"{operator.type} needs an element or an attribute on its left", subject)
        return self.on_like(subject, negated, operator, pattern, None)

    def on_between(self, subject: s.Node, negated: Any, low: s.Node, high: s.Node) -> s.Node:
        if negated:
            return s.Or((_compare(subject, "<", low), _compare(subject, ">", high)))
        return s.And((_compare(subject, ">=", low), _compare(subject, "<=", high)))

    def on_membership(self, subject: s.Node, negated: Any, among: Any) -> s.Node:
        if isinstance(among, s.Select):
            if len(among.columns) != 1:
                raise Mistake("a query inside IN selects one column", among.columns[1])
            return s.InQuery(subject, among, bool(negated))
        if all(map(s.is_constant, among or ())):
            return s.InList(subject, among or (), bool(negated))
        comparisons = tuple(_compare(subject, "!=" if negated else "=", item) for item in among)
        return _flattened(s.And if negated else s.Or, comparisons)

    def on_is_null(self, subject: s.Node, negated: Any) -> s.Node:
        return s.IsNull(subject, bool(negated))

    def on_operation(self, left: s.Node, operator: Token, right: s.Node) -> s.Node:
        return s.Operation(str(operator), left, right)

    def on_sign(self, sign: Token, value: s.Node) -> s.Node:
        if isinstance(value, s.Constant) and isinstance(value.value, int | float):
            return s.Constant(-value.value if sign == "-" else value.value)
        return s.Operation(str(sign), s.Constant(0), value)

    def on_literal(self, token: Token) -> s.Node:
        if token.type == "STRING":
            return s.Constant(token[1:-1].replace("''", "'"))
        within_range(float(token), place_of(token))
        return s.Constant(int(token) if token.isdigit() and len(token) < 100 else float(token))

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
        function, arguments = _SYNONYMS.get(name.upper(), name.upper()), arguments or ()
        if function not in FUNCTIONS:
            close = get_close_matches(function, FUNCTIONS, 1)
            raise Mistake(
                f"there is no function {name}" + (f"; did you mean {close[0]}?" if close else ""),
                place_of(name),
            )
        least, most = FUNCTIONS[function]
        if not least <= len(arguments) <= most:
            count = str(least) if least == most else f"{least} to {most}"
            raise Mistake(f"{function} takes {count} argument{'s' * (most != 1)}", place_of(name))
        if distinct and function not in s.AGGREGATES:
            raise Mistake(f"{function} takes no DISTINCT", place_of(distinct))
        if function == "COUNT" and isinstance(path := arguments[0], s.Path):
            arguments = () if path.bare_name and path.bare_name.is_wildcard and not distinct else arguments
        return s.Call(function, arguments, bool(distinct))

    def on_cast(self, _: Token, value: s.Node, type_words: tuple[Token, ...]) -> s.Node:
        if type_words[0].upper() not in _TYPES:
            raise Mistake("CAST gives INTEGER, REAL or TEXT", place_of(type_words[0]))
        return s.Cast(value, _TYPES[type_words[0].upper()])

    def on_case(
        self, _: Token, subject: s.Node | None, branches: tuple[s.Node, ...], otherwise: Any
    ) -> s.Node:
        conditions = tuple(
            when if subject is None else _compare(subject, "=", when) for when in branches[::2]
        )
        return s.Case(conditions, (*branches[1::2], otherwise or s.Constant(None)))

    def on_path(self, *steps: s.Step) -> s.Node:
        return s.Path(steps)

    def on_first(self, start: Token | None, name: s.Name, filters: tuple[s.Node, ...]) -> s.Node:
        return s.Step(_FIRST_AXES[start], name, filters)

    def on_adjacent(self, word: Token, beside: s.Path, name: s.Name, filters: tuple[s.Node, ...]) -> s.Node:
        return s.Step("next" if word.upper() == "NEXT" else "previous", name, filters, beside)

    def on_later(self, separator: Token, name: s.Name, filters: tuple[s.Node, ...]) -> s.Node:
        # SQL tools know attributes as columns, and quote them whole: t."@id".
        if name.exact and name.key.startswith("@") and not filters:
            return s.Step("attribute", replace(name, key=name.key[1:], written=name.written[1:]))
        return s.Step(_AXES[separator], name, filters)

    def on_last(self, _: Token, attribute: s.Step) -> s.Node:
        return attribute

    def on_attribute(self, name: s.Name) -> s.Node:
        return s.Step("attribute", name)

    def on_name(self, token: Token) -> s.Node:
        if token.type == "QUOTED":
            name = token[1:-1].replace('""', '"')
            return s.Name(name, True, name)
        return s.Name(token.casefold(), False, str(token))
