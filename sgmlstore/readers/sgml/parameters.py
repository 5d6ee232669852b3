"""The parameters of markup declarations, with parameter entities replaced."""

import re
from pathlib import Path

from sgmlstore.errors import ReadError
from sgmlstore.readers import limits
from sgmlstore.readers.locating.reach import OutOfReach
from sgmlstore.readers.sgml.dtd import Dtd, Entity, EntityKind, missing_dtd
from sgmlstore.readers.sgml.inputs import REFERENCE_COST, Inputs
from sgmlstore.readers.sgml.references import (
    CHARACTER_REFERENCE,
    RECORD_START,
    REFERENCE_CLOSE,
    character,
    check_name,
)

PARAMETER_NAME = r"[^\W\d][\w.:-]*"
# Comments match with nothing in the group. An occurrence indicator stays with what it follows.
_TOKEN = re.compile(
    rf"""\s*(?:--.*?(?:--|\Z)|\Z|("[^"]*"?|'[^']*'?|%{PARAMETER_NAME};?|[-+]\(|\)[?*+]?"""
    r"""|[^\s"'()|,&?*+<>\[\]%;]+[?*+]?|.))""",
    re.DOTALL,
)
_LITERAL_REFERENCE = re.compile(f"(?:{CHARACTER_REFERENCE}|(?P<name>%{PARAMETER_NAME})){REFERENCE_CLOSE}")
_EVERYTHING = re.compile(".*", re.DOTALL)
_STANDARD_SET = re.compile(r"ISO ?(8879|9573)\b.*//ENTITIES|-//W3C//ENTITIES")
_SECTION_STATUSES = ("IGNORE", "CDATA", "RCDATA", "INCLUDE", "TEMP")  # the strongest first


class Parameters:
    """Reads declarations from the open entity."""

    def __init__(self, dtd: Dtd, inputs: Inputs) -> None:
        self._dtd = dtd
        self._inputs = inputs
        self._tokens: dict[str, tuple[list[str], bool]] = {}
        self.names_used: set[str] = set()
        self.files_used: list[tuple[Entity, Path | None]] = []

    def read(self, *closers: str) -> list[str]:
        """The tokens up to and with the first of these delimiters."""
        source = self._inputs.top
        tokens: list[str] = []
        length = 0
        while not tokens or tokens[-1] not in closers:
            match = source.take(_TOKEN)
            if not match or not match[0]:
                raise ReadError("a markup declaration is never closed")
            if (token := match[1]) and token[0] == "%":
                tokens += self._replace(token, 1)
            elif token:
                tokens.append(token)
            length += len(match[0])
            if max(length, len(tokens)) > limits.MAX_TOKEN_LENGTH:
                raise ReadError(limits.TOKEN_TOO_LONG)
        return tokens

    def section_status(self) -> str:
        """Read the keywords of a marked section, whose `<![` has been passed."""
        repairs_before = self._inputs.repairs.count
        keywords = [token.upper() for token in self.read("[")[:-1]]
        if self._dtd.missing and self._inputs.repairs.count > repairs_before:
            raise missing_dtd(self._dtd.missing, "it decides whether a marked section is read")
        for keyword in keywords:
            if keyword not in _SECTION_STATUSES:
                self._inputs.repairs.add("an unknown keyword of a marked section", keyword, "ignored")
        return next((status for status in _SECTION_STATUSES[:3] if status in keywords), "INCLUDE")

    def literal(self, text: str, depth: int = 0) -> str:
        """The value of a parameter literal, given without its quotes."""
        length = 0

        def replacement(reference: re.Match[str]) -> str:
            nonlocal length
            if not reference["name"]:
                found = character(reference, self._inputs)
                return RECORD_START if found == "\n" else found or reference[0]
            value = self._text(reference["name"], depth)
            value = reference[0] if value is None else self.literal(value, depth + 1)
            length += len(value)
            if length > limits.MAX_TOKEN_LENGTH:
                raise ReadError(limits.TOKEN_TOO_LONG)
            return value

        return _LITERAL_REFERENCE.sub(replacement, text) if "%" in text or "&#" in text else text

    def entity(self, reference: str) -> Entity | None:
        name = self._dtd.syntax.entity(check_name(reference.rstrip(";\n")))
        self.names_used.add(name)
        if name not in self._dtd.entities:
            self._inputs.repairs.add("an unknown parameter entity", f"{name};", "ignored")
        return self._dtd.entities.get(name)

    def open(self, entity: Entity) -> bool:
        """Make a parameter entity the open one, unless its file is missing."""
        if entity.text is not None:
            self._inputs.open_text(entity.name, entity.text)
            return True
        is_standard = _STANDARD_SET.match(entity.public or "")
        try:
            path = find_file(entity, self._inputs)
        except OutOfReach:
            if self._inputs.locator.folder and not is_standard:  # a stream has no folder to look in
                raise
            path = None
        self.files_used.append((entity, path))
        if path:
            self._inputs.open_file(entity.name, path, declarations=True)
        elif is_standard:
            self._dtd.has_standard_entities = True
        else:
            self._inputs.repairs.add("a part of the DTD was not found", entity.identifier, "left out")
            self._dtd.missing = self._dtd.missing or entity.identifier
        return path is not None

    def _replace(self, token: str, depth: int) -> list[str]:
        if token == "%":
            return [token]
        text = self._text(token, depth) or ""
        if text not in self._tokens:
            found = [each for each in _TOKEN.findall(text) if each]
            self._tokens[text] = found, any(each[0] == "%" for each in found)
        tokens, has_references = self._tokens[text]
        if not has_references:
            return tokens
        return [new for old in tokens for new in (self._replace(old, depth + 1) if old[0] == "%" else (old,))]

    def _text(self, reference: str, depth: int) -> str | None:
        if depth > limits.MAX_ENTITY_DEPTH:
            raise ReadError(limits.ENTITIES_TOO_DEEP)
        entity = self.entity(reference)
        if entity is None or entity.kind is not EntityKind.TEXT:
            return None
        if entity.text is not None:
            self._inputs.budget.spend(len(entity.text) + REFERENCE_COST)
            return entity.text
        if not self.open(entity):
            return ""
        whole = self._inputs.top.take(_EVERYTHING)
        self._inputs.close()
        return whole[0] if whole else ""


def find_file(entity: Entity, inputs: Inputs) -> Path | None:
    return inputs.locator.find(entity.public, entity.system, entity.folder, entity=entity.name)
