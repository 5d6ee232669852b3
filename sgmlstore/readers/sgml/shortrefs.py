"""Short reference maps: the strings of text that stand for entities."""

import re
from collections.abc import Iterable

from sgmlstore.errors import ReadError
from sgmlstore.readers.sgml.references import RECORD_END, RECORD_START

MAX_DELIMITERS, MAX_DELIMITER_LENGTH = 250, 50

# SGML recognises the longest delimiter even if the map has no entity for it, so these can hide shorter ones.
_STANDARD = (
    RECORD_START + "B" + RECORD_END, RECORD_START + RECORD_END, RECORD_START + "B", RECORD_START,
    "B" + RECORD_END, "BB", "--", RECORD_END,
)  # fmt: skip
_PIECE = re.compile(f"B+|{RECORD_END}{RECORD_START}?|.", re.DOTALL)


class ShortReferences:
    """In a delimiter, B is a run of blanks. The patterns have a group for each delimiter."""

    def __init__(self, entities: dict[str, str]) -> None:
        if len(entities) > MAX_DELIMITERS or any(len(each) > MAX_DELIMITER_LENGTH for each in entities):
            raise ReadError(
                f"a short reference map has more than {MAX_DELIMITERS} delimiters, "
                f"or one of more than {MAX_DELIMITER_LENGTH} characters"
            )
        self._entities = entities
        self._delimiters = sorted(filter(None, dict.fromkeys((*_STANDARD, *entities))), key=len, reverse=True)
        self.in_line = self._alternatives(each for each in self._delimiters if each[0] != RECORD_START)
        self.at_line_start = re.compile(
            self._alternatives(each for each in self._delimiters if each[0] == RECORD_START)
        )

    def delimiter(self, match: re.Match[str]) -> str:
        return self._delimiters[int((match.lastgroup or "").removeprefix("short"))]

    def entity_name(self, match: re.Match[str]) -> str | None:
        return self._entities.get(self.delimiter(match))

    def _alternatives(self, delimiters: Iterable[str]) -> str:
        patterns = {each: _PIECE.sub(_pattern, each.removeprefix(RECORD_START)) for each in delimiters}
        return "|".join(f"(?P<short{self._delimiters.index(each)}>{patterns[each]})" for each in patterns)


def _pattern(piece: re.Match[str]) -> str:
    if piece[0][0] == "B":
        return f"[ \t]{{{len(piece[0])},}}+"
    return "\n" if piece[0][0] == RECORD_END else re.escape(piece[0])
