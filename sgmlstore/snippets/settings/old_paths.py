"""The paths of rules that release 0.1.0 saved, as DQL.

Theirs was a small language of its own. A name could have any character but those of the syntax, such as the
dot in `TEI.2`, and a value could stand in double quotes.
"""

import re

from sgmlstore.dql.syntax.lexemes import quoted
from sgmlstore.storage.structure import Structure

_TOKEN = re.compile(r"""(?P<value>'[^']*'|"[^"]*")|(?P<position>\[\s*[0-9]+\s*\])|[^\s/\[\]@='"*]+""")
_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*(?:[-:][A-Za-z_]\w*)*")


def as_dql(path: str, structure: Structure) -> str:
    def translate(token: re.Match[str]) -> str:
        if token["value"]:
            return "'{}'".format(token[0][1:-1].replace("'", "''"))
        if token["position"] or _PLAIN_NAME.fullmatch(token[0]):
            return token[0]
        # Quotes make a name exact, so it must be written as it is stored.
        names = sorted(structure.names_by_folded.get(token[0].casefold(), [token[0]]))
        is_attribute = path.endswith("@", 0, token.start())
        return quoted(names[0]) if is_attribute or len(names) == 1 else f"({' | '.join(map(quoted, names))})"

    return _TOKEN.sub(translate, path)
