"""Questions for KANJIDIC2: one large file of records."""

from benchmarks.questions.forms import column, count
from benchmarks.questions.question import (
    HAS_WORDS,
    NUMERALS,
    WORDS_AROUND,
    Question,
    XPath,
    counts,
    first,
    most_common,
)

_CHARACTER = "/kanjidic2/character"
_MEANING = "reading_meaning/rmgroup/meaning"
_READING = "reading_meaning/rmgroup/reading"


def _literals(kind, condition, test, values, indexed=None):
    """The characters that pass a test. `indexed` finds something inside each by an index."""
    return column(
        kind,
        f"SELECT literal FROM character WHERE {condition}",
        f"{_CHARACTER}[{test}]/literal",
        values,
        indexed and f"{indexed}/ancestor::character/literal",
    )


def _words(kind, values):
    indexed = "ft:search($db, $v)/parent::meaning"
    return _literals(kind, "meaning CONTAINS :v", _MEANING + HAS_WORDS, values, indexed)


def _substring(kind, name, values):
    test = f"reading_meaning/rmgroup/{name}[contains(., $v)]"
    indexed = f"{WORDS_AROUND}/parent::{name}[contains(., $v)]"
    return _literals(kind, f"{name} LIKE :like", test, values, indexed)


QUESTIONS = [
    _words("rare word", ("giraffe", "umbrella", "saddle")),
    _words("common word", ("water", "name", "kind")),
    _words("phrase", ("counter for", "type of tree", "old man")),
    _substring("substring", "meaning", ("ounta", "rchi", "ightn")),
    _substring("Japanese substring", "reading", ("さくら", "みず", "ショウ")),
    _literals("equality", "meaning = :v", f"{_MEANING} = $v", ("river", "gold", "horse")),
    _literals(
        "numeric range",
        "freq BETWEEN :v AND :w",
        "misc/freq[. >= $v and . <= $w]",
        ((100, 120), (1000, 1100), (2000, 2050)),
        f"db:text($db, {NUMERALS})/parent::freq",
    ),
    _literals(
        "attribute", "variant/@var_type = :v", "misc/variant/@var_type = $v", ("deroo", "oneill", "s_h")
    ),
    _literals(
        "attribute and text",
        "reading[@r_type = 'pinyin'] = :v",
        f"{_READING}[. = $v][@r_type = 'pinyin']",
        ("ya4", "shui3", "ma3"),
        "db:text($db, $v)/parent::reading[@r_type = 'pinyin']",
    ),
    count("count of a name", "SELECT COUNT(*) FROM reading", "//reading"),
    count(
        "structure alone",
        "SELECT COUNT(*) FROM character WHERE nanori",
        f"{_CHARACTER}[reading_meaning/nanori]",
    ),
    _literals("negation", "grade = :v AND NOT jlpt", "misc/grade = string($v) and not(misc/jlpt)", (4, 8, 9)),
    _literals(
        "several predicates",
        "grade = :v AND stroke_count > :w AND jlpt <= 2",
        "misc[grade = $v and stroke_count > $w and jlpt <= 2]",
        ((3, 12), (5, 14), (6, 10)),
        "db:text($db, string($v))/parent::grade/parent::misc[stroke_count > $w][jlpt <= 2]",
    ),
    Question(
        "several columns",
        "SELECT literal, freq, meaning FROM character WHERE grade = :v",
        f"for $c in {_CHARACTER}[misc/grade = string($v)] let $l := $c/literal, $f := $c/misc/freq "
        f"for $m in $c/{_MEANING} return local:row([$l, $f, $m])",
        XPath(f"{_CHARACTER}[misc/grade = $v]/{_MEANING}", ("../../../literal", "../../../misc/freq", ".")),
        (1, 2, 3),
    ),
    Question(
        "grouping",
        "SELECT stroke_count, COUNT(*) FROM character GROUP BY stroke_count",
        f"for $s in {_CHARACTER}/misc/stroke_count group by $k := string($s) "
        "return local:row([$k, count($s)])",
        XPath(f"{_CHARACTER}/misc/stroke_count", finish=counts),
    ),
    Question(
        "largest groups",
        "SELECT reading, COUNT(*) FROM reading WHERE @r_type = :v GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        "(for $r in //reading[@r_type = $v] group by $k := string($r) order by count($r) descending, $k "
        "return local:row([$k, count($r)]))[position() <= 10]",
        XPath(f"{_CHARACTER}/{_READING}[@r_type = $v]", finish=most_common(10)),
        ("ja_on", "pinyin", "korean_h"),
    ),
    Question(
        "order with LIMIT",
        "SELECT literal, freq FROM character WHERE freq > :v ORDER BY freq LIMIT 10",
        f"(for $f in {_CHARACTER}/misc/freq[. > $v] order by number($f) "
        "return local:row([$f/../../literal, $f]))[position() <= 10]",
        XPath(f"{_CHARACTER}[misc/freq > $v]", ("literal", "misc/freq"), first(10, lambda row: int(row[1]))),
        (0, 500, 1500),
    ),
    Question(
        "large markup",
        "SELECT MARKUP(character) FROM character WHERE jlpt = :v",
        f"{_CHARACTER}[misc/jlpt = string($v)]",
        XPath(f"{_CHARACTER}[misc/jlpt = $v]"),
        (1, 2),
        markup=True,
    ),
]
