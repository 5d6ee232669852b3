"""Small seeded documents with everything that makes queries hard.

Some names have a role in the text rule (`p`, `em`, `note`, `br`), and some have none (`info`, `price`, `章`).
"""

from lxml import etree

NAMESPACE = "urn:example"
TAG = f"{{{NAMESPACE}}}tag"
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
TOP_NAMES = ["book", "book", "book", "article", "article", "div", "feed"]

# What each element usually holds. Now and then it holds something else.
CHILDREN = {
    "book": ["div", "div", "div", "info", "p", "章"],
    "article": ["div", "p", "list", "cite", "cite", "table"],
    "feed": ["post", "post", "post", "author"],
    "post": ["p", "author", "price", "pub-date", "serial"],
    "div": ["div", "div", "p", "p", "list", "price", "table", "info", "entry", "cite"],
    "entry": ["p", "entry", "list"],
    "章": ["p", "price", "div"],
    "info": ["author", "author", "price", TAG, "pub-date", "serial"],
    "list": ["item"],
    "item": ["p", "p", "list", "price"],
    "table": ["tr"],
    "tr": ["td"],
}
# Elements that hold each of these once at most, in this order. They make fields and headers.
RECORDS = {
    "front": ["meta", "price"],
    "meta": ["names", "date", "author", "serial"],
    "names": ["caption"],
    "date": ["year", "month", "day"],
    "cite": ["caption", "year", "author"],
}
# What an element usually opens with.
OPENINGS = {
    "book": [["title"], ["title", "front"], ["front"]],
    "article": [["front"]],
    "feed": [["title", "author"]],
    "div": [["title"]] * 5 + [["title", "title"]],
    "entry": [["term"], ["term", "term"]],
    **{name: [["title"]] for name in ("章", "table", "post")},
}
INLINE = {
    "p": ["em", "em", "Code", "note", "br", "index", "price", "xref", "xref"],
    "title": ["em", "Code"],
    "td": ["em", "table", "p"],
    "em": ["em", "Code"],
    "note": ["p", "em"],
}
ATTRIBUTES = {
    "type": ["act", "scene", "act", "Act", "a b", "", "種"],
    "n": ["1", "2", "2", "10", "02", "x", "-1.5"],
    "id": [f"i{number}" for number in range(8)] + ["it's", "50%", "long" * 30],
}
NUMBERS = ["1", "2", "9", "10", "15", "30", "007", "7", "7.0", "-3", "+4", "2.5", ".5", "1e2", "0"]
NEAR_NUMBERS = ["on request", "1,5", "１２", "1 2", "0x10", "NaN", "1e", "-", "5."]
VALUES = {
    "price": NUMBERS * 3 + NEAR_NUMBERS,
    "serial": [*(str(1234567890123456788 + more) for more in range(4)), "-9007199254740993", "9" * 25, "12"],
    "pub-date": [
        *("2011-08-02", "2011-08-02T23:30:00Z", "1999-12-31", "Tue, 02 Aug 2011 10:00:00 GMT"),
        *("2 August 2011", "March 5, 2004", "01/02/2011", "2011-02-30", "soon"),
    ],
    "year": ["1999", "2004", "2011", "2011", "2004a"],
    "month": ["2", "08", "12", "Aug", "March", "13"],
    "day": ["1", "02", "15", "30"],
}
_VOCABULARY = """
    print printing printed prints Print PRINTING ink Ink paper plate plates run running the a of I x
    éclair ÉCLAIR eclair e\u0301clair Straße strasse İz naïve ｆｕｌｌ full ﬁne fine σοφός ΣΟΦΌΣ
    Печать печать 印刷 活版印刷 印 刷る 組版 かんじ がんじ ｶﾞﾝｼﾞ ガンジ 인쇄 인쇄술 การพิมพ์ छपाई छपई 𠮷 😀
    C++ C# 100% 50 3.14 a_b a-b it's "quoted" back\\slash \\ % _ * (so) [x] a.b & <tag> end. yes, ?
    soft\u00adly
"""
WORDS = _VOCABULARY.split()
BLANKS = [" "] * 12 + ["", "", "\n", "  ", "\n\t", "\u00a0", "\u3000"]


def random_document(random):
    """A document as XML text."""
    return _Writer(random).document()


def random_metadata(random):
    """The metadata that random queries ask for."""
    return random.choice(
        [{}, {"version": "15"}, {"version": "9", "lang": "de"}, {"version": "15", "lang": "en"}]
    )


class _Writer:
    def __init__(self, random):
        self.random = random
        self.budget = random.choice([6, 25, 40, 60])
        self.words = random.sample(WORDS, random.choice([8, 25, len(WORDS)]))
        self.indent = random.choice(["", "", "\n", " "])
        self.oddness = random.choice([0, 0, 0.03, 0.15])

    def chance(self, probability):
        return self.random.random() < probability

    def document(self):
        root = etree.Element(self.random.choice(TOP_NAMES))
        self.fill(root, 0)
        self.add_references(root)
        return etree.tostring(root, encoding="unicode")

    def add_references(self, root):
        """Let `rid` name ids of this document, and now and then one that nothing has."""
        elements = list(root.iter())
        for number, element in enumerate(elements):
            if "id" not in element.attrib and self.chance(0.05):
                element.set(XML_ID, f"x{number}")
        ids = [found for element in elements if (found := element.get("id") or element.get(XML_ID))]
        for element in elements:
            if self.chance(0.9 if element.tag == "xref" else 0.08):
                targets = self.random.choices([*ids, "nowhere"], k=self.random.choice([1, 1, 2, 3]))
                element.set("rid", " ".join(self.random.choice(["", "#"]) + each for each in targets))

    def text(self):
        length = self.random.choices([1, 2, 4, 9, 14, 30, 230], [28, 22, 22, 8, 9, 10, 2])[0]
        text = "".join(self.random.choice(self.words) + self.random.choice(BLANKS) for _ in range(length))
        if self.chance(0.01):
            text += "long" * 30
        return text.rstrip() if self.chance(0.7) else self.random.choice(BLANKS) + text

    def add(self, parent, name, depth):
        if self.chance(self.oddness):
            name = self.random.choice([*CHILDREN, *INLINE, "price", "author"])
        self.budget -= 1
        child = etree.SubElement(parent, name, nsmap={"x": NAMESPACE} if name == TAG else None)
        self.fill(child, depth + 1)
        return child

    def fill(self, element, depth):
        for name, values in ATTRIBUTES.items():
            if self.chance(0.6 if element.tag in ("div", "price") else 0.15):
                element.set(name, self.random.choice(values))
        if element.tag in ("br", "xref") or (depth and self.chance(0.04)):
            return
        if element.tag == "index":
            for _ in range(self.random.randint(1, 2)):
                self.add(element, "term", depth)
        elif element.tag in RECORDS:
            for name in RECORDS[element.tag]:
                if self.chance(0.85) and depth < 7:
                    self.add(element, name, depth).tail = self.indent
                    self.budget += 1
        elif element.tag in CHILDREN:
            self.fill_with_elements(element, depth)
        elif element.tag in VALUES or (element.tag == "td" and self.chance(0.4)):
            self.fill_with_text(element, self.random.choice(VALUES.get(element.tag, VALUES["price"])), depth)
        else:
            self.fill_with_text(element, self.text(), depth)

    def fill_with_elements(self, element, depth):
        element.text = self.text() if self.chance(self.oddness) else self.indent or None
        if element.tag in OPENINGS and self.chance(0.8):
            for name in self.random.choice(OPENINGS[element.tag]):
                self.add(element, name, depth).tail = self.indent
        for _ in range(self.random.randint(1, 3) + (2 if depth == 0 else 0)):
            if (self.budget > 0 and depth < 7) or element.tag == "tr":
                self.add(element, self.random.choice(CHILDREN[element.tag]), depth).tail = self.indent

    def fill_with_text(self, element, text, depth):
        """Cut the text anywhere, so that tags split words and numbers."""
        names = INLINE.get(element.tag, ["em"])
        mixed = self.budget > 0 and depth < 8 and self.chance(0.45 if element.tag in INLINE else 0.07)
        cuts = sorted(self.random.randint(0, len(text)) for _ in range(2 * self.random.randint(1, 2) * mixed))
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        element.text = pieces[0] or None
        for inner, tail in zip(pieces[1::2], pieces[2::2], strict=True):
            child = self.add(element, self.random.choice(names), depth)
            if child.tag in ("em", "Code") and len(child) == 0:
                child.text = inner or None
            child.tail = tail
