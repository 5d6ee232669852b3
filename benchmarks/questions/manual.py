"""Questions for the PostgreSQL manual: one deep DocBook document."""

from benchmarks.questions.question import (
    NUMERALS,
    Question,
    count,
    groups,
    largest_groups,
    substring,
    texts,
    words,
)

QUESTIONS = [
    words("rare word", "para", ("starvation", "daylight", "checksums")),
    words("common word", "para", ("because", "however", "usually")),
    words("phrase", "para", ("disk space", "query planner", "race condition")),
    substring("substring", "para", ("raparoun", "eadloc", "ollatio")),
    texts(
        "substring with signs",
        "SELECT * FROM programlisting WHERE programlisting LIKE :like",
        "//programlisting[contains(., $v)]",
        ("count(*)", "::text", "$1"),
    ),
    texts(
        "equality",
        "SELECT sect1/title FROM sect1 WHERE varname = :v",
        "db:text($db, $v)/parent::varname[. = $v]/ancestor::sect1/title",
        ("work_mem", "search_path", "wal_level"),
    ),
    texts(
        "numeric range",
        "SELECT title FROM table WHERE tgroup/@cols BETWEEN :v AND :w",
        f"db:attribute($db, {NUMERALS}, 'cols')/parent::tgroup/parent::table/title",
        ((5, 6), (6, 12), (1, 2)),
    ),
    texts(
        "attribute",
        "SELECT sect1/title FROM sect1 WHERE xref/@linkend = :v",
        "//sect1[.//xref/@linkend = $v]/title",
        ("guc-wal-level", "guc-shared-buffers", "guc-work-mem"),
    ),
    count("count of a name", "SELECT COUNT(*) FROM para", "//para"),
    count("structure alone", "SELECT COUNT(*) FROM sect2 WHERE programlisting", "//sect2[.//programlisting]"),
    texts(
        "negation",
        "SELECT refentrytitle FROM refentry WHERE NOT command = :v",
        "//refentry[not(.//command = $v)]/refmeta/refentrytitle",
        ("SELECT", "INSERT", "COMMIT"),
    ),
    texts(
        "several predicates",
        "SELECT sect1/title FROM sect1 WHERE command = :v AND type = :w AND note",
        "(db:text($db, $v)/parent::command[. = $v]/ancestor::sect1 "
        "intersect db:text($db, $w)/parent::type[. = $w]/ancestor::sect1)[.//note]/title",
        (("SELECT", "integer"), ("INSERT", "text"), ("UPDATE", "boolean")),
    ),
    Question(
        "several columns",
        "SELECT refentrytitle, manvolnum, refpurpose FROM refentry WHERE manvolnum = :v",
        "//refentry[refmeta/manvolnum = $v] "
        "! local:row([refmeta/refentrytitle, refmeta/manvolnum, refnamediv/refpurpose])",
        ("1", "3", "7"),
    ),
    Question(
        "grouping",
        "SELECT acronym, COUNT(*) FROM acronym GROUP BY acronym",
        groups("//acronym", "normalize-space"),
    ),
    Question(
        "largest groups",
        "SELECT type, COUNT(*) FROM type GROUP BY type ORDER BY 2 DESC, 1 LIMIT 10",
        largest_groups("//type", 10, "normalize-space"),
    ),
    Question(
        "order with LIMIT",
        "SELECT function FROM function WHERE function >= 'a' AND function LIKE :like ORDER BY 1 LIMIT 10",
        "sort((//function[contains(., $v)] ! normalize-space())[. >= 'a'])[position() <= 10]",
        ("json", "array", "lock"),
    ),
    Question(
        "large markup",
        "SELECT MARKUP(refentry) FROM refentry WHERE manvolnum = :v",
        "//refentry[refmeta/manvolnum = $v]",
        ("1", "7"),
    ),
]
