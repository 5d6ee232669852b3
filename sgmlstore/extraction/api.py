"""Extraction by example, as the facade calls it."""

from __future__ import annotations

import builtins
import os
from collections.abc import Sequence

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction.examples import Examples, Pick, joined, read_examples
from sgmlstore.extraction.records import Record, Records
from sgmlstore.extraction.rule import Example, Rule, check_name
from sgmlstore.extraction.saved import delete_rule, read_rule, rule_names, save_rule
from sgmlstore.extraction.table import IfExists, write_table
from sgmlstore.extraction.time_limit import time_limit
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents import find_document
from sgmlstore.storage.session import Session

__all__ = ["Pick", "Record", "Records", "Rule", "Rules", "extract", "learn", "time_limit"]

Document = str | os.PathLike[str]


def learn(
    database: Database,
    document: Document,
    examples: Examples,
    *,
    name: str | None = None,
    wrong: Examples = (),
) -> Rule:
    """A rule that gives every record like the examples, and none like the wrong ones."""
    if name is not None:
        check_name(name, "rule")
    with database.read() as session:
        found = find_document(session, document)
        rule = _learn(session, read_examples(session, found, examples), read_examples(session, found, wrong))
    return rule if name is None else Rules(database).save(name, rule)


def _learn(session: Session, examples: Sequence[Example], wrong: Sequence[Example]) -> Rule:
    from sgmlstore.extraction.learning.learn import learn_rule

    if not examples:
        raise ExtractionError("give at least one example")
    fields = {given.field for example in examples for given in example.values}
    if unknown := {given.field for example in wrong for given in example.values} - fields:
        raise ExtractionError(f"a wrong record has the field {min(unknown)!r}, which no example has")
    return learn_rule(session, joined(examples), wrong)


def extract(database: Database, rule: Rule | str, documents: Sequence[str]) -> Records:
    """The records of these documents, or of all."""
    return Records(database, _given_or_saved(database, rule), documents)


def _given_or_saved(database: Database, rule: Rule | str) -> Rule:
    return rule if isinstance(rule, Rule) else Rules(database).get(rule)


class Rules:
    """The rules that are saved in a store."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list(self) -> builtins.list[str]:
        with self._database.read() as session:
            return rule_names(session)

    def get(self, name: str) -> Rule:
        with self._database.read() as session:
            return read_rule(session, name)

    def save(self, name: str, rule: Rule) -> Rule:
        """Save a rule, in place of any of that name."""
        with self._database.write() as session:
            return save_rule(session, name, rule)

    def delete(self, *names: str) -> None:
        """If one is not saved, none is deleted."""
        with self._database.write() as session:
            for name in dict.fromkeys(names):
                delete_rule(session, name)

    def export(self, name: str) -> str:
        """The rule as JSON."""
        return self.get(name).to_json()

    def import_(self, text: str | bytes, name: str | None = None, *, replace: bool = False) -> Rule:
        """Save an exported rule, under the name that it had unless another is given."""
        rule = Rule.from_json(text, name)
        if rule.name is None:
            raise ExtractionError("this rule has no name of its own; give it one")
        with self._database.write() as session:
            if not replace and rule.name in rule_names(session):
                raise ExtractionError(f"a rule named {rule.name!r} exists; replace it or give another name")
            return save_rule(session, rule.name, rule)

    def refine(
        self,
        rule: Rule | str,
        document: Document | None = None,
        examples: Examples = (),
        wrong: Examples = (),
    ) -> Rule:
        """Learn again with more examples or wrong records. A rule given by its name is saved again.

        They are from `document`, or else from that of the rule's first example.
        """
        old = _given_or_saved(self._database, rule)
        if not old.examples:
            raise ExtractionError("this rule has no examples, so it cannot be refined")
        with self._database.read() as session:
            found = find_document(session, old.examples[0].document if document is None else document)
            new = _learn(
                session,
                [*old.examples, *read_examples(session, found, examples)],
                [*old.wrong, *read_examples(session, found, wrong)],
            )
        return self.save(rule, new) if isinstance(rule, str) else new

    def write_table(self, records: Records, table: str, *, if_exists: IfExists = "fail") -> int:
        """Write records to an ordinary table of the store's database, all or none. Gives their number."""
        if not isinstance(records, Records):
            raise ExtractionError("write_table takes the records just as extract returned them")
        with self._database.write() as session:
            return write_table(session, records, table, if_exists)
