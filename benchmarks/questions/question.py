"""One question in DQL and in XQuery, and the forms of question that several corpora share."""

import re
from dataclasses import dataclass

# The full-text index serves a substring too, if it lies within one word and no tag cuts it.
WORDS_WITH_SUBSTRING = "ft:search($db, '.*' || $v || '.*', map { 'wildcards': true() })"
# BaseX's indexes hold strings, but they serve a range of whole numbers once each is written out.
NUMERALS = "($v to $w) ! string()"


@dataclass(frozen=True)
class Question:
    """Each of `values` is asked in turn, as `:v` in DQL and `$v` in XQuery; a pair is `v` and `w`.

    In DQL, `:like` is `v` between percent signs. In XQuery, `$db` is the database's name,
    `local:row` makes a row of several columns, and `local:list` makes a cell of several values.
    """

    name: str
    dql: str
    xquery: str
    values: tuple = (None,)

    @property
    def form(self):
        """How the answers are compared."""
        return "markup" if "MARKUP(" in self.dql else "markdown" if "MARKDOWN(" in self.dql else "text"

    def params(self, value):
        named = _named(value) | {"like": f"%{value}%"}
        return {name: named[name] for name in re.findall(r":(v|w|like)\b", self.dql)}

    def xquery_with(self, value):
        """The value is written into the text, so that the optimizer can choose an index for it."""
        return re.sub(r"\$([vw])\b", lambda found: repr(_named(value)[found[1]]), self.xquery)


def _named(value):
    return dict(zip("vw", value if isinstance(value, tuple) else (value,), strict=False))


def texts(name, dql, path, values=(None,)):
    """A question whose rows are the texts of the nodes at an XQuery path."""
    return Question(name, dql, f"({path}) ! string()", values)


def count(name, dql, path, values=(None,)):
    return Question(name, dql, f"count({path})", values)


def words(name, element, values):
    dql = f"SELECT {element} FROM {element} WHERE {element} CONTAINS :v"
    return texts(name, dql, f"ft:search($db, $v)/ancestor::{element}", values)


def substring(name, element, values):
    dql = f"SELECT {element} FROM {element} WHERE {element} LIKE :like"
    return texts(name, dql, f"{WORDS_WITH_SUBSTRING}/ancestor::{element}[contains(., $v)]", values)


def groups(path, key="string"):
    """XQuery for each text at a path, with its count."""
    return f"for $x in {path} group by $k := {key}($x) return local:row([$k, count($x)])"


def largest_groups(path, limit, key="string"):
    return (
        f"(for $x in {path} group by $k := {key}($x) order by count($x) descending, $k "
        f"return local:row([$k, count($x)]))[position() <= {limit}]"
    )
