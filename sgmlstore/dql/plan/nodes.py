"""The nodes of a plan. Values and conditions also use those of the syntax tree, with `Ref` for paths.

A block is a nest of loops: each join finds the rows of one alias, for each row of the joins before it.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeAlias
from typing import Literal as OneOf

from sgmlstore.dql.operands.predicates import Hits
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.resolve.facts import Paths
from sgmlstore.dql.syntax.nodes import Condition, Node, Ordering, Predicate, Search
from sgmlstore.storage.structure import PathNode

PathPairs: TypeAlias = frozenset[tuple[PathNode, PathNode]]
# With more namesakes than this inside one element, going from parent to parent beats looking at them all.
WIDE_NEST = 400
# For a field that passes do not look into, and that does not count as a use of its aliases.
_OPAQUE: dict[str, Any] = {"independent": True}


@dataclass(frozen=True)
class Access(Node):
    """How a join finds its rows."""


@dataclass(frozen=True)
class Join(Node):
    alias: Alias
    access: Access
    tests: tuple[Node, ...] = ()
    # Whether a row that finds nothing here stays, with the alias missing.
    optional: bool = False
    # Keep only the nth row that passes, in document order; from the end if negative.
    pick: int = 0
    # Whether the structure shows that it finds a row for every row before it.
    is_always_there: bool = False
    # Whether other joins need no more than the id, which can often be had without reading the row.
    id_only: bool = False
    # Whether only as many rows are wanted, in document order, as the query's LIMIT and OFFSET take.
    is_limited: bool = False
    note: str = field(default="", compare=False)  # for EXPLAIN: the estimate that decided it


@dataclass(frozen=True)
class Block(Node):
    joins: tuple[Join, ...]
    tests: tuple[Node, ...] = ()


# Steps: accesses from a row that is already joined.


@dataclass(frozen=True)
class Step(Access):
    of: Alias


@dataclass(frozen=True)
class Itself(Step):
    pass


@dataclass(frozen=True)
class Children(Step):
    pass


@dataclass(frozen=True)
class Attributes(Step):
    pass


@dataclass(frozen=True)
class Descendants(Step):
    """Also the elements of a document, or the attributes of an element's descendants."""

    or_self: bool = False


@dataclass(frozen=True)
class Parent(Step):
    """Also an attribute's element."""


@dataclass(frozen=True)
class Ancestors(Step):
    or_self: bool = False
    # If set, look at all the elements of the name from this one on.
    scan_from: Alias | None = None
    # Whether to go from parent to parent. Otherwise, look at the namesakes within the outermost one.
    by_parents: bool = False
    within: Alias | None = field(default=None, metadata=_OPAQUE)  # those that pass are this, or inside it


@dataclass(frozen=True)
class Climb(Step):
    """The element, at or above the source, whose path the pairs give for the source's path."""

    ends: PathPairs
    by_parents: bool = False
    within: Alias | None = field(default=None, metadata=_OPAQUE)  # it lies inside this


@dataclass(frozen=True)
class DocumentOf(Step):
    pass


@dataclass(frozen=True)
class TopElement(Step):
    """Of a document."""


@dataclass(frozen=True)
class Following(Step):
    within: Alias


@dataclass(frozen=True)
class Preceding(Step):
    within: Alias


@dataclass(frozen=True)
class Referenced(Step):
    """The elements whose ids an attribute lists."""

    document: Alias
    ids: Alias = field(metadata=_OPAQUE)  # the attributes that give elements their ids


@dataclass(frozen=True)
class EqualValue(Step):
    """The rows inside an element whose value equals that of the source, through the value index."""

    column: OneOf["number", "value"]
    within: Alias


@dataclass(frozen=True)
class Listed(Step):
    """The elements whose ids a value alias holds: all, or the one under this name."""

    within: Alias
    column: OneOf["ids", "source", "neighbour"] = "ids"


@dataclass(frozen=True)
class Candidate(Node):
    end: Alias
    start: Alias  # the end counts only where this is there


@dataclass(frozen=True)
class Deepest(Access):
    """The deepest of the candidates, the latest on a tie. All lie within the default."""

    candidates: tuple[Candidate, ...]
    default: Alias


@dataclass(frozen=True)
class Among(Access):
    """The rows that any of the branches finds for the join's alias, each once."""

    branches: tuple[Block, ...]
    within: Alias | None = field(default=None, metadata=_OPAQUE)  # they are this element, or inside it


# Accesses that start a block.


@dataclass(frozen=True)
class Scan(Access):
    """All the rows with the alias's names."""


@dataclass(frozen=True)
class HiddenScan(Access):
    """Those of them that have no text rows, and so are not in the word index."""


# Which part of the value index is read. For each name, it keeps numbers apart from other short texts.
ValueRange = OneOf[
    "all", "equal text", "numbers", "texts", "all numbers", "prefix", "listed texts", "listed numbers"
]


@dataclass(frozen=True)
class ValueSeek(Access):
    range: ValueRange
    predicates: tuple[Predicate, ...] = field(metadata=_OPAQUE)
    # Whether ORDER BY relies on the index's order.
    is_sorted: bool = False


@dataclass(frozen=True)
class WordSeek(Access):
    """Text rows, from the word index."""

    hits: Hits
    predicate: Predicate = field(metadata=_OPAQUE)


@dataclass(frozen=True)
class IdSeek(Access):
    """The rows for ID(x) IN (...), or for a Matches."""

    condition: Node = field(metadata=_OPAQUE)


@dataclass(frozen=True)
class DocumentSeek(Access):
    """The documents that pass a predicate on DOCUMENT(x) or META(key)."""

    predicate: Predicate = field(metadata=_OPAQUE)


# Accesses for value aliases.


@dataclass(frozen=True)
class Computed(Access):
    """One row, with a condition's or a number's value. Later joins read it without working it out again."""

    value: Node


@dataclass(frozen=True)
class CollectedIds(Access):
    """One row, with the ids that a block finds for its last alias."""

    block: Block


@dataclass(frozen=True)
class Neighbours(Access):
    """A row for each source, with the id of the nearest target after or before it."""

    sources: Block
    targets: Block
    is_forward: bool


@dataclass(frozen=True)
class EqualAttributes(Access):
    """The block's rows, grouped by their document and an attribute's text. Each group has its first id."""

    block: Block
    first: Alias  # whose id that is
    attribute: Alias
    added_up: tuple[Node, ...]


@dataclass(frozen=True)
class ScoreOf(Access):
    matches: Matches


# Conditions.


@dataclass(frozen=True)
class Exists(Condition):
    """A semi-join."""

    block: Block


@dataclass(frozen=True)
class HasCount(Condition):
    block: Block
    count: int


@dataclass(frozen=True)
class IsAmong(Condition):
    """A semi-join whose branches do not depend on the row, so that they are run once."""

    alias: Alias
    branches: tuple[Block, ...]


@dataclass(frozen=True)
class OnPaths(Condition):
    alias: Alias
    paths: Paths


@dataclass(frozen=True)
class Linked(Condition):
    """The paths of the two are one of the pairs."""

    lower: Alias
    upper: Alias
    pairs: PathPairs


@dataclass(frozen=True)
class Inside(Condition):
    inner: Alias
    outer: Alias
    or_self: bool = False


@dataclass(frozen=True)
class ChildOf(Condition):
    child: Alias
    parent: Alias


@dataclass(frozen=True)
class AtPosition(Condition):
    """Among its siblings of the same stored name."""

    alias: Alias
    position: int


@dataclass(frozen=True)
class IsLong(Condition):
    """Its text is too long for the value index."""

    alias: Alias


@dataclass(frozen=True)
class PhraseAt(Condition):
    """The phrase starts in the hit's text row, and ends inside the element."""

    hit: Alias
    element: Alias
    search: Search = field(metadata=_OPAQUE)


@dataclass(frozen=True)
class TouchesBothSides(Condition):
    """No space stands before the element's text or after it, so leaving it out can make a new word."""

    alias: Alias


@dataclass(frozen=True)
class Matches(Condition):
    """A CONTAINS or a MATCH whose matches Python finds before the statement runs."""

    alias: Alias
    search: Search = field(metadata=_OPAQUE)
    # The rows whose texts are tested. Without them, the word index gives the matches.
    candidates: Block | None = field(metadata=_OPAQUE)
    # Rows that match, whose texts need no test.
    certain: Block | None = field(default=None, metadata=_OPAQUE)
    is_scored: bool = False
    is_loose: bool = False  # whether any one of the words is enough
    # If set, only as many of the best matches are wanted as these add up to.
    best: tuple[Node | None, Node | None] | None = field(default=None, metadata=_OPAQUE)


# Values.


@dataclass(frozen=True)
class Ref(Node):
    alias: Alias


@dataclass(frozen=True)
class Literal(Node):
    """A whole number of the planner's own."""

    number: int


@dataclass(frozen=True)
class First(Node):
    """A value in the first row of a block."""

    block: Block
    value: Node
    order: tuple[Node, ...] = ()
    descending: bool = False


@dataclass(frozen=True)
class Count(Node):
    block: Block


@dataclass(frozen=True)
class Total(Node):
    """Of a row of EqualAttributes: how many rows it stands for, or from 1, one of their sums."""

    alias: Alias
    index: int


@dataclass(frozen=True)
class TextWithout(Node):
    """An element's text, less each text row around which `left_out` finds an element."""

    subject: Alias
    row: Alias = field(metadata=_OPAQUE)
    left_out: Block


@dataclass(frozen=True)
class Ranges(Node):
    """The first and last id of each row that a block finds for its last alias."""

    block: Block


@dataclass(frozen=True)
class Collect(Node):
    """One aggregate of rows that depend on the current one. Without GROUP BY, LIST is this."""

    part: Part
    function: str


# Keys, which order rows and tell them apart.


@dataclass(frozen=True)
class FirstId(Node):
    """The id of the first of these that is there."""

    aliases: tuple[Alias, ...]


@dataclass(frozen=True)
class CountPresent(Node):
    aliases: tuple[Alias, ...]


@dataclass(frozen=True)
class IdIfMissing(Node):
    """The alias's id if all the others are missing."""

    alias: Alias
    others: tuple[Alias, ...]


@dataclass(frozen=True)
class OutermostId(Node):
    """Of the element, or the outermost one of its name around it."""

    alias: Alias


@dataclass(frozen=True)
class NameId(Node):
    alias: Alias


@dataclass(frozen=True)
class ReferenceOrder(Node):
    """Where the attribute lists the element's id."""

    element: Alias
    attribute: Alias
    ids: Alias = field(metadata=_OPAQUE)


@dataclass(frozen=True)
class IndexOrder(Node):
    """A value for ORDER BY, where the value index already has the rows in order."""

    alias: Alias
    column: OneOf["number", "value"]


# Whole queries.


@dataclass(frozen=True)
class Chain:
    """The steps of a column's path. NEXT and the like begin a chain of their own."""

    steps: tuple[Alias, ...]
    attribute: Alias | None
    is_inside: bool  # the FROM element
    reference: ReferenceOrder | None


@dataclass(frozen=True)
class Rows(Node):
    block: Block
    order: tuple[Node, ...]
    # Rows that agree on these are one. None if the block cannot give such rows.
    identity: tuple[Node, ...] | None
    frame: Alias = field(metadata=_OPAQUE)
    chains: tuple[Chain, ...] = field(metadata=_OPAQUE)


@dataclass(frozen=True)
class Input(Node):
    """What a row gives to the aggregates of one argument."""

    argument: int
    value: Node | None
    # How many values it stands for, if not one.
    count: Node | None = None
    distinct: bool = False


@dataclass(frozen=True)
class Part(Node):
    """Rows to be grouped. The parts are laid end to end, so that no aggregate multiplies another."""

    rows: Rows
    keys: tuple[Node, ...]
    inputs: tuple[Input, ...]
    # Whether these are the groups' own rows, which COUNT(*) counts and which give the groups their order.
    is_own: bool = False
    # Rows that have the same elements here count once in a group.
    once: tuple[Alias, ...] = ()
    # Whether a row that comes twice changes nothing, as with MIN or DISTINCT.
    ignores_repeats: bool = False
    # Whether WHERE passes the same rows as for the groups, since it tests none of the argument's own steps.
    is_filtered_alike: bool = False
    # Whether to group these rows by themselves first, as the value index has them in order.
    is_presorted: bool = False
    # For own rows: how many each stands for, if not one.
    weight: Node | None = None


@dataclass(frozen=True)
class StructureCount(Node):
    """The number of elements at some paths, from the structure table; or that of their parents."""

    alias: Alias = field(metadata=_OPAQUE)
    paths: Paths
    counts_parents: bool = False


@dataclass(frozen=True)
class Difference(Node):
    whole: StructureCount
    part: StructureCount


@dataclass(frozen=True)
class Groups(Node):
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Select(Node):
    source: Rows | Groups
    columns: tuple[Node, ...]
    having: Node | None
    order_by: tuple[Ordering, ...]
    distinct: bool
    limit: Node | None
    offset: Node | None
