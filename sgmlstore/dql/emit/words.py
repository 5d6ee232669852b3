"""CONTAINS and MATCH as SQL, and the matches that Python finds for them before the statement runs."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sgmlstore.dql.emit.scope import SqlScope, SqlWriter, emit_condition
from sgmlstore.dql.emit.texts import ROW_BREAK, text_rows, text_without, touches_both_sides
from sgmlstore.dql.operands.predicates import Hits, needle, word_query
from sgmlstore.dql.operands.run import NO_LIMIT, Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.errors import QueryError
from sgmlstore.storage.databases.statement import Rows, Statement
from sgmlstore.storage.word_index.queries import NOTHING
from sgmlstore.storage.word_index.terms import JOINT
from sgmlstore.text.words import word_string, words


class Found(NamedTuple):
    ids: Sequence[int]
    documents: Sequence[int]
    scores: Sequence[float]
    texts: Sequence[str] = ()


def bind_word_query(scope: SqlScope, predicate: s.Predicate, hits: Hits) -> str:
    written = scope.dialect.word_query
    return scope.writer.bind(lambda run: written(run.once(word_query, predicate, hits) or NOTHING), "text")


def has_phrase(scope: SqlScope, word_string: str, search: s.Search, has_joints: bool = True) -> str:
    writer, spaced = scope.writer, f"(' ' || {word_string})"
    if not has_joints and writer.decide(lambda run: bool(run.once(needle, search).plain)):
        return (
            f"{scope.dialect.find}({spaced},"
            f" {writer.bind(lambda run: run.once(needle, search).plain, 'text')}) > 0"
        )
    return scope.dialect.regexp(spaced, writer.bind(lambda run: run.once(needle, search).pattern, "text"))


@emit_condition.register
def _phrase_at(node: p.PhraseAt, scope: SqlScope) -> str:
    inner, row = text_rows(scope, scope[node.element], scope[node.hit].id)
    row_words = scope.dialect.row_words(row)
    inner.tests.append(f"{row.text} <> ''")
    inner.tests += [f"{row_words} <> ''"]
    most = scope.writer.bind(lambda run: run.once(needle, node.search).most_rows, "integer")
    return has_phrase(scope, scope.dialect.joined(inner, row_words, row.id, most), node.search)


@emit_condition.register
def _touches(node: p.TouchesBothSides, scope: SqlScope) -> str:
    return touches_both_sides(scope, scope[node.alias])


@emit_condition.register
def _matches(node: p.Matches, scope: SqlScope) -> str:
    found = matches_of(scope, node)
    if node.alias.is_attribute:
        text = scope.value(p.Ref(node.alias)).text
        return scope.dialect.is_listed(scope.writer, text, lambda run: [*{*found(run).texts}], "text", False)
    return scope.dialect.is_listed(
        scope.writer, scope[node.alias].id, lambda run: found(run).ids, "integer", False
    )


def scores_of(scope: SqlScope, node: p.Matches) -> str:
    found = matches_of(scope, node)
    return scope.writer.bind(
        lambda run: json.dumps(dict(zip(found(run).ids, found(run).scores, strict=True))), "text"
    )


def matches_of(scope: SqlScope, node: p.Matches) -> Callable[[Run], Found]:
    key, shared = s.changed(node, is_scored=False), scope.writer.shared
    if key not in shared:
        work = (
            _from_index(node) if node.candidates is None else _from_texts(scope.writer, node, node.candidates)
        )

        def find(run: Run) -> Found:
            run.depends_on_matches = True
            try:
                return work(run)
            except QueryError as error:
                raise s.Mistake(error.cause, node.search.pattern) from None

        shared[key] = lambda run: run.once(find)
    return shared[key]  # type: ignore[no-any-return]


def _match_elements(run: Run, text: str, name_ids: tuple[int, ...], is_loose: bool) -> Any:
    from sgmlstore.ranking import match_elements

    return match_elements(run.session, text, name_ids, loose=is_loose)


def _from_index(node: p.Matches) -> Callable[[Run], Found]:
    def find(run: Run) -> Found:
        if not node.alias.name_ids:
            return Found([], [], [])
        found = run.once(
            _match_elements, run.text(node.search.pattern), tuple(node.alias.name_ids), node.is_loose
        )
        if node.best:
            found = found.best(
                min(run.count(node.best[0], NO_LIMIT) + run.count(node.best[1], 0), len(found))
            )
        return Found(found.ids.tolist(), found.documents.tolist(), found.scores.tolist())

    return find


def _from_texts(writer: SqlWriter, node: p.Matches, candidates: p.Block) -> Callable[[Run], Found]:
    search, subject = node.search, node.search.subject

    def reader(block: p.Block, with_text: bool) -> Callable[[Run], Iterator[Any]]:
        own = SqlWriter(writer.dialect, writer.decide, writer.shared)
        scope = SqlScope(own).join(block)
        row, text = scope[node.alias], "''"
        if with_text:
            text = (
                text_without(scope, subject, f"'{ROW_BREAK}'")
                if isinstance(subject, p.TextWithout)
                else scope.value(subject).text
            )
        compiled = own.finish(scope.select(row.id, row.document, text))
        statement = Statement(compiled.sql, {})
        return lambda run: chain.from_iterable(run.session.stream(statement, compiled.values(run)))

    read, read_certain = reader(candidates, True), node.certain and reader(node.certain, False)

    def find(run: Run) -> Found:
        if search.operator == "MATCH":
            scored = _matching(run, search, [*read(run)])
        else:
            has_phrase = re.compile(run.once(needle, search).pattern).search
            rows = {row[0]: row for row in read_certain(run)} if read_certain else {}
            tested = [row for row in read(run) if row[0] not in rows and has_phrase(_word_string(row[2]))]
            scored = [(id, document, 0.0, text) for id, document, text in (*rows.values(), *tested)]
        return Found(*map(list, zip(*sorted(scored), strict=True))) if scored else Found([], [], [])

    return find


def _matching(run: Run, search: s.Search, rows: Rows) -> list[tuple[int, int, float, str]]:
    from sgmlstore.ranking import match_texts

    scores = match_texts(run.session, run.text(search.pattern), [text for _, _, text in rows], ROW_BREAK)
    pairs = zip(rows, scores, strict=True)
    return [(id, document, score, text) for (id, document, text), score in pairs if score is not None]


def _word_string(text: str) -> str:
    """With a space in front, and a JOINT wherever a word goes on from one text row to the next."""
    parts, before = [" "], ""
    for row in filter(None, text.split(ROW_BREAK)):
        if (
            before
            and row[0] != " "
            and len(words(before + row[0])) == len(words(before)) == len(words(row[0])) == 1
        ):
            parts.append(f"{JOINT} ")
        parts.append(word_string(row))
        before = row[-1]
    return "".join(parts)
