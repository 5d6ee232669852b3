"""The ways in which an index can find the rows that pass one predicate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from sgmlstore.dql.operands.predicates import (
    Hits,
    kind_of,
    like,
    listed,
    needle,
    operand,
    stored_form,
    word_query,
)
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.plan.context import Context
from sgmlstore.dql.plan.estimates import Counter
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.constants import is_short


class SeekKind(IntEnum):
    """In the order of how selective each tends to be."""

    ID = 0
    EQUALITY = 1
    WORDS = 2
    RANGE = 3
    PRESENCE = 4


@dataclass(frozen=True, eq=False)
class Seek:
    alias: Alias
    kind: SeekKind
    # Together they find each row that passes. Each ends with the alias.
    branches: tuple[p.Block, ...]
    predicate: s.Node | None = None
    # The tests that every row which is found passes.
    proves: tuple[s.Node, ...] = ()

    def join(self) -> p.Join:
        [first, *others] = self.branches
        return (
            first.joins[0]
            if not others and len(first.joins) == 1
            else p.Join(self.alias, p.Among(self.branches))
        )

    def counter(self, context: Context) -> Counter:
        """Counts the index's entries, which is what it costs to follow them."""
        if self.kind == SeekKind.PRESENCE:
            return lambda _, limit: min(self.alias.scanned, limit)
        firsts = [branch.joins[0] for branch in self.branches]
        counted = [
            join
            for join in firsts
            if not (isinstance(join.access, p.WordSeek) and join.access.hits == "across")
        ]
        return context.estimates.rows([p.Block((s.changed(join, tests=()),)) for join in counted])


def _direct(alias: Alias, *accesses: p.Access) -> tuple[p.Block, ...]:
    return tuple(p.Block((p.Join(alias, access),)) for access in accesses)


def by_name(alias: Alias) -> Seek:
    return Seek(alias, SeekKind.PRESENCE, _direct(alias, p.Scan()))


def seek_for(context: Context, test: s.Node, neighbours: Sequence[s.Node]) -> Seek | None:
    """`neighbours` are the conditions that hold together with the test."""
    if isinstance(test, p.Matches):
        if test.alias.is_attribute:
            return None
        return Seek(test.alias, SeekKind.WORDS, _direct(test.alias, p.IdSeek(test)), test, (test,))
    if not isinstance(test, s.Predicate) or getattr(test, "negated", False):
        return None
    subject = test.subject
    is_comparison = isinstance(test, s.Comparison) and test.operator != "!=" and s.is_constant(test.other)
    is_pattern = isinstance(test, s.Search) and s.is_constant(test.pattern)
    if isinstance(subject, s.Call) and subject.arguments and isinstance(subject.arguments[0], p.Ref):
        if is_comparison or is_pattern or isinstance(test, s.InList):
            return _by_place(context, test, subject.function, subject.arguments[0].alias)
    elif isinstance(subject, p.TextWithout):
        is_equality = isinstance(test, s.Comparison) and test.operator == "=" and _is_text(context, test)
        return by_word_of(context, test, subject) if is_pattern or (is_comparison and is_equality) else None
    elif isinstance(subject, p.Ref) and subject.alias.table in ("tag", "attribute") and subject.alias.paths:
        if isinstance(test, s.InList):
            return _by_list(context, test, subject.alias)
        if isinstance(test, s.Comparison) and is_comparison:
            return _by_comparison(context, test, subject.alias, neighbours)
        if isinstance(test, s.Search) and is_pattern:
            return _by_search(context, test, subject.alias)
    return None


def _constant_kind(context: Context, comparison: s.Comparison) -> str:
    return context.decide(lambda run: kind_of(operand(run, comparison.other, comparison.operator)))


def _is_text(context: Context, comparison: s.Comparison) -> bool:
    return s.is_constant(comparison.other) and _constant_kind(context, comparison) == "text"


def _by_comparison(
    context: Context, test: s.Comparison, alias: Alias, neighbours: Sequence[s.Node]
) -> Seek | None:
    kind, is_equality = _constant_kind(context, test), test.operator == "="
    if kind == "text" and is_equality:
        if context.decide(lambda run: stored_form(run, test.other, alias.is_attribute)) == "long":
            return _by_pattern(context, test, alias)
        proves: tuple[s.Node, ...] = () if alias.has_caseless else (test,)
        return Seek(
            alias, SeekKind.EQUALITY, _direct(alias, p.ValueSeek("equal text", (test,))), test, proves
        )
    if kind == "null" or (kind == "text" and (alias.has_long or alias.has_caseless)):
        return None
    bounds = tuple(
        each
        for each in ((test,) if is_equality else neighbours)
        if isinstance(each, s.Comparison)
        and each.subject == test.subject
        and (each is test or each.operator not in ("=", "!="))
        and s.is_constant(each.other)
        and (_constant_kind(context, each) == "text") == (kind == "text")
    )
    if test is not bounds[0]:
        return None  # the first bound's seek has them all
    if kind == "text" and alias.has_numbers:
        # The index keeps numbers in their own order, so a range of text must look at them all.
        return Seek(
            alias,
            SeekKind.RANGE,
            _direct(alias, p.ValueSeek("texts", bounds), p.ValueSeek("all numbers", ())),
            test,
        )
    proves = tuple(each for each in bounds if _constant_kind(context, each) != "huge")
    access = p.ValueSeek("texts" if kind == "text" else "numbers", bounds)
    return Seek(
        alias, SeekKind.EQUALITY if is_equality else SeekKind.RANGE, _direct(alias, access), test, proves
    )


def _by_list(context: Context, test: s.InList, alias: Alias) -> Seek | None:
    def contents(run: Run) -> tuple[bool, bool, bool]:
        items = run.once(listed, test.items)
        return (
            not all(is_short(each, alias.is_attribute) for each in items.texts),
            bool(items.texts),
            bool(items.all_as_numbers),
        )

    has_long, has_texts, has_numbers = context.decide(contents)
    accesses = [p.ValueSeek("listed texts", (test,))] * has_texts + [
        p.ValueSeek("listed numbers", (test,))
    ] * has_numbers
    return (
        Seek(alias, SeekKind.EQUALITY, _direct(alias, *accesses), test) if accesses and not has_long else None
    )


def _by_search(context: Context, search: s.Search, alias: Alias) -> Seek | None:
    if search.operator == "CONTAINS":
        return Seek(alias, SeekKind.WORDS, word_branches(context, search, alias), search, (search,))
    # No number starts with a letter, so such texts lie together in the value index.
    can_seek = search.operator == "LIKE" and not alias.has_long and not alias.has_caseless
    if can_seek and context.decide(lambda run: run.once(like, search).pieces[0][:1].isalpha()):
        return Seek(alias, SeekKind.RANGE, _direct(alias, p.ValueSeek("prefix", (search,))), search)
    return _by_pattern(context, search, alias)


def from_hits(context: Context, predicate: s.Predicate, hits: Hits, alias: Alias) -> p.Block:
    hit = context.alias((alias, "hit"), "hit", table="text")
    tests = (
        (p.PhraseAt(hit, alias, predicate),) if hits == "across" and isinstance(predicate, s.Search) else ()
    )
    return p.Block((p.Join(hit, p.WordSeek(hits, predicate)), p.Join(alias, p.Ancestors(hit), tests)))


def _hidden(alias: Alias, *tests: s.Node) -> tuple[p.Block, ...]:
    return (p.Block((p.Join(alias, p.HiddenScan(), tests),)),) if alias.has_hidden else ()


def word_branches(context: Context, search: s.Search, alias: Alias) -> tuple[p.Block, ...]:
    is_phrase = context.decide(lambda run: run.once(needle, search).longest > 1)
    across = (from_hits(context, search, "across", alias),) if is_phrase else ()
    return from_hits(context, search, "within", alias), *across, *_hidden(alias, search)


def _by_pattern(context: Context, test: s.Predicate, alias: Alias) -> Seek | None:
    if alias.is_attribute or context.decide(lambda run: run.once(word_query, test, "pattern") is None):
        return None
    return Seek(alias, SeekKind.WORDS, (from_hits(context, test, "pattern", alias), *_hidden(alias)), test)


def by_word_of(context: Context, test: s.Predicate, text: p.TextWithout) -> Seek | None:
    """Candidates for TEXT(x EXCEPT ...). A phrase may run over what is left out, but a word seldom does."""
    alias, left_out = text.subject, text.left_out.joins[0].alias
    if isinstance(test, s.Search) and test.operator == "MATCH":
        branches = _direct(alias, p.IdSeek(p.Matches(alias, test, None, is_loose=True)))
    elif context.decide(lambda run: run.once(word_query, test, "word") is None):
        return None
    else:
        is_kept = s.Not(p.Exists(text.left_out))
        hits = p.Join(text.row, p.WordSeek("word", test)), p.Join(alias, p.Ancestors(text.row), (is_kept,))
        branches = (p.Block(hits), *_hidden(alias))
    touching = p.Join(left_out, p.Scan(), (p.TouchesBothSides(left_out),))
    if context.estimates.has_rows(context.decide.run, p.Block((touching,)), left_out.names):
        branches += (p.Block((touching, p.Join(alias, p.Ancestors(left_out)))),)
    return Seek(alias, SeekKind.WORDS, branches, test)


def _by_place(context: Context, test: s.Predicate, function: str, alias: Alias) -> Seek | None:
    is_equality = isinstance(test, s.InList) or (isinstance(test, s.Comparison) and test.operator == "=")
    kind = SeekKind.EQUALITY if is_equality else SeekKind.RANGE
    if function == "ID" and is_equality:
        return Seek(alias, SeekKind.ID, _direct(alias, p.IdSeek(test)), test)
    if function not in ("DOCUMENT", "META"):
        return None
    document = context.alias((alias, "sought document"), "document", table="document")
    joins = p.Join(document, p.DocumentSeek(test)), p.Join(alias, p.Descendants(document))
    return Seek(alias, kind, (p.Block(joins),), test, (test,))
