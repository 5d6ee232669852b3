"""Format 2."""

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade(op: Operations, schema: str | None) -> None:
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    for table, column in [
        ("state", sa.Column("version", ID, nullable=False, server_default="0")),
        ("source", sa.Column("location", TEXT)),
        ("source", sa.Column("roles", TEXT)),
        ("document", sa.Column("vocabulary", TEXT)),
        ("structure", sa.Column("caseless", ID, nullable=False, server_default="0")),
        ("attribute", sa.Column("caseless", sa.Boolean)),
    ]:
        op.add_column(f"sgmlstore_{table}", column, schema=schema)
    op.create_index("sgmlstore_source_location", "sgmlstore_source", ["location"], schema=schema)
    where = sa.text("words IS NOT NULL")
    key = ["name", "id"] if on_sqlite else ["name", "document", "id"]
    op.create_index(
        "sgmlstore_tag_hidden",
        "sgmlstore_tag",
        key,
        schema=schema,
        sqlite_where=where,
        postgresql_where=where,
    )
    op.create_table(
        "sgmlstore_metadata",
        *(sa.Column(name, TEXT, nullable=False) for name in ("source", "key", "value")),
        sa.Column("number", sa.Double),
        sa.PrimaryKeyConstraint("source", "key"),
        schema=schema,
        sqlite_with_rowid=False,
    )
    op.create_index(
        "sgmlstore_metadata_value", "sgmlstore_metadata", ["key", "value", "source"], schema=schema
    )
