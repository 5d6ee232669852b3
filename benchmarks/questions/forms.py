"""The forms of question that several corpora are asked, each with its own names and values."""

from benchmarks.questions.question import HAS_WORDS, WORDS_AROUND, Question, XPath


def words(kind, name, values):
    return Question(
        kind,
        f"SELECT {name} FROM {name} WHERE {name} CONTAINS :v",
        f"ft:search($db, $v)/ancestor::{name}/string()",
        XPath(f"//{name}{HAS_WORDS}"),
        values,
    )


def substring(kind, name, values):
    return column(
        kind,
        f"SELECT {name} FROM {name} WHERE {name} LIKE :like",
        f"//{name}[contains(., $v)]",
        values,
        f"{WORDS_AROUND}/ancestor::{name}[contains(., $v)]",
    )


def column(kind, dql, path, values, indexed=None):
    """`indexed` is XQuery's way to the same nodes, where BaseX finds no index for the XPath by itself."""
    return Question(kind, dql, f"{indexed or path}/string()", XPath(path), values)


def count(kind, dql, path, values=(None,)):
    return Question(kind, dql, f"count({path})", XPath(path, counted=True), values)
