"""The SQLAlchemy dialect: `sgmlstore:///docs.db` and `sgmlstore+postgresql://host/db`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, BigInteger, Connection, Text, exc
from sqlalchemy.engine.default import DefaultDialect

from sgmlstore import errors
from sgmlstore.integration import dbapi
from sgmlstore.integration.compiler import ID, TEXT, DqlCompiler, ExactNames, NoDefinitions
from sgmlstore.integration.exceptions import translated
from sgmlstore.integration.numbers import NUMBER_TYPES
from sgmlstore.storage.structure import PathNode, Structure, structure_of

if TYPE_CHECKING:
    from sqlalchemy.engine.interfaces import IsolationLevel, ReflectedColumn, ReflectedPrimaryKeyConstraint

# The options of a URL that go to the Store. All others go to the database.
_STORE_OPTIONS = {"schema": str, "missing": str, "timeout": float}


class SgmlstoreDialect(DefaultDialect):
    """Element names are the tables. Statements are compiled to DQL, and run through the PEP 249 module."""

    name = "sgmlstore"
    driver = "dbapi"
    statement_compiler = DqlCompiler
    ddl_compiler = NoDefinitions
    preparer = ExactNames
    colspecs = NUMBER_TYPES
    supports_statement_cache = True
    supports_native_boolean = True
    # A label could be taken for an element of the same name.
    supports_simple_order_by_label = False

    @classmethod
    def import_dbapi(cls) -> Any:
        return dbapi

    def create_connect_args(self, url: URL) -> tuple[list[Any], dict[str, Any]]:
        options = {name: _store_option(url, name) for name in _STORE_OPTIONS if name in url.query}
        backend = url.drivername.partition("+")[2] or "sqlite"
        target = url.set(drivername=backend).difference_update_query(options)
        return [None if backend == "sqlite" and not url.database else target], options

    def do_execute(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        # A statement built from a Table keeps rows whose columns are all NULL, as SQL does.
        # A query given as text drops them, as DQL does everywhere else.
        from_table = getattr(getattr(context, "compiled", None), "reads_table", False)
        cursor.execute(statement, parameters, keep_empty=from_table)

    def get_isolation_level_values(self, dbapi_conn: Any) -> list[IsolationLevel]:
        return ["AUTOCOMMIT"]

    def get_isolation_level(self, dbapi_connection: Any) -> IsolationLevel:
        return "AUTOCOMMIT"

    def set_isolation_level(self, dbapi_connection: Any, level: IsolationLevel) -> None:
        """There is only one level, in which each statement reads a snapshot of its own."""

    def do_ping(self, dbapi_connection: Any) -> bool:
        try:
            _structure(dbapi_connection)
        except errors.StoreError:
            return False
        return True

    def _elements(self, connection: Connection) -> dict[str, list[PathNode]]:
        try:
            return _structure(connection.connection).elements
        except errors.Error as error:
            raise exc.OperationalError(None, None, translated(error)) from error

    def _paths(self, connection: Connection, table_name: str) -> list[PathNode]:
        if paths := self._elements(connection).get(table_name):
            return paths
        raise exc.NoSuchTableError(table_name)

    def get_table_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        return sorted(self._elements(connection))

    def has_table(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> bool:
        return table_name in self._elements(connection)

    def get_columns(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[ReflectedColumn]:
        """The element's id, text and attributes, and each child name that never repeats in it."""
        paths = self._paths(connection, table_name)
        children = [child for path in paths for child in path.children]
        repeating = {child.name for child in children if child.repeated}
        names = [
            TEXT,
            *(f"@{attribute.name}" for path in paths for attribute in path.attributes),
            *(child.name for child in children if child.name not in repeating),
        ]
        columns: list[ReflectedColumn] = [
            {"name": ID, "type": BigInteger(), "nullable": False, "default": None}
        ]
        for name in dict.fromkeys(names):
            columns.append({"name": name, "type": Text(), "nullable": name != TEXT, "default": None})
        return columns

    def get_pk_constraint(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> ReflectedPrimaryKeyConstraint:
        self._paths(connection, table_name)
        return {"name": None, "constrained_columns": [ID]}

    def _empty_list(self, *arguments: Any, **kw: Any) -> list[Any]:
        return []

    get_foreign_keys = get_indexes = get_unique_constraints = get_check_constraints = _empty_list
    get_schema_names = get_view_names = _empty_list


def _store_option(url: URL, name: str) -> object:
    value = url.normalized_query[name][-1]
    try:
        return _STORE_OPTIONS[name](value)
    except ValueError:
        raise exc.ArgumentError(f"the URL's {name} must be a number, not {value!r}") from None


def _structure(connection: Any) -> Structure:
    with connection.store.database.read() as session:
        return structure_of(session)
