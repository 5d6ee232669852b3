"""The entry points of extraction, which `Store` calls."""

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sgmlstore.errors import ExtractionError
from sgmlstore.extraction import editing
from sgmlstore.extraction.examples import Examples, Pick, read_examples
from sgmlstore.extraction.records import Record, Records
from sgmlstore.extraction.report import Filled, Report, make_report, shown_records
from sgmlstore.extraction.rules.rule import Example, Given, Rule, check_name
from sgmlstore.extraction.saved import delete_rule, read_rule, rule_names, save_rule
from sgmlstore.extraction.time_limit import time_limit
from sgmlstore.results.tables import IfExists
from sgmlstore.storage.database import Database
from sgmlstore.storage.documents.lookup import find_document
from sgmlstore.storage.session import Session

__all__ = [
    "Example", "Filled", "Given", "Pick", "Record", "Records", "Report", "Rule", "Rules", "extract", "learn",
    "time_limit",
]  # fmt: skip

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
        rule = editing.taught(session, None, *(read_examples(session, it, found) for it in (examples, wrong)))
    return rule if name is None else Rules(database).save(name, rule)


def extract(database: Database, rule: Rule | str, documents: Sequence[str] | None) -> Records:
    """The records of these documents, or with None of all documents."""
    return Records(database, _given_or_saved(database, rule), documents)


def _given_or_saved(database: Database, rule: Rule | str) -> Rule:
    return rule if isinstance(rule, Rule) else Rules(database).get(rule)


class Rules:
    """The rules that are saved in a store, and the ways to change a rule.

    A change gives a new rule. If the old one was given by its name, the new one is saved in its place.
    """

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

    def _changed(self, rule: Rule | str, change: Callable[[Session, Rule], Rule]) -> Rule:
        old = _given_or_saved(self._database, rule)
        if not old.examples:
            raise ExtractionError("this rule has no examples, so it cannot be changed")
        with self._database.read() as session:
            new = replace(change(session, old), name=old.name)
        return self.save(rule, new) if isinstance(rule, str) else new

    def refine(
        self,
        rule: Rule | str,
        document: Document | None = None,
        examples: Examples = (),
        wrong: Examples = (),
    ) -> Rule:
        """Add examples or wrong records. Typed ones are in `document`, or else in the first example's."""

        def change(session: Session, old: Rule) -> Rule:
            home = old.examples[0].document if document is None else find_document(session, document)
            return editing.taught(
                session, old, *(read_examples(session, it, home) for it in (examples, wrong))
            )

        return self._changed(rule, change)

    def retract(self, rule: Rule | str, examples: Iterable[int] = (), wrong: Iterable[int] = ()) -> Rule:
        """Take back examples and rejections, by their indexes in `rule.examples` and `rule.wrong`."""
        return self._changed(rule, lambda session, old: editing.retracted(session, old, examples, wrong))

    def set_value(self, rule: Rule | str, example: int, field: str, value: object) -> Rule:
        """Change a value of an example, or give it a new field. None says that it lacks the field."""
        return self._changed(
            rule, lambda session, old: editing.with_value(session, old, example, field, value)
        )

    def rename_field(self, rule: Rule | str, field: str, name: str) -> Rule:
        return self._changed(rule, lambda _, old: editing.renamed(old, field, name))

    def remove_field(self, rule: Rule | str, field: str) -> Rule:
        return self._changed(rule, lambda session, old: editing.without_field(session, old, field))

    def order_fields(self, rule: Rule | str, fields: Sequence[str]) -> Rule:
        """Put these fields first, in this order."""
        return self._changed(rule, lambda _, old: editing.ordered(old, fields))

    def examples(self, rule: Rule | str) -> builtins.list[Record]:
        """A rule's examples as records, with the elements that their values stand in."""
        rule = _given_or_saved(self._database, rule)
        return self._located(rule, rule.examples)

    def rejections(self, rule: Rule | str) -> builtins.list[Record]:
        """Its wrong records, in the same way."""
        rule = _given_or_saved(self._database, rule)
        return self._located(replace(rule, filters=()), rule.wrong)

    def _located(self, rule: Rule, examples: Sequence[Example]) -> builtins.list[Record]:
        with self._database.read() as session:
            return shown_records(self._database, session, rule, examples)

    def report(self, rule: Rule | str, previous: Rule | None = None) -> Report:
        """How a rule does on its examples' pages and those like them, and what it lost since `previous`."""
        rule = _given_or_saved(self._database, rule)
        with self._database.read() as session:
            return make_report(self._database, session, rule, previous)

    def write_table(self, records: Records, table: str, *, if_exists: IfExists = "fail") -> int:
        """Write records to an ordinary table of the store's database, all or none. Gives their number."""
        if not isinstance(records, Records):
            raise ExtractionError("write_table takes the records just as extract returned them")
        with self._database.write() as session:
            return records.write_table(session, table, if_exists)
