"""Format 2: a new text rule, words that tags run through, shorter values, metadata and roles.

This reshapes the tables and empties those that follow from the pages. `revisions.upgrade_store` then fills
them again, in the same transaction. Tables are altered, not replaced, so that grants on them stay.
"""

from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
COUNTS = ("count", "with_text", "repeated", "hidden", "long", "numbers", "non_numbers", "word_count")


def upgrade(op: Operations, schema: str | None) -> None:
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    _empty_derived_tables(op, schema, on_sqlite)
    _change_columns(op, schema)
    if not on_sqlite:
        _narrow_integers(op, schema)
        # With room in its page, a word's count is updated without new entries in the table's three indexes.
        op.get_bind().exec_driver_sql(
            f"ALTER TABLE {_quoted(op, 'vocabulary', schema)} SET (fillfactor = 60)"
        )
    _change_indexes(op, schema, on_sqlite)
    op.create_table(
        "sgmlstore_metadata",
        *(sa.Column(name, TEXT, nullable=False) for name in ("source", "key", "value")),
        sa.Column("number", sa.Double),
        sa.PrimaryKeyConstraint("source", "key"),
        schema=schema,
        sqlite_with_rowid=False,
    )
    op.create_index("sgmlstore_metadata_value", "sgmlstore_metadata", ["key", "value"], schema=schema)
    if not on_sqlite:
        _create_posting_table(op, schema)
        for model, new in (("source", "metadata"), ("text", "posting")):
            _copy_privileges(op, _quoted(op, model, schema), _quoted(op, new, schema))
    structure = sa.table("sgmlstore_structure", *map(sa.column, COUNTS), schema=schema)
    op.execute(structure.update().values(dict.fromkeys(COUNTS, 0)))
    source = sa.table("sgmlstore_source", sa.column("name"), sa.column("location"), schema=schema)
    op.execute(source.update().values(location=source.c.name))


def _empty_derived_tables(op: Operations, schema: str | None, on_sqlite: bool) -> None:
    for name in ("tag", "attribute", "text", "vocabulary"):
        table = _quoted(op, name, schema)
        op.get_bind().exec_driver_sql(f"{'DELETE FROM' if on_sqlite else 'TRUNCATE'} {table}")
    if on_sqlite:
        for index in ("sgmlstore_words", "sgmlstore_trigrams"):
            op.execute(f"INSERT INTO {index} ({index}) VALUES ('delete-all')")
        # FTS5 gathers this many bytes in memory. More of them leave fewer segments to merge and to search.
        op.execute("INSERT INTO sgmlstore_words (sgmlstore_words, rank) VALUES ('hashsize', 40000000)")


def _change_columns(op: Operations, schema: str | None) -> None:
    op.alter_column("sgmlstore_structure", "apart", new_column_name="hidden", schema=schema)
    op.drop_column("sgmlstore_attribute", "words", schema=schema)
    added: list[tuple[str, sa.Column[Any]]] = [
        ("state", sa.Column("version", ID, nullable=False, server_default="0")),
        ("source", sa.Column("location", TEXT)),
        ("source", sa.Column("roles", TEXT)),
        ("document", sa.Column("vocabulary", TEXT)),
        ("structure", sa.Column("caseless", ID, nullable=False, server_default="0")),
        ("structure", sa.Column("first", ID, nullable=False, server_default="0")),
        ("tag", sa.Column("is_first", sa.Boolean)),
        ("attribute", sa.Column("caseless", sa.Boolean)),
    ]
    for table, column in added:
        op.add_column(f"sgmlstore_{table}", column, schema=schema)


def _create_posting_table(op: Operations, schema: str | None) -> None:
    columns: dict[str, Any] = {
        "first_id": ID,
        "last_id": ID,
        # Citus keeps tables side by side only if the columns that it shards by have one type.
        "document": ID if _is_distributed(op, schema) else sa.Integer,
        "part": sa.Integer,
        "words": sa.ARRAY(TEXT),
        "places": sa.ARRAY(sa.LargeBinary),
    }
    op.create_table(
        "sgmlstore_posting",
        *(sa.Column(name, kind, nullable=False) for name, kind in columns.items()),
        sa.PrimaryKeyConstraint("first_id", "document", "part"),
        schema=schema,
    )
    op.create_index(
        "sgmlstore_posting_words", "sgmlstore_posting", ["words"], schema=schema, postgresql_using="gin"
    )
    # Statistics on the elements of arrays would double the time of ANALYZE, and no query uses them.
    op.get_bind().exec_driver_sql(
        f"ALTER TABLE {_quoted(op, 'posting', schema)} "
        "ALTER words SET STATISTICS 0, ALTER places SET STATISTICS 0"
    )


def _narrow_integers(op: Operations, schema: str | None) -> None:
    """With a document id of four bytes, PostgreSQL fills the pages of a key instead of half of each."""
    connection = op.get_bind()
    narrowed = {"tag": ["span", "up", "nest", "word_count"]}
    # Citus cannot change the column that it shards by, so there it stays as wide as it was.
    if not _is_distributed(op, schema):
        narrowed["document"] = ["id"]
        for name in ("tag", "attribute", "text", "page", "saved_snippet"):
            narrowed.setdefault(name, []).append("document")
    for name, columns in narrowed.items():
        changes = ", ".join(f"ALTER {column} TYPE integer" for column in columns)
        connection.exec_driver_sql(f"ALTER TABLE {_quoted(op, name, schema)} {changes}")


def _copy_privileges(op: Operations, model: str, new: str) -> None:
    """The roles that used the store must be able to use the new table, whichever role upgrades it."""
    statements = sa.text(
        """
        SELECT 1, format('ALTER TABLE %s OWNER TO %s', CAST(:new AS text), CAST(relowner AS regrole))
        FROM pg_class WHERE oid = CAST(:model AS regclass) AND pg_get_userbyid(relowner) <> current_user
        UNION ALL
        SELECT 2, format('GRANT %s ON %s TO %s', privilege_type, CAST(:new AS text),
                         CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END)
        FROM pg_class, aclexplode(relacl) WHERE oid = CAST(:model AS regclass) AND grantee <> relowner
        ORDER BY 1"""
    )
    connection, names = op.get_bind(), {"model": model.replace("%%", "%"), "new": new.replace("%%", "%")}
    for _, statement in connection.execute(statements, names).all():
        connection.exec_driver_sql(statement.replace("%", "%%"))


def _is_distributed(op: Operations, schema: str | None) -> bool:
    connection = op.get_bind()
    sharded = sa.text("SELECT 1 FROM pg_dist_partition WHERE logicalrelid = CAST(:table AS regclass)")
    return bool(
        connection.scalar(sa.text("SELECT 1 FROM pg_extension WHERE extname = 'citus'"))
        and connection.scalar(sharded, {"table": _quoted(op, "document", schema).replace("%%", "%")})
    )


def _quoted(op: Operations, name: str, schema: str | None) -> str:
    table = sa.table(f"sgmlstore_{name}", schema=schema)
    return op.get_bind().dialect.identifier_preparer.format_table(table)


def _change_indexes(op: Operations, schema: str | None, on_sqlite: bool) -> None:
    op.drop_index("sgmlstore_tag_apart", schema=schema)
    op.drop_index("sgmlstore_attribute_value", schema=schema)
    by_value = ["name", "number", "value", *(["id", "path"] if on_sqlite else ["document"])]
    for table, name, columns, condition in [
        ("attribute", "value", by_value, "value IS NOT NULL"),
        ("source", "location", ["location"], ""),
        ("structure", "unused", ["id"], "count <= 0"),
        ("tag", "hidden", ["name", *([] if on_sqlite else ["document"]), "id"], "words IS NOT NULL"),
    ]:
        where = sa.text(condition) if condition else None
        op.create_index(
            f"sgmlstore_{table}_{name}",
            f"sgmlstore_{table}",
            columns,
            schema=schema,
            sqlite_where=where,
            postgresql_where=where,
        )
