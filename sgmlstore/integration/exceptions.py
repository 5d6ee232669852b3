"""PEP 249's exceptions."""

import re

from sgmlstore import errors
from sgmlstore.dql.syntax.lexemes import lexemes

# DQL has EXCEPT inside functions, but not between queries.
_SQL_ONLY = re.compile(r"(?<!\S)(JOIN|INTERSECT|WITH|OVER|EXISTS|EXCEPT SELECT)(?!\S)")


class Warning(Exception):
    pass


class Error(errors.Error):
    pass


class InterfaceError(Error):
    """A closed connection or cursor was used."""


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    pass


class OperationalError(DatabaseError):
    """The database cannot be reached or is no store, or a query ran out of time."""


class IntegrityError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    """A wrong query, or wrong parameters."""


class NotSupportedError(DatabaseError):
    """Something that DQL cannot say."""


def translated(error: errors.Error) -> DatabaseError:
    """The PEP 249 exception for one of the store's."""
    if not isinstance(error, errors.QueryError):
        return OperationalError(str(error))
    if error.offset is not None:
        # The parser reads JOIN and the like as a name or an alias, so the error is near the word, not at it.
        pieces = list(lexemes(error.query))
        place = sum(piece.start < error.offset for piece in pieces)
        words = " ".join(piece.text.upper() for piece in pieces[max(0, place - 3) : place + 3])
        if found := _SQL_ONLY.search(words):
            return NotSupportedError(f"DQL has no {found[1]}: {error}")
    return ProgrammingError(str(error))
