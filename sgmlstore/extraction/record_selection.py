"""Learning which elements are records: all that are like the examples', and none that are known not to be."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sgmlstore.extraction.alignment import difference, keys_of, path_of
from sgmlstore.extraction.clues import PLACES, Clue, Clues
from sgmlstore.extraction.page import Page, Spot, classes, is_bold
from sgmlstore.extraction.selectors import Condition, Selector, Step
from sgmlstore.storage.tree import Node

_SECTION = re.compile(r"sect|^article$|^main$|^body$|^chapter$|^div\d", re.IGNORECASE)
_NUMBERED = re.compile(r"\d")
_MOST_PAGES = 0.75
_NEAR_PATH = 3.5


class RecordSelection:
    """`candidates` are the elements of the sample that hold something like the key field.

    `group_height` is how far above a record the headings are: what is that low differs from group to group.
    """

    def __init__(
        self,
        examples: Sequence[Spot],
        candidates: Sequence[Spot],
        values: Sequence[str],
        group_height: int,
        has_classes: bool,
    ) -> None:
        self._examples, self._candidates, self._values = list(examples), candidates, values
        self._group_height = group_height
        # Records that their own classes identify seldom need the words above them as well.
        self._wording_share = 0.95 if has_classes else _MOST_PAGES
        self._learn()
        if variants := self._variants():
            self._examples += variants
            self._learn()

    @property
    def selector(self) -> Selector:
        return replace(self._clues.selector(self._chosen), unless=tuple(self._unless))

    def _learn(self) -> None:
        self._clues = clues = Clues(self._examples, self._values)
        names = clues.levels[0].step.names
        self._signatures = {
            it: clues.signature(*it) for it in (*self._examples, *self._candidates) if it.node.name in names
        }
        self._chosen: list[Clue] = []
        self._unless: list[Selector] = []
        self._kept = list(self._signatures)
        height = self._climb()
        for clue in clues.all:
            if clue.anywhere and clue.level > height and self._is_general(clue):
                is_worded = clue.kind == "begins"
                if_it_matters = is_worded or any(it.anywhere for it in self._chosen)
                self._try(clue, self._wording_share if is_worded else _MOST_PAGES, if_it_matters)
        for clue in clues.all:
            if clue.kind == "under" and self._is_general(clue):
                self._try(clue, self._wording_share, if_it_matters=True)
            elif (
                clue.kind == "label"
                and clues.levels[clue.level].step.names == ("dd",)
                and self._is_general(clue)
            ):
                self._try(clue, 0.3, if_it_matters=True)

    def _climb(self) -> int:
        """Take the path upwards until it says something of its own. Gives the level reached."""
        clues, distinct = self._clues, False
        is_html = self._examples[0].page.is_html
        for height, level in enumerate(clues.levels):
            here = [it for it in clues.all if it.level == height and not it.anywhere]
            traits = [it for it in here if it.is_trait and self._is_general(it)]
            if level.step.optional:
                continue
            node = next(filter(None, level.nodes))
            is_section = height > 0 and any(map(_SECTION.search, (node.name, *classes(node))))
            if distinct and (height > 1 or not traits or is_section):
                return height - 1
            if is_section and not is_html and _NUMBERED.search(node.name):
                return height - 1
            if not distinct:
                self._try(here[0], 0)
            taken = [self._try(trait, _MOST_PAGES if distinct else 0.3) for trait in traits]
            distinct = distinct or any(taken) or is_section or (height > 0 and not is_html)
        return len(clues.levels)

    def _is_general(self, clue: Clue) -> bool:
        """Whether a clue can be expected to hold of other records than the examples."""
        level = self._clues.levels[clue.level]
        few = len({spot.page for spot in self._signatures}) < 2
        if clue.condition is None:
            return not _NUMBERED.search(level.step.names[0])
        if clue.kind == "class":
            is_deep = _SECTION.search(clue.condition.value) or few
            others = (
                it.condition.value
                for it in self._clues.all
                if it.condition and it.kind == "class" and it.level == clue.level
            )
            is_spare = (is_deep and clue.level) or not all(map(_NUMBERED.search, others))
            return not (is_spare and _NUMBERED.search(clue.condition.value))
        if clue.kind == "attribute" and not clue.is_id:
            return self._examples[0].page.is_html and not clue.condition.value.isdigit()
        if clue.kind != "under" and 0 < clue.level < self._group_height and clue.is_id:
            return False
        if not few:
            return True
        if clue.is_id:
            return clue.level > self._group_height and not self._echoes(clue.condition.value, level.nodes[0])
        bit = self._clues.mask([clue])
        return len({spot.node.parent for spot in self._kept if self._signatures[spot] & bit}) > 1 and bool(
            self._group_height
        )

    def _echoes(self, id: str, node: Node | None) -> bool:
        """Whether an id was made from its element's title, or is a serial number."""
        lead = self._examples[0].page.lead(node).text.casefold().split() if node else []
        return bool(_NUMBERED.search(id)) or any(word in id.casefold() for word in lead[:2])

    def _try(self, clue: Clue, least_share: float, if_it_matters: bool = False) -> bool:
        """Use a clue, if it leaves records on enough of the pages that have some now."""
        bit = self._clues.mask([clue])
        kept = [spot for spot in self._kept if self._signatures[spot] & bit]
        before, after = ({spot.page for spot in spots} for spots in (self._kept, kept))
        own = {spot.page for spot in self._examples}
        if least_share and len(before - own) > 1 and (len(after) < least_share * len(before) or after <= own):
            return False
        if (
            least_share
            and len(before - own) == 1
            and after <= own
            and (clue.kind != "class" or least_share > 0.5)
        ):
            return False
        if if_it_matters and len(kept) == len(self._kept):
            return False
        self._chosen.append(clue)
        self._kept = kept
        return True

    def _variants(self) -> list[Spot]:
        """On like pages where nothing was found, lists whose path is nearly the examples'."""
        served = {spot.page for spot in self._kept}
        model = keys_of(path_of(self._examples[0].node))
        firm = self._clues.mask(
            it for it in self._chosen if it.kind == "under" or (it.is_trait and not it.level)
        )
        best: dict[Page, tuple[float, Spot]] = {}
        known = {
            keys_of(path_of(spot.node))
            for spot in self._candidates
            if spot.page in served and spot.node.parent
        }
        for spot, bits in self._signatures.items():
            if spot.page not in served and bits & firm == firm:
                keys = keys_of(path_of(spot.node))
                # A path that also occurs beside the real records is something else.
                if (
                    keys not in known
                    and (apart := difference(model, keys)) < best.get(spot.page, (_NEAR_PATH,))[0]
                ):
                    best[spot.page] = apart, spot
        return list({keys_of(path_of(spot.node)): spot for _, spot in best.values()}.values())[:3]

    def exclude(self, wrong: Spot, right: Sequence[Spot], insist: bool) -> None:
        """Narrow the selector so as to lose `wrong`, and as few of `right` as can be.

        Unless told to insist, that is done only if none of them is lost.
        """
        if not self.selector.top(*wrong):
            return
        clues = self._clues
        bits = clues.signature(*wrong)
        signatures = [clues.signature(*spot) for spot in right]
        options: list[tuple[float, Clue | Selector]] = []
        for place, clue in enumerate(clues.all):
            if not bits >> place & 1 and clue.kind != "has":
                lost = sum(not each >> place & 1 for each in signatures)
                by_place = clue.kind in PLACES and not clue.level
                options.append((_cost(clue.kind, lost, len(right), by_place), clue))
        for selector in _descriptions(wrong):
            if not any(selector.top(*spot) for spot in self._examples):
                lost = sum(selector.top(*spot) is not None for spot in right)
                condition = (*selector.within, *selector.steps[::-1])[0].conditions[-1]
                options.append((_cost(condition.kind, lost, len(right), False) + 0.05, selector))
        if not insist:
            options = [option for option in options if option[0] == int(option[0] * 0) or option[0] < _FREE]
        if options:
            best = min(options, key=lambda option: option[0] if insist else option[0])[1]
            if isinstance(best, Clue):
                self._chosen.append(best)
            else:
                self._unless.append(best)


_FREE = 1.0
_KIND_COSTS = {
    "class": 0.0,
    "attribute": 0.1,
    "name": 0.1,
    "plain": 0.1,
    "bold": 0.1,
    "under": 0.2,
    "begins": 0.3,
    "text": 0.9,
}


def _cost(kind: str, lost: int, of: int, by_place: bool) -> float:
    """What says most of a kind of element is cheapest, and losing right records is dear."""
    return _KIND_COSTS.get(kind, 0.5) + by_place + (_FREE + lost / of if lost else 0)


def _descriptions(spot: Spot) -> Iterable[Selector]:
    """Ways to say what is peculiar to an element."""
    page, node = spot
    own = Step((node.name,))

    def traits(each: Node) -> list[Condition]:
        attributes = (it for it in each.attributes.items() if it[0] == "id" or not page.is_html)
        return [
            *(Condition("class", name) for name in classes(each)),
            *(
                Condition("attribute", value, name)
                for name, value in attributes
                if each is not node or name != "id"
            ),
        ]

    wordings = [Condition("under", text) for text in page.outline(node).values() if text]
    if lead := page.lead(node).text:
        wordings.append(Condition("begins", lead))
    bold = [Condition("bold")] * is_bold(node)
    for condition in (*traits(node), *bold, *wordings, Condition("text", node.text)):
        yield Selector((replace(own, conditions=(condition,)),))
    for above in path_of(node)[1:]:
        for condition in traits(above):
            yield Selector((own,), (Step((above.name,), (condition,)),))
