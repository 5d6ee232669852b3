"""Learning which elements are records: those like the examples', by the clues that hold on most pages."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sgmlstore.extraction.learning.alignment import difference, keys_of, path_of
from sgmlstore.extraction.learning.clues import Clue, Clues
from sgmlstore.extraction.page import HEADINGS, ROWS, Grade, Page, Spot, classes
from sgmlstore.extraction.spelling import label_key, label_text
from sgmlstore.extraction.walking import above

_SECTION = re.compile(r"sect|^article$|^main$|^body$|^chapter$|^div\d", re.IGNORECASE)
_NUMBERED = re.compile(r"\d")
# A clue is used if it leaves records on this share of the pages that have some without it.
_SOME, _MOST, _NEARLY_ALL = 0.3, 0.75, 0.95
_NEAR_PATH = 3.5
_MOST_VARIANTS = 3


def select_records(
    examples: Sequence[Spot],
    candidates: Sequence[Spot],
    values: Sequence[str],
    group_height: int,
    has_classes: bool,
) -> tuple[Clues, list[Clue]]:
    """What the records have in common, and which of it to go by.

    `candidates` are the elements that hold something like the key field, and `has_classes` says whether
    classes mark that field. `group_height` is how far above a record its headings are.
    """
    choice = _Choice(Clues(examples, values), candidates, group_height, has_classes)
    if variants := choice.variants():
        choice = _Choice(Clues([*examples, *variants], values), candidates, group_height, has_classes)
    return choice.clues, choice.chosen


class _Choice:
    def __init__(
        self, clues: Clues, candidates: Sequence[Spot], group_height: int, has_classes: bool
    ) -> None:
        self.clues = clues
        self.chosen: list[Clue] = []
        self._group_height = group_height
        self._signatures = {it: clues.signature(*it) for it in (*clues.spots, *candidates)}
        self._kept = list(self._signatures)
        self._page = clues.spots[0].page
        self._is_alone = all(spot.page is self._page for spot in self._kept)
        height = self._climb()
        # Records that their own classes identify seldom need the words above them as well.
        worded = _NEARLY_ALL if has_classes else _MOST
        for clue in filter(self._is_general, clues.all):
            if clue.anywhere and clue.level > height and clue.kind == "begins":
                if self._divides_a_page(clue):
                    self._try(clue, worded, must_matter=True)
            elif clue.anywhere and clue.level > height:
                self._try(clue, _MOST, must_matter=self._is_alone or any(it.anywhere for it in self.chosen))
        for clue in filter(self._is_general, clues.all):
            if clue.kind == "under":
                self._try(clue, worded, must_matter=True)
            elif clue.kind == "label" and self._is_term(clue):
                self._try(clue, _SOME, must_matter=True)

    def _climb(self) -> int:
        """Take the path upwards until it says something of its own. Gives the level reached."""
        is_distinct = False
        for height, level in enumerate(self.clues.levels):
            if level.step.optional:
                continue
            name, *others = (it for it in self.clues.all if it.level == height and not it.anywhere)
            traits = [it for it in others if it.is_trait and self._is_general(it) and not self._is_extra(it)]
            node = next(filter(None, level.nodes))
            is_section = height > 0 and any(map(_SECTION.search, (node.name, *classes(node))))
            if is_distinct and (height > 1 or not traits or is_section):
                return height - 1
            if is_section and not self._page.is_html and _NUMBERED.search(node.name):
                return height - 1
            if not is_distinct:
                self._use(name)
            taken = [self._try(trait, _MOST if is_distinct else _SOME) for trait in traits]
            is_distinct = is_distinct or any(taken) or is_section or (height > 0 and not self._page.is_html)
        return len(self.clues.levels)

    def _is_extra(self, clue: Clue) -> bool:
        """Whether others have the examples' classes less this one, as a product that is not on sale does."""
        example = self.clues.levels[clue.level].nodes[0]
        if clue.kind != "class" or example is None:
            return False
        own, shape = set(classes(example)), [child.name for child in example.children]
        for page, record in self._kept:
            node = above(record, clue.level)
            if node and node.name == example.name and set(classes(node)) < own and not clue.holds(page, node):
                is_twin = node.parent is example.parent and [it.name for it in node.children] == shape
                if classes(node) or (node.name in ROWS and is_twin and len(shape) > 1):
                    return True
        return False

    def _is_general(self, clue: Clue) -> bool:
        """Whether a clue can be expected to hold of other records than the examples."""
        if clue.condition is None:
            return not _NUMBERED.search(self.clues.name_at(clue.level))
        if clue.kind == "class":
            fellows = (it for it in self.clues.all if it.kind == "class" and it.level == clue.level)
            tells_depth = clue.level and (self._is_alone or _SECTION.search(clue.condition.value))
            return not clue.is_numbered or (not tells_depth and all(it.is_numbered for it in fellows))
        if clue.kind == "attribute" and not clue.is_id:
            return self._page.is_html and not clue.condition.value.isdigit()
        if clue.is_id and clue.level < max(1, self._group_height):
            return False
        if clue.kind == "begins" and self._heads_another_part(clue.condition.value):
            return False
        if not self._is_alone:
            return True
        if clue.is_id:
            is_named_place = self._page.is_html and not clue.is_numbered and not self._is_one_of_many(clue)
            return is_named_place and not self.clues.is_made_of_title(clue)
        # On one page, words are the template's if they come again with each group.
        lists = {spot.node.parent for spot in self._holding(clue)}
        return len(lists) > 1 and self._group_height > 0

    def _is_one_of_many(self, clue: Clue) -> bool:
        """Whether an element has several siblings like it that hold records too, so that its id is data."""
        node = self.clues.levels[clue.level].nodes[0]
        holders = filter(None, {above(spot.node, clue.level) for spot in self._kept})
        return (
            node is not None
            and sum(it.parent is node.parent and classes(it) == classes(node) for it in holders) > 2
        )

    def _heads_another_part(self, words: str) -> bool:
        page, record = self.clues.spots[0]
        headings = (it for it in page.named(HEADINGS) if label_key(page.lead(it).text) == label_key(words))
        keys = {label_key(label_text(heading.text)) for heading in headings}
        return bool(keys) and keys.isdisjoint(page.outline(record))

    def _holding(self, clue: Clue) -> list[Spot]:
        bit = self.clues.mask([clue])
        return [spot for spot in self._kept if self._signatures[spot] & bit]

    def _is_term(self, label: Clue) -> bool:
        """Whether a label is the whole term of a definition that the records lie in."""
        node = self.clues.levels[label.level].nodes[0]
        return node is not None and node.name == "dd" and self._page.label(node).grade > Grade.STRAY

    def _divides_a_page(self, clue: Clue) -> bool:
        """Words that only tell pages apart, such as those of a navigation bar, name no section."""
        kept = set(self._holding(clue))
        return not {it.page for it in kept}.isdisjoint(it.page for it in self._kept if it not in kept)

    def _use(self, clue: Clue) -> None:
        self.chosen.append(clue)
        self._kept = self._holding(clue)

    def _try(self, clue: Clue, least_share: float, must_matter: bool = False) -> bool:
        kept = self._holding(clue)
        own = {spot.page for spot in self.clues.spots}
        before, after = ({spot.page for spot in spots} for spots in (self._kept, kept))
        if len(before - own) == 1:
            is_borne_out = after == before or (clue.kind == "class" and least_share == _SOME)
        else:
            is_borne_out = before == own or (after != own and len(after) >= least_share * len(before))
        if is_borne_out and (len(kept) < len(self._kept) or not must_matter):
            self._use(clue)
            return True
        return False

    def variants(self) -> list[Spot]:
        """On like pages where nothing was found, lists whose path is nearly the examples'."""
        served = {spot.page for spot in self._kept}
        model = keys_of(path_of(self.clues.spots[0].node))
        firm = self.clues.mask(
            it for it in self.chosen if it.kind == "under" or (it.is_trait and not it.level)
        )
        paths = {
            spot: keys_of(path_of(spot.node)) for spot, bits in self._signatures.items() if not firm & ~bits
        }
        # A path that also occurs on the pages of real records is something else.
        known = {path for spot, path in paths.items() if spot.page in served}
        best: dict[Page, tuple[float, Spot]] = {}
        for spot, path in paths.items():
            if (
                path not in known
                and (apart := difference(model, path)) < best.get(spot.page, (_NEAR_PATH,))[0]
            ):
                best[spot.page] = apart, spot
        return list({paths[spot]: spot for _, spot in best.values()}.values())[:_MOST_VARIANTS]
