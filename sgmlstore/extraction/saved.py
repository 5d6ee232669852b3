"""The table of saved rules."""

from dataclasses import replace
from difflib import get_close_matches

from sqlalchemy import delete, insert, select

from sgmlstore.errors import NotFound
from sgmlstore.extraction.rules.rule import Rule, check_name
from sgmlstore.storage.session import Session


def rule_names(session: Session) -> list[str]:
    table = session.database.tables.rule
    return list(session.connection.scalars(select(table.c.name).order_by(table.c.name)))


def read_rule(session: Session, name: str) -> Rule:
    table = session.database.tables.rule
    definition = session.connection.scalar(
        select(table.c.definition).where(table.c.name == check_name(name, "rule"))
    )
    if definition is None:
        raise _unknown(session, name)
    return Rule.from_json(definition, name)


def save_rule(session: Session, name: str, rule: Rule) -> Rule:
    table = session.database.tables.rule
    rule = replace(rule, name=check_name(name, "rule"))
    session.connection.execute(delete(table).where(table.c.name == name))
    session.connection.execute(insert(table).values(name=name, definition=rule.to_json()))
    return rule


def delete_rule(session: Session, name: str) -> None:
    table = session.database.tables.rule
    if not session.connection.execute(delete(table).where(table.c.name == check_name(name, "rule"))).rowcount:
        raise _unknown(session, name)


def _unknown(session: Session, name: str) -> NotFound:
    close = get_close_matches(name, rule_names(session))
    advice = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
    return NotFound(f"no rule named {name!r} is saved{advice}")
