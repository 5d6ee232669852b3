"""What is known of DocBook 3.0 to 4.5 without its DTD: just what decides a document's tree and text."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


EMPTY = _names("""
    anchor area audiodata beginpage biblioref co col colspec coref footnoteref graphic imagedata
    inlinegraphic sbr spanspec textdata varargs videodata void xref""")

DIVISIONS = _names("""
    appendix article bibliodiv bibliography book chapter colophon dedication glossary glossdiv index
    indexdiv part partintro preface refentry reference refsect1 refsect2 refsect3 refsection
    refsynopsisdiv sect1 sect2 sect3 sect4 sect5 section set setindex simplesect""")

TITLES = _names("subtitle title titleabbrev")

# The wrappers of metadata, and what stands only in them.
INFOS = frozenset(f"{name}info" for name in DIVISIONS) | _names("""
    artheader blockinfo bookbiblio docinfo objectinfo seriesinfo sidebarinfo""")
METADATA = _names("""
    artpagenums authorgroup bibliocoverage biblioid bibliomisc bibliorelation bibliosource collab
    confgroup contractnum contractsponsor contrib copyright corpname date edition editor invpartnumber
    isbn issn issuenum itermset keywordset legalnotice pagenums printhistory pubdate publisher
    publishername pubsnumber releaseinfo seriesvolnums subjectset volumenum""")

# Blocks that may stand inside a paragraph, and those that end one.
INNER_BLOCKS = _names("""
    address blockquote calloutlist caution cmdsynopsis equation example figure funcsynopsis glosslist
    graphic graphicco important informalequation informalexample informalfigure informaltable
    itemizedlist literallayout mediaobject mediaobjectco note orderedlist programlisting
    programlistingco screen screenco screenshot segmentedlist simplelist synopsis table tip variablelist
    warning""")
SYNOPSES = _names("cmdsynopsis funcsynopsis synopsis")  # these may stand in any running text
OUTER_BLOCKS = _names("""
    abstract authorblurb bridgehead epigraph formalpara highlights msgset para procedure qandaset
    sidebar simpara""")

# Elements with children and no text: white space in them is not data.
_OTHER_CONTAINERS = _names("""
    abstract affiliation answer areaset areaspec audioobject author authorblurb authorgroup biblioentry
    bibliolist biblioset blockquote callout calloutlist caption caution citerefentry classsynopsis
    cmdsynopsis colgroup collab confgroup constructorsynopsis copyright destructorsynopsis editor
    entrytbl epigraph equation example fieldsynopsis figure footnote formalpara funcprototype
    funcsynopsis glossdef glossentry glosslist graphicco group highlights imageobject imageobjectco
    important indexentry indexterm informalequation informalexample informalfigure informaltable
    inlineequation inlinemediaobject itemizedlist itermset keycombo keywordset legalnotice listitem lot
    mediaobject mediaobjectco menuchoice methodparam methodsynopsis msg msgentry msgexplan msginfo
    msgmain msgrel msgset msgsub msgtext note ooclass ooexception oointerface orderedlist othercredit
    personblurb personname printhistory procedure programlistingco publisher qandadiv qandaentry
    qandaset question refmeta refnamediv revdescription revhistory revision row screenco screenshot
    seglistitem segmentedlist shortcut sidebar simplelist simplemsgentry step stepalternatives subject
    subjectset substeps synopfragment table task taskprerequisites taskrelated tasksummary tbody
    textobject tfoot tgroup thead tip toc tocchap toclevel1 toclevel2 toclevel3 toclevel4 toclevel5
    tocpart tr variablelist varlistentry videoobject warning""")
CONTAINERS = DIVISIONS | INFOS | _OTHER_CONTAINERS

_COMPONENTS = "appendix article chapter partintro preface"
_SECTIONS = f"{_COMPONENTS} sect1 sect2 sect3 sect4 sect5 section"

# For sections, list items and other structural elements: the only parents that they may have.
PARENTS = {
    name: _names(parents)
    for names, parents in {
        "book": "set",
        "setindex": "set book",
        "part": "book",
        "chapter preface reference article": "book part",
        "appendix": "book part article",
        "dedication": "book",
        "colophon": "book article",
        "partintro": "part reference",
        "glossary index lot": f"book part {_SECTIONS}",
        "bibliography": f"book part glossary {_SECTIONS}",
        "toc": f"set book part {_SECTIONS}",
        "ackno": "article",
        "sect1": _COMPONENTS,
        "sect2": "sect1",
        "sect3": "sect2",
        "sect4": "sect3",
        "sect5": "sect4",
        "section": f"{_COMPONENTS} section",
        "simplesect": _SECTIONS,
        "refentry": f"part reference {_SECTIONS}",
        "refmeta refnamediv refsynopsisdiv refsect1": "refentry",
        "refsect2": "refsect1 refsynopsisdiv",
        "refsect3": "refsect2",
        "refsection": "refentry refsection",
        "refdescriptor refname refpurpose refclass": "refnamediv",
        "bibliodiv": "bibliography",
        "biblioentry bibliomixed": "bibliography bibliodiv bibliolist",
        "glossdiv": "glossary",
        "glossentry": "glossary glossdiv glosslist",
        "glossdef glosssee": "glossentry",
        "glossseealso": "glossdef",
        "indexdiv": "index setindex",
        "indexentry": "index setindex indexdiv",
        "listitem": "itemizedlist orderedlist varlistentry",
        "varlistentry": "variablelist",
        "term": "varlistentry",
        "member": "simplelist",
        "segtitle seglistitem": "segmentedlist",
        "seg": "seglistitem",
        "callout": "calloutlist",
        "step": "procedure substeps stepalternatives",
        "substeps stepalternatives": "step",
        "qandadiv": "qandaset qandadiv",
        "qandaentry": "qandaset qandadiv answer",
        "question answer": "qandaentry",
        "tgroup": "table informaltable",
        "thead tbody tfoot": "tgroup entrytbl table informaltable",
        "row": "thead tbody tfoot",
        "entry entrytbl": "row",
        "primary secondary tertiary see seealso": "indexterm",
    }.items()
    for name in names.split()
}

# Elements whose end tag can be inferred, by the blocks that they hold.
HOLD_ALL_BLOCKS = (DIVISIONS - _names("book part refentry reference set")) | _names("""
    answer callout entry glossdef listitem question step""")
HOLD_INNER_BLOCKS = _names("para")
HOLD_NO_BLOCKS = _names("""
    primary secondary tertiary see seealso subtitle title titleabbrev attribution book glossentry
    glosssee glossseealso glossterm member part qandaentry refclass refdescriptor refentry reference refname
    refnamediv refpurpose row seg seglistitem segtitle set simpara tbody term tfoot tgroup thead
    varlistentry""")

# Each entry has an attribute, its default, and the elements that have it.
_VERBATIM = "address funcsynopsisinfo literallayout programlisting screen synopsis"
DEFAULTS = {
    ("format", "linespecific"): f"{_VERBATIM} classsynopsisinfo",
    ("moreinfo", "none"): """
        action application command computeroutput database errorcode filename function guibutton guiicon
        guilabel guimenu guimenuitem guisubmenu hardware interface interfacedefinition keycap keycombo
        literal menuchoice mousebutton parameter prompt property shortcut systemitem userinput""",
    ("class", "trade"): "productname trademark",
    ("class", "normal"): "literallayout",
    ("class", "class"): "classsynopsis",
    ("span", "1"): "col colgroup",
    ("colspan", "1"): "td th",
    ("rowspan", "1"): "td th",
    ("choice", "opt"): "arg group",
    ("choice", "req"): "methodparam",
    ("rep", "norepeat"): "arg group methodparam",
    ("sepchar", " "): "cmdsynopsis",
    ("significance", "normal"): "indexterm",
    ("inheritnum", "ignore"): "orderedlist",
    ("continuation", "restarts"): "orderedlist",
    ("performance", "required"): "step stepalternatives substeps",
    ("type", "vert"): "simplelist",
    ("float", "0"): "figure informalfigure",
}

# The values that are often written without their attribute's name.
CHOICES = {
    ("spacing", "compact normal"): "itemizedlist orderedlist",
    ("numeration", "arabic loweralpha lowerroman upperalpha upperroman"): "orderedlist",
    ("choice", "opt plain req"): "arg group",
    ("rep", "norepeat repeat"): "arg group",
}

# Attributes of any element that hold names, so that the spaces around them do not count.
TOKENS = _names("arearefs endterm id linkend linkends otherterm startref zone")

# Before version 4.2 these attributes make their element empty.
CONTENT_REFERENCES = {"glosssee": "otherterm", "glossseealso": "otherterm", "indexterm": "startref"}

# Names that few other vocabularies have, by which a file with no DOCTYPE is known.
TELLING = _names("""
    artheader articleinfo bookinfo computeroutput glossentry indexterm informaltable itemizedlist
    listitem literallayout orderedlist programlisting refentry refnamediv refsect1 replaceable sect1
    sect2 simpara simplelist ulink userinput variablelist varlistentry""")
