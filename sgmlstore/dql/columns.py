"""The names of a result's columns, and advice about them."""

from __future__ import annotations

from sgmlstore.dql import syntax as s
from sgmlstore.dql.resolve import Query
from sgmlstore.dql.variables import Ref


def column_names(select: s.Select, text: str) -> tuple[str, ...]:
    """Each column's alias, else its last step's name, else what was written; no two alike."""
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
    if column.value.bare_name and column.value.bare_name.is_wildcard:
        return select.source.name.written
    return column.value.steps[-1].name.written


def hints(query: Query) -> list[str]:
    """The commonest surprise: a bare name finds its elements at every depth."""
    frame, found = query.rows.frame, []
    for column in query.columns:
        if not isinstance(column, Ref) or (variable := column.variable).axis != "descendant":
            continue
        if variable.step and variable.step.axis == "bound" and not variable.step.name.is_wildcard:
            are_children = {path.parent in frame.paths for path in variable.paths}
            if are_children == {True, False} or (frame.nests and True in are_children):
                name, outer = variable.label, frame.label
                found.append(
                    f"{name} means every {name} in {outer}, at any depth; {outer}/{name} means only its own"
                )
    return found
