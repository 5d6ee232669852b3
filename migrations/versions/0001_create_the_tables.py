"""Create the tables.

Spelt out here, not taken from storage/tables.py, so that this revision builds the same tables for ever.
"""

from secrets import randbits
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade(op: Operations, schema: str | None) -> None:
    connection = op.get_bind()
    on_sqlite = connection.dialect.name == "sqlite"
    metadata = sa.MetaData(schema=schema)
    tables = _tables(metadata, on_sqlite)
    metadata.create_all(connection, checkfirst=False)
    connection.execute(tables["state"].insert().values(id=1, next_document=1, next_id=1, shape=randbits(62)))
    if on_sqlite:
        _index_words_on_sqlite(op)
    else:
        _index_words_on_postgresql(op, schema)


def _index_words_on_sqlite(op: Operations) -> None:
    op.execute(
        "CREATE VIRTUAL TABLE sgmlstore_words USING fts5(words, content='', tokenize='ascii', columnsize=0)"
    )
    # A load gathers this many bytes of index in memory, and so leaves fewer segments to merge and to search.
    op.execute("INSERT INTO sgmlstore_words (sgmlstore_words, rank) VALUES ('hashsize', 16000000)")
    op.execute("CREATE VIRTUAL TABLE sgmlstore_occurrences USING fts5vocab(sgmlstore_words, instance)")
    op.execute(
        "CREATE VIRTUAL TABLE sgmlstore_trigrams USING "
        "fts5(word, content='', tokenize='trigram case_sensitive 1', detail=none, columnsize=0)"
    )


def _index_words_on_postgresql(op: Operations, schema: str | None) -> None:
    for table, name, expression in [
        ("sgmlstore_text", "words", "array_to_tsvector(string_to_array(rtrim(words), ' '))"),
        ("sgmlstore_vocabulary", "trigrams", "string_to_array(trigrams, ' ')"),
    ]:
        op.create_index(
            f"{table}_{name}", table, [sa.text(expression)], schema=schema, postgresql_using="gin"
        )


def _tables(metadata: sa.MetaData, on_sqlite: bool) -> dict[str, sa.Table]:
    tables: dict[str, sa.Table] = {}
    place = ["id"] if on_sqlite else ["document", "id"]

    def table(name: str, key: list[str], columns: dict[str, Any], **options: Any) -> None:
        """A column whose name ends in a question mark may be NULL."""
        parts = [
            sa.Column(column.rstrip("?"), kind, nullable=column.endswith("?"), autoincrement=False)
            for column, kind in columns.items()
        ]
        tables[name] = sa.Table(
            f"sgmlstore_{name}", metadata, *parts, sa.PrimaryKeyConstraint(*key), **options
        )

    def index(table: str, name: str, columns: list[str], present: str = "", unique: bool = False) -> None:
        where = sa.text(f"{present} IS NOT NULL") if present else None
        parts = [tables[table].c[column] for column in columns]
        sa.Index(
            f"sgmlstore_{table}_{name}", *parts, unique=unique, sqlite_where=where, postgresql_where=where
        )

    values = {"number?": sa.Double, "value?": TEXT, "long_value?": TEXT, "words?": TEXT}
    by_value = ["name", "number", "value", *(["id", "path"] if on_sqlite else [])]
    table("state", ["id"], {"id": sa.Integer, "next_document": ID, "next_id": ID, "shape": ID})
    table("setting", ["name"], {"name": TEXT, "value": TEXT})
    table("source", ["name"], {"name": TEXT, "fingerprint": TEXT, "names": TEXT})
    table(
        "document",
        ["id"],
        {"id": ID, "name": TEXT, "source": TEXT, "syntax": TEXT, "first_id": ID, "last_id": ID}
        | {"root": ID, "root_name": sa.Integer, "elements": ID},
    )
    for column in ("name", "source", "last_id"):
        index("document", column, [column])
    table("name", ["id"], {"id": sa.Integer, "name": TEXT})
    index("name", "name", ["name"], unique=True)
    table(
        "structure",
        ["id"],
        {"id": sa.Integer, "parent": sa.Integer, "name": sa.Integer, "is_attribute": sa.Boolean}
        | {"depth": sa.Integer, "lineage": TEXT}
        | dict.fromkeys(["count", "with_text", "repeated", "apart", "long", "numbers", "non_numbers"], ID)
        | {"word_count": ID},
    )
    index("structure", "step", ["parent", "name", "is_attribute"], unique=True)
    index("structure", "name", ["name", "is_attribute", "count", "word_count"])
    table(
        "tag",
        ["name", *place],
        {"name": sa.Integer, "id": ID, "document": ID, "path": sa.Integer, "span": ID, "up": ID, "nest": ID}
        | {"position": sa.Integer, "has_text": sa.Boolean, "word_count": ID, **values},
        sqlite_with_rowid=False,
    )
    index("tag", "value", [*by_value, "up"] if on_sqlite else by_value, present="value")
    index("tag", "apart", ["name", *place], present="words")
    table(
        "attribute",
        ["name", *place],
        {"name": sa.Integer, "id": ID, "document": ID, "path": sa.Integer, **values},
        sqlite_with_rowid=False,
    )
    index("attribute", "value", by_value, present="value")
    table("text", place, {"id": ID, "document": ID, "text": TEXT, "words?": TEXT})
    table("page", place, {"id": ID, "document": ID, "content": sa.LargeBinary})
    table("vocabulary", ["id"], {"id": ID, "word": TEXT, "count": ID, "trigrams?": TEXT})
    index("vocabulary", "word", ["word"], unique=True)
    table("rule", ["name"], {"name": TEXT, "definition": TEXT})
    table("related_word", ["word", "related"], {"word": TEXT, "related": TEXT})
    table("saved_snippet", ["document", "query"], {"document": ID, "query": TEXT, "snippet": TEXT})
    return tables
