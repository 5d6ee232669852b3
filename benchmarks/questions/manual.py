"""Questions for the PostgreSQL manual: one deep DocBook document."""

from benchmarks.questions.forms import column, count, substring, words
from benchmarks.questions.question import NUMERALS, Question, XPath, counts, first, most_common

QUESTIONS = [
    words("rare word", "para", ("starvation", "daylight", "checksums")),
    words("common word", "para", ("because", "however", "usually")),
    words("phrase", "para", ("disk space", "query planner", "race condition")),
    substring("substring", "para", ("raparoun", "eadloc", "ollatio")),
    column(
        "substring with signs",
        "SELECT * FROM programlisting WHERE programlisting LIKE :like",
        "//programlisting[contains(., $v)]",
        ("count(*)", "::text", "$1"),
    ),
    column(
        "equality",
        "SELECT sect1/title FROM sect1 WHERE varname = :v",
        "//sect1[.//varname = $v]/title",
        ("work_mem", "search_path", "wal_level"),
        "db:text($db, $v)/parent::varname[. = $v]/ancestor::sect1/title",
    ),
    column(
        "numeric range",
        "SELECT table/title FROM table WHERE tgroup/@cols BETWEEN :v AND :w",
        "//table[tgroup/@cols[. >= $v and . <= $w]]/title",
        ((5, 6), (6, 12), (1, 2)),
        f"db:attribute($db, {NUMERALS}, 'cols')/parent::tgroup/parent::table/title",
    ),
    column(
        "attribute",
        "SELECT sect1/title FROM sect1 WHERE xref/@linkend = :v",
        "//sect1[.//xref/@linkend = $v]/title",
        ("guc-wal-level", "guc-shared-buffers", "guc-work-mem"),
    ),
    count("count of a name", "SELECT COUNT(*) FROM para", "//para"),
    count("structure alone", "SELECT COUNT(*) FROM sect2 WHERE programlisting", "//sect2[.//programlisting]"),
    column(
        "negation",
        "SELECT refentrytitle FROM refentry WHERE NOT command = :v",
        "//refentry[not(.//command = $v)]/refmeta/refentrytitle",
        ("SELECT", "INSERT", "COMMIT"),
    ),
    column(
        "several predicates",
        "SELECT sect1/title FROM sect1 WHERE command = :v AND type = :w AND note",
        "//sect1[.//command = $v][.//type = $w][.//note]/title",
        (("SELECT", "integer"), ("INSERT", "text"), ("UPDATE", "boolean")),
        "(db:text($db, $v)/parent::command[. = $v]/ancestor::sect1 "
        "intersect db:text($db, $w)/parent::type[. = $w]/ancestor::sect1)[.//note]/title",
    ),
    Question(
        "several columns",
        "SELECT refentrytitle, manvolnum, refpurpose FROM refentry WHERE manvolnum = :v",
        "//refentry[refmeta/manvolnum = $v] "
        "! local:row([refmeta/refentrytitle, refmeta/manvolnum, refnamediv/refpurpose])",
        XPath(
            "//refentry[refmeta/manvolnum = $v]",
            ("refmeta/refentrytitle", "refmeta/manvolnum", "refnamediv/refpurpose"),
        ),
        ("1", "3", "7"),
    ),
    Question(
        "grouping",
        "SELECT acronym, COUNT(*) FROM acronym GROUP BY acronym",
        "for $a in //acronym group by $k := normalize-space($a) return local:row([$k, count($a)])",
        XPath("//acronym", ("normalize-space()",), counts),
    ),
    Question(
        "largest groups",
        "SELECT type, COUNT(*) FROM type GROUP BY type ORDER BY 2 DESC, 1 LIMIT 10",
        "(for $t in //type group by $k := normalize-space($t) order by count($t) descending, $k "
        "return local:row([$k, count($t)]))[position() <= 10]",
        XPath("//type", ("normalize-space()",), most_common(10)),
    ),
    Question(
        "order with LIMIT",
        "SELECT function FROM function WHERE function >= 'a' AND function LIKE :like ORDER BY 1 LIMIT 10",
        "sort((//function[contains(., $v)] ! normalize-space())[. >= 'a'])[position() <= 10]",
        XPath(
            "//function[contains(., $v)]",
            ("normalize-space()",),
            lambda rows: first(10)(row for row in rows if row[0] >= "a"),
        ),
        ("json", "array", "lock"),
    ),
    Question(
        "large markup",
        "SELECT MARKUP(refentry) FROM refentry WHERE manvolnum = :v",
        "//refentry[refmeta/manvolnum = $v]",
        XPath("//refentry[refmeta/manvolnum = $v]"),
        ("1", "7"),
        markup=True,
    ),
]
