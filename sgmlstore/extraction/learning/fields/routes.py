"""Learning the routes to a field: the fewest features that select just the elements labelled in a sample."""

from collections.abc import Sequence
from dataclasses import replace

from sgmlstore.extraction.learning.features import Feature
from sgmlstore.extraction.learning.fields.labelling import label
from sgmlstore.extraction.learning.fields.positions import ExamplePosition, position_of
from sgmlstore.extraction.learning.fields.sample import Sample, SampleRow
from sgmlstore.extraction.learning.training import TrainingSet
from sgmlstore.extraction.learning.values.captures import Capture
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.names import CELLS, PARAGRAPHS
from sgmlstore.extraction.pages.page import PageNode, PageTree
from sgmlstore.extraction.pages.tree import contains, text_rows, up_to
from sgmlstore.extraction.rules.layout import Layout
from sgmlstore.extraction.rules.matching import follow
from sgmlstore.extraction.rules.rule import FieldRoute
from sgmlstore.storage.elements.tree import Node
from sgmlstore.text.roles import Role

_MOST_ROUTES = 4
_MOST_VARIANTS = 30
_MOST_CUT = 40  # values that the cut is tuned on
_LEAST_SHARE = 0.3  # of the weight of the examples' features, that a selector must keep
_AGAINST_EXAMPLE = 100  # a mistake on an example counts as this many


class RouteLearner:
    """`records` has each example's record, and `avoided` records in which the routes should find nothing."""

    def __init__(self, training: TrainingSet, records: Sequence[Node], avoided: Sequence[Node] = ()) -> None:
        self.training, self.records, self._avoided = training, records, avoided

    def owners(self, name: str) -> list[Node]:
        return [self.records[at] for at in self.training.having(name)]

    def position(self, name: str, capture: Capture | None = None) -> ExamplePosition:
        return position_of(self.owners(name), capture or self.training.capture(name))

    def routes(
        self, name: str, layouts: Sequence[Layout], ways: Sequence[Capture] = (), is_key: bool = False
    ) -> tuple[FieldRoute, ...]:
        """The routes to a field of these records, by the best of the ways to capture it."""
        lacking = dict.fromkeys([*self._avoided, *(self.records[at] for at in self.training.lacking(name))])
        best: tuple[FieldRoute, ...] = ()
        for number, capture in enumerate(ways or self.training.captures(name)):
            known = lacking | dict(zip(self.owners(name), (it.node for it in capture.targets), strict=True))
            sample = Sample(capture, self.position(name, capture), layouts, known, self.training.values)
            routes = _routes(sample, is_key)
            if not number or (
                routes and best and routes[0].side == best[0].side and _holds_more(layouts, best, routes)
            ):
                best = routes
        return best


def _routes(sample: Sample, is_key: bool) -> tuple[FieldRoute, ...]:
    label(sample, is_key)
    chosen = [PageNode(row.page, row.chosen) for row in sample.rows if row.chosen][:_MOST_CUT]
    capture = sample.capture.without_trailers(chosen, sample.position.is_own and not sample.position.tops)
    cut = capture.tuned([capture.cut.source_text(*target) for target in chosen])
    where = sample.position
    # A heading that lacks the examples' prefix is still the heading.
    cut = replace(cut, after_optional=True) if cut.after and where.side == "before" else cut
    pending, routes = sample.rows, list[FieldRoute]()
    while len(routes) < _MOST_ROUTES and (mask := _cover(sample, pending)):
        selector = sample.features.selector(_pruned(sample, mask, pending))
        routes.append(FieldRoute(selector, cut, side=where.side, reach=where.reach, outer=where.outer))
        pending = [row for row in pending if not sample.first(row, mask)]
    return tuple(dict.fromkeys(routes))


def _cover(sample: Sample, rows: list[SampleRow]) -> int:
    """The features for one route: greedily, those shared by the most chosen elements, with no new mistake."""
    wanted = dict.fromkeys(sample.chosen_bits(it) for it in rows if it.chosen)
    examples = {sample.chosen_bits(it) for it in rows if it.is_known}
    mask, mistakes = 0, 0
    for bits in sorted(wanted, key=lambda it: (it not in examples, -sample.weight(it)))[:_MOST_VARIANTS]:
        wider = mask & bits if mask else bits
        if wider == mask:
            continue
        picks = [(pick, row) for row in rows if (pick := sample.first(row, wider))]
        right = sum(pick is row.chosen for pick, row in picks)
        wrong = sum(_AGAINST_EXAMPLE if it.is_known else 1 for pick, it in picks if pick is not it.chosen)
        if mask:
            is_sound = wrong <= mistakes and sample.share(wider) > _LEAST_SHARE
        else:
            is_sound = bits in examples or right > 2 * wrong
        if is_sound:
            mask, mistakes = wider, wrong
    return mask


def _pruned(sample: Sample, mask: int, rows: list[SampleRow]) -> list[Feature]:
    """Drops the features that make no difference in the sample, the weakest first."""
    features = sample.features.of(mask)
    guards = _guards(sample, features)
    excluded = {bits for row in rows for bits in row.signatures.values() if mask & ~bits}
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
    """The features to keep even if they make no difference in the sample, since other pages may need them."""
    near = [feature for feature in features if not feature.anywhere]
    marked = [feature.level for feature in near if feature.is_attribute and feature.level]
    height = (
        len(sample.features.levels)
        if sample.features.is_rooted
        else max(sample.position.reach, (*marked, 3)[0])
    )
    guards = {
        feature
        for feature in near
        if feature.level <= height and (feature.kind == "name" or feature.is_attribute)
    }
    if not marked:
        guards.update([feature for feature in features if feature.anywhere and feature.is_attribute][:1])
    if not any(feature.is_attribute and not feature.level for feature in near):
        guards.update([feature for feature in near if feature.strength and not feature.up][:1])
    return guards


def _holds_more(layouts: Sequence[Layout], inner: Sequence[FieldRoute], wider: Sequence[FieldRoute]) -> bool:
    """Whether the `wider` routes are meant, where the example's text fills both a cell and a child of it.

    They are if the cells of other records have more text than that child.
    """
    votes = 0
    for layout in layouts:
        parts = follow(layout, inner)
        for record, whole in follow(layout, wider).items():
            if (part := parts.get(record)) is None or part.text != whole.text:
                # the rest of a line counts only if it continues a name, as in Box<Item>
                if wider[0].cut != inner[0].cut:
                    votes += bool(part and whole.text.removeprefix(part.text)[0] in "<[(.*")
                else:
                    votes += 1 if _has_more(layout.page, whole.holder, part and part.holder) else -1
    return votes > 0


def _has_more(page: PageTree, cell: Node, part: Node | None) -> bool:
    """Whether a cell has text outside `part` that is not marked up as a different field."""

    def kind(node: Node) -> tuple[str, ...]:
        return node.parent.name if node.parent else "", node.name, *classes(node)

    if part is None:
        return page.role(cell) in (*CELLS, Role.TERM) or any(isinstance(it, str) for it in cell.content)
    if page.role(part) in PARAGRAPHS:
        return page.role(cell) in (*CELLS, Role.ITEM) and part.text != cell.text
    outside = (holder for _, holder in text_rows(cell, cell) if not contains(part, holder))
    return any(contains(it, part) or kind(part) in map(kind, up_to(it, cell)) for it in outside)
