from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.opensp import reader_items
from sgmlstore.errors import ReadError
from sgmlstore.readers.markup import Verbatim
from sgmlstore.readers.sgml.writing import write_sgml
from tests.sgml.reading import documents, write_files, written_out
from tests.sgml.reports import DOCTYPE, DTD, FILES, damaged, report

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
texts = st.text("ab é<>&]*-|;#\n\t\"'", min_size=1, max_size=8)


def exported(found):
    return "".join(piece for events in found for piece in write_sgml(events))


def element(name, content, attributes=()):
    return [(name, list(attributes)), *(event for part in content for event in part), None]


inlines = st.recursive(
    texts.map(lambda text: [text])
    | st.sampled_from(
        [[("mark", []), False], [("br", []), False], [Verbatim("<!-- c -->")], [Verbatim("<?pi>")]]
    ),
    lambda inner: st.builds(element, st.sampled_from(["em", "tt"]), st.lists(inner, max_size=4)),
)


@seeded
@given(st.lists(inlines, max_size=6), texts)
def test_any_tree_of_inline_elements_is_written_so_that_it_reads_back(reports, content, role):
    (frame,) = documents(DOCTYPE + "<title>T<section>h<p>", reports)
    at = frame.index(("p", []))
    events = frame[:at] + element("p", content, ["role", role]) + frame[at + 2 :]
    (again,) = documents(exported([events]), reports, strict=True)
    assert written_out(again) == written_out(events)


def test_a_second_export_equals_the_first(reports):
    for seed in range(200):
        found = documents(report(seed), reports)
        again = documents(exported(found), reports)
        assert written_out(again[0]) == written_out(found[0]), seed
        assert exported(again) == exported(found), seed


def test_lines_are_broken_where_white_space_is_not_data(reports):
    text = exported(documents(DOCTYPE + "<title>a<em>b</em>", reports))
    title = "<title>a<em><!USEMAP #EMPTY>b</em></title>"
    assert text == f"{DOCTYPE}<report>\n<front>\n{title}\n</front>\n</report>\n"


def test_an_export_loads_from_a_stream_without_the_files_that_its_doctype_names(tmp_path):
    write_files(tmp_path, {"names.ent": '<!ENTITY part SYSTEM "part.sgml">', "part.sgml": "text"})
    subset = '<!ELEMENT a O O (#PCDATA)><!ENTITY % names SYSTEM "names.ent">%names;'
    (again,) = documents(exported(documents(f"<!DOCTYPE a [{subset}]>&part;", tmp_path)))
    assert written_out(again) == "<a>text</a>"


def test_a_document_without_a_dtd_is_written_as_it_is():
    events = [Verbatim("HEAD\n"), ("A", ["b", '"\n']), "\nx < y\n", ("E", []), False, None]
    assert exported([events]) == 'HEAD\n<A b="&#34;&#10;">\nx &#60; y\n<E></A>'


def test_an_export_from_the_store_loads_as_the_same_document(sqlite_store, tmp_path):
    text = DOCTYPE + "<title>T&part;<section>h<p>*a*\n\nb -- c<code>\n\n<&\n\n</code><table>~a|b@c</table>"
    write_files(tmp_path, {**FILES, "first.sgml": text})
    sqlite_store.load(tmp_path / "first.sgml")
    write_files(tmp_path, {"second.sgml": "".join(sqlite_store.export(tmp_path / "first.sgml"))})
    assert written_out(documents((tmp_path / "second.sgml").read_text(), tmp_path)[0]) == written_out(
        documents(text, tmp_path)[0]
    )


def shape(found):
    """The items, less the white space around text, which in an invalid document may not be data."""
    items = reader_items(event for events in found for event in events)
    return [
        item for item in (each.strip() if isinstance(each, str) else each for each in items) if item != ""
    ]


def assert_well_formed(events):
    depth = tops = 0
    for event in events:
        if isinstance(event, tuple):
            tops += depth == 0
            depth += 1
        elif isinstance(event, str):
            assert depth and event and "\0" not in event and event.encode()
        elif not isinstance(event, Verbatim):
            depth -= 1
    assert (depth, tops) == (0, 1)


def test_damaged_documents_and_dtds_give_a_document_or_an_error(reports):
    read = 0
    for seed in range(900):
        content = report(seed).removeprefix(DOCTYPE)
        text = [
            DOCTYPE + damaged(content, seed),
            damaged(DOCTYPE, seed) + content,
            damaged(f"<!DOCTYPE report [{DTD}]>", seed) + content,
        ][seed % 3]
        try:
            found = documents(text, reports)
        except ReadError:
            continue
        read += 1
        for events in found:
            assert_well_formed(events)
        assert shape(documents(exported(found), reports)) == shape(found), text
    assert read > 450


@seeded
@given(st.sampled_from(["", "<!DOCTYPE a [", "<!SGML ", DOCTYPE, "<para>"]), st.binary(max_size=60))
def test_any_bytes_give_a_document_or_an_error(reports, start, data):
    with suppress(ReadError):
        for events in documents(start + data.decode("latin-1"), reports):
            assert_well_formed(events)
