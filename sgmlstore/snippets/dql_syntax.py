# type: ignore
"""DQL's parser for parts of a query. This goes when the compiler has its `syntax` package."""

from dataclasses import replace

try:
    from sgmlstore.dql.syntax import nodes
    from sgmlstore.dql.syntax.lexemes import quoted
    from sgmlstore.dql.syntax.names import matching
    from sgmlstore.dql.syntax.parser import parse, parse_condition, parse_path, parse_value

    SOURCE = "({}\n)"
except ImportError:
    from sgmlstore.dql import syntax as nodes
    from sgmlstore.dql.lexemes import quoted
    from sgmlstore.dql.names import matching
    from sgmlstore.dql.parse import parse
    from sgmlstore.errors import QueryError

    SOURCE = "{}\n"

    def _select(text):
        try:
            return parse(text).select
        except nodes.Mistake as mistake:
            raise QueryError(mistake.cause) from None

    def parse_value(text):
        return _select(f"SELECT ({text}\n) FROM x").columns[0].value

    def parse_condition(text):
        return _select(f"SELECT x FROM x WHERE {text}\nORDER BY 1").where

    def parse_path(text):
        first, *others = parse_value(text).steps
        return nodes.Path((replace(first, axis=first.axis.replace("bound", "bare")), *others))


__all__ = ["SOURCE", "matching", "nodes", "parse", "parse_condition", "parse_path", "parse_value", "quoted"]
