"""Questions for GNOME's help: many small Mallard pages in many languages."""

from benchmarks.questions.forms import column, count, substring, words
from benchmarks.questions.question import Question, XPath, counts, first, most_common

QUESTIONS = [
    words("rare word", "p", ("colorimeter", "hexadecimal", "gamut")),
    words("common word", "p", ("click", "settings", "window")),
    words("phrase", "p", ("wireless network", "hard disk", "screen reader")),
    substring("substring", "p", ("uspende", "ouchscre", "ingerpr")),
    # BaseX's index takes a run of Japanese for one word and leaves out long words, so it would lose rows.
    column(
        "Japanese substring",
        "SELECT p FROM p WHERE p LIKE :like",
        "//p[contains(., $v)]",
        ("印刷", "パスワード", "画面"),
    ),
    column(
        "equality",
        "SELECT page/title FROM page WHERE key = :v",
        "/page[.//key = $v]/title",
        ("F10", "Esc", "Backspace"),
        "db:text($db, $v)/parent::key/ancestor::page/title",
    ),
    column(
        "numeric range",
        "SELECT @id FROM page WHERE years BETWEEN :v AND :w",
        "/page[.//years[number() >= $v and number() <= $w]]/@id",
        ((2008, 2009), (2017, 2018), (2021, 2022)),
        "db:text-range($db, string($v), $w || '~')/parent::years[number() >= $v and number() <= $w]"
        "/ancestor::page/@id",
    ),
    column(
        "attribute",
        "SELECT page/title FROM page WHERE @id = :v",
        "/page[@id = $v]/title",
        ("bluetooth", "printing-setup", "files-copy"),
    ),
    count("count of a name", "SELECT COUNT(*) FROM gui", "//gui"),
    count("structure alone", "SELECT COUNT(*) FROM section WHERE steps", "//section[.//steps]"),
    count(
        "negation",
        "SELECT COUNT(*) FROM page WHERE @type = 'topic' AND NOT revision/@status = :v",
        "/page[@type = 'topic'][not(.//revision/@status = $v)]",
        ("final", "review", "candidate"),
    ),
    column(
        "several predicates",
        "SELECT @id FROM page WHERE credit/@type = 'editor' AND credit/name = :v AND note/@style = :w",
        "/page[.//credit[name = $v][@type = 'editor']][.//note/@style = $w]/@id",
        (("Michael Hill", "warning"), ("Ekaterina Gerasimova", "tip"), ("David King", "important")),
    ),
    Question(
        "several columns",
        "SELECT @id, page/title, page/info/desc FROM page WHERE page/info/link/@xref = :v",
        "/page[info/link/@xref = $v] ! local:row([@id, title, info/desc])",
        XPath("/page[info/link/@xref = $v]", ("@id", "title", "info/desc")),
        ("bluetooth", "net-wireless", "keyboard"),
    ),
    Question(
        "grouping",
        "SELECT @status, COUNT(*) FROM revision WHERE @status GROUP BY @status",
        "for $s in //revision/@status group by $k := string($s) return local:row([$k, count($s)])",
        XPath("//revision/@status", finish=counts),
    ),
    Question(
        "largest groups",
        "SELECT credit/name, COUNT(*) FROM credit WHERE @type = :v GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
        "(for $n in //credit[@type = $v]/name group by $k := string($n) order by count($n) descending, $k "
        "return local:row([$k, count($n)]))[position() <= 5]",
        XPath("//credit[@type = $v]/name", finish=most_common(5)),
        ("author", "editor"),
    ),
    Question(
        "order with LIMIT",
        "SELECT @date FROM revision WHERE @status = :v ORDER BY @date LIMIT 10",
        "sort(//revision[@status = $v]/@date/string())[position() <= 10]",
        XPath("//revision[@status = $v]/@date", finish=first(10)),
        ("final", "review", "candidate"),
    ),
    Question(
        "large markup",
        "SELECT MARKUP(page) FROM page WHERE @style = :v",
        "/page[@style = $v]",
        XPath("/page[@style = $v]"),
        ("tip", "problem"),
        markup=True,
    ),
]
