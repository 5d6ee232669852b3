"""A first step that is only a name, placed by rules 2 and 3 of the lowest common element.

Each rule adds a branch: a way to the step's elements from the meeting element. Most queries have only one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.analysis import always_has, block_of, has_one_at_most, on_paths
from sgmlstore.dql.plan.build.borrowing import Borrowing
from sgmlstore.dql.plan.build.meeting import Meeting, meet
from sgmlstore.dql.plan.build.scope import Filters, JoinScope, is_missing, label_of
from sgmlstore.dql.plan.context import NamePlacement
from sgmlstore.dql.resolve.facts import Paths, children_among, parents_of, paths_under
from sgmlstore.dql.resolve.variables import Variable
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.dql.syntax.lexemes import as_written
from sgmlstore.storage.structure import enclosing

Tests = Callable[[Alias], Iterable[s.Node]]


@dataclass(frozen=True)
class _Branch:
    access: p.Access
    paths: Paths
    tests: tuple[Tests, ...] = ()
    before: tuple[p.Join, ...] = ()
    pick: int = 0
    is_filtered: bool = False  # whether its source has passed the step's filters already

    def testing(self, tests: Tests) -> _Branch:
        return replace(self, tests=(*self.tests, tests))

    def provided(self, *conditions: s.Node) -> _Branch:
        return self.testing(lambda _: conditions) if conditions else self


class FirstStep:
    def __init__(self, scope: JoinScope, variable: Variable, filters: Filters) -> None:
        self._scope, self._variable, self._filters = scope, variable, filters
        self._context, self._facts = scope.context, scope.context.schema.facts
        self._frame = scope[variable.frame]
        self._meeting = Meeting(self._frame, (self._frame.label,))
        self._remarks: list[str] = []
        self._route: str | None = None  # from the meeting element, where the step is just that
        self._hint: str | None = None

    def join(self, optional: bool) -> p.Join:
        variable = self._variable
        if variable.namesake is None:
            branches = self._from_meeting(variable.earlier)
        elif all(map(s.is_constant, variable.step.filters)):
            branches = self._siblings(self._scope[variable.namesake])
        else:
            branches = self._apart_from(variable.namesake)
        branches = [each for each in branches if each.paths] or [
            _Branch(p.Descendants(self._frame), frozenset())
        ]
        alias = self._context.alias(
            variable, variable.label, frozenset().union(*(each.paths for each in branches))
        )
        self._note(alias, branches)
        filters = self._filters(self._scope, variable, alias)
        blocks = [self._block(branch, alias, filters) for branch in branches]
        if len(blocks) == len(blocks[0].joins) == 1 and not blocks[0].tests:
            return s.changed(blocks[0].joins[0], optional=optional)
        return p.Join(alias, p.Among(tuple(blocks), self._frame), optional=optional)

    def _block(self, branch: _Branch, alias: Alias, filters: tuple[s.Node, ...]) -> p.Block:
        tests = (
            *(test for each in branch.tests for test in each(alias)),
            *(() if branch.is_filtered else filters),
        )
        if branch.pick:
            return p.Block((*branch.before, p.Join(alias, branch.access, tests, pick=branch.pick)))
        return block_of((*branch.before, p.Join(alias, branch.access)), tests)

    # Rule 2.

    def _from_meeting(self, bound: Sequence[Variable]) -> list[_Branch]:
        variable, frame = self._variable, self._frame
        if variable.axis == "own":
            return self._frame_or_descendants()
        borrowing = Borrowing(self._scope, variable, bound)
        self._meeting = meet(self._scope, variable, bound, borrowing.may_apply)
        meeting = self._meeting.alias
        named, others = meeting.paths & variable.paths, meeting.paths - variable.paths
        is_named = () if not others else (p.OnPaths(meeting, named),)
        is_other = () if not named else (p.OnPaths(meeting, others),)
        itself = _Branch(p.Itself(meeting), named)
        if variable.filters and (around := variable.paths & enclosing(named)):
            within = (lambda alias: [p.Inside(alias, frame, or_self=True), *is_named],)
            itself = _Branch(
                p.Ancestors(meeting, or_self=True, within=frame), named | around, within, pick=-1
            )
        below = _Branch(p.Descendants(meeting), paths_under(variable.paths, others))
        inside = self._with_fields(below, fields) if (fields := self._fields(below.paths)) else [below]
        inside = [branch.provided(*is_other) for branch in inside]
        if variable.clause == "condition":
            return [itself, *inside, *(() if meeting is frame else self._around(meeting, below, is_other))]
        guards = borrowing.lacking_parent(meeting)
        branches = [itself.testing(lambda alias: borrowing.tests(alias, meeting, is_below=False))]
        if not borrowing.always_borrows(meeting, others, below.paths):
            branches += [each.testing(lambda alias: borrowing.tests(alias, meeting, True)) for each in inside]
        self._hint = self._hint or borrowing.hint(meeting, below.paths)
        return [branch.provided(*guards) for branch in branches]

    def _fields(self, paths: Paths) -> p.PathPairs:
        """The paths that are fields, each with its FROM element's path. Empty if the name has no others."""
        variable, frame = self._variable, self._frame
        if variable.clause != "column" or has_one_at_most(frame.paths, paths):
            return frozenset()
        every = self._facts.fields(frame.paths, variable.names, self._context.schema.counts)
        fields = frozenset(pair for pair in every if pair[0] in paths)
        return fields if frame.nests or len(fields) < len(paths) else frozenset()

    def _with_fields(self, below: _Branch, fields: p.PathPairs) -> list[_Branch]:
        """The FROM element's field where the meeting element has that inside it, and otherwise all."""
        frame, meeting, name = self._frame, self._meeting.alias, self._variable.label
        paths = frozenset(path for path, _ in fields)
        steps = {(path, owner): [*path.upwards()][: path.depth - owner.depth] for path, owner in fields}
        routes = sorted({"".join(f"/{as_written(e.name)}" for e in each[::-1]) for each in steps.values()})
        are_children = all(path.parent is owner for path, owner in fields)

        def is_field(alias: Alias) -> list[s.Node]:
            if frame.nests and not are_children:
                return [p.Linked(alias, frame, fields)]
            reached = (children_among if are_children else paths_under)(alias.namesakes, frame.paths)
            return [] if reached <= paths else [*on_paths(alias, paths)]

        access = p.Children(frame) if are_children else p.Descendants(frame)
        meant = " or ".join(self._frame_name + route for route in routes)
        self._remarks.append(f"it is {meant}, where there is one")
        self._hint = f"{name} means {meant}; {self._frame_name}//{name} means those at every depth"
        always = [pair for pair, each in steps.items() if all(step.is_always_there for step in each)]
        if meeting is frame:
            is_certain = frame.paths & enclosing(below.paths) <= {owner for _, owner in always}
        else:
            is_certain = not frame.nests and meeting.paths <= {e for pair in always for e in steps[pair][1:]}
        if is_certain:
            self._route = routes[0] if len(routes) == 1 else None
            return [_Branch(access, paths, (is_field,))]

        def is_meant(alias: Alias) -> list[s.Node]:
            return [*is_field(alias), *([] if meeting is frame else [p.Inside(alias, meeting)])]

        field = self._context.alias((self._variable, "field"), name, paths)
        lacks = s.Not(p.Exists(p.Block((p.Join(field, access, tuple(is_meant(field))),))))
        return [_Branch(access, paths, (is_meant,)), below.provided(lacks)]

    def _around(self, meeting: Alias, below: _Branch, is_other: tuple[s.Node, ...]) -> list[_Branch]:
        """What a condition sees outside the meeting element."""
        variable, frame = self._variable, self._frame
        seen = children_among(
            variable.paths, paths_under(enclosing(meeting.paths), frame.paths, or_self=True)
        )
        labels = frozenset(filter(self._facts.is_label, seen))
        branches = [self._children_around(meeting, labels)] if labels else []
        if labels:
            self._remarks.append(f"it is also the {variable.label} of the elements around that")
        others = meeting.paths - variable.paths
        if not others:
            return branches
        for name in sorted({path.name for path in seen - labels if path.first}):
            openers = frozenset(path for path in seen - labels if path.name == name and path.first)
            branch = self._children_around(meeting, openers)
            assert isinstance(branch.access, p.Step)
            branches.append(branch.provided(*is_other, self._opens_with(branch.access.of, openers)))
        inherited = children_among(seen - labels, frame.paths)
        if inherited and not always_has(others, below.paths, any_depth=True):
            own = self._context.alias((variable, "own"), variable.label, below.paths)
            has_none = s.Not(p.Exists(p.Block((p.Join(own, p.Descendants(meeting)),))))
            branches.append(_Branch(p.Children(frame), inherited).provided(*is_other, has_none))
            self._remarks.append(f"where there is none, it is the {frame.label}'s own")
        return branches

    def _children_around(self, meeting: Alias, paths: Paths) -> _Branch:
        frame, parents = self._frame, parents_of(paths)
        tests = (lambda alias: on_paths(alias, paths),)
        if parents <= frame.paths and not frame.nests:
            is_below = () if meeting.paths.isdisjoint(frame.paths) else (p.Inside(meeting, frame),)
            return _Branch(p.Children(frame), paths, tests).provided(*is_below)
        around = self._context.alias((self._variable, "around"), label_of(parents), parents)
        within = (p.Inside(around, frame, or_self=True),) if frame.nests else ()
        return _Branch(
            p.Children(around),
            paths,
            tests,
            (p.Join(around, p.Ancestors(meeting, within=frame), (*on_paths(around, parents), *within)),),
        )

    def _opens_with(self, parent: Alias, paths: Paths) -> s.Node:
        """The condition that an element's first child has the one name of these paths."""
        context = self._context
        first = context.alias((self._variable, "first"), self._variable.label, paths)
        siblings = {child for path in parents_of(paths) for child in path.children if child.first}
        other = context.alias((self._variable, "other"), "*", siblings - paths)
        joins = p.Join(first, p.Children(parent), pick=1), p.Join(other, p.Preceding(first, parent))
        return s.Not(p.Exists(p.Block(joins))) if other.paths else s.TRUE

    # Rule 3.

    def _frame_or_descendants(self) -> list[_Branch]:
        variable, frame = self._variable, self._frame
        inner = paths_under(variable.paths, frame.paths)
        if not inner:
            return [_Branch(p.Itself(frame), frame.paths)]
        passing = self._passing("self", p.Itself(frame), frame.paths)
        descendants = _Branch(p.Descendants(frame), inner).provided(is_missing(passing))
        return [_Branch(p.Itself(passing), frame.paths, is_filtered=True), descendants]

    def _passing(
        self, key: str, access: p.Access, paths: Paths, pick: int = 0, of: Variable | None = None
    ) -> Alias:
        """Join an element within the FROM element that passes this step's filters, or another's."""
        variable = of or self._variable
        alias = self._context.alias((self._variable, key), variable.label, paths)
        tests = (
            p.Inside(alias, self._frame, or_self=of is None),
            *self._filters(self._scope, variable, alias),
        )
        return self._scope.helper(p.Join(alias, access, tests, optional=True, pick=pick))

    def _siblings(self, namesake: Alias) -> list[_Branch]:
        variable, frame, scope = self._variable, self._frame, self._scope
        self._remarks.append(f"it is a sibling of the earlier {namesake.label}")
        parents = parents_of(paths_under(namesake.paths, frame.paths))
        paths, is_inside = children_among(variable.paths, parents), p.Inside(namesake, frame)
        definition = scope.join_of(namesake)
        if definition and isinstance(definition.access, p.Children):
            branch = _Branch(definition.access, paths)
        elif parents <= frame.paths and not frame.nests:
            branch = _Branch(p.Children(frame), paths)
        else:
            parent = self._context.alias((namesake, "parent"), label_of(parents), parents)
            branch = _Branch(p.Children(parent), paths, (), (p.Join(parent, p.Parent(namesake)),))
        if scope.is_present(namesake) and scope.lies_under(namesake, frame):
            return [branch]
        otherwise = [each for each in self._from_meeting(variable.earlier) if each.paths]
        is_flat = branch.access == p.Children(frame) and paths == variable.paths and not frame.nests
        if is_flat and [(each.access, each.paths) for each in otherwise] == [(p.Descendants(frame), paths)]:
            return otherwise
        return [branch.provided(is_inside), *(each.provided(s.Not(is_inside)) for each in otherwise)]

    def _apart_from(self, other: Variable) -> list[_Branch]:
        """As the scene in `div[@type = 'act'], div[@type = 'scene']`, where `other` is the act.

        It is an element around the other that passes, or else one that lies in no different act.
        """
        variable, frame, namesake = self._variable, self._frame, self._scope[other]
        branches = self._from_meeting([each for each in variable.earlier if not each.follows(other)])
        matches = paths_under(self._facts.named(other.names), frame.paths)
        branches = [part for branch in branches for part in self._outside_matches(branch, other, matches)]
        if not (around := variable.paths & enclosing(namesake.paths)):
            return branches
        nearest = self._passing("around", p.Ancestors(namesake), around, pick=-1)
        self._remarks.append(
            f"it is the nearest that passes around the earlier {namesake.label}, if there is one"
        )
        found = _Branch(p.Itself(nearest), around, is_filtered=True)
        return [found, *(branch.provided(is_missing(nearest)) for branch in branches)]

    def _outside_matches(self, branch: _Branch, other: Variable, matches: Paths) -> list[_Branch]:
        frame, namesake = self._frame, self._scope[other]
        match = self._context.alias((self._variable, "match"), other.label, matches & enclosing(branch.paths))
        if not match.paths:
            return [branch]
        passes = (p.Inside(match, frame), *self._filters(self._scope, other, match))
        is_other = s.Not(p.Inside(namesake, match, or_self=True))

        def in_no_match(*tests: s.Node) -> Tests:
            return lambda alias: [
                s.Not(p.Exists(p.Block((p.Join(match, p.Ancestors(alias), (*passes, *tests)),))))
            ]

        if not isinstance(branch.access, p.Descendants):
            return [
                replace(branch, tests=(*branch.tests, in_no_match(is_other)))
                if not branch.pick
                else self._checked(branch, in_no_match(is_other))
            ]
        # One branch looks inside this row's act, and one for the scenes that are in no act. A single branch
        # would read the scenes of all acts for each row.
        outermost = self._passing("outermost", p.Ancestors(namesake, or_self=True), match.paths, 1, other)
        source = branch.access.of
        within = replace(branch, access=p.Descendants(outermost)).testing(
            lambda alias: [p.Inside(alias, source)]
        )
        return [within.testing(in_no_match(is_other)), branch.testing(in_no_match())]

    def _checked(self, branch: _Branch, tests: Tests) -> _Branch:
        """The branch with tests of the one element that it picks, which do not guide the picking."""
        picked = self._context.alias((self._variable, "picked"), self._variable.label, branch.paths)
        block = self._block(branch, picked, self._filters(self._scope, self._variable, picked))
        return _Branch(p.Itself(picked), branch.paths, (tests,), block.joins, is_filtered=True)

    @property
    def _frame_name(self) -> str:
        return self._variable.frame.written if self._variable.frame else ""

    def _note(self, alias: Alias, branches: list[_Branch]) -> None:
        variable, meeting = self._variable, self._meeting.alias
        if variable.frame is None or variable.frame.axis != "from":
            return
        is_from_frame = meeting is self._frame or self._route is not None
        start = self._frame_name if is_from_frame else self._context.anchored.get(meeting)
        is_plain = len(branches) == 1 and isinstance(branches[0].access, p.Descendants | p.Children)
        is_guarded = self._route is None and any([*each(alias)] for each in branches[0].tests)
        anchored = None
        if start and start != "*" and is_plain and not is_guarded and variable.namesake is None:
            anchored = start + (self._route or f"//{variable.label}")
        if self._hint is None and variable.namesake is None and not alias.paths >= variable.paths:
            self._hint = (
                f"{variable.label} means only those at {meeting.label}, where it meets"
                f" {' and '.join(self._meeting.starts)}; {self._frame_name}//{variable.label} means all"
            )
        placement = NamePlacement(
            variable, alias, meeting, self._meeting.starts, tuple(self._remarks), anchored, self._hint
        )
        self._context.placements.setdefault(variable, placement)
