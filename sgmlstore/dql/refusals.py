"""The databases' errors that are the query's fault, said the same way for both."""

from sgmlstore.dql.functions.arithmetic import OUT_OF_RANGE
from sgmlstore.errors import QueryError, StoreError

TOO_DEEP = "the query nests too deeply: use fewer filters, NOTs or subqueries inside one another"
_TOO_WIDE = "the query has too many columns, groups and sort keys together"

_BY_SQLSTATE = {
    "22003": OUT_OF_RANGE,
    "2201B": "the regular expression is too complex",
    "54001": TOO_DEEP,
    "54011": _TOO_WIDE,
}
# SQLite has one error code for all of these.
_BY_MESSAGE = {
    "parser stack overflow": TOO_DEEP,
    "Expression tree is too large": TOO_DEEP,
    "too many columns": _TOO_WIDE,
    "too many terms": _TOO_WIDE,
}


def refusal(error: StoreError) -> QueryError | None:
    cause = _BY_SQLSTATE.get(getattr(error.__cause__, "sqlstate", "")) or next(
        (cause for message, cause in _BY_MESSAGE.items() if message in str(error.__cause__)), None
    )
    return None if cause is None else QueryError(cause)
