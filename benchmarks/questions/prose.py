"""Questions for DraCor's German plays: TEI prose and verse, with many questions that touch many rows.

BaseX drops namespaces as it loads, so `xml:id` is `id` in the XQuery.
"""

from benchmarks.questions.question import Question, count, groups, largest_groups, substring, texts, words

_SPEECHES_WITH_WORD = "ft:search($db, $v)/ancestor::sp"
_SPEECHES_BY = "db:attribute($db, $v, 'who')/parent::sp"
_CAST = "teiHeader/profileDesc/particDesc"
_CHARACTERS = ("#faust", "#nathan", "#marinelli")
_AS_MARKDOWN = """
declare function local:markdown($node) {
  let $inside := string-join($node/node() ! (if (self::*) then local:markdown(.) else self::text()))
  return switch (name($node))
    case 'speaker' return '**' || normalize-space($inside) || '**&#10;&#10;'
    case 'stage' case 'emph' return '*' || normalize-space($inside) || '*'
    case 'l' return normalize-space($inside) || '  &#10;'
    case 'p' return normalize-space($inside) || '&#10;&#10;'
    default return $inside
};"""

_SELECTIVE = [
    words("rare word", "sp", ("Fernrohr", "Luftballon", "Schachbrett")),
    words("phrase", "l", ("in der Nacht", "auf der Welt", "vom Himmel")),
    substring("substring", "l", ("achtigal", "chmetterl", "ondensch")),
    texts(
        "equality",
        "SELECT sp FROM sp WHERE speaker = :v",
        "db:text($db, $v)/parent::speaker/parent::sp",
        ("FAUST.", "NATHAN.", "WALLENSTEIN."),
    ),
    texts(
        "attribute", "SELECT l FROM sp WHERE @who = :v", f"{_SPEECHES_BY}//l", ("#faust", "#nathan", "#tell")
    ),
    texts(
        "header by the text",
        "SELECT titleStmt/title FROM TEI WHERE stage CONTAINS :v",
        "ft:search($db, $v)[ancestor::stage]/ancestor::TEI/teiHeader/fileDesc/titleStmt/title",
        ("Pistole", "Donner", "Laterne"),
    ),
    Question(
        "page of a hit",
        "SELECT l, PREVIOUS(l, pb)/@n FROM TEI WHERE l CONTAINS :v",
        "ft:search($db, $v)/ancestor::l ! local:row([., preceding::pb[1]/@n])",
        ("Nachtigall", "Schmetterling"),
    ),
]

_BULK = [
    words("common word", "sp", ("Liebe", "Gott")),
    count(
        "count of a very common word",
        "SELECT COUNT(*) FROM sp WHERE sp CONTAINS :v",
        _SPEECHES_WITH_WORD,
        ("nicht",),
    ),
    Question(
        "large markup", "SELECT MARKUP(sp) FROM sp WHERE sp CONTAINS :v", _SPEECHES_WITH_WORD, ("Ehre",)
    ),
    texts("every element of a name", "SELECT head FROM head", "//head"),
    Question(
        "several columns of every record",
        "SELECT @xml:id, @sex, persName FROM person",
        f"for $p in /TEI/{_CAST}//person for $n allowing empty in $p/persName "
        "return local:row([$p/@id, $p/@sex, $n])",
    ),
    count("has a descendant", "SELECT COUNT(*) FROM sp WHERE stage", "//sp[.//stage]"),
    count(
        "lacks a descendant",
        "SELECT COUNT(*) FROM div WHERE @type = 'scene' AND NOT l",
        "//div[@type = 'scene'][not(.//l)]",
    ),
    count("distinct values", "SELECT COUNT(DISTINCT @who) FROM sp", "distinct-values(//sp/@who)"),
    Question("grouping", "SELECT @type, COUNT(*) FROM div WHERE @type GROUP BY 1", groups("//div/@type")),
    Question(
        "largest groups",
        "SELECT speaker, COUNT(*) FROM speaker GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        largest_groups("//speaker", 10, "normalize-space"),
    ),
    Question(
        "largest groups of hits",
        "SELECT @who, COUNT(*) FROM sp WHERE sp CONTAINS :v AND @who GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        largest_groups(f"{_SPEECHES_WITH_WORD}/@who", 10),
        ("Liebe", "Geld"),
    ),
    Question(
        "counts for each document",
        "SELECT @xml:id, COUNT(sp), COUNT(stage) FROM TEI GROUP BY 1",
        "/TEI ! local:row([@id, count(.//sp), count(.//stage)])",
    ),
    Question(
        "groups with HAVING",
        "SELECT COUNT(sp) FROM div WHERE @type = 'scene' GROUP BY ID(div) HAVING COUNT(sp) > 100",
        "(//div[@type = 'scene'] ! count(.//sp))[. > 100]",
    ),
]

_STEPS_AND_FUNCTIONS = [
    Question(
        "TEXT with EXCEPT",
        "SELECT TEXT(sp EXCEPT stage, speaker) FROM sp WHERE @who = :v",
        f"{_SPEECHES_BY} ! string-join(.//text() except .//(stage | speaker)//text())",
        _CHARACTERS,
    ),
    texts(
        "a word outside EXCEPT",
        "SELECT @who FROM sp WHERE TEXT(sp EXCEPT stage, speaker) CONTAINS :v",
        "ft:search($db, $v)[not(ancestor::stage | ancestor::speaker)]/ancestor::sp/@who",
        ("lacht", "weint", "leise"),
    ),
    texts(
        "a phrase over EXCEPT",
        "SELECT @who FROM sp WHERE TEXT(sp EXCEPT stage, speaker) CONTAINS :v",
        "(ft:search($db, tokenize($v)[last()])/ancestor::sp)"
        "[string-join(.//text() except .//(stage | speaker)//text(), ' ') contains text { $v }]/@who",
        ("den Degen", "die Freiheit"),
    ),
    Question(
        "MARKDOWN",
        "SELECT MARKDOWN(sp) FROM sp WHERE @who = :v",
        f"{_AS_MARKDOWN} {_SPEECHES_BY} ! local:markdown(.)",
        _CHARACTERS,
    ),
    Question(
        "MARKUP with EXCEPT",
        "SELECT MARKUP(sp EXCEPT stage) FROM sp WHERE @who = :v",
        f"{_SPEECHES_BY} ! (if (.//stage) then . update {{ delete node .//stage }} else .)",
        _CHARACTERS,
    ),
    texts("RAW_TEXT", "SELECT RAW_TEXT(sp) FROM sp WHERE @who = :v", _SPEECHES_BY, _CHARACTERS),
    Question(
        "LIST",
        "SELECT @xml:id, LIST(TEI/teiHeader/fileDesc/titleStmt/title), LIST(person/@xml:id) FROM TEI",
        "/TEI ! local:row([@id, local:list(teiHeader/fileDesc/titleStmt/title), "
        f"local:list({_CAST}//person/@id)])",
    ),
    texts(
        "REF of hits",
        "SELECT REF(@who)/persName FROM sp WHERE sp CONTAINS :v",
        f"for $s in {_SPEECHES_WITH_WORD} let $ids := tokenize(translate($s/@who, '#', '')) "
        f"return $s/ancestor::TEI/{_CAST}//*[@id = $ids]/persName",
        ("Pistole", "Freiheit"),
    ),
    Question(
        "REF of every speech",
        "SELECT REF(@who)/@sex, COUNT(*) FROM sp WHERE REF(@who)/@sex GROUP BY 1",
        f"for $t in /TEI let $sexes := map:merge($t/{_CAST}//* ! map:entry('#' || @id, data(@sex))) "
        "for $sex in $t//sp/@who ! distinct-values(tokenize(.)) ! $sexes(.) "
        "group by $k := string($sex) return local:row([$k, count($sex)])",
    ),
    texts(
        "ANCESTOR",
        "SELECT ANCESTOR(sp, div[@type = 'act'])/head FROM sp WHERE sp CONTAINS :v",
        f"{_SPEECHES_WITH_WORD} ! ancestor::div[@type = 'act'][1]/head",
        ("Pistole", "Freiheit"),
    ),
    Question(
        "parent",
        "SELECT NAME(stage/..), COUNT(*) FROM stage WHERE stage CONTAINS :v GROUP BY 1",
        groups("ft:search($db, $v)/ancestor::stage ! ..", "name"),
        ("leise", "lacht"),
    ),
    texts(
        "either name",
        "SELECT part FROM (p | l) AS part WHERE part CONTAINS :v",
        "ft:search($db, $v)/(ancestor::p | ancestor::l)",
        ("Pistole", "Freiheit"),
    ),
    Question(
        "POSITION",
        "SELECT POSITION(sp), @who FROM sp WHERE sp CONTAINS :v",
        f"{_SPEECHES_WITH_WORD} ! local:row([count(preceding-sibling::sp) + 1, @who])",
        ("Pistole", "Freiheit"),
    ),
    texts(
        "DATE",
        "SELECT DATE(@when) FROM change WHERE DATE(@when) BETWEEN :v AND :w",
        "db:attribute-range($db, $v, $w, 'when')[parent::change][. castable as xs:date]",
        (("2017-02-01", "2017-11-30"), ("2021-02-01", "2022-11-30")),
    ),
    Question(
        "UNION",
        "SELECT @who FROM sp WHERE sp CONTAINS :v UNION SELECT @who FROM sp WHERE sp CONTAINS :w",
        f"distinct-values(({_SPEECHES_WITH_WORD}, ft:search($db, $w)/ancestor::sp) ! data(@who))",
        (("Degen", "Dolch"), ("Freiheit", "Vaterland")),
    ),
    texts(
        "UNION ALL",
        "SELECT stage FROM stage WHERE stage CONTAINS :v UNION ALL SELECT l FROM l WHERE l CONTAINS :v",
        "let $hits := ft:search($db, $v) return ($hits/ancestor::stage, $hits/ancestor::l)",
        ("Degen", "Dolch"),
    ),
    Question(
        "XPATH",
        "SELECT XPATH(sp, 'count(.//*[not(*)])') FROM sp WHERE @who = :v",
        f"{_SPEECHES_BY} ! count(.//*[not(*)])",
        _CHARACTERS,
    ),
]

QUESTIONS = [*_SELECTIVE, *_BULK, *_STEPS_AND_FUNCTIONS]
