"""What a newcomer passes to a Store by mistake, or in another form than the manual shows."""

import pickle
from pathlib import Path

import pytest

from sgmlstore import Error, LoadError


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda store: store.load(b"<a/>", name="a", syntax="XML"), "syntax must be 'sgml', 'xml' or 'html'"),
        (lambda store: store.load("<a>text</a>", name="a"), "is no path; give content as bytes"),
        (lambda store: store.load("https://example.org/a.xml"), "nothing is fetched from a network"),
        (lambda store: store.load("absent.xml", name="a"), "No such file or directory: .*absent.xml"),
        (lambda store: store.load(None, name="a"), "bytes or a file object can be loaded, not NoneType"),
        (lambda store: store.query("SELECT * FROM kept", elements="txt"), "elements must be 'element', "),
        (lambda store: store.query("SELECT * FROM kept", timeout="3"), "timeout must be a number of seconds"),
        (lambda store: store.export(None), "expected a name or a path, not NoneType"),
        (lambda store: store.delete(store.documents()[0]), "expected a name or a path, not StoredDocument"),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(sqlite_store, call, message):
    sqlite_store.load(b"<kept/>", name="a")
    with pytest.raises(Error, match=message):
        call(sqlite_store)
    assert [document.root_name for document in sqlite_store.documents()] == ["kept"]


def test_names_may_be_paths_and_come_in_lists(sqlite_store):
    sqlite_store.load(b"<a/>", name=Path("one"))
    sqlite_store.load(b"<b/>", name="two")
    assert sqlite_store.delete(["one", Path("two")]) == ["one", "two"]


def test_an_empty_list_of_documents_means_none_of_them(sqlite_store):
    sqlite_store.load(b"<p>private</p>", name="a")
    assert [chunk.text for chunk in sqlite_store.chunks()] == ["private"]
    assert list(sqlite_store.chunks([])) == []


def test_a_load_error_can_come_back_from_another_process(sqlite_store):
    with pytest.raises(LoadError) as raised:
        sqlite_store.load(b"<a><b></a", name="a.xml")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (str(copy), copy.report.failed[0].file) == (str(raised.value), "a.xml")
