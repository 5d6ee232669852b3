"""DQL's functions and operators."""

from sgmlstore.dql.functions.table import FUNCTIONS, OPERATORS, Function, Kind, function_named

__all__ = ["FUNCTIONS", "OPERATORS", "Function", "Kind", "function_named"]
