"""Query text to a tree, by recursive descent."""

import re

from tests.dql.reference.syntax import (
    ANY,
    Call,
    Constant,
    EitherName,
    Name,
    Ordering,
    Path,
    Query,
    Refused,
    Select,
    Step,
)

_TOKEN = re.compile(
    r"""(?P<division>\s+/\s+) | (?P<blank>\s+ | --[^\n]* | (?<![\w\])*/"])/\*.*?\*/)
    | (?P<string>'(?:[^']|'')*') | (?P<quoted>"(?:[^"]|"")*")
    | (?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)
    | (?P<word>\w+(?:[-:]\w+)*) | (?P<parameter>:\w+|\?)
    | (?P<sign>//|\.\.|\|\||<=|>=|<>|!=|.)""",
    re.VERBOSE | re.DOTALL,
)
_AFTER_A_NAME = {"from", "where", "group", "having", "order", "limit", "offset", "union"}
_AXES = {"/": "child", ".": "child", "//": "descendant"}


def parse(text, params=None):
    parser = _Parser(text, params)
    query = parser.query()
    parser.expect("the end")
    return query


class _Parser:
    def __init__(self, text, params):
        found = [(match.lastgroup, match[0]) for match in _TOKEN.finditer(text) if match.lastgroup != "blank"]
        self.tokens = [("sign", "÷") if kind == "division" else (kind, token) for kind, token in found]
        self.tokens += [("sign", "the end")] * 3
        self.params, self.unnamed = params, iter(params or ())

    def peek(self, ahead=0):
        return self.tokens[ahead][1].lower()

    def take(self, *choices):
        return self.tokens.pop(0)[1].lower() if self.peek() in choices else None

    def expect(self, *choices):
        if self.peek() not in choices:
            raise SyntaxError(f"expected {choices} before {self.tokens[:3]}")
        return self.take(*choices)

    def listed(self, read, separator=","):
        items = [read()]
        while self.take(separator):
            items.append(read())
        return tuple(items)

    def closed(self, inside, bracket=")"):
        self.expect(bracket)
        return inside

    def query(self):
        select, aliases = self.select()
        selects, keeps_duplicates = [select], []
        while self.take("union"):
            keeps_duplicates.append(bool(self.take("all")))
            selects.append(self.select()[0])
        order_by = self.by("order", lambda: self.ordering(self.column_or_expression(select.columns, aliases)))
        limit = self.operand().value if self.take("limit") else None
        offset = self.operand().value if self.take("offset") else 0
        return Query(tuple(selects), tuple(keeps_duplicates), order_by, limit, offset)

    def select(self):
        """A SELECT, and the aliases of its columns."""
        self.expect("select")
        distinct = bool(self.take("distinct"))
        columns, aliases = zip(*self.listed(lambda: (self.expression(), self.alias())), strict=True)
        self.expect("from")
        origin, alias = Step("root" if self.take("/") else "anywhere", self.name_test()), self.alias()
        where = self.expression() if self.take("where") else None
        group_by = self.by("group", lambda: self.column_or_expression(columns, aliases))
        having = self.expression() if self.take("having") else None
        return Select(distinct, columns, origin, alias, where, group_by, having), aliases

    def by(self, keyword, read):
        return self.listed(read) if self.take(keyword) and self.expect("by") else ()

    def alias(self):
        if self.take("as") or (self.tokens[0][0] in ("word", "quoted") and self.peek() not in _AFTER_A_NAME):
            return self.name()
        return None

    def column_or_expression(self, columns, aliases):
        expression = self.expression()
        if isinstance(expression, Constant):
            if expression.value not in range(1, len(columns) + 1):
                raise Refused("no such column")
            return columns[expression.value - 1]
        for column, alias in zip(columns, aliases, strict=True):
            if expression == Path((Step("first", alias),)):
                return column
        return expression

    def ordering(self, expression):
        descending = self.take("asc", "desc") == "desc"
        nulls = self.take("nulls") and self.expect("first", "last")
        return Ordering(expression, descending, nulls == "first")

    def expression(self):
        return self.joined("or", lambda: self.joined("and", self.negation))

    def joined(self, name, read):
        items = []
        for item in self.listed(read, name):
            items += item.arguments if isinstance(item, Call) and item.name == name else [item]
        return Call(name, tuple(items)) if len(items) > 1 else items[0]

    def negation(self):
        return Call("not", (self.negation(),)) if self.take("not") else self.predicate()

    def predicate(self):
        left = self.value()
        if name := self.take("=", "!=", "<>", "<", "<=", ">", ">="):
            return Call(name.replace("<>", "!="), (left, self.value()))
        if self.take("is"):
            return self.closed(Call("is not null" if self.take("not") else "is null", (left,)), "null")
        negated = "not " if self.take("not") else ""
        if self.take("between"):
            return Call(negated + "between", (left, self.closed(self.value(), "and"), self.value()))
        if self.take("in"):
            self.expect("(")
            if self.peek() == "select":
                return self.closed(Call(negated + "in query", (left, self.query())))
            return self.closed(Call(negated + "in", (left, *self.listed(self.value))))
        if name := self.take("like", "ilike", "regexp", "contains", "match"):
            pattern = self.value()
            return Call(negated + name, (left, pattern, *([self.value()] if self.take("escape") else [])))
        return left

    def value(self, levels=(("||",), ("+", "-"), ("*", "÷", "%"))):
        if not levels:
            return self.operand()
        left = self.value(levels[1:])
        while name := self.take(*levels[0]):
            left = Call(name, (left, self.value(levels[1:])))
        return left

    def operand(self):
        kind, token = self.tokens[0]
        if kind in ("string", "number", "parameter") or self.peek() == "null":
            self.tokens.pop(0)
            return Constant(self.constant(kind, token))
        if self.take("-"):
            inner = self.operand()
            return Constant(-inner.value) if isinstance(inner, Constant) else Call("-", (Constant(0), inner))
        if self.peek() == "(" and self.peek(2) != "|" and self.take("("):
            return self.closed(self.expression())
        if self.take("case"):
            return self.case()
        if kind == "word" and self.peek(1) == "(":
            return self.call()
        return self.path()

    def constant(self, kind, token):
        if kind == "string":
            return token[1:-1].replace("''", "'")
        if kind == "number":
            return int(token) if token.isdigit() else float(token)
        if kind == "parameter":
            return next(self.unnamed) if token == "?" else self.params[token[1:]]
        return None

    def case(self):
        subject = None if self.peek() == "when" else self.value()
        arguments = []
        while self.take("when"):
            test = self.closed(self.expression(), "then")
            arguments += [Call("=", (subject, test)) if subject else test, self.value()]
        arguments.append(self.value() if self.take("else") else Constant(None))
        return self.closed(Call("case", tuple(arguments)), "end")

    def call(self):
        name = self.take(self.peek())
        self.expect("(")
        if name in ("next", "previous", "ancestor"):
            source = self.closed(self.operand(), ",")
            return self.rest_of_path([self.closed(self.step(name))], source)
        if name == "ref":
            source = self.closed(self.operand())
            if not isinstance(source, Path) or source.attribute is None:
                raise Refused("REF takes an attribute")
            return self.rest_of_path([Step("ref", ANY, self.filters(), source.attribute)], source)
        if name == "cast":
            value = self.closed(self.value(), "as")
            return self.closed(Call("cast", (value, Constant(self.name().text))))
        if name == "count" and self.peek(1) == ")" and self.take("*"):
            return self.closed(Call("count", ()))
        distinct = bool(self.take("distinct"))
        arguments = self.listed(self.value)
        without = self.listed(self.name_test) if self.take("except") else ()
        return self.closed(Call(name, arguments, distinct, without))

    def path(self):
        if self.take("@"):
            return Path((), self.name())
        if self.take(".."):
            return self.rest_of_path([Step("parent", ANY, self.filters())], Path(()))
        axis = {"/": "root", "//": "anywhere", None: "first"}[self.take("/", "//")]
        path = self.rest_of_path([self.step(axis)], None)
        return Path(()) if path == Path((Step("first", ANY),)) else path

    def rest_of_path(self, steps, source):
        while separator := self.take(*_AXES):
            if self.take("@"):
                return Path(tuple(steps), self.name(), source)
            if self.take(".."):
                steps, source = [Step("parent", ANY, self.filters())], Path(tuple(steps), None, source)
            else:
                steps.append(self.step(_AXES[separator]))
        return Path(tuple(steps), None, source)

    def step(self, axis):
        return Step(axis, self.name_test(), self.filters())

    def name_test(self):
        if self.take("("):
            return self.closed(EitherName(frozenset(self.listed(self.name, "|"))))
        return ANY if self.take("*") else self.name()

    def filters(self):
        filters = []
        while self.take("["):
            inside = self.closed(self.expression(), "]")
            filters.append(inside.value if isinstance(inside, Constant) else inside)
        return tuple(filters)

    def name(self):
        kind, token = self.tokens.pop(0)
        if kind not in ("word", "quoted"):
            raise SyntaxError(f"expected a name, found {token}")
        return Name(token[1:-1].replace('""', '"'), exact=True) if kind == "quoted" else Name(token.lower())
