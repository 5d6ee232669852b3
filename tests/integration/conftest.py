import pytest
from sqlalchemy import create_engine, make_url

from tests.manual import manual_file, manual_url  # noqa: F401


@pytest.fixture(scope="session")
def dialect_url():
    """Turns a database's URL into the dialect's, with these options."""

    def convert(url, **options):
        url = make_url(url)
        driver = "sgmlstore" if url.get_backend_name() == "sqlite" else "sgmlstore+postgresql"
        return url.set(drivername=driver).update_query_dict(options)

    return convert


@pytest.fixture(scope="module")
def engine(manual_url, dialect_url):  # noqa: F811
    """The dialect, on the manual."""
    engine = create_engine(dialect_url(manual_url))
    yield engine
    engine.dispose()


@pytest.fixture
def connection(engine):
    with engine.connect() as connection:
        yield connection


@pytest.fixture
def host(db_url):
    """An application's own engine, on an empty database."""
    engine = create_engine(db_url)
    yield engine
    engine.dispose()
