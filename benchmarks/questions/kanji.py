"""Questions for KANJIDIC2: one large file of records."""

from benchmarks.questions.question import (
    NUMERALS,
    WORDS_WITH_SUBSTRING,
    Question,
    count,
    groups,
    largest_groups,
    texts,
)

_CHARACTER = "/kanjidic2/character"
_MEANING = "reading_meaning/rmgroup/meaning"


def _tested(name, condition, test, values):
    """The characters that pass a test for which BaseX finds an index by itself."""
    dql = f"SELECT literal FROM character WHERE {condition}"
    return texts(name, dql, f"{_CHARACTER}[{test}]/literal", values)


def _indexed(name, condition, inner_nodes, values):
    """The characters around the nodes that the XQuery takes from an index."""
    dql = f"SELECT literal FROM character WHERE {condition}"
    return texts(name, dql, f"{inner_nodes}/ancestor::character/literal", values)


def _words(name, values):
    return _indexed(name, "meaning CONTAINS :v", "ft:search($db, $v)/parent::meaning", values)


def _substring(name, element, values):
    nodes = f"{WORDS_WITH_SUBSTRING}/parent::{element}[contains(., $v)]"
    return _indexed(name, f"{element} LIKE :like", nodes, values)


QUESTIONS = [
    _words("rare word", ("giraffe", "umbrella", "saddle")),
    _words("common word", ("water", "name", "kind")),
    _words("phrase", ("counter for", "type of tree", "old man")),
    _substring("substring", "meaning", ("ounta", "rchi", "ightn")),
    _substring("Japanese substring", "reading", ("さくら", "みず", "ショウ")),
    _tested("equality", "meaning = :v", f"{_MEANING} = $v", ("river", "gold", "horse")),
    _indexed(
        "numeric range",
        "freq BETWEEN :v AND :w",
        f"db:text($db, {NUMERALS})/parent::freq",
        ((100, 120), (1000, 1100), (2000, 2050)),
    ),
    _tested("attribute", "variant/@var_type = :v", "misc/variant/@var_type = $v", ("deroo", "oneill", "s_h")),
    _indexed(
        "attribute and text",
        "reading[@r_type = 'pinyin'] = :v",
        "db:text($db, $v)/parent::reading[@r_type = 'pinyin']",
        ("ya4", "shui3", "ma3"),
    ),
    count("count of a name", "SELECT COUNT(*) FROM reading", "//reading"),
    count(
        "structure alone",
        "SELECT COUNT(*) FROM character WHERE nanori",
        f"{_CHARACTER}[reading_meaning/nanori]",
    ),
    _tested("negation", "grade = :v AND NOT jlpt", "misc/grade = string($v) and not(misc/jlpt)", (4, 8, 9)),
    _indexed(
        "several predicates",
        "grade = :v AND stroke_count > :w AND jlpt <= 2",
        "db:text($db, string($v))/parent::grade/parent::misc[stroke_count > $w][jlpt <= 2]",
        ((3, 12), (5, 14), (6, 10)),
    ),
    Question(
        "several columns",
        "SELECT literal, freq, meaning FROM character WHERE grade = :v",
        f"for $c in {_CHARACTER}[misc/grade = string($v)] let $l := $c/literal, $f := $c/misc/freq "
        f"for $m in $c/{_MEANING} return local:row([$l, $f, $m])",
        (1, 2, 3),
    ),
    Question(
        "grouping",
        "SELECT stroke_count, COUNT(*) FROM character GROUP BY stroke_count",
        groups(f"{_CHARACTER}/misc/stroke_count"),
    ),
    Question(
        "largest groups",
        "SELECT reading, COUNT(*) FROM reading WHERE @r_type = :v GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        largest_groups("//reading[@r_type = $v]", 10),
        ("ja_on", "pinyin", "korean_h"),
    ),
    Question(
        "order with LIMIT",
        "SELECT literal, freq FROM character WHERE freq > :v ORDER BY freq LIMIT 10",
        f"(for $f in {_CHARACTER}/misc/freq[. > $v] order by number($f) "
        "return local:row([$f/../../literal, $f]))[position() <= 10]",
        (0, 500, 1500),
    ),
    Question(
        "large markup",
        "SELECT MARKUP(character) FROM character WHERE jlpt = :v",
        f"{_CHARACTER}[misc/jlpt = string($v)]",
        (1, 2),
    ),
]
