"""Core statements give what they give on an ordinary SQL table with the same rows."""

from unittest.mock import ANY

import pytest
from sqlalchemy import (
    Column,
    Float,
    Integer,
    MetaData,
    Table,
    Text,
    and_,
    case,
    cast,
    column,
    create_engine,
    delete,
    desc,
    distinct,
    exc,
    exists,
    false,
    func,
    insert,
    intersect,
    literal,
    literal_column,
    or_,
    select,
    table,
    text,
    true,
    tuple_,
    union,
    union_all,
    update,
)

from sgmlstore import Store

ROWS = [
    {"@kind": "ink", "name": "Black 100%", "price": "12", "note": "Dries fast"},
    {"@kind": "ink", "name": "Red_ochre", "price": "7", "note": None},
    {"@kind": "paper", "name": "Cotton rag", "price": "30", "note": "dries flat"},
    {"@kind": None, "name": "Quoin", "price": None, "note": None},
]
item = Table("item", MetaData(), *(Column(name, Text) for name in ROWS[0]))
kind, name, price, note = item.c
amount = cast(price, Integer)
n = func.count().label("n")
initial = func.substr(kind, 1, 1).label("initial")
other = item.alias()

SAME_AS_SQL = {
    "whole table": select(item),
    "column with gaps": select(note),
    "equality": select(name).where(kind == "ink"),
    "inequality": select(name).where(kind != "ink"),
    "null": select(name).where(note.is_(None), kind.is_not(None)),
    "and, or": select(name).where(or_(and_(kind == "ink", amount > 10), name == "Quoin")),
    "true": select(name).where(true()),
    "false": select(name).where(false()),
    "like": select(name).where(name.like("%o_n")),
    "not like": select(name).where(note.not_like("%fast")),
    "ilike": select(name).where(note.ilike("DRIES%")),
    "contains": select(name).where(name.contains("ton r")),
    "icontains": select(name).where(name.icontains("BLACK")),
    "escaped": select(name).where(
        name.contains("%", autoescape=True) | name.startswith("Red_", autoescape=True)
    ),
    "endswith": select(name).where(~name.endswith("rag")),
    "regexp": select(name).where(name.regexp_match("[0-9]+"), ~name.regexp_match("^R")),
    "in": select(name).where(kind.in_(["paper", "glue"])),
    "not in": select(name).where(kind.not_in(["paper"])),
    "empty in": select(name).where(kind.in_([])),
    "empty not in": select(name).where(kind.not_in([]), name != "Red_ochre"),
    "in a subquery": select(name).where(kind.in_(select(other.c["@kind"]).where(other.c.price == "7"))),
    "between": select(name).where(amount.between(7, 12)),
    "text functions": select(
        func.upper(name), func.char_length(name), name + "!", func.coalesce(note, "none")
    ),
    "arithmetic": select(amount * 2 - 1, amount / 8, amount % 5, -amount, cast(price, Float)),
    "case": select(case((amount > 10, "dear"), else_="cheap"), literal("x"), name),
    "count": select(func.count()).select_from(item),
    "count of a subquery": select(func.count()).select_from(select(note).where(kind == "ink").subquery()),
    "aggregates": select(func.count(note), func.count(distinct(kind)), func.sum(amount), func.min(name)),
    "joined strings": select(func.aggregate_strings(name, "|")),
    "distinct": select(kind).distinct().order_by(kind.nulls_first()),
    "group": select(kind, n).group_by(kind).order_by(desc("n"), kind.nulls_last()),
    "group by an expression": select(initial, n).group_by(initial).order_by(initial.nulls_last()),
    "having": select(kind).group_by(kind).having(func.count() > 1),
    "label like a column": select(name.label("price")).order_by(amount.desc().nulls_last()),
    "limit": select(name).order_by(name.desc()).limit(2).offset(1),
    "offset": select(name).offset(3),
    "union all": union_all(select(name, kind), select(note, price)),
    "union, ordered": union(select(kind), select(name)).order_by(kind.desc().nulls_last()).limit(4),
    "union by a label": union_all(select(name, initial), select(note, kind)).order_by(
        desc("initial").nulls_last(), column("name").nulls_last()
    ),
    "in a union": select(name).where(kind.in_(union(select(other.c["@kind"]), select(other.c.note)))),
    "count with a limit inside": select(func.count()).select_from(
        select(name).where(kind.in_(select(other.c["@kind"]).limit(1))).subquery()
    ),
    "alias": select(other.c.name).where(other.c.price == "7"),
}

UNSUPPORTED = {
    "join": select(name).join(other, other.c.name == name),
    "two tables": select(name, other.c.name),
    "intersect": intersect(select(name), select(note)),
    "union of limited selects": union(select(name).limit(1), select(note)),
    "union in from": select(union(select(name), select(note)).subquery()),
    "with": select(select(name).cte()),
    "subquery in from": select(select(name).subquery()),
    "count of limited rows": select(func.count()).select_from(select(name).limit(1).subquery()),
    "count of distinct rows": select(func.count()).select_from(select(kind).distinct().subquery()),
    "count of groups": select(func.count()).select_from(select(kind).group_by(kind).subquery()),
    "count of an aggregate": select(func.count()).select_from(select(func.max(name)).subquery()),
    "scalar subquery": select(name).where(name == select(func.max(other.c.name)).scalar_subquery()),
    "correlated": select(name).where(name.in_(select(other.c.name).where(other.c.note == note))),
    "exists": select(name).where(exists(select(other))),
    "no table": select(literal(1)),
    "window": select(func.count().over()).select_from(item),
    "function": select(func.md5(name)),
    "tuple": select(name).where(tuple_(name, note).in_([("a", "b")])),
    "collate": select(name).order_by(name.collate("C")),
    "bits": select(amount.bitwise_and(1)),
    "is true": select(name).where((name == "a").is_(True)),
    "lock": select(name).with_for_update(),
    "insert": insert(item).values(name="a"),
    "update": update(item).values(name="a"),
    "delete": delete(item),
}


def markup(row):
    attribute = f' kind="{row["@kind"]}"' if row["@kind"] else ""
    children = (f"<{key}>{value}</{key}>" for key, value in row.items() if value and key != "@kind")
    return f"<item{attribute}>{''.join(children)}</item>"


@pytest.fixture(scope="module")
def engine(module_db_url, dialect_url):
    with Store(module_db_url) as store:
        store.load(
            f"<stock>{''.join(map(markup, ROWS))}</stock>".encode(), name="stock.xml", meta={"shop": "Leeds"}
        )
    engine = create_engine(dialect_url(module_db_url))
    yield engine
    engine.dispose()


@pytest.fixture(scope="module")
def sql():
    engine = create_engine("sqlite://")
    with engine.connect() as connection:
        item.create(connection)
        connection.execute(insert(item), ROWS)
        yield connection
    engine.dispose()


@pytest.mark.parametrize("statement", SAME_AS_SQL.values(), ids=SAME_AS_SQL)
def test_a_statement_means_what_it_does_in_sql(connection, sql, statement):
    assert connection.execute(statement).all() == sql.execute(statement).all()


def test_a_cached_statement_takes_new_values(connection):
    def count(wanted):
        return connection.scalar(
            select(func.count()).select_from(select(item).where(kind.in_(wanted)).subquery())
        )

    assert [count(["ink"]), count(["paper"]), count([]), count(["ink", "paper"])] == [2, 1, 0, 3]


def test_what_only_dql_can_say(connection):
    def names(condition):
        return connection.scalars(select(name).where(condition)).all()

    assert names(note.match("drying")) == ["Black 100%", "Cotton rag"]
    assert names(~name.match("quoins red black")) == ["Cotton rag"]
    assert names(note.bool_op("CONTAINS")("DRIES, flat")) == ["Cotton rag"]
    assert names(price > 8) == ["Black 100%", "Cotton rag"]
    assert names(literal_column("//stock/item[1]/price") == price) == ["Black 100%"]
    assert connection.scalars(select(func.concat(func.substring(name, 1, 1), kind))).all()[2:] == [
        "Cpaper",
        "Q",
    ]
    assert connection.scalar(select(column("price")).select_from(text("stock"))) == "12"
    first = connection.execute(select(func.markup(name), func.path(name), func.document(name))).first()
    assert first == ("<name>Black 100%</name>", "/stock/item[1]/name", "stock.xml")


def test_lists_metadata_and_renderings(connection):
    stock = table("stock", column("#text"))
    shop = func.meta("shop")
    found = select(shop, func.list(literal_column("item/name"))).select_from(stock).where(shop == "Leeds")
    assert connection.execute(found).all() == [("Leeds", [row["name"] for row in ROWS])]
    whole = column("#text")
    second = select(
        func.position(whole),
        func.date(2020, 1, price),
        func.raw_text(name),
        func.markdown(name),
        func.xpath(whole, "count(*)"),
        literal_column("TEXT(this EXCEPT price)"),
    ).where(price == "7")
    assert connection.execute(second).all() == [(2, "2020-01-07", "Red_ochre", ANY, 2, "Red_ochre")]
    assert connection.scalar(select(func.xpath(name, "string-length()"))) == 10


@pytest.mark.parametrize("statement", UNSUPPORTED.values(), ids=UNSUPPORTED)
def test_what_dql_cannot_say_is_refused(connection, statement):
    with pytest.raises(exc.NotSupportedError, match="DQL"):
        connection.execute(statement)


def test_tables_cannot_be_created(connection):
    with pytest.raises(exc.NotSupportedError, match="only reads"):
        item.create(connection)
