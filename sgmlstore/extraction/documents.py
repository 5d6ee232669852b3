"""Which stored documents are worth capture: for a rule, or to learn one."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from itertools import islice
from typing import Any

from sqlalchemy import Select, bindparam, select

from sgmlstore.extraction.pages.page import Page, PageNode, classes, read_pages
from sgmlstore.extraction.pages.tree import ancestry
from sgmlstore.extraction.rules.rule import Rule
from sgmlstore.extraction.rules.selectors import PathStep, Selector
from sgmlstore.storage.documents.lookup import DocumentInfo, list_documents
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import PathNode, structure_of
from sgmlstore.storage.tables import Tables

_MOST_LIKE = 14
_MOST_ELEMENTS = 36_000
_LEAST_SIMILARITY = 0.45
_COMPARED_LANDMARKS = 20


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


def _holding(session: Session, selectors: Iterable[Selector]) -> set[int]:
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
    """All but those that the structure table rules out, in load order."""
    possible = set[int]().union(*(_possible_ids(session, it) for it in (rule, *rule.alternatives)))
    named = {example.document for example in rule.literals}
    return [it for it in list_documents(session) if it.id in possible or it.name in named]


def _possible_ids(session: Session, rule: Rule) -> set[int]:
    if rule.lines or rule.transposed:  # the structure table does not have the paths of a regrouped page
        names = tuple(name for step in rule.lines for name in step.names) or ("table",)
        return _holding(session, [Selector((PathStep(names),))])
    by_field = {
        it.name: _holding(session, (route.selector for route in it.routes))
        for it in rule.columns
        if not rule.records or it.role == "required"
    }
    if rule.records:
        return _holding(session, [rule.records]).intersection(*by_field.values())
    return {
        document
        for document in set[int]().union(*by_field.values())
        if sum(document in holding for holding in by_field.values()) >= rule.fewest_values
    }


def _parts(page: Page) -> set[tuple[str, str, tuple[str, ...]]]:
    return {(node.parent.name, node.name, classes(node)) for node in page.elements() if node.parent}


def like_pages(session: Session, targets: Sequence[PageNode], others: Iterable[DocumentInfo]) -> list[Page]:
    """Some other pages that are built like that of these elements; those loaded beside it are tried first."""
    page = targets[0].page
    own = page.document
    paths = [Selector(tuple(PathStep((node.name,)) for node in ancestry(target.node))) for target in targets]
    holding = [_holding(session, [path]) for path in set(paths)]
    others = (it for it in others if it.root_name == own.root_name)
    chosen, room = [], _MOST_ELEMENTS
    for document in nsmallest(
        _MOST_LIKE, others, key=lambda it: (-sum(it.id in each for each in holding), abs(it.id - own.id))
    ):
        if document.elements <= room:
            chosen.append(document)
            room -= document.elements
    model, marks = _parts(page) if chosen else set(), set(islice(page.landmarks(), _COMPARED_LANDMARKS))
    shared = {it: len(marks.intersection(it.landmarks())) for it in read_pages(session, sorted(chosen))}
    # Sites that one generator made are built alike, but differ in their landmarks.
    least = 0.6 * max(shared.values(), default=0) * (len(marks) == _COMPARED_LANDMARKS)
    return [
        it
        for it, count in shared.items()
        if count >= least
        and len(model & (parts := _parts(it))) >= _LEAST_SIMILARITY * min(len(model), len(parts))
    ]
