"""A query that would run for hours."""

import pytest

from sgmlstore import Store

# A cross product of which no row passes.
SLOW = "SELECT COUNT(*) FROM r WHERE LENGTH(a || b || c) = 0"


@pytest.fixture
def slow_url(db_url):
    with Store(db_url) as store:
        store.load(b"<r>" + b"<a>1</a><b>2</b><c>3</c>" * 2000 + b"</r>", name="slow.xml")
    return db_url
