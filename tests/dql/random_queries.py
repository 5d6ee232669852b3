"""Seeded queries over the whole language.

Paths and constants are drawn from real elements, so that most queries return rows.
"""

import re

from tests.dql.random_documents import ATTRIBUTES, WORDS
from tests.dql.reference import Refused, evaluate
from tests.dql.reference.values import number as number_of

ODD_NEEDLES = ["%", "_", "'", '"', "\\", "C++", "", " ", "*", "a", "印", "e", "nowhere", "- +", "t i", "1"]
REGEXPS = ["^[0-9]+$", "print(ing|ed)", "^[A-Z]", "[a-z] [a-z]", "印.", "in+k?", "^$", "[.,]$", "^.{2,5}$"]
REGEXPS += ["^print", "prints?", "print|ink", "rin.ing$", "print(?!ing)", "(?:ink )?print", "印刷+"]
COMPARISONS = ["=", "=", "=", "!=", "<>", "<", "<=", ">", ">="]
# These stand only as whole columns, and neither sort nor compare.
WHOLE_COLUMNS = ("MARKUP", "RAW_TEXT", "LIST")


def random_query(random, collection):
    """A query's text and its parameters. Most that give no rows, or are refused, are drawn again."""
    while True:
        query = _any_query(random, collection)
        try:
            if evaluate(collection, *query) or random.random() < 0.25:
                return query
        except Refused:
            if random.random() < 0.4:
                return query


def _any_query(random, collection):
    writer = _Writer(random, collection)
    text = random.choices([writer.query, writer.first_guess, writer.union], [66, 30, 4])[0]()
    return text, {name: writer.params[name] for name in re.findall(r":(p[0-9]+)\b", text)}


class _Writer:
    def __init__(self, random, collection):
        self.random, self.collection, self.params = random, collection, {}
        self.pick = random.choice
        self.size = self.pick([0, 1, 1, 2, 2, 3])
        weights = [0.2 + len(node.descendants) ** 0.7 for node in collection.elements]
        self.top = random.choices(collection.elements, weights)[0]
        if self.chance(0.12):
            self.top = self.top.root
        self.origin = self.either_name(self.top) if self.chance(0.05) else self.name(self.top)
        self.alias = "me" if self.chance(0.7 if "|" in self.origin else 0.05) else None
        self.written = []  # earlier paths, each with an element that it finds

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, write, most):
        return [write() for _ in range(self.random.randint(1, max(1, most)))]

    def constant(self, value):
        if self.chance(0.3):
            self.params[f"p{len(self.params)}"] = value
            return f":p{len(self.params) - 1}"
        return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)

    # Queries

    def query(self):
        grouped = self.chance(0.25)
        columns, group_by = self.grouped_columns() if grouped else (self.some(self.column, self.size + 1), "")
        distinct = self.chance(0.08) and not any(column.startswith(WHOLE_COLUMNS) for column in columns)
        text = f"SELECT {'DISTINCT ' * distinct}{', '.join(columns)} FROM {self.from_clause()}"
        if self.chance(0.8):
            text += f" WHERE {self.condition(self.top, self.size)}"
        text += group_by
        if self.chance(0.25):
            text += (
                f" ORDER BY {', '.join(self.some(lambda: self.ordering(columns, grouped or distinct), 2))}"
            )
        if self.chance(0.4 if " ORDER BY " in text else 0.1):
            text += f" LIMIT {self.pick([0, 1, 2, 3, 10])}"
        return text + (f" OFFSET {self.pick([1, 2])}" if self.chance(0.05) else "")

    def first_guess(self):
        """Short paths and one test, as a newcomer writes them. The rows depend on where the names meet."""
        if self.chance(0.4):
            self.top = self.top.root
        nodes = self.top.descendants or [self.top]

        def short_path(node):
            parent = f"{self.name(node.parent)}/" if node is not self.top and self.chance(0.3) else ""
            return parent + self.name(node)

        columns = self.some(lambda: short_path(self.pick(nodes)), 3)
        text = f"SELECT {', '.join(columns)} FROM {self.name(self.top)}"
        if len(columns) > 1 and self.chance(0.6):
            return text
        tested = self.pick(nodes)
        test = self.pick(["=", "=", "=", "=", ">=", "!="])
        return f"{text} WHERE {short_path(tested)} {test} {self.constant(tested.text)}"

    def from_clause(self):
        return f"{self.origin} {self.alias}" if self.alias else self.origin

    def inner_writer(self):
        inner = _Writer(self.random, self.collection)
        inner.params = self.params
        return inner

    def simple_select(self, width):
        columns = ", ".join(self.path(self.top, 0)[0] for _ in range(width))
        where = f" WHERE {self.condition(self.top, 0)}" if self.chance(0.4) else ""
        return f"SELECT {columns} FROM {self.from_clause()}{where}"

    def union(self):
        width = self.pick([1, 1, 2])
        text = self.simple_select(width)
        for _ in range(self.pick([1, 1, 2])):
            text += f" UNION {self.pick(['', 'ALL '])}{self.inner_writer().simple_select(width)}"
        # The evaluator finds a column by what it says, so it could not tell two alike apart.
        text += self.pick(["", "", " ORDER BY 1", " ORDER BY 1 DESC"])
        return text + self.pick(["", "", " LIMIT 3", " LIMIT 5 OFFSET 1"])

    def column(self):
        if self.chance(0.06):
            return "*"
        if self.chance(0.11):
            path, node = self.element_path(self.top, self.size)
            function = self.pick(["MARKUP", "MARKUP", "RAW_TEXT", "TEXT", "TEXT"])
            exception = self.exception(node) if function == "TEXT" or self.chance(0.4) else ""
            return f"{function}({path}{exception})"
        if self.chance(0.1):
            return self.pick(["LIST({})"] * 5 + ["LIST(LOWER({}))"]).format(self.path(self.top, self.size)[0])
        return self.expression() if self.chance(0.2) else self.path(self.top, self.size)[0]

    def exception(self, node):
        names = self.some(lambda: self.name(self.pick(node.descendants or self.collection.elements)), 2)
        return f" EXCEPT {', '.join(names)}"

    def date(self, top):
        """A call of DATE, where the element has something for it to read."""
        names = {node.name for node in top.descendants}
        calls = ["DATE(pub-date)"] * ("pub-date" in names) + ["DATE(year, month, day)"] * ("day" in names)
        return self.pick(calls) if calls else None

    def grouped_columns(self):
        if self.chance(0.35):
            return self.some(self.aggregate, self.size), ""
        keys = self.some(lambda: self.path(self.top, self.size - 1)[0], self.size - 1)
        if self.chance(0.12):
            keys[0] = f"{self.pick(['LOWER', 'LENGTH'])}({keys[0]})"
        # A position keeps a parameter from being written twice.
        group_by = [str(at) if ":p" in key or self.chance(0.2) else key for at, key in enumerate(keys, 1)]
        if self.chance(0.15):
            group_by.insert(0, f"ID({self.path(self.top, 0, attributes=False)[0]})")
        clause = f" GROUP BY {', '.join(group_by)}"
        if self.chance(0.2):
            clause += f" HAVING COUNT({self.pick(['*', self.path(self.top, 0)[0]])}) > {self.pick([0, 1])}"
        return keys + (self.some(self.aggregate, self.size) if self.chance(0.9) else []), clause

    def aggregate(self):
        if self.chance(0.3):
            return "COUNT(*)"
        path = self.path(self.top, self.size - 1)[0]
        forms = ["COUNT({})", "COUNT({})", "COUNT(DISTINCT {})", "SUM({})", "AVG({})", "MIN({})", "MAX({})"]
        forms += ["COUNT(COALESCE({}, ''))", "SUM(CASE WHEN {} IS NULL THEN 1 ELSE 100 END)"]
        return self.pick([*forms, "STRING_AGG({}, '|')", "SUM(LENGTH({}))", "LIST({})"]).format(path)

    def ordering(self, columns, by_position):
        positions = [str(at) for at, column in enumerate(columns, 1) if not column.startswith(WHOLE_COLUMNS)]
        if positions and (by_position or self.chance(0.4)):
            key = self.pick(positions)
        elif by_position:
            key = "LENGTH('no order')"
        else:
            key = self.pick(["{}", "{}", "{}", "LENGTH({})"]).format(self.path(self.top, self.size - 1)[0])
        return key + self.pick(["", "", " ASC", " DESC", " DESC"]) + self.pick([""] * 5 + [" NULLS FIRST"])

    def expression(self):
        if self.chance(0.25) and (date := self.date(self.top)):
            return date
        if self.chance(0.06):
            return f"META('{self.pick(['version', 'lang'])}')"
        if self.chance(0.35):
            function = self.pick(["PATH", "PATH", "NAME", "DOCUMENT", "POSITION", "POSITION"])
            return f"{function}({self.path(self.top, self.size, attributes=False)[0]})"
        forms = [
            *("LOWER({})", "UPPER({})", "LENGTH({})", "SUBSTR({}, 2, 3)", "SUBSTR({}, 3)", "TRIM({})"),
            *("REPLACE({}, 'in', '%')", "COALESCE({}, 'none')", "COALESCE({}, {})", "{} || '-' || {}"),
            *("{} + 1", "{} * {}", "{} / 2", "10 / {}", "LENGTH({}) - 1", "CAST({} AS REAL)"),
            "CASE WHEN {} > 5 THEN 'big' ELSE 'small' END",
            "CASE WHEN {} IS NULL THEN 'no' WHEN {} LIKE '%in%' THEN 'in' END",
        ]
        return re.sub("{}", lambda _: self.path(self.top, self.size - 1)[0], self.pick(forms))

    # Paths

    def name(self, node):
        if ":" in node.name:
            return self.pick([node.name, node.name.partition(":")[2]])
        return node.name.upper() if self.chance(0.03) else node.name

    def either_name(self, node):
        others = [other for other in node.root.descendants if other.name != node.name]
        return f"({self.name(node)} | {self.name(self.pick(others))})" if others else self.name(node)

    def step(self, node, size, wildcard=False):
        if self.chance(0.02):
            return self.name(self.pick(self.collection.elements))
        text = self.either_name(node) if self.chance(0.03) else self.name(node)
        text = "*" if wildcard and self.chance(0.07) else text
        if size > 0 and self.chance(0.2):
            if node.attributes and self.chance(0.6):
                name = self.pick(list(node.attributes))
                text += f"[@{name} = {self.constant(node.attributes[name])}]"
            else:
                text += f"[{self.condition(node, size - 1)}]"
        if size > 0 and self.chance(0.1):
            text += f"[{self.pick([1, 1, 2, 2, 3, -1, -2])}]"
        return text

    def steps(self, line, size):
        """A path down a line of elements, which may leave some out."""
        text, gap = self.step(line[0], size), False
        for node in line[1:]:
            if node is not line[-1] and self.chance(0.5):
                gap = True
                continue
            text += (
                "//" if gap or self.chance(0.12) else "." if text[-1].isalpha() and self.chance(0.05) else "/"
            )
            text, gap = text + self.step(node, size, wildcard=True), False
        return text

    def element_path(self, top, size):
        if top is self.top and self.written and self.chance(0.3):
            return self.related_path(size)
        if self.chance(0.04):
            node = self.pick([top.root, *top.root.descendants])
            if self.chance(0.3):
                return "/" + self.steps([*reversed(node.ancestors), node], size), node
            return "//" + self.step(node, size), node
        if self.chance(0.06) and (found := self.upward_path(top, size)):
            return found
        if self.chance(0.06) and (found := self.reference_path(top, size)):
            return found
        if not top.descendants or self.chance(0.1):
            return self.alias if self.alias and top is self.top else self.step(top, size), top
        node = self.pick(top.descendants if self.chance(0.7) else top.children)
        if size > 0 and node.name != top.name and self.chance(0.05):
            source = self.name(node) + self.pick(["", "", "", "[1]", "[@n]"])
            other = self.pick(top.descendants)
            direction = "NEXT" if other.order > node.order else "PREVIOUS"
            return f"{direction}({source}, {self.step(other, size - 1)})", other
        if node.attributes and self.chance(0.03):
            return f"*[@{self.pick(list(node.attributes))}]", node
        line = [*reversed(node.ancestors_up_to(top)), node]
        return self.steps(line[-self.pick([1, 1, 1, 1, 2, 2, 2, 3, 4]) :], size), node

    def upward_path(self, top, size):
        node = self.pick([top, self.pick(top.descendants or [top])])
        if not node.parent:
            return None
        if self.chance(0.4):
            text = ".." if node is top and self.chance(0.4) else f"{self.name(node)}/.."
            return self.perhaps_to_child(text, node.parent, size)
        outer = self.pick(node.ancestors)
        return self.perhaps_to_child(f"ANCESTOR({self.name(node)}, {self.step(outer, size)})", outer, size)

    def reference_path(self, top, size):
        sources = [node for node in (top, *top.descendants) if "rid" in node.attributes]
        if not sources:
            return None
        source = self.pick(sources)
        ids = {reference.removeprefix("#") for reference in source.attributes["rid"].split()}
        targets = [node for node in (top.root, *top.root.descendants) if ids & set(node.attributes.values())]
        text = "REF(@rid)" if source is top else f"REF({self.name(source)}/@rid)"
        return self.perhaps_to_child(text, self.pick(targets or [source]), size)

    def perhaps_to_child(self, text, node, size):
        if node.children and self.chance(0.4):
            child = self.pick(node.children)
            return f"{text}/{self.step(child, size - 1)}", child
        return text, node

    def related_path(self, size):
        """One that shares a beginning or a name with an earlier path: where the binding rules matter."""
        text, node = self.pick(self.written)
        if self.chance(0.35):
            return text, node
        if node.children and self.chance(0.4):
            child = self.pick(node.children)
            return f"{text}/{self.step(child, size)}", child
        near = self.pick([node, node, self.pick(node.siblings), node.parent or node])
        filters = ["", "", "[1]", "[2]", "[@type = 'act']", "[@type = 'scene']", "[@n]"]
        return self.name(near) + self.pick(filters), near

    def path(self, top, size, attributes=True):
        """A path, and a text that it may find."""
        if attributes and self.chance(0.15 if top.attributes else 0.02):
            text, node, attribute = "", top, True
        else:
            text, node = self.element_path(top, size)
            if top is self.top:
                self.written.append((text, node))
            text, attribute = text + "/", attributes and self.chance(0.35 if node.attributes else 0.03)
        if not attribute:
            return text[:-1], node.text
        name = self.pick(list(node.attributes or ATTRIBUTES))
        return f"{text}@{name}", node.attributes.get(name, "act")

    # Conditions

    def condition(self, top, size):
        if size > 0 and self.chance(0.45):
            terms = [self.condition(top, size - 1) for _ in range(self.pick([2, 2, 2, 3]))]
            return "(" + self.pick([" AND ", " AND ", " OR "]).join(terms) + ")"
        if size > 0 and self.chance(0.15):
            return f"NOT ({self.condition(top, size - 1)})"
        return self.predicate(top, size)

    def predicate(self, top, size):
        path, text = self.path(top, size)
        if self.chance(0.08):
            path, node = self.element_path(top, size)
            path, text = f"TEXT({path}{self.exception(node)})", node.text
        negation = "NOT " * self.chance(0.12)
        other_text = self.pick([node.text for node in top.descendants or [top]])
        match self.random.choices(range(12), [10, 20, 4, 5, 6, 18, 8, 4, 15, 6, 8, 3])[0]:
            case 0:
                bare = [] if path.startswith("TEXT(") else ["", ""]
                return path + self.pick([*bare, " IS NULL", " IS NOT NULL"])
            case 1:
                return f"{path} {self.pick(COMPARISONS)} {self.comparable(text)}"
            case 2:
                bounds = self.pick([(1, 10), (2.5, 100), (-5, 2), sorted([text[:3], other_text[:3] + "z"])])
                return f"{path} {negation}BETWEEN {' AND '.join(map(self.constant, bounds))}"
            case 3:
                return f"{path} {negation}IN ({', '.join(map(self.comparable, [text, other_text, '2']))})"
            case 4:
                return f"({path} {self.match(text)} AND {path} {self.match(self.pick([text, other_text]))})"
            case 5:
                return f"{path} {negation}LIKE {self.like_pattern(text)}"
            case 6:
                return f"{path} {negation}ILIKE {self.like_pattern(self.pick([text, text.swapcase()]))}"
            case 7:
                literal = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", self.needle(text))
                return f"{path} {negation}REGEXP {self.constant(self.pick([literal, self.pick(REGEXPS)]))}"
            case 8:
                return f"{path} {negation}CONTAINS {self.constant(self.phrase(text))}"
            case 9:
                return f"{path} MATCH {self.constant(' '.join(self.some(lambda: self.term(text), 3)))}"
            case 10:
                return self.computed_predicate(path, text, top)
        return f"{path} {negation}IN ({self.inner_writer().simple_select(1)})"

    def match(self, text):
        """One of the tests that look on their own where AND joins several on one path."""
        match self.random.randrange(4):
            case 0:
                return f"= {self.comparable(text)}"
            case 1:
                return f"IN ({self.comparable(text)}, 'x')"
            case 2:
                return f"LIKE {self.like_pattern(text)}"
        return f"CONTAINS {self.constant(self.phrase(text))}"

    def computed_predicate(self, path, text, top):
        match self.random.randrange(8):
            case 0:
                return f"LENGTH({path}) {self.pick(COMPARISONS)} {len(text)}"
            case 1:
                return f"LOWER({path}) = {self.constant(text.lower())}"
            case 2:
                return f"{path} + 1 > 3"
            case 3:
                return f"POSITION({self.path(top, 0, attributes=False)[0]}) {self.pick(['= 1', '> 1'])}"
            case 4 if top is self.top:
                return f"META('version') {self.pick(['= 15', '< 10', 'IS NULL', 'IS NOT NULL'])}"
            case 5 if date := self.date(top):
                return f"{date} {self.pick(['>=', '<', '='])} '2011-08-02'"
        return f"{path} {self.pick(COMPARISONS)} {self.path(top, 0)[0]}"

    def comparable(self, text):
        number = number_of(text)
        if number is not None and self.chance(0.7):
            return self.constant(int(number) if number == int(number) else number)
        return self.constant(text if self.chance(0.85) else self.pick([7, 2.5, self.needle(text)]))

    def needle(self, text):
        if self.chance(0.12):
            return self.pick(ODD_NEEDLES + WORDS[:8])
        start = self.random.randint(0, max(0, len(text) - 2))
        return text[start : start + self.pick([1, 2, 3, 4, 6, 9, 15, 40, 120])]

    def like_pattern(self, text):
        escape = self.pick(["", "", "", "!", "\\"])

        def literal(piece):
            if escape:
                return re.sub(f"[%_{re.escape(escape)}]", lambda found: escape + found[0], piece)
            return piece

        cut = self.pick([1, 3, 7, 90])
        patterns = [
            *[f"%{literal(self.needle(text))}%"] * 6,
            f"{literal(text[:cut])}%",
            f"%{literal(text[-cut:])}",
            literal(text),
            f"%{literal(text[: cut + 1][-4:])}_{literal(text[cut + 2 :][:4])}%",
            f"%{literal(self.needle(text))}%{literal(self.needle(text))}%",
            "_" * min(len(text), 6) + self.pick(["", "%"]),
        ]
        return self.constant(self.pick(patterns)) + (f" ESCAPE '{escape}'" if escape else "")

    def phrase(self, text):
        if self.chance(0.3):
            return self.needle(text) + self.pick(["", "*"])
        pieces = text.split() or WORDS
        start = self.random.randrange(len(pieces))
        chosen = pieces[start : start + self.pick([1, 1, 1, 2, 2, 3, 5])]
        if self.chance(0.2):
            at = self.random.randrange(len(chosen))
            chosen[at] = chosen[at][: self.pick([1, 2, 4])] + "*"
        return self.pick([str, str, str.upper])(" ".join(chosen))

    def term(self, text):
        phrase = self.phrase(text) if self.chance(0.7) else self.pick(WORDS)
        # The evaluator knows no prefixes in MATCH, and no options such as -x.
        phrase = re.sub(r"[*~]|(?<!\S)-", " ", phrase)
        excluding = ["-{}"] if re.match(r"\w{3}", phrase) else []
        return self.pick(["{}", "{}", "{}", '"{}"', "+{}", '+"{}"', *excluding]).format(phrase)
