"""Documents for the workbench's tests."""

from html import escape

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
