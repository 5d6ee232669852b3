import pytest

import sgmlstore


@pytest.fixture(scope="module")
def scratch_store():
    with sgmlstore.Store("sqlite://") as store:
        yield store


@pytest.fixture(scope="module")
def top_of(scratch_store):
    """Stores markup as the only document, and gives its top element."""

    def load(markup, syntax="xml"):
        scratch_store.load(markup.encode(), name="document", syntax=syntax, encoding="utf-8")
        [document] = scratch_store.documents()
        return scratch_store.element(document.root)

    return load
