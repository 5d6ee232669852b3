from sqlalchemy import Connection, TableClause


def spelt_name(connection: Connection, table: TableClause) -> str:
    return connection.dialect.identifier_preparer.format_table(table).replace("%%", "%")
