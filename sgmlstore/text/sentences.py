"""Where sentences end."""

import re

_ABBREVIATIONS = ("[A-Z]", "al|vs|cf|St|Dr|Mr|Ms|Mt|No", r"e\.g|i\.e|Fig|Mrs")
_SENTENCE_END = re.compile(
    r"[.!?\n。！？।؟](?:(?<=\n)|(?<=[。！？।؟])[」』)）]*+[ \n]?|"
    + "".join(rf"(?<!\b(?:{each})\.)" for each in _ABBREVIATIONS)
    + r"""["'”’)\]]{0,3}(?:\[[^\]\n]{1,16}\]){0,4} (?![a-z]))"""
)


def sentence_ends(text: str) -> list[int]:
    """The offset after each sentence and its space. A line end closes a sentence too."""
    return [*map(re.Match.end, _SENTENCE_END.finditer(text))]
