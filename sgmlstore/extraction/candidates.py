"""Ruling out, from the structure table alone, the documents in which a rule cannot find a record."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Select, bindparam, select

from sgmlstore.extraction.rules.rule import Rule
from sgmlstore.extraction.rules.selectors import PathStep, Selector
from sgmlstore.storage.documents.lookup import DocumentInfo, list_documents
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import PathNode, structure_of
from sgmlstore.storage.tables import Tables


def _paths_by_document(tables: Tables) -> Select[Any]:
    tag = tables.tag.c
    return select(tag.document, tag.path).where(tag.name == bindparam("name")).distinct()


def _may_match(step: PathStep, path: PathNode) -> bool:
    needed = {it.key or "class" for it in step.conditions if it.kind in ("attribute", "class")}
    return step.allows(path.name) and needed <= {attribute.name for attribute in path.attributes}


def _fits(selector: Selector, path: PathNode) -> bool:
    return selector.climb(path, _may_match) is not None and all(
        any(_may_match(step, above) for above in path.upwards()) for step in selector.within
    )


def documents_with(session: Session, selectors: Iterable[Selector]) -> set[int]:
    """The documents that have a path which one of the selectors fits."""
    elements = structure_of(session).elements
    paths = [
        path
        for selector in selectors
        for name in selector.steps[0].names
        for path in elements.get(name, ())
        if _fits(selector, path)
    ]
    ids = {path.id for path in paths}
    statement = session.database.statement(_paths_by_document)
    return {
        document
        for name in {path.name_id for path in paths}
        for rows in session.stream(statement, {"name": name})
        for document, path in rows
        if path in ids
    }


def possible_documents(session: Session, rule: Rule) -> list[DocumentInfo]:
    """The documents in which the rule may find a record, in load order."""
    possible = set[int]().union(*(_possible_ids(session, it) for it in (rule, *rule.alternatives)))
    named = {example.document for example in rule.literals}
    return [it for it in list_documents(session) if it.id in possible or it.name in named]


def _possible_ids(session: Session, rule: Rule) -> set[int]:
    if rule.lines or rule.transposed:  # the structure table does not have the paths of a regrouped page
        names = tuple(name for step in rule.lines for name in step.names) or ("table",)
        return documents_with(session, [Selector((PathStep(names),))])
    by_field = {
        it.name: documents_with(session, (route.selector for route in it.routes))
        for it in rule.columns
        if not rule.records or it.role == "required"
    }
    if rule.records:
        return documents_with(session, [rule.records]).intersection(*by_field.values())
    return {
        document
        for document in set[int]().union(*by_field.values())
        if sum(document in holding for holding in by_field.values()) >= rule.fewest_values
    }
