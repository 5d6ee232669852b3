"""PEP 249's exceptions."""

from sgmlstore import errors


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
    return (ProgrammingError if isinstance(error, errors.QueryError) else OperationalError)(str(error))
