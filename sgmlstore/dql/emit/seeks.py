"""The joins that use another index than the tables' keys: of values, of words or of metadata."""

from __future__ import annotations

from collections.abc import Sequence

from sgmlstore.dql.emit.ancestors import name_by_path
from sgmlstore.dql.emit.fragments import SqlRow, either, named
from sgmlstore.dql.emit.scope import SqlScope
from sgmlstore.dql.emit.values import call, constant, of_text, references_in
from sgmlstore.dql.emit.words import bind_word_query, has_phrase, matches_of
from sgmlstore.dql.operands.predicates import like, listed, needle, stored_form
from sgmlstore.dql.operands.run import Run
from sgmlstore.dql.plan import nodes as p
from sgmlstore.dql.plan.aliases import Alias
from sgmlstore.dql.syntax import nodes as s
from sgmlstore.storage.constants import LAST_CHARACTER, SHORT_ATTRIBUTE
from sgmlstore.storage.word_index.queries import Group, Word, WordQuery
from sgmlstore.storage.word_index.terms import SEAM

_LEAST_NUMBER = "-1.7976931348623157e308"


def seek(access: p.Access, scope: SqlScope, row: SqlRow, tests: Sequence[str]) -> None:
    dialect = scope.dialect
    if isinstance(access, p.ValueSeek):
        dialect.seek_by_index(
            scope, row, "value", [named(row), *_value_keys(scope, row, access)], tests, access.is_sorted
        )
    elif isinstance(access, p.EqualValue):
        known = scope.value(p.Ref(access.of))
        if access.column == "number":
            keys = [f"{row.value} IS NOT NULL", f"{row.number} = {known.number}"]
        else:
            keys = [f"{row.number} IS NULL", _has_value(scope, row, known.text)]
        dialect.seek_by_index(
            scope, row, "value", [*dialect.value_index_within(row, scope[access.within]), *keys], tests
        )
    elif isinstance(access, p.HiddenScan):
        dialect.seek_by_index(scope, row, "hidden", [named(row), f"{row.words} IS NOT NULL"], tests)
    elif isinstance(access, p.DocumentSeek):
        _seek_documents(scope, row, access.predicate, tests)
    elif isinstance(access, p.IdSeek) and isinstance(access.condition, p.Matches):
        found = matches_of(scope, access.condition)
        dialect.seek_ids(scope, row, lambda run: found(run).ids, lambda run: found(run).documents, tests)
    else:
        assert isinstance(access, p.IdSeek) and isinstance(access.condition, s.InList | s.Comparison)
        given = (
            access.condition.items if isinstance(access.condition, s.InList) else (access.condition.other,)
        )

        def ids(run: Run) -> list[int]:
            return sorted({int(each) for each in run.once(listed, given).all_as_numbers if abs(each) < 2**62})

        dialect.seek_ids(scope, row, ids, None, tests)


def _has_value(scope: SqlScope, row: SqlRow, text: str) -> str:
    """An attribute that is compared without case is indexed in lower case."""
    if row.alias and row.alias.has_caseless:
        return f"{row.value} IN ({text}, {call(scope, 'LOWER', text)})"
    return f"{row.value} = {text}"


def _value_keys(scope: SqlScope, row: SqlRow, access: p.ValueSeek) -> list[str]:
    writer, dialect, alias = scope.writer, scope.dialect, row.alias
    assert alias is not None
    is_indexed, is_text = f"{row.value} IS NOT NULL", f"{row.number} IS NULL"
    match access.range, access.predicates:
        case "all", _:
            return [is_indexed]
        case "all numbers", _:
            return [is_indexed, f"{row.number} >= {_LEAST_NUMBER}"]
        case "equal text", (s.Comparison(other=other),):
            text = constant(scope, other, "=")
            is_plain = writer.decide(lambda run: stored_form(run, other, alias.is_attribute)) == "plain"
            return [
                is_text if is_plain else f"{row.number} = {text.number}",
                _has_value(scope, row, text.text),
            ]
        case "prefix", (search,):
            low = writer.bind(lambda run: run.once(like, search).pieces[0], "text")
            high = writer.bind(
                lambda run: run.once(like, search).pieces[0] + LAST_CHARACTER * SHORT_ATTRIBUTE, "text"
            )
            return [is_text, f"{row.value} BETWEEN {low} AND {high}"]
        case "listed texts", (s.InList(items=items),):

            def texts(run: Run) -> list[str]:
                found = run.once(listed, items).texts
                return [*found, *map(str.lower, found)] if alias.has_caseless else found

            return [is_indexed, is_text, dialect.is_listed(writer, row.value, texts, "text", True)]
        case "listed numbers", (s.InList(items=items),):
            numbers = lambda run: [*map(float, run.once(listed, items).all_as_numbers)]  # noqa: E731
            return [is_indexed, dialect.is_listed(writer, row.number, numbers, "number", True)]
    keys = [is_indexed, is_text] if access.range == "texts" else [is_indexed]
    for bound in access.predicates:
        assert isinstance(bound, s.Comparison)
        value = constant(scope, bound.other, bound.operator)
        if access.range == "texts":
            keys.append(f"{row.value} {bound.operator} {value.text}")
        else:
            # Different long whole numbers can be the same double, so the bound takes that double in.
            operator = bound.operator.rstrip("=") + "=" if value.about == "huge" else bound.operator
            keys.append(f"{row.number} {operator} {value.number}")
    return keys


def seek_words(scope: SqlScope, row: SqlRow, access: p.WordSeek) -> None:
    search = access.predicate
    scope.dialect.seek_words(scope, row, bind_word_query(scope, search, access.hits))
    # PostgreSQL's index knows which words a row has, but not in which order.
    if not scope.dialect.abilities.stores_words or not isinstance(search, s.Search):
        return
    if access.hits == "across":
        patterns = scope.writer.bind(lambda run: _patterns(run.once(needle, search).across_rows), None)
        scope.tests.append(f"' ' || {row.words} LIKE ANY (CAST({patterns} AS text[]))")
    elif access.hits == "within" and scope.writer.decide(lambda run: run.once(needle, search).longest > 1):
        scope.tests.append(has_phrase(scope, row.words, search, has_joints=False))


def _patterns(query: WordQuery) -> list[str]:
    """LIKE patterns, of which one matches the terms of each row that the query finds in order."""
    if isinstance(query, Group) and query.kind != "phrase":
        return [each for part in query.parts[-1 if query.kind == "all" else 0 :] for each in _patterns(part)]
    words = [
        each for each in (query.parts if isinstance(query, Group) else [query]) if isinstance(each, Word)
    ]
    phrase = " ".join(word + "%" * is_prefix for word, is_prefix in words)
    # Where a word goes on in the next row, a JOINT stands between the row's last word and the SEAM.
    return [f"% {phrase.replace(f' {SEAM}', f' %{SEAM}')} %"]


def _seek_documents(scope: SqlScope, row: SqlRow, predicate: s.Predicate, tests: Sequence[str]) -> None:
    subject, known = predicate.subject, scope.inner()
    assert isinstance(subject, s.Call)
    if subject.function == "DOCUMENT":
        known.known[subject] = of_text(scope, row.name)
        keys = [known.condition(predicate)]
    else:
        meta = scope.new_row()
        known.known[subject] = of_text(scope, meta.value, number=meta.number)
        key = f"{meta.key} = {constant(scope, subject.arguments[1]).text}"
        scope.add(f"{scope.tables.meta} {meta.sql_name}", [key, known.condition(predicate)], column=meta.key)
        keys = [f"{row.source} = {meta.source}"]
    scope.dialect.seek(scope, row, keys, tests, False)


def referenced(scope: SqlScope, alias: Alias, access: p.Referenced) -> list[tuple[SqlScope, SqlRow]]:
    """SELECTs that find the id attributes which an attribute names, each with its element's key."""
    dialect, ids, document = scope.dialect, access.ids, scope[access.document]
    listed_ids = f"substr({references_in(scope, access.of)}, 2)"
    found = []
    for part in ["text", *["number"] * ids.has_numbers, *["long"] * ids.has_long]:
        inner = scope.inner()
        # Citus cannot join the words of a row's text, so there they are compared as an array.
        is_array = dialect.abilities.is_distributed
        wanted = listed_ids if is_array else dialect.join_items(inner, listed_ids, "words")
        equals = "{} = ANY (string_to_array({}, ' '))" if is_array else "{} = {}"
        row = inner.rows[ids] = inner.new_row(ids)
        keys = dialect.value_index_within(row, document)
        written = inner.value(p.Ref(ids)).text
        is_same = equals.format(written, wanted)
        if ids.has_caseless:
            is_same_folded = equals.format(row.value, call(scope, "LOWER", wanted))
            is_same = either([is_same, f"({row.caseless} AND {is_same_folded})"])
        tests = [f"{written} <> ''", *[is_same] * (ids.has_caseless or part == "long")]
        if part == "long":
            inner.tests.append(f"length({listed_ids}) > {SHORT_ATTRIBUTE}")
            dialect.seek(inner, row, [*keys, f"{row.value} IS NULL"], tests, False)
        elif is_array:
            keys.append(f"{row.number} IS {'NOT ' * (part == 'number')}NULL")
            dialect.seek(inner, row, [*keys, is_same], tests, False)
        else:
            number = "IS NULL" if part == "text" else f"= {dialect.number_of(wanted)}"
            keys += f"{row.number} {number}", _has_value(scope, row, wanted)
            dialect.seek_by_index(inner, row, "value", keys, tests)
        name = name_by_path(inner, row, {path: path.parent for path in ids.paths if path.parent})
        element = SqlRow("", alias, id=row.id, name=name, document=row.document)
        element.is_whole = False
        found.append((inner, element))
    return found
