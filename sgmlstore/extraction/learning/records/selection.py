"""Learning which elements are records: those with the examples' features that other pages confirm."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from sgmlstore.extraction.learning.features import TEXT_KINDS, Feature, Features
from sgmlstore.extraction.pages.css_classes import classes
from sgmlstore.extraction.pages.page import PageNode
from sgmlstore.extraction.pages.text import TextShape
from sgmlstore.extraction.pages.tree import above

_SECTION = re.compile(r"sect|^article$|^main$|^body$|^chapter$|^div\d", re.IGNORECASE)
# A feature is used if it leaves records on this share of the pages that have some without it.
_SOME, _MOST, _NEARLY_ALL = 0.3, 0.75, 0.95
_MOST_COMPARED = 16
_ALIKE = 0.05  # how much less similar values may be and still count as of one form


class RecordSelection:
    """Narrows the candidate records down, feature by feature. The result is `chosen`.

    `candidates` are the elements that hold something like the key field, each with that text. `has_classes`
    says whether the key field or its record has a class. `group_height` is how many levels above a record the
    ancestor is that it shares with its heading, or 0 if it has no heading.
    """

    def __init__(
        self, features: Features, candidates: Mapping[PageNode, str], group_height: int, has_classes: bool
    ) -> None:
        self.chosen: list[Feature] = []
        self._features, self._texts, self._group_height = features, candidates, group_height
        self._signatures = {it: features.signature(*it) for it in (*features.targets, *candidates)}
        self._kept = list(self._signatures)
        self._page = features.targets[0].page
        self._is_alone = all(it.page is self._page for it in self._kept)
        height, general = self._climb(), list(filter(self._is_general, features.all))
        # If classes already identify the records, their surroundings may only exclude values of another
        # shape.
        is_marked = has_classes or group_height or any(it.is_attribute and it.level < 3 for it in self.chosen)
        margin = 3 * _ALIKE if has_classes and group_height else _ALIKE
        for feature in sorted(general, key=lambda it: it.kind in TEXT_KINDS):
            is_around = feature.anywhere and feature.level > height
            if feature.kind == "label" and feature.strength and features.name_at(feature.level) == "dd":
                self._try(feature, _SOME, must_matter=True)  # the term, such as "Parameters:"
            elif is_around and feature.kind != "begins":
                must_matter = self._is_alone or any(it.anywhere for it in self.chosen)
                if not (has_classes and self._loses_alike(feature, 3 * _ALIKE)):
                    self._try(feature, _MOST, must_matter)
            elif (is_around or feature.kind == "under") and not (
                is_marked and self._loses_alike(feature, margin)
            ):
                # Words that select whole pages, such as those of a navigation bar, do not identify a section.
                pages = {it.page for it in self._holding(feature)}
                if any(it.page in pages for it in self._lacking(feature)):
                    self._try(feature, _NEARLY_ALL if has_classes else _MOST)
        for feature in [it for it in self.chosen if it.kind == "class" and it.level < 2]:
            if self._is_optional(feature):
                self.chosen.remove(feature)

    def _climb(self) -> int:
        """Take the path upwards until a class or a section makes it distinct. Gives the level reached."""
        is_distinct = False
        for height, level in enumerate(self._features.levels):
            if level.step.optional:
                continue
            name, *others = (it for it in self._features.all if it.level == height and not it.anywhere)
            attributes = [it for it in others if it.is_attribute and self._is_general(it)]
            node = next(filter(None, level.nodes))
            is_section = height > 0 and any(map(_SECTION.search, (node.name, *classes(node))))
            is_ranked = is_section and not self._page.is_html and not self._is_general(name)  # such as sect2
            if is_ranked or (is_distinct and (height > 1 or not attributes or is_section)):
                return height - 1
            if not is_distinct:
                self._use(name)
            taken = [self._try(it, _MOST if is_distinct else _SOME) for it in attributes]
            is_distinct = is_distinct or any(taken) or is_section or (height > 0 and not self._page.is_html)
        return len(self._features.levels)

    def _is_general(self, feature: Feature) -> bool:
        """Whether a feature can be expected to hold of other records than the examples."""
        if feature.condition is None:
            return not any(map(str.isdigit, self._features.name_at(feature.level)))
        if feature.kind == "class":
            fellows = (it for it in self._features.all if it.kind == "class" and it.level == feature.level)
            tells_depth = feature.level and (self._is_alone or _SECTION.search(feature.value))
            return not feature.is_numbered or (not tells_depth and all(it.is_numbered for it in fellows))
        if feature.kind == "attribute" and not feature.is_id:
            return self._page.is_html and not feature.value.isdigit()
        if feature.is_id and feature.level < max(1, self._group_height):
            return False
        if feature.is_id and self._is_alone:
            return self._page.is_html and not (
                feature.is_numbered or self._features.is_made_of_title(feature)
            )
        # With only one page, words count as the template's if they recur in several groups.
        lists = {it.node.parent for it in self._holding(feature)}
        return not self._is_alone or (len(lists) > 1 and self._group_height > 0)

    def _is_optional(self, feature: Feature) -> bool:
        """Whether other records just lack a class of the examples, as a product that is not on sale does."""
        example = self._features.levels[feature.level].nodes[0]
        if not (example and example.parent):
            return False
        others = self._features.mask(it for it in self.chosen if it is not feature)
        own, around, bare = set(classes(example)), (example.parent.name, classes(example.parent)), []
        for candidate, bits in self._signatures.items():
            node = above(candidate.node, feature.level)
            if node and node.parent and not others & ~bits and set(classes(node)) <= own - {feature.value}:
                if classes(node):
                    return True
                bare += [candidate] * ((node.parent.name, classes(node.parent)) == around)
        is_anchored = any(it.is_attribute for it in self._features.of(others))
        return bool(bare) and is_anchored and self._are_alike(self._kept, bare, _ALIKE)

    def _are_alike(self, kept: Sequence[PageNode], others: Sequence[PageNode], margin: float) -> bool:
        """Whether other candidates' values resemble the kept ones nearly as much as those do each other."""
        models, forms = (
            [TextShape.of(self._texts.get(it, "")) for it in each[:: 1 + len(each) // _MOST_COMPARED]]
            for each in (kept, others)
        )
        within = fmean([a.similarity(b) for a in models for b in models if a is not b] or [1])
        return fmean(a.similarity(b) for a in models for b in forms) > within - margin

    def _holding(self, feature: Feature) -> list[PageNode]:
        bit = self._features.mask([feature])
        return [it for it in self._kept if self._signatures[it] & bit]

    def _lacking(self, feature: Feature) -> list[PageNode]:
        bit = self._features.mask([feature])
        return [it for it in self._kept if not self._signatures[it] & bit]

    def _loses_alike(self, feature: Feature, margin: float) -> bool:
        lost = self._lacking(feature)
        return bool(lost) and self._are_alike(self._holding(feature), lost, margin)

    def _use(self, feature: Feature) -> None:
        self.chosen.append(feature)
        self._kept = self._holding(feature)

    def _try(self, feature: Feature, least_share: float, must_matter: bool = False) -> bool:
        """Uses a feature if `least_share` of the pages keep a record. With `must_matter` it must drop one."""
        kept, own = self._holding(feature), {it.page for it in self._features.targets}
        before, after = ({it.page for it in each} for each in (self._kept, kept))
        if len(before - own) == 1:
            is_confirmed = after == before or (feature.kind == "class" and least_share == _SOME)
        else:
            is_confirmed = before == own or (after != own and len(after) >= least_share * len(before))
        if is_used := is_confirmed and (len(kept) < len(self._kept) or not must_matter):
            self._use(feature)
        return is_used
