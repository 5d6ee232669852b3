from pathlib import Path

import pytest

from sgmlstore import Store


@pytest.fixture(scope="module")
def magazines(module_db_url):
    """The two documents of the listed cases. Tests must not change this store."""
    with Store(module_db_url) as store:
        store.load(sorted((Path(__file__).parent / "cases").glob("*.xml")))
        yield store


@pytest.fixture
def rows(magazines):
    return lambda dql, params=None: [tuple(row) for row in magazines.query(dql, params, elements="text")]
