"""The names of a result's columns."""

from __future__ import annotations

from sgmlstore.dql.syntax import nodes as s


def column_names(query: s.Select | s.Union, text: str) -> tuple[str, ...]:
    """Each column's alias, else its last step's name, else what was written; no two alike."""
    select = query.selects[0] if isinstance(query, s.Union) else query
    written = [" ".join(text[slice(*column.value.at)].split()) for column in select.columns]
    short = [
        _short_name(column, select) or whole for column, whole in zip(select.columns, written, strict=True)
    ]
    chosen = [
        name if column.alias or short.count(name) == 1 else whole
        for column, name, whole in zip(select.columns, short, written, strict=True)
    ]
    names: list[str] = []
    for name in chosen:
        unique, number = name, 1
        while unique in names or (number > 1 and unique in chosen):
            number += 1
            unique = f"{name}_{number}"
        names.append(unique)
    return tuple(names)


def _short_name(column: s.Column, select: s.Select) -> str | None:
    if column.alias is not None:
        return column.alias.written
    if not isinstance(column.value, s.Path):
        return None
    if column.value.bare_name == s.ANY_NAME:
        return select.source.step.name.written
    last = column.value.steps[-1]
    return None if last.axis in ("parent", "ref") else last.name.written
