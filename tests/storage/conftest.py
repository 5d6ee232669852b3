from contextlib import ExitStack, closing

import pytest
from sqlalchemy import create_engine

from sgmlstore.storage.database import Database
from tests.storage.plain_rows import add


@pytest.fixture
def open_database():
    """Opens Databases, and closes them after the test."""
    with ExitStack() as stack:
        yield lambda *target, **options: stack.enter_context(closing(Database(*target, **options)))


@pytest.fixture
def open_engine():
    with ExitStack() as stack:

        def open_engine(url, **options):
            engine = create_engine(url, **options)
            stack.callback(engine.dispose)
            return engine

        yield open_engine


@pytest.fixture(params=["url", "engine", "connection"])
def any_database(request, db_url, open_engine, open_database):
    """An empty store, reached in each of the three ways."""
    add(open_database(db_url))
    if request.param == "connection":
        with open_engine(db_url).connect() as connection:
            yield open_database(connection)
    elif request.param == "engine":
        yield open_database(open_engine(db_url, pool_size=1, max_overflow=0, pool_timeout=1))
    else:
        yield open_database(db_url)
