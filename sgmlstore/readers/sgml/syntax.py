"""The parts of an SGML declaration that change how a document is read."""

import re
from dataclasses import dataclass

from sgmlstore.errors import ReadError

_TOKEN = re.compile(r"""--.*?--|("[^"]*"|'[^']*'|[^\s"'<>]+)""", re.DOTALL)
_CHARACTER_REFERENCE = re.compile(r"&#(\d{1,3});?")
# The reference delimiters, each followed by the other forms that can be read.
_DELIMITERS = {
    "AND": "&", "COM": "--", "CRO": "&#", "DSC": "]", "DSO": "[", "DTGC": "]", "DTGO": "[", "ERO": "&",
    "ETAGO": "</", "GRPC": ")", "GRPO": "(", "HCRO": "&#x &#X", "LIT": '"', "LITA": "'", "MDC": ">",
    "MDO": "<!", "MINUS": "-", "MSC": "]]", "NESTC": "/", "NET": "/ > />", "OPT": "?", "OR": "|", "PERO": "%",
    "PIC": "> ?>", "PIO": "<?", "PLUS": "+", "REFC": ";", "REP": "*", "RNI": "#", "SEQ": ",", "STAGO": "<",
    "TAGC": ">", "VI": "=",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class ConcreteSyntax:
    """The defaults are those of a document with no SGML declaration."""

    folds_names: bool = True
    folds_entities: bool = False
    omittag: bool = True
    empty_tags: bool = True  # <> and </>
    xml_empty_tags: bool = False  # <name/> is a whole element
    instruction_close: str = ">"
    concur: bool = False

    def name(self, written: str) -> str:
        return written.lower() if self.folds_names else written

    def entity(self, written: str) -> str:
        return written.lower() if self.folds_entities else written


def unsupported(feature: str) -> ReadError:
    return ReadError(f"the SGML feature {feature} is not supported")


def parse_syntax(declaration: str) -> ConcreteSyntax:
    """Quantities, capacities and character sets are passed over: they only forbid things."""
    tokens = [token if token[0] in "\"'" else token.upper() for token in _TOKEN.findall(declaration) if token]

    def after(*keywords: str) -> list[str]:
        rest = tokens
        for keyword in keywords:
            rest = rest[rest.index(keyword) + 1 :] if keyword in rest else []
        return [*rest, "", ""]

    if after("NAMES")[1] not in ("QUANTITY", "ENTITIES", ""):
        raise unsupported("NAMES (other reserved names)")
    delimiters = _delimiters(after("DELIM", "SGMLREF"))
    return ConcreteSyntax(
        folds_names=after("NAMECASE", "GENERAL")[0] != "NO",
        folds_entities=after("NAMECASE", "ENTITY")[0] == "YES",
        omittag=after("OMITTAG")[0] != "NO",
        empty_tags="NO" not in (after("SHORTTAG")[0], after("SHORTTAG", "ENDTAG", "EMPTY")[0]),
        xml_empty_tags=delimiters.get("NET", "/") != "/",
        instruction_close=delimiters.get("PIC", ">"),
        concur=after("CONCUR")[0] == "YES",
    )


def _delimiters(tokens: list[str]) -> dict[str, str]:
    changed = {}
    for name, literal in zip(tokens[::2], tokens[1::2], strict=False):
        if name not in _DELIMITERS:
            break
        changed[name] = _CHARACTER_REFERENCE.sub(lambda match: chr(int(match[1])), literal[1:-1])
        if changed[name] not in _DELIMITERS[name].split():
            raise unsupported(f"DELIM (here {name} {literal})")
    return changed
