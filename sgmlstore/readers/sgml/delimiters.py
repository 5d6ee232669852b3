"""The patterns that find the next delimiter in each mode of the scanner. A group's name says which it is."""

import re
from functools import cache

from sgmlstore.readers.sgml.dtd import Dtd
from sgmlstore.readers.sgml.shortrefs import ShortReferences

_NULL_END_TAG = "/(?P<null_end_tag>)"
_SECTION_END = r"\]\]>(?P<section_end>)"


class Delimiters:
    """Patterns for the next delimiter. Each alternative begins with a literal, so `re` skips text quickly."""

    def __init__(self, dtd: Dtd, element_start: str, entity_start: str) -> None:
        self._dtd = dtd
        self._reference = f"&(?P<reference>[{entity_start}]|#[0-9A-Za-z])"
        self._end_tag = f"</(?P<end_tag>[{element_start}])"
        self._markup = [
            f"<(?P<start_tag>[{element_start}])",
            self._end_tag,
            "<!(?P<comment>--|>)",
            r"<!\[(?P<section>)",
            "<!(?P<declaration>[A-Za-z])",
            r"<\?(?P<instruction>)",
            self._reference,
            *(["<(?P<empty_tag>/?>)"] if dtd.syntax.empty_tags else []),
            *([r"<(?P<concurrent_tag>/?\()"] if dtd.syntax.concur else []),
        ]
        self.in_content = cache(self._in_content)
        self.in_raw = cache(self._in_raw)
        self.short_references = cache(self._short_references)

    def _short_references(self, map_name: str) -> ShortReferences | None:
        return ShortReferences(self._dtd.maps[map_name]) if map_name in self._dtd.maps else None

    def _in_content(self, map_name: str, in_null_ended: bool, in_section: bool) -> re.Pattern[str]:
        alternatives = self._markup + [_NULL_END_TAG] * in_null_ended + [_SECTION_END] * in_section
        if short := self.short_references(map_name):
            alternatives.append(short.in_line)
        return re.compile("|".join(alternatives))

    def _in_raw(
        self, has_references: bool, can_end: bool, is_section: bool, in_null_ended: bool
    ) -> re.Pattern[str]:
        """For CDATA and RCDATA, be it an element's content or a marked section's."""
        alternatives = [self._reference] * has_references
        if can_end and is_section:
            alternatives.append(_SECTION_END)
        elif can_end:
            alternatives += [self._end_tag] + ["</>(?P<empty_tag>)"] * self._dtd.syntax.empty_tags
            alternatives += [_NULL_END_TAG] * in_null_ended
        return re.compile("|".join(alternatives) or "(?!)")
