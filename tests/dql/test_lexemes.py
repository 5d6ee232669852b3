import re

from sgmlstore.dql.syntax.lexemes import NAME
from sgmlstore.dql.syntax.parser import grammar


def test_a_name_is_what_the_grammar_takes_for_one():
    ours, grammars = re.compile(NAME), re.compile(grammar().get_terminal("NAME").pattern.to_regexp())
    characters = map(chr, range(0x3100))
    for text in (form.format(each) for each in characters for form in ("{}", "a{}b", "a-{}", "a:{}")):
        assert bool(ours.fullmatch(text)) == bool(grammars.fullmatch(text)), text
