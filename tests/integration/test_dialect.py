"""Engines, reflection, the ORM and pandas."""

from collections import Counter
from decimal import Decimal

import pandas as pd
import pytest
from sqlalchemy import MetaData, NullPool, Table, create_engine, exc, func, inspect, select, text
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, aliased, mapped_column

from sgmlstore import Store
from tests.manual import CHAPTERS


class Base(DeclarativeBase):
    pass


class Chapter(Base):
    __tablename__ = "chapter"
    id: Mapped[str] = mapped_column("@id", primary_key=True)
    title: Mapped[str]
    text: Mapped[str] = mapped_column("#text", deferred=True)


class Entry(Base):
    __tablename__ = "entry"
    id: Mapped[int] = mapped_column("#id", primary_key=True)
    price: Mapped[Decimal | None] = mapped_column("#text")


@pytest.fixture
def open_engine(db_url, dialect_url):
    engines = []

    def open_engine(pool_pre_ping=False, **options):
        engines.append(create_engine(dialect_url(db_url, **options), pool_pre_ping=pool_pre_ping))
        return engines[-1]

    yield open_engine
    for engine in engines:
        engine.dispose()


def test_the_usual_health_check_is_answered(connection):
    assert connection.scalar(text("SELECT 1")) == 1


def test_text_with_parameters(connection):
    query = text("SELECT chapter/title FROM book WHERE para LIKE :p AND para LIKE '%ink%'")
    assert connection.scalars(query, {"p": "%solvent%"}).all() == CHAPTERS[-1:]


def test_autocommit_can_be_asked_for(engine):
    with engine.execution_options(isolation_level="AUTOCOMMIT").begin() as connection:
        assert connection.scalar(text("SELECT edition FROM book")) == "3"


def test_a_wrong_query_is_a_programming_error(connection):
    with pytest.raises(exc.ProgrammingError, match="did you mean title"):
        connection.execute(text("SELECT titel FROM book"))


def test_element_names_are_tables(engine):
    inspector = inspect(engine)
    assert {"book", "chapter", "para"} <= set(inspector.get_table_names())
    assert inspector.has_table("sect1")
    assert not inspector.has_table("sgmlstore_tag")
    assert [column["name"] for column in inspector.get_columns("chapter")] == [
        "#id",
        "#text",
        "@id",
        "title",
        "para",
    ]
    with pytest.raises(exc.NoSuchTableError):
        inspector.get_columns("nothing")


def test_every_reflected_table_has_a_row_for_each_element(connection):
    metadata = MetaData()
    metadata.reflect(connection)
    for name, table in metadata.tables.items():
        count = connection.scalar(text(f'SELECT COUNT(*) FROM "{name}"'))
        assert len(connection.execute(select(table)).all()) == count > 0


def test_awkward_names_and_nesting(store, open_engine):
    store.load(
        """<r xmlns:x="urn:x"><s a.b="1" x:k="2"><s><t>inner</t></s><t>outer</t><T>upper</T><this>me</this>
           <章-1>wide</章-1></s></r>""".encode(),
        name="r.xml",
    )
    with open_engine().connect() as connection:
        s = Table("s", MetaData(), autoload_with=connection)
        columns = [s.c[name] for name in ("s", "t", "T", "this", "@a.b", "@x:k")]
        assert connection.execute(select(*columns).order_by(s.c["#id"])).all() == [
            ("inner", "outer", "upper", "me", "1", "2"),
            (None, "inner", None, None, None, None),
        ]
        query = select(s.c.t).where(s.c["章-1"].in_(["wide", "other"]), s.c["@a.b"] == 1)
        assert connection.scalars(query).all() == ["outer"]


def test_nested_elements_that_lack_a_column_each_keep_their_row(store, open_engine):
    store.load(b"<s><s><s><t>x</t></s></s></s>", name="s.xml")
    with open_engine().connect() as connection:
        s = Table("s", MetaData(), autoload_with=connection)
        assert Counter(connection.scalars(select(s.c.t))) == {None: 2, "x": 1}
        counts = connection.execute(select(s.c.t, func.count()).group_by(s.c.t))
        assert dict(counts.all()) == {None: 2, "x": 1}


def test_a_record_with_more_fields_than_sqlite_joins(store, open_engine):
    fields = "".join(f"<f{n}>{n}</f{n}>" for n in range(100))
    store.load(f"<record>{fields}</record>".encode(), name="wide.xml")
    assert pd.read_sql_table("record", open_engine()).iloc[0].tolist()[2:] == list(map(str, range(100)))


def test_orm_classes(engine):
    with Session(engine) as session:
        assert [chapter.title for chapter in session.scalars(select(Chapter))] == CHAPTERS
        assert session.get(Chapter, "care").text.startswith("Care and Repair Cleaning")
        assert session.get(Chapter, "nothing") is None
        setting = session.query(Chapter).filter(Chapter.title.startswith("Setting"))
        assert setting.count() == 2
        assert setting.filter(Chapter.text.match("composing")).one().id == "type"
        other = aliased(Chapter)
        assert session.scalars(select(other.id).order_by(other.id).limit(1)).all() == ["care"]


def test_a_column_declared_as_a_number_is_one(engine):
    with Session(engine) as session:
        assert session.scalars(select(Entry.price).where(Entry.price > 50)).all() == [Decimal("54.50"), 72]
        assert session.scalars(select(Entry)).first().price is None
        assert session.scalar(select(func.max(Entry.price)).where(Entry.price < Decimal("9.5"))) == Decimal(
            "9.25"
        )


def test_orm_classes_are_read_only(engine):
    with Session(engine) as session:
        session.get(Chapter, "care").title = "Neglect"
        with pytest.raises(exc.NotSupportedError, match="only reads"):
            session.commit()


def test_pandas(engine):
    frame = pd.read_sql(
        "SELECT chapter/title, LENGTH(@id) AS n FROM chapter WHERE title LIKE '%ing%'", engine
    )
    assert frame.to_dict("list") == {"title": CHAPTERS[:3], "n": [5, 4, 8]}
    frame = pd.read_sql("SELECT @id AS id FROM chapter WHERE @id < ?", engine, params=("q",))
    assert frame.id.tolist() == ["printing", "care"]
    chunks = pd.read_sql_table("chapter", engine, columns=["title"], chunksize=3)
    assert [chunk.title.tolist() for chunk in chunks] == [CHAPTERS[:3], CHAPTERS[3:]]
    assert pd.read_sql("chapter", engine)["#id"].dtype == "int64"


def test_unknown_names_can_count_as_missing(store, open_engine):
    store.load(b'<chapter id="a"/>', name="a.xml")
    with Session(open_engine(missing="null")) as session:
        assert session.get(Chapter, "a").title is None
        assert session.scalars(select(Entry)).all() == []
    with Session(open_engine()) as session, pytest.raises(exc.ProgrammingError, match="title"):
        session.get(Chapter, "a")


def test_an_engine_sees_later_loads(store, open_engine):
    engine = open_engine(pool_pre_ping=True)
    with pytest.raises(exc.OperationalError, match="no store"):
        inspect(engine).get_table_names()
    for names in (["a"], ["a", "b"]):
        store.load(f"<{names[-1]}/>".encode(), name=names[-1])
        assert inspect(engine).get_table_names() == names


def test_pre_ping_outlives_a_dropped_connection(postgresql_url, dialect_url):
    with Store(postgresql_url, schema="docs") as store:
        store.load(b"<a>1</a>", name="a")
    engine = create_engine(dialect_url(postgresql_url, schema="docs"), pool_pre_ping=True)
    administrator = create_engine(postgresql_url, poolclass=NullPool)
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    for _ in range(2):
        with engine.connect() as connection:
            assert connection.scalar(text("SELECT a FROM a")) == "1"
        with administrator.connect() as connection:
            assert connection.scalar(text(f"SELECT count(pg_terminate_backend(pid, 10000)) FROM {others}"))
    engine.dispose()


def test_a_timeout_in_the_url_must_be_a_number():
    with pytest.raises(exc.ArgumentError, match="timeout must be a number, not 'soon'"):
        create_engine("sgmlstore:///docs.db?timeout=soon")
