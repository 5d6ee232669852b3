"""The sample manual, stored."""

from pathlib import Path

import pytest

from sgmlstore import Store

ROOT = Path(__file__).resolve().parent.parent
MANUAL = ROOT / "examples" / "manual.sgml"
CHAPTERS = ["Setting Up", "Setting Type", "Printing", "Care and Repair"]


@pytest.fixture(scope="module")
def manual_url(module_db_url):
    """A database of each kind that holds the manual as `handbook`. Tests only read it."""
    with Store(module_db_url) as store:
        store.load(MANUAL, name="handbook")
    return module_db_url


@pytest.fixture(scope="session")
def manual_file(tmp_path_factory):
    """The same on SQLite alone, for tests in which the database plays no part."""
    path = tmp_path_factory.mktemp("manual") / "manual.db"
    with Store(path) as store:
        store.load(MANUAL, name="handbook")
    return str(path)
