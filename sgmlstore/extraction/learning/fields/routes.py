"""Learning the way to one field: the fewest features that select just the elements guessed in the sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sgmlstore.extraction.learning.features import Feature
from sgmlstore.extraction.learning.fields.labelling import guess
from sgmlstore.extraction.learning.fields.sample import Sample, SampleRecord
from sgmlstore.extraction.pages.page import CELLS, PARAGRAPHS, Page, PageNode, classes
from sgmlstore.extraction.pages.tree import contains, pieces, up_to
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.matching import follow
from sgmlstore.extraction.rules.rule import Route
from sgmlstore.storage.tree import Node
from sgmlstore.text.roles import Role

_MOST_ROUTES = 4
_MOST_VARIANTS = 30
_MOST_CUT = 40  # values that the cut is tuned on
_LEAST_SHARE = 0.3  # of the examples' description, that a selector keeps
_AGAINST_EXAMPLE = 100  # mistakes that one on a known record counts for


def learn_routes(sample: Sample, is_key: bool = False) -> tuple[Route, ...]:
    guess(sample, is_key)
    chosen = [PageNode(scope.page, scope.chosen) for scope in sample.scopes if scope.chosen][:_MOST_CUT]
    capture = sample.capture.without_trailers(chosen, sample.position.is_own and not sample.position.tops)
    cut = capture.tuned([capture.cut.source_text(*target) for target in chosen])
    where = sample.position
    # A heading that lacks the examples' prefix is still the heading.
    cut = replace(cut, after_optional=True) if cut.after and where.side == "before" else cut
    pending, routes = sample.scopes, list[Route]()
    while len(routes) < _MOST_ROUTES and (mask := _cover(sample, pending)):
        selector = sample.features.selector(_pruned(sample, mask, pending))
        routes.append(Route(selector, cut, side=where.side, reach=where.reach, outer=where.outer))
        pending = [scope for scope in pending if not sample.first(scope, mask)]
    return tuple(dict.fromkeys(routes))


def _cover(sample: Sample, scopes: list[SampleRecord]) -> int:
    """The features shared by as many guessed elements as can be selected without a further mistake."""
    wanted = dict.fromkeys(sample.chosen_bits(it) for it in scopes if it.chosen)
    examples = {sample.chosen_bits(it) for it in scopes if it.is_known}
    mask, mistakes = 0, 0
    for bits in sorted(wanted, key=lambda it: (it not in examples, -sample.weight(it)))[:_MOST_VARIANTS]:
        wider = mask & bits if mask else bits
        if wider == mask:
            continue
        picks = [(pick, scope) for scope in scopes if (pick := sample.first(scope, wider))]
        right = sum(pick is scope.chosen for pick, scope in picks)
        wrong = sum(_AGAINST_EXAMPLE if it.is_known else 1 for pick, it in picks if pick is not it.chosen)
        if mask:
            is_sound = wrong <= mistakes and sample.share(wider) > _LEAST_SHARE
        else:
            is_sound = bits in examples or right > 2 * wrong
        if is_sound:
            mask, mistakes = wider, wrong
    return mask


def _pruned(sample: Sample, mask: int, scopes: list[SampleRecord]) -> list[Feature]:
    """Without the accidents: weak features that change nothing in the sample."""
    features = sample.features.of(mask)
    guards = _guards(sample, features)
    excluded = {bits for scope in scopes for bits in scope.signatures.values() if mask & ~bits}
    bit = {feature: sample.features.mask([feature]) for feature in features}
    for feature in sorted(
        features,
        key=lambda it: (it.is_identifying, it.kind == "name", it.kind == "nth", sample.weight(bit[it])),
    ):
        fewer = mask & ~bit[feature]
        if feature not in guards and all(fewer & ~bits for bits in excluded):
            mask = fewer
    return sample.features.of(mask)


def _guards(sample: Sample, features: list[Feature]) -> set[Feature]:
    """Features that change nothing in the sample, but are kept for pages and rows that it lacks."""
    near = [feature for feature in features if not feature.anywhere]
    landmarks = [feature.level for feature in near if feature.is_attribute and feature.level]
    height = (
        len(sample.features.levels)
        if sample.features.is_rooted
        else max(sample.position.reach, (*landmarks, 3)[0])
    )
    guards = {
        feature
        for feature in near
        if feature.level <= height and (feature.kind == "name" or feature.is_attribute)
    }
    if not landmarks:
        guards.update([feature for feature in features if feature.anywhere and feature.is_attribute][:1])
    if not any(feature.is_attribute and not feature.level for feature in near):
        guards.update([feature for feature in near if feature.strength and not feature.up][:1])
    return guards


def wider_is_better(layouts: Sequence[Layout], inner: Sequence[Route], wider: Sequence[Route]) -> bool:
    """An example may fill both a cell and an element in it. The cell is meant if others hold more text."""
    for layout in layouts:
        parts = follow(layout, inner)
        for record, whole in follow(layout, wider).items():
            if _has_more(layout.page, whole.holder, parts[record].holder if record in parts else None):
                return True
    return False


def _has_more(page: Page, cell: Node, part: Node | None) -> bool:
    """Whether a cell has text outside the part that its markup does not make another field."""

    def kind(node: Node) -> tuple[str, ...]:
        return node.parent.name if node.parent else "", node.name, *classes(node)

    if part is None:
        return page.role(cell) in (*CELLS, Role.TERM) or any(isinstance(it, str) for it in cell.content)
    if page.role(part) in PARAGRAPHS:
        return page.role(cell) in (*CELLS, Role.ITEM) and part.text != cell.text
    outside = (holder for _, holder in pieces(cell, cell) if not contains(part, holder))
    return any(contains(it, part) or kind(part) in map(kind, up_to(it, cell)) for it in outside)
