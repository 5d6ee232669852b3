"""The only code in planning that asks the database: small statements, whose answers choose among plans."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, Protocol

from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.resolve.facts import PathCounts
from sgmlstore.dql.syntax.nodes import Node
from sgmlstore.storage.databases.statement import Rows, Statement
from sgmlstore.storage.session import Session

# Runs its statement with one number, and gives the rows.
Probe = Callable[[Run, int], Rows]
# Counts for a run, up to a limit.
Counter = Callable[[Run, int], int]


class Prober(Protocol):
    """Makes statements of plans. The emitter is one."""

    def count_up_to(self, block: p.Block) -> Probe: ...

    def value_at(self, block: p.Block, order: p.IndexOrder, descending: bool) -> Probe: ...


class Estimates:
    def __init__(self, prober: Prober, known: dict[Hashable, bool] | None) -> None:
        """`known` lasts as long as the store stays as it is. Without it, the plan may run after a change."""
        self._prober, self._known = prober, known
        self._counters: dict[Node, Counter] = {}

    def rows(self, blocks: Sequence[p.Block]) -> Counter:
        """How many rows the blocks have together."""
        counters = [self._counters.get(block) or self._counter(block) for block in blocks]
        return lambda run, limit: min(limit, sum(count(run, limit) for count in counters))

    def _counter(self, block: p.Block) -> Counter:
        probe = self._prober.count_up_to(block)

        def counted(run: Run) -> list[int]:
            return [0, 0]

        def count(run: Run, limit: int) -> int:
            known = run.once(counted)  # the count so far, and the limit that it was counted to
            if known[0] == known[1] < limit:
                known[:] = probe(run, limit)[0][0], limit
            return min(known[0], limit)

        self._counters[block] = count
        return count

    def exact_rows(self, block: p.Block) -> Counter:
        """As `rows`, but counted anew at each call, for a block whose parameters change within a run."""
        probe = self._prober.count_up_to(block)
        return lambda run, limit: int(probe(run, limit)[0][0])

    def has_rows(self, run: Run, block: p.Block, key: Hashable) -> bool:
        """Whether a block without parameters may have a row. The answer is kept under the key."""
        if self._known is None:
            return True
        if key not in self._known:
            self._known[key] = bool(self._prober.count_up_to(block)(run, 1)[0][0])
        return self._known[key]

    def value_at(self, block: p.Block, order: p.IndexOrder, descending: bool) -> Callable[[Run, int], Any]:
        """The value that follows so many others in the value index, or None past the end."""
        probe = self._prober.value_at(block, order, descending)
        return lambda run, skipped: next((value for (value,) in probe(run, skipped)), None)


def present_counts(session: Session, name_ids: Collection[int]) -> Mapping[int, PathCounts]:
    """The structure's counts at each path of these names, as they are now."""
    table = session.database.quoted(session.database.tables.structure)
    listed = ", ".join(map(str, sorted(name_ids)))
    rows = session.fetch(Statement(f'SELECT id, "count", repeated FROM {table} WHERE name IN ({listed})', {}))
    return {id: PathCounts(count, repeated) for id, count, repeated in rows}
