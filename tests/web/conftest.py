"""One browser for all tests of the workbench, and one store and server for each database."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sgmlstore import Store
from tests.manual import MANUAL
from tests.postgresql_server import fresh_database
from tests.web import samples
from tests.web.browser import Page, chromium
from tests.web.server import Server


class Bystander(BaseHTTPRequestHandler):
    """Another origin. It serves an empty page, and notes what it is asked for."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b'<link rel="icon" href="data:,">')

    def log_request(self, *outcome):
        self.server.asked.append(self.path)


@pytest.fixture(scope="session")
def bystander():
    with ThreadingHTTPServer(("127.0.0.1", 0), Bystander) as server:
        server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def fill(store, *more):
    store.load(MANUAL, name="handbook")
    for documents in (samples.shared_documents(), *more):
        for name, text in documents.items():
            store.load(text.encode(), name=name, meta=samples.METADATA.get(name))


@pytest.fixture(scope="session")
def served(tmp_path_factory, bystander):
    """The store on SQLite, which has all the samples."""
    with Store(tmp_path_factory.mktemp("workbench") / "store.db") as store:
        fill(store, samples.reading_documents(), samples.hostile_documents(bystander.address))
        yield store


@pytest.fixture(scope="session")
def roots(served):
    return {document.name: document.root for document in served.documents()}


@pytest.fixture(scope="session")
def server(served, tmp_path_factory):
    with Server(served.database.name, tmp_path_factory.mktemp("settings"), "--timeout", "300") as server:
        yield server


@pytest.fixture(scope="session")
def postgresql_workbench(postgresql_server, tmp_path_factory):
    with fresh_database(postgresql_server) as url, Store(url) as store:
        fill(store)
        with Server(url, tmp_path_factory.mktemp("settings"), "--timeout", "300") as server:
            yield store, server


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def driver(require_tool, downloads):
    with chromium(require_tool("chromium"), require_tool("chromedriver"), downloads) as driver:
        yield driver


@pytest.fixture
def page(request, driver):
    """On SQLite; with `samples.on_both`, on PostgreSQL too. `page.store` is the store that it shows."""
    if getattr(request, "param", "sqlite") == "sqlite":
        store, server = map(request.getfixturevalue, ("served", "server"))
    else:
        store, server = request.getfixturevalue("postgresql_workbench")
    page = Page(driver, server)
    page.store, page.roots = store, {document.name: document.root for document in store.documents()}
    yield page
    page.forget()
    assert page.complaints() == []


@pytest.fixture
def download(page, downloads):
    """Press a download button, and give the file's bytes."""

    def download(label, name):
        page.click(".downloads button", label)
        file = downloads / name
        page.until(lambda: list(downloads.iterdir()) == [file])
        content = file.read_bytes()
        file.unlink()
        return content

    return download
