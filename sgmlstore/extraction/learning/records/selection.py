"""Learning which elements are records: those like the examples', by the features that hold on most pages."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from sgmlstore.extraction.learning.alignment import difference, keys_of, path_of
from sgmlstore.extraction.learning.features import Feature, Features
from sgmlstore.extraction.pages.page import HEADINGS, ROWS, Page, PageNode, Strength, classes
from sgmlstore.extraction.pages.text import Form, label_key, label_text
from sgmlstore.extraction.pages.tree import above
from sgmlstore.text.roles import Role

_SECTION = re.compile(r"sect|^article$|^main$|^body$|^chapter$|^div\d", re.IGNORECASE)
_NUMBERED = re.compile(r"\d")
# A feature is used if it leaves records on this share of the pages that have some without it.
_SOME, _MOST, _NEARLY_ALL = 0.3, 0.75, 0.95
_NEAR_PATH = 3.5
_MOST_VARIANTS = 3
_UNLIKE = 0.05


def select_records(
    examples: Sequence[PageNode],
    candidates: Mapping[PageNode, str],
    values: Sequence[str],
    group_height: int,
    has_classes: bool,
) -> tuple[Features, list[Feature]]:
    """What the records have in common, and which of it to go by.

    `candidates` are the elements that hold something like the key field, and `has_classes` says whether
    classes mark that field. `group_height` is how far above a record its headings are.
    """
    choice = _Choice(Features(examples, values), candidates, group_height, has_classes)
    if variants := choice.variants():
        choice = _Choice(Features([*examples, *variants], values), candidates, group_height, has_classes)
    return choice.features, choice.chosen


class _Choice:
    def __init__(
        self, features: Features, candidates: Mapping[PageNode, str], group_height: int, has_classes: bool
    ) -> None:
        self.features = features
        self.chosen: list[Feature] = []
        self._group_height = group_height
        self._signatures = {it: features.signature(*it) for it in (*features.targets, *candidates)}
        self._kept, self._texts = list(self._signatures), candidates
        self._page = features.targets[0].page
        self._is_alone = all(target.page is self._page for target in self._kept)
        height = self._climb()
        # Records that their own classes identify seldom need the words above them as well.
        worded = _NEARLY_ALL if has_classes else _MOST
        self._is_marked = (
            has_classes or group_height > 0 or any(it.is_attribute and it.level < 3 for it in self.chosen)
        )
        for feature in filter(self._is_general, features.all):
            if feature.anywhere and feature.level > height and feature.kind == "begins":
                if self._divides_a_page(feature):
                    self._try(feature, worded, must_matter=True)
            elif feature.anywhere and feature.level > height:
                self._try(
                    feature, _MOST, must_matter=self._is_alone or any(it.anywhere for it in self.chosen)
                )
        for feature in filter(self._is_general, features.all):
            if feature.kind == "under":
                self._try(feature, worded, must_matter=True)
            elif feature.kind == "label" and self._is_term(feature):
                self._try(feature, _SOME, must_matter=True)

        for feature in [it for it in self.chosen if it.kind == "class" and it.level < 2]:
            if self._is_optional(feature):
                self.chosen.remove(feature)

    def _is_optional(self, feature: Feature) -> bool:
        """Whether elements that lack a class, but stand where the examples do, hold values of their form."""
        others = self.features.mask(it for it in self.chosen if it is not feature)
        model = keys_of(path_of(self.features.targets[0].node))[: feature.level + 4]
        model = (*model[: feature.level], (model[feature.level][0], ()), *model[feature.level + 1 :])
        lost = [
            it
            for it, bits in self._signatures.items()
            if not others & ~bits and keys_of(path_of(it.node)[: len(model)]) == model
        ]
        return (
            bool(lost)
            and any(it.is_attribute for it in self.features.of(others))
            and self._are_alike(self._kept, lost)
        )

    def _climb(self) -> int:
        """Take the path ancestry until it says something of its own. Gives the level reached."""
        is_distinct = False
        for height, level in enumerate(self.features.levels):
            if level.step.optional:
                continue
            name, *others = (it for it in self.features.all if it.level == height and not it.anywhere)
            attributes = [
                it for it in others if it.is_attribute and self._is_general(it) and not self._is_extra(it)
            ]
            node = next(filter(None, level.nodes))
            is_section = height > 0 and any(map(_SECTION.search, (node.name, *classes(node))))
            if is_distinct and (height > 1 or not attributes or is_section):
                return height - 1
            if is_section and not self._page.is_html and _NUMBERED.search(node.name):
                return height - 1
            if not is_distinct:
                self._use(name)
            taken = [self._try(attribute, _MOST if is_distinct else _SOME) for attribute in attributes]
            is_distinct = is_distinct or any(taken) or is_section or (height > 0 and not self._page.is_html)
        return len(self.features.levels)

    def _is_extra(self, feature: Feature) -> bool:
        """Whether others have the examples' classes less this one, as a product that is not on sale does."""
        example = self.features.levels[feature.level].nodes[0]
        if feature.kind != "class" or example is None:
            return False
        own, shape = set(classes(example)), [child.name for child in example.children]
        for page, record in self._kept:
            node = above(record, feature.level)
            if (
                node
                and node.name == example.name
                and set(classes(node)) < own
                and not feature.holds(page, node)
            ):
                is_twin = node.parent is example.parent and [it.name for it in node.children] == shape
                if classes(node) or (page.role(node) in ROWS and is_twin and len(shape) > 1):
                    return True
        return False

    def _is_general(self, feature: Feature) -> bool:
        """Whether a feature can be expected to hold of other records than the examples."""
        if feature.condition is None:
            return not _NUMBERED.search(self.features.name_at(feature.level))
        if feature.kind == "class":
            fellows = (it for it in self.features.all if it.kind == "class" and it.level == feature.level)
            tells_depth = feature.level and (self._is_alone or _SECTION.search(feature.condition.value))
            return not feature.is_numbered or (not tells_depth and all(it.is_numbered for it in fellows))
        if feature.kind == "attribute" and not feature.is_id:
            return self._page.is_html and not feature.condition.value.isdigit()
        if feature.is_id and feature.level < max(1, self._group_height):
            return False
        if feature.kind == "begins" and self._heads_another_part(feature.condition.value):
            return False
        if not self._is_alone:
            return True
        if feature.is_id:
            is_named_place = (
                self._page.is_html and not feature.is_numbered and not self._is_one_of_many(feature)
            )
            return is_named_place and not self.features.is_made_of_title(feature)
        # On one page, words are the template's if they come again with each group.
        lists = {target.node.parent for target in self._holding(feature)}
        return len(lists) > 1 and self._group_height > 0

    def _is_one_of_many(self, feature: Feature) -> bool:
        """Whether an element has several siblings like it that hold records too, so that its id is data."""
        node = self.features.levels[feature.level].nodes[0]
        holders = filter(None, {above(target.node, feature.level) for target in self._kept})
        return (
            node is not None
            and sum(it.parent is node.parent and classes(it) == classes(node) for it in holders) > 2
        )

    def _heads_another_part(self, words: str) -> bool:
        page, record = self.features.targets[0]
        headings = (it for it in page.named(HEADINGS) if page.is_label(page.lead(it).text, words))
        keys = {label_key(label_text(heading.text)) for heading in headings}
        return bool(keys) and keys.isdisjoint(page.outline(record))

    def _holding(self, feature: Feature) -> list[PageNode]:
        bit = self.features.mask([feature])
        return [target for target in self._kept if self._signatures[target] & bit]

    def _is_term(self, label: Feature) -> bool:
        """Whether a label is the whole term of a definition that the records lie in."""
        node = self.features.levels[label.level].nodes[0]
        return (
            node is not None
            and self._page.role(node) is Role.DEFINITION
            and self._page.label(node).strength > Strength.NONE
        )

    def _divides_a_page(self, feature: Feature) -> bool:
        """Words that only tell pages apart, such as those of a navigation bar, name no section."""
        kept = set(self._holding(feature))
        return not {it.page for it in kept}.isdisjoint(it.page for it in self._kept if it not in kept)

    def _use(self, feature: Feature) -> None:
        self.chosen.append(feature)
        self._kept = self._holding(feature)

    def _try(self, feature: Feature, least_share: float, must_matter: bool = False) -> bool:
        kept = self._holding(feature)
        own = {target.page for target in self.features.targets}
        before, after = ({target.page for target in targets} for targets in (self._kept, kept))
        if len(before - own) == 1:
            is_borne_out = after == before or (feature.kind == "class" and least_share == _SOME)
        else:
            is_borne_out = before == own or (after != own and len(after) >= least_share * len(before))
        if (
            feature.kind in ("begins", "under")
            and self._is_marked
            and self._are_alike(kept, sorted(set(self._kept).difference(kept), key=lambda it: it.node.id))
        ):
            return False
        if is_borne_out and (len(kept) < len(self._kept) or not must_matter):
            self._use(feature)
            return True
        return False

    def _are_alike(self, kept: Sequence[PageNode], lost: Sequence[PageNode]) -> bool:
        """Whether the candidates that would be lost have values of the same form as those that are kept."""
        models, others = (
            [Form.of(self._texts.get(it, "")) for it in each[:: 1 + len(each) // 16]] for each in (kept, lost)
        )
        within, between = (
            fmean([a.similarity(b) for a in models for b in each if a is not b] or [1])
            for each in (models, others)
        )
        return between > within - _UNLIKE

    def variants(self) -> list[PageNode]:
        """On like pages where nothing was found, lists whose path is nearly the examples'."""
        served = {target.page for target in self._kept}
        model = keys_of(path_of(self.features.targets[0].node))
        identifying = self.features.mask(
            it for it in self.chosen if it.kind == "under" or (it.is_attribute and not it.level)
        )
        paths = {
            target: keys_of(path_of(target.node))
            for target, bits in self._signatures.items()
            if not identifying & ~bits
        }
        # A path that also occurs on the pages of real records is something else.
        known = {path for target, path in paths.items() if target.page in served}
        best: dict[Page, tuple[float, PageNode]] = {}
        for target, path in paths.items():
            if (
                path not in known
                and (apart := difference(model, path)) < best.get(target.page, (_NEAR_PATH,))[0]
            ):
                best[target.page] = apart, target
        return list({paths[target]: target for _, target in best.values()}.values())[:_MOST_VARIANTS]
