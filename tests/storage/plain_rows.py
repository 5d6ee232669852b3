"""Helpers for testing sessions apart from documents: the rule table serves as a list of names."""

from sqlalchemy import select

from sgmlstore.storage.databases.statement import Statement


def add(database, *names, **options):
    with database.write(create=True, **options) as session:
        put(session, *names)


def put(session, *names):
    session.copy(session.database.tables.rule, ["name", "definition"], [(name, "") for name in names])


def all_names(tables):
    return select(tables.rule.c.name).order_by(tables.rule.c.name)


def names_in(session):
    return [name for (name,) in session.fetch(session.database.statement(all_names))]


def names(database):
    with database.read() as session:
        return names_in(session)


def numbers(last, selected="n"):
    """A statement that counts from 1, on either database."""
    counting = f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {last})"
    return Statement(f"{counting} SELECT {selected} FROM c", {})


ENDLESS = numbers(2_000_000_000, "count(*)")


def delivered(database, statement):
    session = database.read()
    return session.deliver(session.stream(statement))
