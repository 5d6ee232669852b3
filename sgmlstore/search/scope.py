"""What a search looks in: its `within`, `where` and facets, which are pieces of DQL."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from sgmlstore.dql.syntax import nodes
from sgmlstore.dql.syntax.lexemes import Lexeme, lexemes, quoted
from sgmlstore.dql.syntax.names import matching
from sgmlstore.dql.syntax.parser import parse, parse_condition, parse_path, parse_value
from sgmlstore.errors import Error, QueryError
from sgmlstore.ranking.arrays import Flags, Ints, ints
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.elements import Elements
from sgmlstore.ranking.stored_elements import all_elements, collection_of
from sgmlstore.storage.session import Session
from sgmlstore.storage.structure import Structure, structure_of

if TYPE_CHECKING:
    from sgmlstore.dql.runner import Parameters, Runner

N = TypeVar("N", bound=nodes.Node)

_TEXT_CALL = re.compile(r"\s*TEXT\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)
_ALIAS = "_searched"
_IDS_AT_ONCE = 100
_AMONG_IDS = f"ID({_ALIAS}) IN ({', '.join(f':_id{number}' for number in range(_IDS_AT_ONCE))})"
# Querying an element by its id costs this many times its share of a query over all elements.
_COST_OF_ASKING = 8


class ValueColumn(NamedTuple):
    """A value for each of some elements, or several: `codes` are positions in `values`."""

    ids: Ints
    codes: Ints
    values: list[Any]


class SearchScope:
    """Each piece is parsed by itself first, so that none can be more than a name, a condition or a value.

    `runner` is called only for a filter or a facet, because DQL's compiler is slow to import.
    """

    def __init__(
        self,
        runner: Callable[[], Runner],
        session: Session,
        within: str | None,
        where: str | None = None,
        params: Parameters = None,
        facets: str | Iterable[str] = (),
        exceptions: str | None = None,
    ) -> None:
        self._runner, self._session = runner, session
        self._params, self._places = _by_name(params), count(1)
        self._pieces: list[str] = []
        structure = structure_of(session)
        self._source, step = self._step("within", _as_path(within, structure), ("bare", "top", "anywhere"))
        if not within:
            self._pieces.clear()  # the caller did not write the default
        self._excepted = None if exceptions is None else self._step("EXCEPT", exceptions, ("bare",))
        self._where = (
            self._parsed("where", where, parse_condition)[0] if where is not None and where != "" else None
        )
        facets = facets if isinstance(facets, Iterable) and not isinstance(facets, str) else [facets]
        self.facets = {facet: self._parsed("a facet", facet, parse_value)[0] for facet in facets}
        if isinstance(params, Sequence) and len(params) != (places := next(self._places) - 1):
            raise QueryError(f"the number of values, {len(params)}, is not that of the ? places, {places}")

        paths = [path for name in matching(step.name, structure) for path in structure.elements[name]]
        self.name_ids = tuple(
            sorted({path.name_id for path in paths if step.axis != "top" or not path.parent})
        )
        also_inner = step.axis == "top" and any(
            path.parent and path.name_id in self.name_ids for path in paths
        )
        self.has_filter = bool(step.filters or self._where or also_inner)
        options = step.name.options if isinstance(step.name, nodes.Choice) else [step.name]
        if not (self.name_ids and all(matching(option, structure) for option in options)):
            self._query("1", None, [0])  # raises DQL's error for an unknown name, if those are not allowed

    def passes(self, ids: Ints) -> Flags:
        """Which of these elements pass `within`'s filters and `where`."""
        return np.isin(ids, self._column("1", ids, self._where).ids)

    def count_values(self, facet: str, ids: Ints) -> dict[Any, int]:
        """How many of these elements have each value, the commonest first."""
        column = self._column(self.facets[facet], ids)
        counts = np.bincount(column.codes[np.isin(column.ids, ids)])
        return {
            column.values[code]: int(counts[code])
            for code in np.argsort(-counts, kind="stable")
            if counts[code]
        }

    def _column(self, value: str, ids: Ints, where: str | None = None) -> ValueColumn:
        """The values, other than NULL, of these elements and perhaps of others.

        Once the queries by id have together cost as much as one over all elements, that one is run and
        its result kept. An application uses the same few filters and facets for search after search.
        """
        cache = cache_of(self._session)
        used = self._used(self._dql(value, where))
        key = (
            "column",
            self._source,
            value,
            where,
            repr([(name, type(each), each) for name, each in used.items()]),
        )
        if (known := cache.get(key)) is not None:
            return ValueColumn(*known)
        spent = (cache.get((key, "spent")) or 0) + _COST_OF_ASKING * len(ids)
        if spent < collection_of(self._session, self.name_ids).size:
            cache.put((key, "spent"), spent)
            return _as_column(self._query(value, where, sorted(ids.tolist()) or [0]))
        column = _as_column(self._query(value, where, None))
        cache.put(key, column, 16 * len(column.ids) + sum(80 + len(str(each)) for each in column.values))
        return column

    def left_out(self, ids: Ints) -> Elements | None:
        """The descendants of these elements that the exceptions name, if there are exceptions."""
        if self._excepted is None:
            return None
        names, step = self._excepted
        structure = structure_of(self._session)
        name_ids = sorted(structure.elements[name][0].name_id for name in matching(step.name, structure))
        is_choice = any(lexeme.text == "|" for lexeme in _outside_brackets(names))
        path = f"({names}\n)" if is_choice else f"{names.lstrip()}\n"
        named = all_elements(self._session, tuple(name_ids))
        return named.take(np.isin(named.ids, self._column(f"ID({_ALIAS}//{path})", ids).values)).outermost

    def _step(self, label: str, text: str, axes: tuple[str, ...]) -> tuple[str, nodes.Step]:
        named, path = self._parsed(label, text, parse_path)
        if len(path.steps) > 1 or path.steps[0].axis not in axes:
            cause = f"{label} takes names with filters, such as sect1 | refentry or div[@n = '1']"
            raise QueryError(cause, text, 0, len(text))
        return named, path.steps[0]

    def _parsed(self, label: str, text: str, parser: Callable[[str], N]) -> tuple[str, N]:
        """The piece with a name for each `?`, so that it can stand in any query; and its syntax tree."""
        if not isinstance(text, str):
            raise Error(f"{label} must be a string, not {type(text).__name__}")
        cache = cache_of(self._session)
        node = cache.keep((parser, text), lambda: parser(text))
        if "?" in text:
            text = _with_named_places(text, self._places)
        self._pieces.append(text)
        return text, node

    def _dql(self, value: str, where: str | None, among_ids: bool = False) -> str:
        # Each piece ends a line, because it may end with a comment.
        conditions = [*[_AMONG_IDS] * among_ids, *([f"({where}\n)"] if where else [])]
        select = f"SELECT ID({_ALIAS}), {value}\nFROM ({self._source}\n) AS {_ALIAS}"
        return f"{select} WHERE {' AND '.join(conditions)}" if conditions else select

    def _used(self, dql: str) -> dict[str, Any]:
        names = cache_of(self._session).keep(
            (parse, dql), lambda: [str(each.key) for each in parse(dql).parameters]
        )
        return {name: self._params[name] for name in names if name in self._params}

    def _query(self, value: str, where: str | None, ids: list[int] | None) -> list[Any]:
        dql, params = self._dql(value, where, ids is not None), self._used(self._dql(value, where))
        try:
            if ids is None:
                return list(self._runner().run_in(self._session, dql, params).tuples())
            rows: list[Any] = []
            for start in range(0, len(ids), _IDS_AT_ONCE):
                # Always as many parameters, so that the query is compiled once.
                batch = {f"_id{n}": ids[min(start + n, len(ids) - 1)] for n in range(_IDS_AT_ONCE)}
                rows += self._runner().run_in(self._session, dql, params | batch).tuples()
            return rows
        except QueryError as error:
            raise self._in_its_piece(error) from None

    def _in_its_piece(self, error: QueryError) -> QueryError:
        """Moves an error's caret from the generated query into the piece that the caller wrote."""
        for piece in self._pieces if error.offset is not None else ():
            offset = error.offset or 0
            start = error.query.find(f"{piece}\n", max(0, offset - len(piece) + 1))
            if 0 <= start <= offset:
                return QueryError(error.cause, piece, offset - start, error.length)
        return QueryError(error.cause)


def split_at_except(within: str | None) -> tuple[str | None, str | None]:
    """`sp EXCEPT stage, note` as `sp` and `stage | note`. It may also stand inside TEXT(...)."""
    if not isinstance(within, str):
        return within, None
    if call := _TEXT_CALL.fullmatch(within):
        within = call[1]
    keyword = next(
        (each for each in _outside_brackets(within) if each.start and each.text.upper() == "EXCEPT"), None
    )
    if keyword is None:
        return within, None
    names = within[keyword.end :]
    commas = {lexeme.start for lexeme in _outside_brackets(names) if lexeme.text == ","}
    return within[: keyword.start].strip(), "".join(
        "|" if at in commas else each for at, each in enumerate(names)
    )


def _outside_brackets(text: str) -> Iterator[Lexeme]:
    depth = 0
    for lexeme in lexemes(text):
        depth += (lexeme.text in ("(", "[")) - (lexeme.text in (")", "]"))
        if not depth:
            yield lexeme


def _as_path(within: str | None, structure: Structure) -> str:
    """A stored name needs no quotes here, whatever characters it has."""
    if within is None or within == "":
        return "/*"
    names = structure.names_by_folded.get(within.casefold(), ()) if isinstance(within, str) else ()
    return " | ".join(quoted(name) for name in sorted(names) if name in structure.elements) or within


def _by_name(params: Parameters) -> dict[str, Any]:
    if params is None or isinstance(params, Mapping):
        return dict(params or {})
    if isinstance(params, str | bytes) or not isinstance(params, Sequence):
        raise Error(f"params must be a mapping or a list, not {type(params).__name__}")
    return {str(place): value for place, value in enumerate(params, 1)}


def _with_named_places(text: str, places: count[int]) -> str:
    """Gives each `?` the next number as its name."""
    named = [(lexeme, next(places)) for lexeme in lexemes(text) if lexeme.text == "?"]
    for lexeme, place in reversed(named):
        text = f"{text[: lexeme.start]}:{place} {text[lexeme.end :]}"
    return text


def _as_column(rows: list[Any]) -> ValueColumn:
    """Drops NULLs and repeated pairs, and takes each item of a list as a value."""
    if any(isinstance(value, list) for _, value in rows[:1]):
        rows = [(element, item) for element, items in rows for item in items]
    pairs = [row for row in dict.fromkeys(rows) if row[1] is not None]
    codes: dict[Any, int] = {}
    coded = [codes.setdefault(value, len(codes)) for _, value in pairs]
    return ValueColumn(ints([element for element, _ in pairs]), ints(coded), list(codes))
