import tomllib
from collections import Counter
from importlib.resources import files

import pytest

from sgmlstore import Error
from sgmlstore.text.roles import Role, Spacing, vocabulary_named, vocabulary_of

TABLES = tomllib.loads(files("sgmlstore.text").joinpath("roles.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", TABLES)
def test_a_name_has_one_role_in_a_vocabulary(name):
    names = Counter(each for names in TABLES[name]["roles"].values() for each in names.split())
    assert [each for each, count in names.items() if count > 1 or each != each.lower()] == []
    assert all(vocabulary_named(name).role(each) for each in names)


@pytest.mark.parametrize(
    ("markup", "name"),
    [
        ("<article><front><journal-meta>", "jats"),
        ("<ARTICLE><TITLE>x</TITLE><PARA>", "docbook"),
        ("<article><titlepag>", "linuxdoc"),
        ('<page xmlns="http://projectmallard.org/1.0/">', "mallard"),
        ('<x:document xmlns:x="http://schemas.openxmlformats.org/wordprocessingml/2006/main">', "word"),
        ("<OAI-PMH><record><metadata><ead>", "ead"),
        ('<feed><entry><div xmlns="http://www.w3.org/1999/xhtml">', "common"),
        ('<list xmlns:t="http://www.tei-c.org/ns/1.0"><row>', "common"),
    ],
)
def test_the_first_sign_tells_the_vocabulary(markup, name):
    assert vocabulary_of("xml", markup).name == name


def test_a_vocabulary_overrules_the_common_roles():
    assert vocabulary_named("common").spacing("label") is Spacing.SEPARATES
    assert vocabulary_named("html").spacing("LABEL") is Spacing.JOINS
    assert vocabulary_named("tei").role("tei:p") is Role.PARAGRAPH
    assert vocabulary_named("tei").spacing("persName") is Spacing.CONTEXTUAL


def test_a_user_overrules_the_vocabulary():
    tei = vocabulary_named("tei").overridden({"W": "inline", "hi": "none"})
    assert (tei.spacing("w"), tei.role("hi")) == (Spacing.JOINS, None)
    with pytest.raises(Error, match="no role 'inlin'; the roles are inline"):
        tei.overridden({"w": "inlin"})
