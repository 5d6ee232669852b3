"""A query that is resolved against one state of the store, with the plans that have been made for it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sgmlstore.dql.emit.emitter import ElementForm, Emitter, Output, dialect_of
from sgmlstore.dql.emit.scope import Compiled
from sgmlstore.dql.operands.run import Decisions, Plans, Run
from sgmlstore.dql.plan.context import Context, NamePlacement, Pass
from sgmlstore.dql.plan.estimates import Estimates, present_counts
from sgmlstore.dql.plan.passes import PASSES
from sgmlstore.dql.plan.planner import make_plan
from sgmlstore.dql.resolve.columns import column_names
from sgmlstore.dql.resolve.facts import Facts, PathCounts
from sgmlstore.dql.resolve.query import resolve
from sgmlstore.dql.resolve.variables import StoreSchema, Variable
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.databases.statement import Statement
from sgmlstore.storage.documents.metadata import metadata_keys
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import structure_of

_ARGUMENTS_KEPT = 64


@dataclass(frozen=True)
class Options:
    missing_is_null: bool = False  # whether an unknown name counts as a missing element
    passes: Sequence[Pass] = PASSES
    ignores_cost: bool = False  # whether passes apply wherever they are correct, whatever they cost


class StoreState:
    """What queries share for as long as the store stays as it is."""

    def __init__(self, session: Session, before: StoreState | None) -> None:
        self.version = session.version
        structure = structure_of(session)
        self.facts: Facts = (
            before.facts if before and before.facts.structure is structure else Facts(structure)
        )
        self.dialect = dialect_of(session)
        self.queries: dict[Hashable, Prepared] = {}
        self.known: dict[Hashable, bool] = {}  # the answers of `Estimates.has_rows`
        self._counts: dict[int, PathCounts] = {}
        self._counted: set[int] = set()
        self._metadata_keys: list[str] | None = None

    def schema(self, session: Session, text: str, missing_is_null: bool) -> StoreSchema:
        def counts(name_ids: Any) -> Mapping[int, PathCounts]:
            if missing := set(name_ids) - self._counted:
                self._counts.update(present_counts(session, missing))
                self._counted |= missing
            return self._counts

        def keys() -> list[str]:
            if self._metadata_keys is None:
                self._metadata_keys = metadata_keys(session)
            return self._metadata_keys

        return StoreSchema(self.facts, counts, keys, text, missing_is_null)


@dataclass(frozen=True)
class CompiledPlan:
    nodes: s.Node
    compiled: Compiled
    statement: Statement
    outputs: Sequence[Output]
    kinds: tuple[str, ...]
    placements: Mapping[Variable, NamePlacement] = field(repr=False)
    hints: Sequence[str]
    needs_finishing: bool
    # Whether Python reads stored markup for each row, so that batches must be kept small.
    reads_documents: bool


class Prepared:
    """`elements` is None if the query will stand inside other SQL."""

    def __init__(
        self,
        session: Session,
        state: StoreState,
        text: str,
        written: s.ParsedQuery,
        options: Options,
        elements: ElementForm | None,
        keeps_empty: bool,
    ) -> None:
        self.query = resolve(written.query, state.schema(session, text, options.missing_is_null))
        self.columns = column_names(written.query, text)
        self._text, self._options, self._elements, self._keeps_empty = text, options, elements, keeps_empty
        self._plans: Plans[CompiledPlan] = Plans()
        self._by_arguments: dict[Hashable, tuple[CompiledPlan, dict[str, Any]]] = {}

    def bound(self, run: Run, state: StoreState) -> tuple[CompiledPlan, dict[str, Any]]:
        """The plan for a run, and its parameters' values.

        Both are cached by the arguments, so that a repeated call need not estimate again.
        """
        given = tuple(run.arguments.values())
        key = None if list in (types := tuple(map(type, given))) else (given, types)
        if (found := self._by_arguments.get(key)) is None:
            plan = self._plans.get(run, lambda decide: self.compile(decide, state))
            found = plan, plan.compiled.values(run)
            if key is not None and not run.depends_on_matches:
                if len(self._by_arguments) >= _ARGUMENTS_KEPT:
                    self._by_arguments = {}
                self._by_arguments[key] = found
        return found

    def compile(self, decide: Decisions, state: StoreState, is_explained: bool = False) -> CompiledPlan:
        options, emitter, is_embedded = self._options, Emitter(state.dialect), self._elements is None
        schema = state.schema(decide.run.session, self._text, options.missing_is_null)
        estimates = Estimates(emitter, None if is_embedded else state.known)
        abilities = state.dialect.abilities
        context = Context(
            schema,
            decide,
            estimates,
            abilities,
            make_plan,
            options.passes,
            is_embedded,
            is_explained,
            options.ignores_cost,
        )
        nodes = make_plan(self.query, context, self._keeps_empty)
        compiled, outputs = emitter.statement(nodes, decide, self._elements)
        forms = {output.form for output in outputs}
        hints = list(dict.fromkeys(each.hint for each in context.placements.values() if each.hint))
        kinds = tuple(output.kind for output in outputs)
        reads_documents = bool(forms & {"markup", "call"})
        return CompiledPlan(
            nodes,
            compiled,
            Statement(compiled.sql, {}),
            outputs,
            kinds,
            context.placements,
            hints,
            forms != {"as it is"},
            reads_documents,
        )
