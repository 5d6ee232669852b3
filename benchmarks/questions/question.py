"""One question, as each system is asked it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase, punctuation


@dataclass(frozen=True)
class XPath:
    """XPath 1.0 for the rows, and for the columns of each. It cannot group or sort: `finish` does."""

    rows: str
    columns: tuple[str, ...] = (".",)
    finish: Callable[[list], list] = list
    counted: bool = False


@dataclass(frozen=True)
class Question:
    """Each of `values` is asked in turn, as `:v` in DQL and `$v` elsewhere; a pair is `v` and `w`.

    In DQL, `:like` is `v` between percent signs. In XQuery, `$db` is the database's name and
    `local:row` makes a row of several columns.
    """

    kind: str
    dql: str
    xquery: str
    xpath: XPath
    values: tuple = (None,)
    markup: bool = False

    def params(self, value):
        named = _named(value) | {"like": f"%{value}%"}
        return {name: named[name] for name in re.findall(r":(v|w|like)\b", self.dql)}


def _named(value):
    return dict(zip("vw", value if isinstance(value, tuple) else (value,), strict=False))


def with_literals(text, value):
    """Values written into the text, so that the optimizer can choose an index for them."""
    return re.sub(r"\$([vw])\b", lambda found: repr(_named(value)[found[1]]), text)


_SEPARATORS = punctuation.replace('"', "") + "“”‘’«»„—–…"
_FOLDED = f'translate(., "{ascii_uppercase}{_SEPARATORS}", "{ascii_lowercase}{" " * len(_SEPARATORS)}")'

# The nearest that XPath 1.0 comes to a search for words. The first test spares most of the slow second.
HAS_WORDS = (
    """[contains(., substring(substring-before(concat($v, ' '), ' '), 2))]"""
    f"""[contains(concat(' ', normalize-space(translate({_FOLDED}, '"', ' ')), ' '), concat(' ', $v, ' '))]"""
)


# The full-text index serves a substring too, if it lies within one word and no tag cuts it.
WORDS_AROUND = "ft:search($db, '.*' || $v || '.*', map { 'wildcards': true() })"
# BaseX's indexes hold strings, but they serve a range of whole numbers once it is spelt out.
NUMERALS = "($v to $w) ! string()"


def counts(rows):
    return list(Counter(cell for (cell,) in rows).items())


def most_common(limit):
    return lambda rows: sorted(counts(rows), key=lambda row: (-row[1], row[0]))[:limit]


def first(limit, key=None):
    return lambda rows: sorted(rows, key=key)[:limit]
