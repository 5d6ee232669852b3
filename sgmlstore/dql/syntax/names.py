"""Which stored names a written name means, and what to say when it means none."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from sgmlstore.dql.syntax.errors import similar_keywords
from sgmlstore.dql.syntax.nodes import Choice, Constant, Mistake, Name
from sgmlstore.storage.structure import PathNode, Structure, enclosing

# The attributes that REF looks for.
ID_ATTRIBUTES = ("id", "xml:id", "ID")


def matching(name: Name | Choice, structure: Structure, attributes: bool = False) -> frozenset[str]:
    if isinstance(name, Choice):
        return frozenset().union(*(matching(option, structure) for option in name.options))
    stored = structure.attributes if attributes else structure.elements
    if name.exact:
        return frozenset({name.key} if name.key in stored else ())
    if name.is_wildcard:
        return frozenset(stored)
    return frozenset(each for each in structure.names_by_folded.get(name.key, ()) if each in stored)


def _offer(name: Name, stored: Iterable[str], mark: str = "") -> str:
    spellings = {each.casefold(): each for each in stored}
    spellings |= {key.rpartition(":")[2]: each for key, each in spellings.items() if ":" in key}
    close = get_close_matches(name.written.casefold(), spellings, 3, 0.7)
    offers = dict.fromkeys(mark + spellings[key] for key in close)
    return f"; did you mean {' or '.join(offers)}?" if offers else ""


def _listing(names: Iterable[str], mark: str = "") -> str:
    unique = list(dict.fromkeys(names))
    return ", ".join(mark + name for name in unique[:8]) + (" ..." if len(unique) > 8 else "")


def unknown_element(name: Name, structure: Structure) -> Mistake:
    if not structure.roots:
        return Mistake(f"there is no element named {name.written}: the store is empty", name)
    advice = _offer(name, structure.elements)
    if matching(name, structure, attributes=True):
        advice = f"; did you mean the attribute @{name.written}?"
    elif name.exact and not advice:
        advice = "; double quotes make a name, single quotes make text"
    elif not advice and (keywords := similar_keywords(name.written, ("DISTINCT", "NOT", "NULL"))):
        advice = f"; did you mean {keywords[0]}?"
    advice = advice or f"; the top elements are {_listing(root.name for root in structure.roots)}"
    return Mistake(f"there is no element named {name.written}{advice}", name)


def check_metadata_key(key: Constant, stored: Collection[str]) -> None:
    """A key that no document has gives NULL, unless it looks like a misspelling of one that some have."""
    spellings = {each.casefold(): each for each in stored}
    if key.value not in stored and (
        close := get_close_matches(str(key.value).casefold(), spellings, 1, 0.75)
    ):
        raise Mistake(
            f"no document has the metadata {key.value!r}; did you mean {spellings[close[0]]!r}?", key
        )


def misplaced(
    axis: str, name: Name, under: Collection[PathNode], context: str, structure: Structure
) -> Mistake:
    """The mistake for a step that finds nothing from the paths `under`, which the query calls `context`."""
    written = name.written
    if axis == "attribute":
        return _misplaced_attribute(name, under, context, structure)
    names = matching(name, structure)
    if axis == "parent":
        return Mistake(f"{context} is always the top element, so it has no parent", name)
    if axis == "ref":
        return Mistake(f"no element has an id or an xml:id in the documents that have {context}", name)
    if not names:
        attributes = matching(name, structure, attributes=True)
        if axis == "child" and any(a.name in attributes for path in under for a in path.attributes):
            return Mistake(f"{context} has no child {written}; did you mean {context}/@{written}?", name)
        return unknown_element(name, structure)
    if axis == "top":
        return Mistake(f"{written} is never the top element there; did you mean //{written}?", name)
    if axis == "ancestor":
        around = _listing(sorted({path.name for path in enclosing(under)})) or "nothing"
        return Mistake(f"{context} never lies inside {written}; it lies inside {around}", name)
    paths = [path for each in sorted(names) for path in structure.elements[each]]
    if axis == "child" and any(above in under for path in paths for above in list(path.upwards())[1:]):
        return Mistake(f"{written} is never a child of {context}; did you mean {context}//{written}?", name)
    tops = {top_of(path) for path in under}
    if any(top_of(path) in tops for path in paths):
        return Mistake(f"{written} never occurs in {context}; //{written} looks in the whole document", name)
    return Mistake(f"{written} never occurs in a document that has {context}; it is at {paths[0].path}", name)


def _misplaced_attribute(
    name: Name, under: Collection[PathNode], context: str, structure: Structure
) -> Mistake:
    present = sorted({attribute.name for path in under for attribute in path.attributes})
    owners = [
        path.parent.name
        for each in sorted(matching(name, structure, attributes=True))
        for path in structure.attributes[each]
        if path.parent
    ]
    advice = _offer(name, present, "@")
    if owners and not advice:
        advice = (
            f"; did you mean {' or '.join(f'{o}/@{name.written}' for o in list(dict.fromkeys(owners))[:3])}?"
        )
    advice = advice or (f"; it has {_listing(present, '@')}" if present else "")
    return Mistake(f"{context} has no attribute @{name.written}{advice}", name)


def top_of(path: PathNode) -> PathNode:
    while path.parent is not None:
        path = path.parent
    return path
