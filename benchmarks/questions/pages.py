"""Questions for GNOME's help: many small Mallard pages in many languages."""

from benchmarks.questions.question import Question, count, groups, largest_groups, substring, texts, words

QUESTIONS = [
    words("rare word", "p", ("colorimeter", "hexadecimal", "gamut")),
    words("common word", "p", ("click", "settings", "window")),
    words("phrase", "p", ("wireless network", "hard disk", "screen reader")),
    substring("substring", "p", ("uspende", "ouchscre", "ingerpr")),
    # BaseX's index takes a run of Japanese for one word and leaves out long words, so it would lose rows.
    texts(
        "Japanese substring",
        "SELECT p FROM p WHERE p LIKE :like",
        "//p[contains(., $v)]",
        ("印刷", "パスワード", "画面"),
    ),
    texts(
        "equality",
        "SELECT page/title FROM page WHERE key = :v",
        "db:text($db, $v)/parent::key/ancestor::page/title",
        ("F10", "Esc", "Backspace"),
    ),
    texts(
        "numeric range",
        "SELECT @id FROM page WHERE years BETWEEN :v AND :w",
        "db:text-range($db, string($v), $w || '~')/parent::years[number() >= $v and number() <= $w]"
        "/ancestor::page/@id",
        ((2008, 2009), (2017, 2018), (2021, 2022)),
    ),
    texts(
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
    texts(
        "several predicates",
        "SELECT @id FROM page WHERE credit/@type = 'editor' AND credit/name = :v AND note/@style = :w",
        "/page[.//credit[name = $v][@type = 'editor']][.//note/@style = $w]/@id",
        (("Michael Hill", "warning"), ("Ekaterina Gerasimova", "tip"), ("David King", "important")),
    ),
    Question(
        "several columns",
        "SELECT @id, page/title, page/info/desc FROM page WHERE page/info/link/@xref = :v",
        "/page[info/link/@xref = $v] ! local:row([@id, title, info/desc])",
        ("bluetooth", "net-wireless", "keyboard"),
    ),
    Question(
        "grouping",
        "SELECT @status, COUNT(*) FROM revision WHERE @status GROUP BY @status",
        groups("//revision/@status"),
    ),
    Question(
        "largest groups",
        "SELECT credit/name, COUNT(*) FROM credit WHERE @type = :v GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
        largest_groups("//credit[@type = $v]/name", 5),
        ("author", "editor"),
    ),
    Question(
        "order with LIMIT",
        "SELECT @date FROM revision WHERE @status = :v ORDER BY @date LIMIT 10",
        "sort(//revision[@status = $v]/@date/string())[position() <= 10]",
        ("final", "review", "candidate"),
    ),
    Question(
        "large markup",
        "SELECT MARKUP(page) FROM page WHERE @style = :v",
        "/page[@style = $v]",
        ("tip", "problem"),
    ),
]
