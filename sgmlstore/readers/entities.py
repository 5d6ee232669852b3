"""The characters that the entity names of ISO 8879 and HTML stand for."""

import unicodedata
from functools import cache

# ISO 8879 names that HTML knows under another name.
_RENAMED = {
    "ang90": "angrt", "cupre": "prcue", "darr2": "ddarr", "dlarr": "swarr", "drarr": "searr",
    "epsis": "epsiv", "gsdot": "gtdot", "jnodot": "jmath", "larr2": "llarr", "ldot": "ltdot",
    "lpargt": "gtlPar", "lrarr2": "lrarr", "lrhar2": "lrhar", "phis": "phiv", "rarr2": "rrarr",
    "rlarr2": "rlarr", "rlhar2": "rlhar", "samalg": "coprod", "sbsol": "ssetmn", "thetas": "theta",
    "uarr2": "uuarr", "vprime": "prime",
}  # fmt: skip

# The Greek sets build their names from these stems: agr is alpha, Aacgr is capital alpha with tonos.
_GREEK_STEMS = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
_GREEK_MARKS = {"gr": "", "acgr": "\u0301", "digr": "\u0308", "diagr": "\u0308\u0301"}


def entity_text(name: str) -> str | None:
    """The text of a standard character entity, or None if the name is not one."""
    return character_entities().get(name)


@cache
def character_entities() -> dict[str, str]:
    """Every standard name, with its text."""
    from html.entities import html5

    table = {name[:-1]: text for name, text in html5.items() if name.endswith(";")}
    table |= {old: table[new] for old, new in _RENAMED.items()}
    # ISOgrk4 repeats the Greek symbols in bold; plain letters keep them searchable.
    table |= {f"b.{name}": text for name, text in table.items() if "\u0391" <= text <= "\u03f5"}
    for offset, stem in enumerate(_GREEK_STEMS.split()):
        small = chr(ord("α") + offset)
        for prefix, letter in ((stem, small), (stem.upper(), small.upper())):
            for suffix, mark in _GREEK_MARKS.items():
                composed = unicodedata.normalize("NFC", letter + mark)
                if len(composed) == 1:
                    table.setdefault(prefix + suffix, composed)
    return table
