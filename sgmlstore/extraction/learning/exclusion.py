"""Narrowing the selector of records so that it loses some: those marked wrong, and the template's own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sgmlstore.extraction.learning.alignment import path_of
from sgmlstore.extraction.learning.clues import PLACES, Clue, Clues
from sgmlstore.extraction.matching import Match
from sgmlstore.extraction.page import HEADINGS, LINE, Page, Spot, classes, is_bold
from sgmlstore.extraction.selectors import Condition, Selector, Step
from sgmlstore.storage.tree import Node

# What says most about a kind of element is cheapest. To lose other records costs more than any.
_COSTS = {"class": 0.0, "attribute": 0.1, "name": 0.1, "plain": 0.1, "bold": 0.1, "under": 0.2, "begins": 0.3}
_OTHER, _OWN_TEXT, _LOSING = 0.5, 0.9, 1.0
_MOST_RIGHT = 500
_LONGEST_PERIOD = 12


class Narrowing:
    def __init__(self, clues: Clues, chosen: list[Clue]) -> None:
        self._clues, self._chosen = clues, chosen
        self._turn: tuple[Condition, ...] = ()
        self.selector = clues.selector(chosen)

    def _selector(self, *more: Clue) -> Selector:
        selector = self._clues.selector([*self._chosen, *more])
        own, *upper = selector.steps
        steps = (replace(own, conditions=own.conditions + self._turn), *upper)
        return replace(selector, steps=steps, unless=self.selector.unless)

    def exclude(self, wrong: Spot, right: Sequence[Spot], *, by_kind: bool) -> None:
        """Lose `wrong` and, if that can be, none of `right`.

        `by_kind` is for a record that a user rejects: others of its class or section are meant with it.
        """
        if not self.selector.top(*wrong):
            return
        right = right[:: 1 + len(right) // _MOST_RIGHT]

        def cost(option: tuple[str, Selector, Clue | None]) -> float:
            kind, selector, _ = option
            lost = sum(not selector.top(*spot) for spot in right) / max(1, len(right))
            price = _OWN_TEXT if kind == "text" else _COSTS.get(kind, _OTHER)
            if by_kind and kind in ("class", "attribute", "name", "bold", "under"):
                return price / 10 + lost / 4
            return price + (_LOSING + lost if lost else 0)

        if options := list(self._options(wrong)):
            _, self.selector, clue = min(options, key=cost)
            self._chosen += filter(None, [clue])

    def alternate(self, others: Sequence[Spot]) -> None:
        """Where nothing but their turn tells records from these siblings, take every second, or third ..."""
        examples = self._clues.spots
        for period in range(2, _LONGEST_PERIOD + 1):
            turns, other_turns = (
                {page.rank(node) % period for page, node in it} for it in (examples, others)
            )
            if len(turns) == 1 and turns.isdisjoint(other_turns):
                self._turn = (Condition("every", str(*turns), number=period),)
                self.selector = self._selector()
                return

    def can_tell(self, wrong: Spot) -> bool:
        """Whether more than its own words sets an element apart from the examples."""
        return not self.selector.top(*wrong) or any(
            kind not in ("begins", "text") for kind, *_ in self._options(wrong)
        )

    def _options(self, wrong: Spot) -> Iterator[tuple[str, Selector, Clue | None]]:
        clues, unless = self._clues, self.selector.unless
        for clue in clues.of(~clues.signature(*wrong)):
            if clue.kind != "has" and (clue.level or clue.kind not in PLACES):
                yield clue.kind, self._selector(clue), clue
        for condition, peculiar in _peculiarities(*wrong):
            if not any(peculiar.top(*example) for example in clues.spots):
                yield condition.kind, replace(self.selector, unless=(*unless, peculiar)), None


def _peculiarities(page: Page, node: Node) -> Iterator[tuple[Condition, Selector]]:
    def traits(each: Node) -> Iterator[Condition]:
        yield from (Condition("class", name) for name in classes(each))
        for name, value in each.attributes.items():
            if (each is not node) if name == "id" else not page.is_html:
                yield Condition("attribute", value, name)

    wordings = [Condition("under", text) for text in page.outline(node).values()]
    wordings += [Condition("begins", page.lead(node).text), Condition("text", node.text)]
    own = [*traits(node), *[Condition("bold")] * is_bold(node), *(it for it in wordings if it.value)]
    for condition in own:
        yield condition, Selector((Step((node.name,), (condition,)),))
    for around in path_of(node)[1:]:
        for condition in traits(around):
            yield condition, Selector((Step((node.name,)),), (Step((around.name,), (condition,)),))


def of_the_template(found: Mapping[Spot, Match], examples: Sequence[Spot], key: str) -> Iterator[Spot]:
    """Records that are no data: lists that most pages have word for word, header rows, and fixed headings."""
    texts = {spot: tuple(value.text for value in match.values.values()) for spot, match in found.items()}
    lists: dict[Node | None, list[Spot]] = defaultdict(list)
    for spot in found:
        lists[spot.node.parent].append(spot)
    wordings = {parent: tuple(texts[it] for it in spots[:5]) for parent, spots in lists.items()}
    pages_with = Counter(wording for wording, _ in {(wordings[at], it[0].page) for at, it in lists.items()})
    firsts = Counter(wording[0] for wording in set(wordings.values()))
    most_pages = max(3, 0.7 * len({spot.page for spot in found}))
    of_examples = {wordings.get(spot.node.parent) for spot in examples}
    for parent, spots in lists.items():
        wording, first = wordings[parent], spots[0].node
        if wording not in of_examples and len(wording) > 1 and pages_with[wording] >= most_pages:
            yield from spots
        elif first.name in ("tr", LINE) and wording[0] not in map(texts.get, examples):
            heads_most = firsts[wording[0]] >= max(2, 0.9 * firsts.total())
            if heads_most or (is_bold(first) and not is_bold(examples[0].node)):
                yield spots[0]
    # Such as "Synopsis" among the headings: on most pages, and never with the examples' fields.
    fields = min(len(texts.get(spot, ())) for spot in examples)
    most_fields = fields - 1 if examples[0].node.name in HEADINGS else min(1, fields - 1)
    by_key: dict[str, list[Spot]] = defaultdict(list)
    for spot, match in found.items():
        by_key[match.values[key].text if key in match.values else ""].append(spot)
    for spots in by_key.values():
        if len({it.page for it in spots}) >= most_pages and all(
            len(texts[it]) <= most_fields for it in spots
        ):
            yield from spots
