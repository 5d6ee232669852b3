"""Documents for the workbench's tests."""

from html import escape

import pytest

on_both = pytest.mark.parametrize("page", ["sqlite", "postgresql"], indirect=True)

SECTIONS = 1500
_FILLER = "Plain words fill this paragraph so that the document needs many pages. " * 6
LONG = (
    "<tome>"
    + "".join(
        f"<section><title>Section {n}</title><para>{_FILLER}<em>marker{n}</em></para></section>"
        for n in range(1, SECTIONS + 1)
    )
    + "</tome>"
)
WIDE = "<wide>" + "".join(f"<n{n}><leaf>value {n}</leaf></n{n}>" for n in range(120)) + "</wide>"
DEEP = "<nest>" * 400 + "bottom" + "</nest>" * 400
STOCK = [("Chase", "2 frames"), ("Quoin", "14 wedges"), ("Roller", "3 sets")]
TERMS = "<!DOCTYPE html><dl>" + "".join(f"<dt>{name}</dt><dd>{count}</dd>" for name, count in STOCK) + "</dl>"

CURRY = [("Beef", "200 g"), ("Onion", "2 pieces"), ("Roux", "1 pack"), ("Rice", "300 g")]
SOUP = [("Tofu", "150 g"), ("Miso", "2 spoons"), ("Leek", "1 stalk")]


def recipes():
    def recipe(title, items, more=""):
        rows = "".join(
            f'<li><a href="/food/{name.lower()}">{name}</a> <i>{amount}</i></li>' for name, amount in items
        )
        return f"<!DOCTYPE html><title>{title}</title><h1>{title}</h1><ul>{rows}{more}</ul><p>Serves two.</p>"

    advertisement = '<li class="ad"><a href="/shop">Saucepan</a> <i>on sale</i></li>'
    return {"curry.html": recipe("Curry", CURRY, advertisement), "soup.html": recipe("Soup", SOUP)}


# Any query over all of its a, b and c is slow.
CROSS = "<r>" + "<a>1</a><b>2</b><c>3</c>" * 2000 + "</r>"
PRODUCT = """<!DOCTYPE html><h1>Proof press</h1><p>By <b>Vandercook</b></p><p>Sold by <u>Hacker</u></p>
    <h2>Features</h2><ul><li>Cast bed</li><li>Hand crank</li><li>Two rollers</li></ul>"""
METADATA = {"curry.html": {"course": "main"}, "soup.html": {"course": "starter"}}


def price_list(site):
    rows = "".join(f"<tr><td class=part>{site} part {n}<td class=price>{n}.50" for n in range(40))
    return f"<!DOCTYPE html><h1>Prices</h1><table>{rows}</table>"


def shared_documents():
    """Those that are stored on each database."""
    sites = {f"/crawl/{site}/shop/prices.html": price_list(site) for site in ("north", "south")}
    return {"cross.xml": CROSS, "product.html": PRODUCT, **recipes(), **sites}


def _paragraphs(count):
    return f"<para>{_FILLER}</para>" * count


_STEPS = "".join(f"<listitem><para>Step {n}</para>{_paragraphs(1)}</listitem>" for n in range(1, 201))
GUIDE = f"""<book><title>Guide</title>
<chapter id="start"><title>Starting</title>
  <para>See <xref linkend="far"/>, or <link linkend="tool">the tool</link
  >.<footnote><para>Or ask.</para></footnote></para>
  <note><para>Mind the step.</para></note>
  <para>A zebra <emphasis>crossing</emphasis> is <quote>safe</quote>.</para>{_paragraphs(250)}</chapter>
<refentry id="tool"><refmeta><refentrytitle>pg_ctl</refentrytitle></refmeta><refsynopsisdiv>
  <cmdsynopsis><command>pg_ctl</command><arg choice="plain"><option>start</option></arg
  ><arg><option>-w</option></arg
  ><arg><option>-t</option> <replaceable>seconds</replaceable></arg
  ><group><arg choice="plain">fast</arg><arg choice="plain">smart</arg> </group></cmdsynopsis>
  <synopsis>DROP <optional>IF EXISTS</optional> name</synopsis></refsynopsisdiv></refentry>
<chapter><title>Lists</title>
  <orderedlist>{_STEPS}</orderedlist>
  <table><title>Sizes</title><tgroup cols="2">
  <thead><row><entry>Size</entry><entry>Remark</entry></row></thead><tbody>
  {"".join(f"<row><entry>size{n}</entry><entry>{_FILLER}</entry></row>" for n in range(200))}
  </tbody></tgroup></table></chapter>
<chapter id="far"><title>Far Away</title>{_paragraphs(40)}<para>Another zebra crossing, and a zebra.</para>
  <sect1><title>The End</title>{_paragraphs(20)}</sect1></chapter></book>"""
PLAY = f"""<TEI xmlns="http://www.tei-c.org/ns/1.0">
  <teiHeader><fileDesc><titleStmt><title>The Press</title></titleStmt>
  </fileDesc><listPerson>{"<person><persName>Somebody</persName></person>" * 300}</listPerson></teiHeader>
  <text><body><div><head>Act One</head><sp><speaker>ADA</speaker><stage>aside</stage>
  <lg><l>One line</l><l>Two lines</l></lg><lg><l>Three lines</l></lg></sp></div></body></text></TEI>"""
SITE = {
    "/site/index.html": """<!DOCTYPE html><h1>Home</h1><a href="docs/use%20it.html#late">Late part</a>
        <a href="gone.html">Gone</a><ol start="5" type="a"><li>fifth<li>sixth</ol>""",
    "/site/docs/use it.html": f"""<!DOCTYPE html><h1>Use</h1>{f"<p>{_FILLER}" * 40}
        <h2><a name="late"></a>Late</h2><a href="/">Top</a>{f"<p>{_FILLER}" * 40}""",
}


def reading_documents():
    shapes = {"long.xml": LONG, "wide.xml": WIDE, "deep.xml": DEEP, "terms.html": TERMS}
    return {**shapes, "guide.xml": GUIDE, "play.xml": PLAY, **SITE}


def bait(other):
    """Text that would run and fetch if it were ever taken for markup."""
    return f'<img src="{other}/text" onerror="window.ran = 1">'


def hostile_documents(other):
    run = f"window.ran = 1; fetch('{other}/script')"
    text = escape(bait(other))
    html = f"""<!DOCTYPE html><title>trap {text}</title>
        <base href="{other}/"><meta http-equiv="refresh" content="0; url={other}/refresh">
        <link rel="stylesheet" href="{other}/sheet"><link rel="prefetch" href="{other}/prefetch">
        <style>@import "{other}/import"; p {{ display: none; background: url({other}/style) }}</style>
        <script src="{other}/source"></script><script>{run}</script>
        <body onload="{run}" background="{other}/background">
        <p class="bar" id="totals" style="background: url({other}/inline)" onclick="{run}">trap {text}</p>
        <img src="{other}/image" srcset="{other}/set 2x" onerror="{run}" alt="{text}">
        <a href="javascript:{run}">follow</a> <a href="{other}/link" ping="{other}/ping">leave</a>
        <iframe src="{other}/frame"></iframe><object data="{other}/object"></object>
        <video poster="{other}/poster" src="{other}/video" autoplay></video>
        <svg onload="{run}"><image href="{other}/drawing"/><script>{run}</script></svg>
        <form action="{other}/form"><input autofocus onfocus="{run}"><button>send</button></form>"""
    xml = f"""<snare xmlns:h="http://www.w3.org/1999/xhtml"><h:script>{run}</h:script>
        <h:img src="{other}/xml"/><constructor __proto__="x">trap {text}</constructor></snare>"""
    return {"hostile.html": html, "hostile.xml": xml, '<b onclick="ran = 1">name': "<note>trap</note>"}
