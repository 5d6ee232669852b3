import pytest

from tests.sgml.reading import write_files
from tests.sgml.reports import FILES


@pytest.fixture(autouse=True)
def no_catalogs(monkeypatch):
    """Whatever DTDs the machine has, these tests see none."""
    monkeypatch.setenv("SGML_CATALOG_FILES", "")
    monkeypatch.setenv("XML_CATALOG_FILES", "")


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """A folder with report.dtd and an entity for it."""
    folder = tmp_path_factory.mktemp("reports").resolve()
    write_files(folder, FILES)
    return folder
