"""Random documents for report.dtd, written_out in every way that SGML allows. Most of them are valid."""

import random
from pathlib import Path

DTD = Path(__file__).with_name("report.dtd").read_text()
DOCTYPE = '<!DOCTYPE report SYSTEM "report.dtd" [<!ENTITY part SYSTEM "part.sgml">]>\n'
FILES = {"report.dtd": DTD, "part.sgml": "\n  from a <tt>\nfile</tt>\n"}

_TEXT = [
    "word", "a b", "é", " ", "  ", "\t", "\n", "\n", "\n", "\n\n", " \n", "\n ", "x < y", "R & D", "a > b",
    "-", "--", "]", "&eacute;", "&eacute ", "&eacute\n", "&less;", "&#65;", "&#60;", "&#38;", "&#13;",
    "&#RE;", "&nothing;", "&two;", "&state;",
]  # fmt: skip
_MARKUP = [
    "<!-- c -->", "<!>", "<!-- a -- -- b -- >", "<?pi>", "&page;", "<mark>", "<note>\nn\n</note>", "&maybe;",
    "<![ IGNORE [ <p> <![ x [ ]]> ]]>", "<![ %final; [\nin\n]]>", "<![CDATA[\n<p> &less;\n]]>",
    "<![ RCDATA [<p>&eacute;]]>", "<![ %draft; TEMP [x]]>",
]  # fmt: skip
_LEAVES = ["<ref>r</ref>", '<ref to="x">', "<math>a<b &less;</math>", "<math/a<b/", "&stress;", "&part;"]
_ATTRIBUTES = ["", "", " lang=en", " ROLE='a\n\"b\"\t&two; &less;&#9;'", ' keys="  a\n b "', ' role = ""']
_SPACES = ["", "", "\n", "\n", " \n ", "\n<!-- c -->\n", "\n<mark>\n"]


def report(seed):
    pick = random.Random(seed).choice

    def some(make, *counts):
        return "".join(make() for _ in range(pick(counts)))

    def text():
        return some(lambda: pick(_TEXT), 1, 2, 4)

    def inline(depth=0):
        kind = pick(["text"] * 4 + ["markup", "markup", "leaf"] + ["element"] * 2 * (depth < 2))
        if kind != "element":
            return text() if kind == "text" else pick(_MARKUP if kind == "markup" else _LEAVES)
        form = pick(
            ["<em>{}</em>", "<EM>{}</>", "<tt\n>{}</tt\n>", "<tt/{}/", "&on;{}&off;", "<tt<em>{}</em</tt>"]
        )
        return form.format(text() if "/{" in form else some(lambda: inline(depth + 1), 0, 1, 3))

    def run():
        return some(inline, 1, 3, 6)

    def items():
        return (
            "x" + run() + some(lambda: pick(["<item>", "</item><item>", "</><item>", "<>"]) + run(), 0, 1, 2)
        )

    def block():
        return (
            pick(_SPACES)
            + pick(
                [
                    lambda: f"<p{pick(_ATTRIBUTES)}>{run()}{pick(['', '</p>'])}",
                    lambda: f"<p>{pick(['*a-b *', '<br>', '<!USEMAP #EMPTY>*'])}{run()}",
                    lambda: f"<list numbered>{items()}</list>{pick(['', '<list><item>y</list>'])}",
                    lambda: f"<code>{text()}<p>{text()}</code>",
                    lambda: f"<verse>{text()}<p>&stress;{text()}</verse>",
                    lambda: (
                        f"<table>{some(lambda: pick(['|a', '@b', '~', '~', *_TEXT[:12]]), 2, 8)}z</table>"
                    ),
                ]
            )()
        )

    def section():
        start = pick(["<section>", "<section closed level=2>", "<section><head>"])
        return (
            f"{start}{pick(_SPACES)}h{run()}{some(block, 0, 1, 3)}{pick(['', '</section>'])}{pick(_SPACES)}"
        )

    front = pick(["<front><title>{}", "<report>\n<date>1<title>{}</title>\n<author>A", "<title>{}</front>"])
    return DOCTYPE + front.format(run()) + some(section, 0, 1, 2)


_DAMAGE = [
    "<", ">", "</", "/", "&", "&#", ";", "%", '"', "'", "=", "--", "<!", "<![", "]]>", "[", "]", "(", ")",
    "|", "<?", "\0", "\r", "\x1a", "<p>", "</p>", "<item>", "<cell>", "<title>", "</report>", "<report>",
    "<odd>", "</em>", "<>", "</>", "<code>", "<verse>", "<section>", "&odd;", "&#0;", "&#xD800;",
    "&#99999999999;", "%inline;", "<!USEMAP in-table>", "<!DOCTYPE p>", "#PCDATA", "#DEFAULT", "&#RS;",
    "B", " O ", "CDATA", "<!SGML ", "text",
]  # fmt: skip


def damaged(text, seed):
    """The text with a few pieces cut out, moved or added."""
    generator = random.Random(seed)
    for _ in range(generator.choice([1, 1, 2, 5])):
        at, other = (generator.randrange(len(text) + 1) for _ in range(2))
        inserted = generator.choice(["", text[other : other + 12], *generator.choices(_DAMAGE, k=4)])
        text = text[:at] + inserted + text[at + generator.choice([0, 0, 1, 8]) :]
    return text
