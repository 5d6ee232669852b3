"""Characters that XML forbids but programs write: control characters, and emoji as two surrogate references.

Expat stops at them, so they are masked in its input and restored in its output. A mask is two noncharacters,
what was written, and its line. A masked reference stays a reference, so that the output shows whether
it was resolved or stood in a comment or CDATA section, where it is plain text and no fault.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from sgmlstore.readers.repairs import Repairs

_CONTROLS = bytes({*range(1, 32)} - {9, 10, 13})
_NONCHARACTERS = b"\xef\xbf\xbe", b"\xef\xbf\xbf"
_HIGH = rb"0{0,4}+(?:5529[6-9]|55[3-9]\d\d|56[0-2]\d\d|563[01]\d)|x0{0,4}+d[89ab][0-9a-f]{2}"
_LOW = rb"0{0,4}+(?:563[2-9]\d|56[4-9]\d\d|57[0-2]\d\d|573[0-3]\d|5734[0-3])|x0{0,4}+d[c-f][0-9a-f]{2}"
_CONTROL = rb"0{0,7}+(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])|x0{0,7}+(?:[1-8bcef]|1[0-9a-f]|fff[ef])"
_REFERENCE = re.compile(rb"&#(?:(?i:(%s);&#(%s)|(%s)));" % (_HIGH, _LOW, _CONTROL))
_FORBIDDEN = re.compile(b"%s|[%s]|%s|%s" % (_REFERENCE.pattern, _CONTROLS, *_NONCHARACTERS))
_LONGEST_MATCH = 40
_MASK = "\ufdd0\ufdee".encode()
_MASK_AS_REFERENCES = b"&#xFDD0;&#xFDEE;"
_MASKED = re.compile(rb"(?:%s|(&amp;|&#38;)#xFDD0;\1#xFDEE;)(\w+)(?:\+(\w+))?:(\d+);" % _MASK)
_DOS_END_OF_FILE = b"\x1a"


class CharacterMask:
    """Serves one file."""

    def __init__(self, repairs: Repairs, file: str) -> None:
        self._repairs = repairs
        self._file = file
        self._is_used = False

    def mask(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        held, line = b"", 1
        for block, following in pairwise(chain(filter(None, blocks), [b""])):
            data = held + block if following else (held + block).removesuffix(_DOS_END_OF_FILE)
            # What starts this near the end may be cut off, and waits for the next block.
            stop = max(len(data) - _LONGEST_MATCH, 0) if following else len(data)
            parts, done = list[bytes](), 0
            for match in _FORBIDDEN.finditer(data) if _may_hold_forbidden(data) else ():
                if match.start() >= stop:
                    break
                line += data.count(b"\n", done, match.start())
                parts += data[done : match.start()], _masked(match, line)
                done, self._is_used = match.end(), True
            stop = max(stop, done)
            line += data.count(b"\n", done, stop) if following else 0
            held = data[stop:]
            yield b"".join([*parts, data[done:stop]])

    def restore(self, markup: bytes) -> bytes:
        return _MASKED.sub(self._restored, markup) if self._is_used else markup

    def _restored(self, masked: re.Match[bytes]) -> bytes:
        ampersand, first, second, line = masked.groups()
        numbers = [first, second] if second else [first]
        if ampersand:
            return b"".join(b"%s#%s;" % (ampersand, number) for number in numbers)
        codes = [int(number[1:], 16) if number[:1] in b"xX" else int(number) for number in numbers]
        character = "".join(map(chr, codes)).encode("utf-16", "surrogatepass").decode("utf-16")
        if second:
            fault, remedy = "a character written as two surrogates", "joined"
        else:
            fault, remedy = "a character that XML does not allow", "kept"
        self._repairs.add(fault, f"U+{ord(character):04X}", remedy, (self._file, int(line)))
        return character.encode()


def _may_hold_forbidden(data: bytes) -> bool:
    """These tests take a tenth of the time of one search for all the forms."""
    return (
        len(data.translate(None, _CONTROLS)) < len(data)
        or (b"&" in data and _REFERENCE.search(data) is not None)
        or (b"\xef" in data and any(each in data for each in _NONCHARACTERS))
    )


def _masked(match: re.Match[bytes], line: int) -> bytes:
    if match.lastindex:
        return b"%s%s:%d;" % (_MASK_AS_REFERENCES, b"+".join(filter(None, match.groups())), line)
    return b"%s%d:%d;" % (_MASK, ord(match[0].decode()), line)
