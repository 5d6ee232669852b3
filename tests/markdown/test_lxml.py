import pytest

from sgmlstore import QueryError
from sgmlstore.storage.elements.rendering.xpath import XPath

FEED = """<feed xmlns="urn:a" xmlns:dc="urn:dc">
<entry n="1"><dc:title>A  b</dc:title><year>2004</year></entry></feed>"""


def test_an_element_keeps_its_namespaces_in_lxml(top_of):
    entry = top_of(FEED).children[0].to_lxml()
    assert [each.tag for each in entry.iter()] == ["{urn:a}entry", "{urn:dc}title", "{urn:a}year"]
    assert entry.getparent() is None


def test_html_becomes_well_formed(top_of):
    body = top_of("<p @click=x>a<br>b<script>1<2</script>", "html").children[1].to_lxml()
    assert body.xpath("string()") == "ab1<2"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("count(year[. < 2005])", 1),
        ("dc:title | @n", ["1", "A b"]),
        ("string(/entry/year)", "2004"),
        ("boolean(other:title)", False),
        ("number(dc:title)", None),
        ("year div 8", 250.5),
    ],
)
def test_xpath_names_need_no_namespace_map(top_of, expression, value):
    assert XPath(expression).value(top_of(FEED).children[0].markup) == value


@pytest.mark.parametrize("expression", ["a[", "document('other.xml')", "\0"])
def test_a_wrong_expression_is_refused_before_it_runs(expression):
    with pytest.raises(QueryError, match="not XPath"):
        XPath(expression)
