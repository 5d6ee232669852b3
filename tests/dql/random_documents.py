"""Small seeded documents with everything that makes queries hard."""

from lxml import etree

NAMESPACE = "urn:example"
TAG = f"{{{NAMESPACE}}}tag"

# What each element usually holds. Now and then it holds something else.
CHILDREN = {
    "book": ["div", "div", "div", "info", "p", "章"],
    "article": ["div", "p", "list", "info", "table"],
    "div": ["div", "div", "p", "p", "list", "price", "table", "info"],
    "章": ["p", "price", "div"],
    "info": ["author", "author", "price", TAG, "pub-date"],
    "list": ["item"],
    "item": ["p", "p", "list", "price"],
    "table": ["tr"],
    "tr": ["td"],
}
INLINE = {
    "p": ["em", "em", "Code", "note", "br", "index", "price"],
    "title": ["em", "Code"],
    "td": ["em", "table", "p"],
    "em": ["em", "Code"],
    "note": ["p", "em"],
}
ATTRIBUTES = {
    "type": ["act", "scene", "act", "Act", "a b", "", "種"],
    "n": ["1", "2", "2", "10", "02", "x", "-1.5"],
    "id": [f"i{number}" for number in range(30)] + ["it's", "50%", "long" * 30],
}
NUMBERS = ["1", "2", "9", "10", "15", "30", "007", "7", "7.0", "-3", "+4", "2.5", ".5", "1e2", "0"]
NEAR_NUMBERS = ["on request", "1,5", "１２", "1 2", "0x10", "NaN", "1e", "-", "5."]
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
        root = etree.Element(self.random.choice(["book", "book", "article", "div"]))
        self.fill(root, 0)
        return etree.tostring(root, encoding="unicode")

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
        if element.tag == "br" or (depth and self.chance(0.04)):
            return
        if element.tag == "index":
            for _ in range(self.random.randint(1, 2)):
                self.add(element, "term", depth)
        elif element.tag in CHILDREN:
            self.fill_with_elements(element, depth)
        elif element.tag in ("price", "pub-date") or (element.tag == "td" and self.chance(0.4)):
            self.fill_with_text(element, self.random.choice(NUMBERS * 3 + NEAR_NUMBERS), depth)
        else:
            self.fill_with_text(element, self.text(), depth)

    def fill_with_elements(self, element, depth):
        element.text = self.text() if self.chance(self.oddness) else self.indent or None
        if element.tag in ("book", "article", "div", "章", "table") and self.chance(0.7):
            self.add(element, "title", depth).tail = self.indent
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
