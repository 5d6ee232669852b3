"""SQLAlchemy statements as DQL.

A table is the FROM element, under an alias so that a child of the same name cannot be taken for it. A column
is a child (`title`), an attribute (`@id`), the element's own text (`#text`) or its id (`#id`).
"""

# SQLAlchemy's compiler is made to be subclassed, but most of its methods carry no annotations.
# mypy: allow-untyped-calls

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NoReturn

from sqlalchemy import Alias, ColumnClause, CompoundSelect, Label, Null, Select, Subquery, TableClause, exc
from sqlalchemy.sql import operators
from sqlalchemy.sql.compiler import DDLCompiler, IdentifierPreparer, SQLCompiler

from sgmlstore.dql.functions import FUNCTIONS
from sgmlstore.integration.dbapi import READ_ONLY, NotSupportedError

ID, TEXT = "#id", "#text"
_ALIAS = "this"
_NO_JOINS = "DQL reads one FROM element and has no joins; use a path, or join Store.select() in the database"
_NOT_IN_A_PARAMETER = re.compile("[^A-Za-z0-9_]|^[0-9]")
_SQL_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[()]|[\w:.]+""")


def _refuse(reason: str) -> NoReturn:
    raise exc.NotSupportedError(None, None, NotSupportedError(reason))


def _refusal(reason: str) -> Callable[..., Any]:
    return lambda *arguments, **keywords: _refuse(reason)


def _infix(word: str) -> Callable[..., str]:
    def visit(compiler: SQLCompiler, binary: Any, operator: Any, **kw: Any) -> str:
        text = f"{compiler.process(binary.left, **kw)} {word} {compiler.process(binary.right, **kw)}"
        if binary.modifiers.get("flags"):
            _refuse("DQL's REGEXP takes no flags")
        if (escape := binary.modifiers.get("escape")) is not None:
            text += " ESCAPE '{}'".format(escape.replace("'", "''"))
        return text

    return visit


class ExactNames(IdentifierPreparer):
    """Always quotes, since an unquoted name ignores case and prefix."""

    def quote(self, ident: str, force: Any = None) -> str:
        return self.quote_identifier(ident)


class NoDefinitions(DDLCompiler):
    process = _refusal(READ_ONLY)


class DqlCompiler(SQLCompiler):
    reads_table = False

    def visit_table(self, table: TableClause, *arguments: Any, **kw: Any) -> str:
        if self.stack and len(self.stack[-1]["asfrom_froms"]) > 1:
            _refuse(_NO_JOINS)
        self.reads_table = True
        return f"{self.preparer.quote(table.name)} AS {_ALIAS}"

    def visit_alias(self, alias: Any, *arguments: Any, **kw: Any) -> str:
        if not isinstance(alias.element, TableClause):
            _refuse("DQL has no subquery in FROM; to count distinct values, use func.count(distinct(column))")
        return self.visit_table(alias.element)

    def visit_column(self, column: ColumnClause[Any], *arguments: Any, **kw: Any) -> str:
        if position := self._position_in_union(column):
            return position
        rendered = super().visit_column(column, *arguments, **{**kw, "include_table": False})
        tables = self.stack[-1]["asfrom_froms"] if self.stack else {column.table}
        # Where FROM is given as text, there is no alias.
        if column.is_literal or (column.table is None and not tables):
            return rendered
        if column.table is not None and column.table not in tables:
            _refuse("DQL has no correlated subqueries")
        return {ID: f"ID({_ALIAS})", TEXT: _ALIAS}.get(column.name) or f"{_ALIAS}.{rendered}"

    def visit_label(self, label: Any, *arguments: Any, **kw: Any) -> str:
        return self._position_in_union(label) or str(super().visit_label(label, *arguments, **kw))

    def _position_in_union(self, column: ColumnClause[Any] | Label[Any]) -> str | None:
        """A UNION is ordered by its columns' numbers, since DQL names them differently from SQLAlchemy."""
        if (union := self._enclosing_union()) is None:
            return None
        names = union.selected_columns.keys()
        if column.key not in names:
            _refuse("DQL orders a UNION only by its own columns")
        return str(names.index(column.key) + 1)

    def _enclosing_union(self) -> CompoundSelect[Any] | None:
        enclosing = self.stack[-1]["selectable"] if self.stack else None
        return enclosing if isinstance(enclosing, CompoundSelect) else None

    def _check_nesting(self, after_in: bool) -> None:
        if self.stack and not after_in:
            _refuse("DQL has subqueries only after IN")

    def visit_select(self, select_stmt: Select[Any], *arguments: Any, **kw: Any) -> str:
        self._check_nesting(kw.pop("after_in", False) or self._enclosing_union() is not None)
        return str(super().visit_select(select_stmt, *arguments, **kw))

    def visit_compound_select(self, cs: Any, *arguments: Any, **kw: Any) -> str:
        if not self.compound_keywords[cs.keyword].startswith("UNION"):
            _refuse("DQL has no INTERSECT or EXCEPT")
        self._check_nesting(kw.pop("after_in", False))
        if not all(isinstance(member, Select) for member in cs.selects):
            _refuse("DQL has no brackets in a UNION, so only the whole can be ordered or limited")
        return str(super().visit_compound_select(cs, *arguments, **kw))

    def translate_select_structure(self, select_stmt: Select[Any], **kw: Any) -> Select[Any]:
        """Unwrap `SELECT count(*) FROM (SELECT columns ...)`, which is how the ORM and paginators count."""
        froms, columns = select_stmt.get_final_froms(), list(select_stmt.selected_columns)
        if len(froms) != 1 or len(columns) != 1:
            return select_stmt
        inner: Any = froms[0]
        while isinstance(inner, Alias | Subquery):
            inner = inner.element
        if (
            isinstance(inner, Select)
            and str(_unlabelled(columns[0])) == "count(*)"
            and select_stmt.whereclause is None
            and all(map(_keeps_each_row, (select_stmt, inner)))
            and all(isinstance(_unlabelled(column), ColumnClause) for column in inner.selected_columns)
        ):
            return inner.with_only_columns(columns[0], maintain_column_froms=True).order_by(None)
        return select_stmt

    def bindparam_string(self, name: str, *arguments: Any, **kw: Any) -> str:
        # A parameter is named after its column, whose name may have characters such as @ and -.
        rendered = _NOT_IN_A_PARAMETER.sub(lambda found: f"_{ord(found[0]):x}_", name)
        if rendered != name:
            kw["escaped_from"] = name
        return super().bindparam_string(rendered, *arguments, **kw)

    def limit_clause(self, select: Select[Any], **kw: Any) -> str:
        # SQLAlchemy writes LIMIT -1 before an OFFSET that stands alone.
        return str(super().limit_clause(select, **kw)).replace("LIMIT -1", "")

    def visit_function(self, func: Any, *arguments: Any, **kw: Any) -> str:
        if func.name.upper() not in FUNCTIONS and not hasattr(self, f"visit_{func.name.lower()}_func"):
            _refuse(f"DQL has no function {func.name}; it has {', '.join(FUNCTIONS)}")
        return super().visit_function(func, *arguments, **kw)

    def visit_aggregate_strings_func(self, fn: Any, **kw: Any) -> str:
        return f"STRING_AGG{self.function_argspec(fn, **kw)}"

    def visit_char_length_func(self, fn: Any, **kw: Any) -> str:
        return f"LENGTH{self.function_argspec(fn, **kw)}"

    def visit_substring_func(self, fn: Any, **kw: Any) -> str:
        return f"SUBSTR{self.function_argspec(fn, **kw)}"

    def visit_concat_func(self, fn: Any, **kw: Any) -> str:
        return "({})".format(" || ".join(f"COALESCE({self.process(part, **kw)}, '')" for part in fn.clauses))

    def visit_binary(self, binary: Any, *arguments: Any, **kw: Any) -> str:
        if getattr(binary.operator, "__name__", "").startswith("bitwise"):
            _refuse("DQL has no bitwise operators")
        if binary.operator in (operators.is_, operators.is_not) and not isinstance(binary.right, Null):
            _refuse("DQL has IS only before NULL")
        kw["after_in"] = binary.operator in (operators.in_op, operators.not_in_op)
        return str(super().visit_binary(binary, *arguments, **kw))

    def visit_truediv_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"CAST({self.process(binary.left, **kw)} AS REAL) / {self.process(binary.right, **kw)}"

    def visit_ilike_case_insensitive_operand(self, element: Any, **kw: Any) -> str:
        return self.process(element.element, **kw)

    def visit_not_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"NOT ({self.visit_match_op_binary(binary, operator, **kw)})"

    def visit_empty_set_op_expr(self, type_: Any, expand_op: Any, **kw: Any) -> str:
        # SQLAlchemy brackets the whole of a NOT IN. In SQL an empty one holds for NULL too.
        return ") OR (TRUE" if expand_op is operators.not_in_op else ""

    def visit_typeclause(self, typeclause: Any, **kw: Any) -> str:
        kinds = {int: "INTEGER", float: "REAL", Decimal: "NUMERIC", str: "TEXT"}
        return kinds.get(typeclause.type.python_type) or _refuse("DQL casts only to numbers and text")

    def visit_unsupported_compilation(self, element: Any, err: Exception, **kw: Any) -> NoReturn:
        _refuse(f"DQL has no {type(element).__name__}")

    visit_ilike_op_binary = _infix("ILIKE")
    visit_not_ilike_op_binary = _infix("NOT ILIKE")
    visit_match_op_binary = _infix("MATCH")
    visit_regexp_match_op_binary = _infix("REGEXP")
    visit_not_regexp_match_op_binary = _infix("NOT REGEXP")

    visit_insert = visit_update = visit_delete = for_update_clause = _refusal(READ_ONLY)
    visit_savepoint = _refusal(READ_ONLY)
    visit_join = _refusal(_NO_JOINS)
    default_from = _refusal("a DQL query needs a FROM element")
    visit_cte = _refusal("DQL has no WITH")
    visit_values = visit_tuple = _refusal("DQL has no tuples or VALUES")
    visit_over = visit_withingroup = visit_funcfilter = _refusal("DQL has no OVER, WITHIN GROUP or FILTER")
    visit_aggregateorderby = _refusal("DQL has no ORDER BY in an aggregate")
    visit_collation = _refusal("DQL has no COLLATE: text compares by code point")
    visit_extract = _refusal("DQL has no EXTRACT; use func.substr() on func.date()")
    fetch_clause = _refusal("DQL has no FETCH; use limit()")
    visit_floordiv_binary = _refusal("DQL has no floor division; cast a quotient to Integer")
    visit_regexp_replace_op_binary = _refusal("DQL has no regexp_replace")
    visit_is_distinct_from_binary = visit_is_not_distinct_from_binary = _refusal(
        "DQL has no IS DISTINCT FROM"
    )


def _unlabelled(column: Any) -> Any:
    return column.element if isinstance(column, Label) else column


def _keeps_each_row(select: Select[Any]) -> bool:
    """A Select has no public attributes for these clauses, so they are looked for in its SQL."""
    depth = 0
    for token in _SQL_TOKEN.findall(str(select)):
        depth += (token == "(") - (token == ")")
        if not depth and token in ("DISTINCT", "GROUP", "HAVING", "LIMIT", "OFFSET", "FETCH"):
            return False
    return True
