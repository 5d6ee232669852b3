"""XPointer, for XInclude: an id, `element()`, or `xpointer()` with `xmlns()`. lxml evaluates the XPath."""

import re
from typing import TYPE_CHECKING, Any, TypeAlias

from sgmlstore.errors import ReadError
from sgmlstore.readers.limits import ExpansionBudget
from sgmlstore.readers.markup import Event, Start

if TYPE_CHECKING:
    from lxml.etree import _Element

# The xmlns attributes in force, with their values.
Namespaces: TypeAlias = dict[str, str]

_XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
_SCHEME = re.compile(r"\s*([\w:.-]+)\(")
_ID_CALL = re.compile(r"""\bid\(\s*("[^"]*"|'[^']*')\s*\)""")
# Each of these can multiply the work by the size of the file.
_WIDE_STEP = re.compile(r"//|::|\.\.|[\[(,=<>|]\s*/|\s/")
_MAX_WIDE_STEPS = 2


def scope_within(start: Start, outer: Namespaces) -> Namespaces:
    attributes = start[1]
    declared = {
        name: value
        for name, value in zip(attributes[::2], attributes[1::2], strict=True)
        if name == "xmlns" or name.startswith("xmlns:")
    }
    return outer | declared if declared else outer


def with_scope(start: Start, scope: Namespaces) -> Start:
    """The start tag with the declarations that it needs when taken out of its place."""
    own = start[1][::2]
    return start[0], [*start[1], *(part for pair in scope.items() if pair[0] not in own for part in pair)]


def expanded_name(name: str, scope: Namespaces) -> str:
    """The name as `{namespace}local`, or bare if it is in none."""
    prefix, _, local = name.rpartition(":")
    namespace = _XML_NAMESPACE if prefix == "xml" else scope.get(f"xmlns:{prefix}" if prefix else "xmlns")
    return f"{{{namespace}}}{local}" if namespace else local


def select(events: list[Event], pointer: str, budget: ExpansionBudget) -> list[Event]:
    """The events of what the first part of the pointer that finds anything points at."""
    from lxml import etree

    selected: list[Event] = []
    namespaces = {}
    try:
        root, places = _tree(events)
        for scheme, data in _parts(pointer):
            if scheme == "xmlns":
                prefix, _, namespace = data.partition("=")
                namespaces[prefix.strip()] = namespace.strip()
            elif scheme in ("element", "xpointer", "xpath1") and not selected:
                found = root.getroottree().xpath(_xpath(scheme, data), namespaces=namespaces)
                for node in found if isinstance(found, list) else ():
                    if isinstance(node, str):
                        content: list[Event] = [str(node)] if node else []
                    elif node in places:
                        start, (first, last), scope = places[node]
                        content = [with_scope(start, scope), *events[first + 1 : last + 1]]
                    else:
                        continue
                    budget.spend(sum(len(str(event)) for event in content))
                    selected += content
    except (etree.XPathError, ValueError, TypeError) as error:
        raise ReadError(f"the xpointer {pointer} cannot be followed: {error}") from None
    return selected


def _parts(pointer: str) -> list[tuple[str, str]]:
    parts, position = [], 0
    while scheme := _SCHEME.match(pointer, position):
        depth = 1
        for mark in re.compile(r"\^.|[()]").finditer(pointer, scheme.end()):
            depth += (mark[0] == "(") - (mark[0] == ")")
            if not depth:
                parts.append((scheme[1], re.sub(r"\^(.)", r"\1", pointer[scheme.end() : mark.start()])))
                position = mark.end()
                break
        else:
            raise ValueError("a bracket is not closed")
    return parts or [("element", pointer.strip())]


def _xpath(scheme: str, data: str) -> str:
    if scheme == "element":
        name, *steps = data.split("/")
        if not re.fullmatch(r"[\w.:-]*", name):
            raise ValueError(f"{name} is no id")
        data = (f"id('{name}')" if name else "") + "".join(f"/*[{int(step)}]" for step in steps)
    elif len(_WIDE_STEP.findall(re.sub(r"""'[^']*'|"[^"]*\"""", "", data))) > _MAX_WIDE_STEPS:
        raise ValueError(f"it has more than {_MAX_WIDE_STEPS} steps that search the whole file")
    return _ID_CALL.sub(r"(//*[@xml:id=\1 or @id=\1])[1]", data)


def _tree(events: list[Event]) -> tuple["_Element", dict["_Element", tuple[Start, list[int], Namespaces]]]:
    """The first top element, and for each element its start tag, its range of events and its scope."""
    from lxml import etree

    builder: Any = etree.TreeBuilder()  # the stubs do not know that start gives the element
    places: dict[_Element, tuple[Start, list[int], Namespaces]] = {}
    open_elements: list[_Element] = []
    for index, event in enumerate(events):
        if isinstance(event, tuple):
            scope = scope_within(event, places[open_elements[-1]][2] if open_elements else {})
            attributes = {
                expanded_name(name, scope) if ":" in name else name: value
                for name, value in zip(event[1][::2], event[1][1::2], strict=True)
                if name not in scope
            }
            open_elements.append(builder.start(expanded_name(event[0], scope), attributes))
            places[open_elements[-1]] = event, [index], scope
        elif event is None:
            element = open_elements.pop()
            places[element][1].append(index)
            builder.end(element.tag)
            if not open_elements:
                break
        elif isinstance(event, str):
            builder.data(event)
    return builder.close(), places
