"""A light recogniser of names, dates and numbers, and which of them a question asks for."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from sgmlstore.errors import Error

# Gives the start, the end and the kind of each entity in a sentence.
Recogniser: TypeAlias = Callable[[str], Iterable[tuple[int, int, str]]]

_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_NUMERALS = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|hundred|thousand|[mb]illion"
_ENTITY = re.compile(
    rf"""(?P<date>
        (?<![0-9A-Za-z])(?:(?:1[0-9]|20)[0-9][0-9]s?(?![0-9A-Za-z])|{_MONTHS}|[0-9]{{1,2}}(?:st|nd|rd|th).century)
        |[0-9０-９]{{1,4}}(?:[年月日時]|世紀)
    )|(?P<number>
        (?<![0-9A-Za-z\[-])(?:[0-9０-９][0-9０-９,.]*|(?:{_NUMERALS})\b)
    )|(?P<name>
        (?<=.[ (“"])[A-ZÀ-ÞΑ-ΩА-Я]\w+|[ァ-ヺ][ァ-ヺー・]{{2,}}|[一-鿿々]{{3,}}|[「『][^」』]{{1,30}}[」』]
    )""",
    re.VERBOSE,
)
_QUESTIONS = {
    "date": r"\bwhen\b|\b(?:what|which) (?:year|date|day|month|century|decade|time|period)"
    "|いつ|何[年月日時]|何世紀",
    "number": r"\bhow (?:many|much|long|old|far|large|big|high|often|fast)\b"
    r"|\bwhat\b.{0,40}\b(?:number|rate|size|percent|population)"
    "|いく[つら]|ど[のれ][くぐ]らい|何[人個回歳名%％a-zァ-ヺ本冊台件位番号分度倍種]",
    "name": r"\b(?:who|whom|whose|where|named?|called)\b|誰|だれ|どこ|名[前称]",
}


def recognise(sentence: str) -> Iterator[tuple[int, int, str]]:
    """Entities by their form alone, in English and Japanese: `name`, `date` or `number`."""
    for match in _ENTITY.finditer(sentence):
        yield match.start(), match.end(), str(match.lastgroup)


def entities_of(sentence: str, recogniser: Recogniser) -> Iterator[tuple[int, int, str]]:
    for entity in recogniser(sentence):
        match entity:
            case (int(start), int(end), str(kind)):
                yield start, end, kind
            case _:
                raise Error(f"an entity recogniser must give (start, end, kind), not {entity!r}")


def kind_asked_for(query: str) -> str | None:
    """The kind of entity that would answer a who, when or how-many question."""
    lowered = query.lower()
    return next((kind for kind, cue in _QUESTIONS.items() if re.search(cue, lowered)), None)
