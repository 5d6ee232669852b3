"""The tables. docs/tables.md describes them for people who write their own SQL.

Every piece of every document (a tag, a run of text or a comment) has an id. Ids rise in document order, then
in load order, and are never used again, so an element is the range from its `id` to `id + span`.
"""

from typing import Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    text,
)

PREFIX = "sgmlstore_"

# The expression that PostgreSQL's word index is built on; a query must repeat it to use the index.
POSTGRESQL_TERMS = "array_to_tsvector(string_to_array(rtrim({words}), ' '))"

_Id = BigInteger().with_variant(Integer(), "sqlite")
_Text = Text().with_variant(Text(collation="C"), "postgresql")


def _column(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, autoincrement=False)


class Tables:
    """The store's tables for one kind of database, in one schema.

    SQLite also has three FTS5 tables, which the migration makes:
    `sgmlstore_words` (contentless; the rowid is a text row's id, the column `words`),
    `sgmlstore_occurrences` (its fts5vocab instances) and `sgmlstore_trigrams` (over the vocabulary).
    Only PostgreSQL has `posting`.
    """

    def __init__(self, backend: str, schema: str | None = None) -> None:
        self.backend = backend
        self.metadata = MetaData(schema=schema)
        # PostgreSQL's keys carry the document, so that Citus can shard by it. The id alone is unique.
        on_sqlite = backend == "sqlite"
        place = ("id",) if on_sqlite else ("document", "id")
        # On SQLite a value's entry says enough to climb from. PostgreSQL would read the row anyway.
        by_value = ("name", "number", "value", *(["id", "path"] if on_sqlite else []))

        # One row. Writers queue on it.
        self.state = self._table(
            "state",
            _column("id", Integer),
            _column("next_document", _Id),
            _column("next_id", _Id),
            # Random, and drawn again when a path comes or goes, when one of its counts leaves or reaches
            # zero, and when a path becomes or stops being one that every element above it has.
            _column("shape", _Id),
            # Random, and drawn again by every write that can change an answer.
            Column("version", _Id, nullable=False, server_default="0"),
            PrimaryKeyConstraint("id"),
        )
        self.setting = self._table(
            "setting", _column("name", _Text), _column("value", _Text), PrimaryKeyConstraint("name")
        )
        # What one load of a file or stream left: its documents are replaced and deleted together.
        self.source = self._table(
            "source",
            _column("name", _Text),
            _column("fingerprint", _Text),
            _column("names", _Text),  # a JSON array: the names under which its tags and attributes are keyed
            Column("location", _Text),  # the path by which a later load notices that it has gone
            Column("roles", _Text),  # a JSON object: the roles that the user gave to names
            PrimaryKeyConstraint("name"),
            Index(f"{PREFIX}source_location", "location"),
        )
        self.source_metadata = self._table(
            "metadata",
            _column("source", _Text),
            _column("key", _Text),
            _column("value", _Text),
            Column("number", Double),
            PrimaryKeyConstraint("source", "key"),
            Index(f"{PREFIX}metadata_value", "key", "value"),
            sqlite_with_rowid=False,
        )
        self.document = self._table(
            "document",
            _column("id", Integer),
            _column("name", _Text),
            _column("source", _Text),
            _column("syntax", _Text),
            _column("first_id", _Id),
            _column("last_id", _Id),
            _column("root", _Id),  # the top element's id
            _column("root_name", Integer),
            _column("elements", _Id),
            Column("vocabulary", _Text),  # its name in text/roles.toml
            PrimaryKeyConstraint("id"),
            Index(f"{PREFIX}document_name", "name"),
            Index(f"{PREFIX}document_source", "source"),
            Index(f"{PREFIX}document_last_id", "last_id"),
        )
        # The names of elements and attributes, exactly as the readers gave them.
        self.name = self._table(
            "name",
            _column("id", Integer),
            _column("name", _Text),
            PrimaryKeyConstraint("id"),
            Index(f"{PREFIX}name_name", "name", unique=True),
        )
        # A row for each distinct path, and for each attribute at a path, while some document has it or
        # a load in progress counts on it.
        self.structure = self._table(
            "structure",
            _column("id", Integer),  # above its parent's; among siblings, in order of first appearance
            _column("parent", Integer),  # 0 at the top
            _column("name", Integer),
            _column("is_attribute", Boolean),
            _column("depth", Integer),  # 1 at the top
            _column("lineage", _Text),  # a JSON array of the element names' ids, from the top down to here
            _column("count", _Id),
            _column("with_text", _Id),  # how many have text of their own
            _column("repeated", _Id),  # how many come after a sibling of their name
            _column("hidden", _Id),  # how many are hidden
            _column("long", _Id),  # how many have no `value`
            _column("numbers", _Id),  # how many have a `number`
            _column("non_numbers", _Id),  # how many have a `value` that is no number
            _column("word_count", _Id),
            Column("caseless", _Id, nullable=False, server_default="0"),  # how many are `caseless`
            Column("first", _Id, nullable=False, server_default="0"),  # how many have `is_first`
            PrimaryKeyConstraint("id"),
            Index(f"{PREFIX}structure_step", "parent", "name", "is_attribute", unique=True),
            Index(f"{PREFIX}structure_name", "name", "is_attribute", "count", "word_count"),
            self._partial_index("structure_unused", "count <= 0", "id"),
        )
        # A row for each element.
        self.tag = self._table(
            "tag",
            _column("name", Integer),
            _column("id", _Id),
            _column("document", Integer),
            _column("path", Integer),
            _column("span", Integer),  # id + span is the id of its end
            _column("up", Integer),  # id - up is its parent's id; 0 at the top
            _column("nest", Integer),  # id - nest is the outermost element of this name around it, or itself
            _column("position", Integer),  # among the siblings of its name, from 1; 0 if it has none
            _column("has_text", Boolean),  # of its own
            _column("word_count", Integer),
            Column("number", Double),  # `value`, if that is a number
            Column("value", _Text),  # its text, if that is short
            # These two are set only for a hidden element, such as HTML's script and whatever is inside
            # it, which has no text rows: its text if that is long, and its word string.
            Column("long_value", _Text),
            Column("words", _Text),
            Column("is_first", Boolean),  # among its parent's child elements
            PrimaryKeyConstraint("name", *place),
            self._partial_index("tag_value", "value IS NOT NULL", *by_value, *(["up"] if on_sqlite else [])),
            self._partial_index("tag_hidden", "words IS NOT NULL", "name", *place),
            sqlite_with_rowid=False,
        )
        # A row for each attribute, under its element's id. Its white space is collapsed, as in all text.
        self.attribute = self._table(
            "attribute",
            _column("name", Integer),
            _column("id", _Id),
            _column("document", Integer),
            _column("path", Integer),  # its own row in the structure
            Column("number", Double),
            Column("value", _Text),
            Column("long_value", _Text),  # its text as written, where `value` is not that
            Column("caseless", Boolean),  # true where SGML ignores its case; `value` is then in lower case
            PrimaryKeyConstraint("name", *place),
            self._partial_index(
                "attribute_value", "value IS NOT NULL", *by_value, *([] if on_sqlite else ["document"])
            ),
            sqlite_with_rowid=False,
        )
        # A row for each run of character data that is not blank; a long run is cut into several. White
        # space is collapsed, and a space between two rows stands at the start of the second. So an element's
        # text is its rows joined, less a leading space.
        self.text = self._table(
            "text",
            _column("id", _Id),
            _column("document", Integer),
            _column("text", _Text),
            # Its terms in the word index (word_index/terms.py). On SQLite they are left out wherever they
            # follow from the text of this row and the next.
            Column("words", _Text),
            PrimaryKeyConstraint(*place),
        )
        # The documents in order, white space and comments included, in compressed pages.
        self.page = self._table(
            "page",
            _column("id", _Id),  # of its last piece
            _column("document", Integer),
            _column("content", LargeBinary),
            PrimaryKeyConstraint(*place),
        )
        # Every word of the text rows. LIKE and stems are expanded through it.
        self.vocabulary = self._table(
            "vocabulary",
            _column("id", _Id),
            _column("word", _Text),
            _column("count", _Id),  # how often it stands in the text rows
            Column("trigrams", _Text),  # on PostgreSQL only: its runs of three characters, between spaces
            PrimaryKeyConstraint("id"),
            Index(f"{PREFIX}vocabulary_word", "word", unique=True),
        )
        self.rule = self._table(
            "rule", _column("name", _Text), _column("definition", _Text), PrimaryKeyConstraint("name")
        )
        self.related_word = self._table(
            "related_word",
            _column("word", _Text),
            _column("related", _Text),
            PrimaryKeyConstraint("word", "related"),
        )
        self.saved_snippet = self._table(
            "saved_snippet",
            _column("document", Integer),
            _column("query", _Text),
            _column("snippet", _Text),
            PrimaryKeyConstraint("document", "query"),
        )
        if backend == "postgresql":
            terms = text(POSTGRESQL_TERMS.format(words="words"))
            self.text.append_constraint(Index(f"{PREFIX}text_words", terms, postgresql_using="gin"))
            trigrams = text("string_to_array(trigrams, ' ')")
            self.vocabulary.append_constraint(
                Index(f"{PREFIX}vocabulary_trigrams", trigrams, postgresql_using="gin")
            )
            # A row for some of the words in one segment of the text rows (shredding/postings.py).
            self.posting = self._table(
                "posting",
                _column("first_id", _Id),  # of the segment's first and last text rows
                _column("last_id", _Id),
                _column("document", Integer),  # the segment's first when it was loaded; it picks a shard
                _column("part", Integer),  # from 0 in each segment
                _column("words", ARRAY(_Text)),
                _column("places", ARRAY(LargeBinary)),  # for each word
                PrimaryKeyConstraint("first_id", "document", "part"),
                Index(f"{PREFIX}posting_words", "words", postgresql_using="gin"),
            )

    def _table(self, name: str, *parts: Any, **options: Any) -> Table:
        return Table(PREFIX + name, self.metadata, *parts, **options)

    def _partial_index(self, name: str, condition: str, *columns: str) -> Index:
        # Naming another database's option would import its dialect.
        where: dict[str, Any] = {f"{self.backend}_where": text(condition)}
        return Index(PREFIX + name, *columns, **where)
