"""Fixtures for all tests: real databases, outside programs and the optional corpora."""

import os
import shutil
from glob import glob
from pathlib import Path

import pytest

import sgmlstore
from tests.postgresql_server import fresh_database, fresh_schema, running_server

CITUS_URL = os.environ.get("SGMLSTORE_TEST_CITUS_URL")
BACKENDS = ["sqlite", "postgresql", *(["citus"] if CITUS_URL else [])]


@pytest.fixture(scope="session")
def require_tool():
    """Gives a program's path, or skips the test; with SGMLSTORE_TEST_REQUIRE_TOOLS=1, fails it."""
    # Debian and Red Hat keep PostgreSQL's server programs off the PATH.
    folders = sorted(glob("/usr/lib/postgresql/*/bin") + glob("/usr/pgsql-*/bin"), reverse=True)

    def require(name):
        path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *folders]))
        if path is None:
            stop = pytest.fail if os.environ.get("SGMLSTORE_TEST_REQUIRE_TOOLS") == "1" else pytest.skip
            stop(f"{name} is not installed")
        return path

    return require


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("SGMLSTORE_TEST_SHARED")
    if not folder:
        pytest.skip("set SGMLSTORE_TEST_SHARED to the folder of the corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def postgresql_server(require_tool):
    with running_server(require_tool("initdb")) as url:
        yield url


@pytest.fixture
def postgresql_url(postgresql_server):
    with fresh_database(postgresql_server) as url:
        yield url


@pytest.fixture
def citus_url():
    if not CITUS_URL:
        pytest.skip("set SGMLSTORE_TEST_CITUS_URL to a Citus coordinator")
    with fresh_schema(CITUS_URL) as url:
        yield url


@pytest.fixture
def sqlite_url(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store') / 'store.db'}"


@pytest.fixture(params=BACKENDS)
def db_url(request):
    """A fresh, empty database of each kind. The URL also suits `create_engine`."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="module", params=BACKENDS)
def module_db_url(request, tmp_path_factory):
    """The same, shared by the tests of one file, for those that load once and only read."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('store') / 'store.db'}"
    elif request.param == "citus":
        with fresh_schema(CITUS_URL) as url:
            yield url
    else:
        with fresh_database(request.getfixturevalue("postgresql_server")) as url:
            yield url


@pytest.fixture
def store(db_url):
    with sgmlstore.Store(db_url) as store:
        yield store


@pytest.fixture
def sqlite_store(sqlite_url):
    with sgmlstore.Store(sqlite_url) as store:
        yield store
