"""Events of any syntax as well-formed XML, namespaces included.

SGML and HTML allow names, comments and characters that XML does not. Each is changed as little as will do.
"""

import re
from collections.abc import Iterable, Iterator

from sgmlstore.readers.markup import Event, Verbatim
from sgmlstore.storage.pages import escape_attribute, escape_text

# Letters that every edition of XML 1.0 allows in a name, and so every parser.
_LETTER = "A-Za-z_À-ÖØ-öø-ÿΑ-ΡΣ-Ωα-ωА-яぁ-ゔァ-ヺ一-龥가-힣"
_NOT_IN_NAME = re.compile(f"^[^{_LETTER}]|[^{_LETTER}0-9.ー々-]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_URI = re.compile(r"[A-Za-z][\w+.-]*:(?:[\w.~:/?@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*(?:#[\w./-]*)?", re.ASCII)
_RESERVED_URIS = ("http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/")
_INSTRUCTION = re.compile(
    rf"<\?((?!xml\b)[{_LETTER}][{_LETTER}0-9.-]*(?:[ \t\r\n].*?)?)\??>", re.DOTALL | re.IGNORECASE
)
_DOCUMENT_TYPE = re.compile(r"\s*(?:<!doctype|<!sgml|<\?xml\s)", re.IGNORECASE)


def write_xml(events: Iterable[Event]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    # For each open element, its name and the prefixes in force inside it.
    open_elements: list[tuple[str, dict[str, str]]] = [("", {"xml": _RESERVED_URIS[0]})]
    for event in events:
        if isinstance(event, str):
            yield with_xml_characters(escape_text(event))
        elif isinstance(event, tuple):
            name = _name(event[0]).replace("xmlns:", "xmlns_x003A_")
            attributes, prefixes = _attributes(name, event[1], open_elements[-1][1])
            open_elements.append((name, prefixes))
            written = "".join(
                f' {key}="{escape_attribute(value, "xml")}"' for key, value in attributes.items()
            )
            yield with_xml_characters(f"<{name}{written}>")
        elif isinstance(event, Verbatim):
            yield _aside(with_xml_characters(event.markup))
        else:
            yield f"</{open_elements.pop()[0]}>"


def with_xml_characters(text: str) -> str:
    return _NOT_IN_XML.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def _name(name: str) -> str:
    """A character that may not stand in a name becomes _xHHHH_, as in SQL/XML."""
    if not _NOT_IN_NAME.search(name):
        return name
    prefix, _, local = name.partition(":")
    parts = (prefix, local) if prefix and local else (name,)
    return ":".join(_NOT_IN_NAME.sub(lambda match: f"_x{ord(match[0]):04X}_", part) for part in parts)


def _attributes(
    element: str, given: list[str], outer: dict[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The attributes, with a declaration for each prefix that lacks one; and the prefixes in force."""
    attributes: dict[str, str] = {}
    prefixes = outer
    for key, value in zip(map(_name, given[::2]), given[1::2], strict=True):
        if key == "xmlns" or key.startswith("xmlns:"):
            prefix = key[6:]
            if not _can_declare(prefix, value, prefixes):
                key = "_x0078_" + key[1:].replace(":", "_x003A_")
            elif prefix:
                prefixes = {**prefixes, prefix: value}
        attributes[key] = value
    for name in (element, *attributes):
        prefix, colon, _ = name.partition(":")
        if colon and prefix != "xmlns" and prefix not in prefixes:
            uri = (
                "http://www.w3.org/1999/xlink"
                if prefix == "xlink"
                else f"urn:x-prefix:{prefix.encode().hex()}"
            )
            prefixes = {**prefixes, prefix: uri}
            attributes[f"xmlns:{prefix}"] = uri
    return attributes, prefixes


def _can_declare(prefix: str, uri: str, in_force: dict[str, str]) -> bool:
    if not uri:
        return not prefix
    # Two prefixes for one namespace could make two attributes the same.
    taken = bool(prefix) and in_force.get(prefix) != uri and uri in in_force.values()
    return not (prefix in ("xml", "xmlns") or uri in _RESERVED_URIS or taken) and bool(_URI.fullmatch(uri))


def _aside(markup: str) -> str:
    """A comment or processing instruction as XML's; header lines and the like become comments."""
    if _DOCUMENT_TYPE.match(markup):
        return ""
    if not markup.strip(" \t\r\n"):
        return markup
    if (instruction := _INSTRUCTION.fullmatch(markup)) and "?>" not in instruction[1]:
        return f"<?{instruction[1]}?>"
    if markup.startswith("<!--") and markup.endswith("-->"):
        markup = markup[4:-3]
    return f"<!--{re.sub('-(?=-|$)', '- ', markup)}-->"
