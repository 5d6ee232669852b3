"""Names of XML's fifth edition, such as `項目１`, for Expat, which knows only the fourth's letters.

Each such character is swapped for an old letter that the file does not use, and swapped back in the markup.
"""

import re
from collections.abc import Iterable
from pyexpat import ExpatError, ParserCreate

_NAME_START = re.compile(
    "[\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f\u2c00-\u2fef"
    "\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufefe\uff00-\ufffd\U00010000-\U000effff]"
)
_CHARACTER_REFERENCE = re.compile(r"&#(?:x0*([0-9A-Fa-f]{4})|0*([0-9]{5}));")
_OLD_LETTERS = (range(0xD7A3, 0xABFF, -1), range(0x9FA5, 0x4DFF, -1))  # Hangul and Han, the rarest first


class NameSwap:
    def __init__(self, chunks: Iterable[str]) -> None:
        used: set[int] = set()
        for chunk in chunks:
            used.update(map(ord, set(chunk)))
            used.update(int(x, 16) if x else int(number) for x, number in _CHARACTER_REFERENCE.findall(chunk))
        new = [code for code in used if _is_new_letter(chr(code))]
        spare = (code for letters in _OLD_LETTERS for code in letters if code not in used)
        self._forth = dict(zip(new, spare, strict=False))
        self._back = {spare: code for code, spare in self._forth.items()}

    def do(self, chunk: str) -> str:
        return chunk.translate(self._forth)

    def undo(self, markup: bytes) -> bytes:
        return markup.decode().translate(self._back).encode()


def is_new_letter_at(text: str, line: int, column: int) -> bool:
    lines = re.split(r"\r\n?|\n", text)
    return line <= len(lines) and _is_new_letter(lines[line - 1][column - 1 : column])


def _is_new_letter(character: str) -> bool:
    if not _NAME_START.match(character):
        return False
    try:
        ParserCreate().Parse(f"<{character}/>", True)
    except ExpatError:
        return True
    return False
