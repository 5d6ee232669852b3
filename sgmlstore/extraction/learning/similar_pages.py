"""Finding other pages that were made from the same template as an example's page."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from itertools import islice

from sgmlstore.extraction.candidates import documents_with
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.page import PageNode, PageTree, read_pages
from sgmlstore.extraction.pages.tree import ancestry
from sgmlstore.extraction.rules.selectors import PathStep, Selector
from sgmlstore.storage.documents.lookup import DocumentInfo
from sgmlstore.storage.session import Session

_MOST_SIMILAR_PAGES = 14
_MOST_ELEMENTS = 36_000
_LEAST_SIMILARITY = 0.45
_COMPARED_LANDMARKS = 20


def _parts(page: PageTree) -> set[tuple[str, str, tuple[str, ...]]]:
    """What a page is built of: each element's parent's name, its own name and its classes."""
    return {(node.parent.name, node.name, classes(node)) for node in page.elements() if node.parent}


def similar_pages(
    session: Session, targets: Sequence[PageNode], others: Iterable[DocumentInfo]
) -> list[PageTree]:
    """Pages built like that of the `targets`. Documents that were loaded next to it are tried first."""
    page = targets[0].page
    own = page.document
    paths = [Selector(tuple(PathStep((node.name,)) for node in ancestry(target.node))) for target in targets]
    holding = [documents_with(session, [path]) for path in set(paths)]
    others = (it for it in others if it.root_name == own.root_name)
    chosen, room = [], _MOST_ELEMENTS
    for document in nsmallest(
        _MOST_SIMILAR_PAGES,
        others,
        key=lambda it: (-sum(it.id in each for each in holding), abs(it.id - own.id)),
    ):
        if document.elements <= room:
            chosen.append(document)
            room -= document.elements
    model, landmarks = _parts(page) if chosen else set(), set(islice(page.landmarks(), _COMPARED_LANDMARKS))
    shared = {it: len(landmarks.intersection(it.landmarks())) for it in read_pages(session, sorted(chosen))}
    # Sites that one generator made are built alike, but differ in their landmarks.
    least = 0.6 * max(shared.values(), default=0) * (len(landmarks) == _COMPARED_LANDMARKS)
    return [
        it
        for it, count in shared.items()
        if count >= least
        and len(model & (parts := _parts(it))) >= _LEAST_SIMILARITY * min(len(model), len(parts))
    ]
