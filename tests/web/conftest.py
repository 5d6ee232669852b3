"""One store, one server and one browser for all tests of the workbench."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sgmlstore import Store
from tests.manual import MANUAL
from tests.web.browser import Page, chromium, serving
from tests.web.samples import DEEP, LONG, TERMS, WIDE, hostile_documents, recipes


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


@pytest.fixture(scope="session")
def served_file(tmp_path_factory):
    return tmp_path_factory.mktemp("workbench") / "store.db"


@pytest.fixture(scope="session")
def served(served_file, bystander):
    documents = {"long.xml": LONG, "wide.xml": WIDE, "deep.xml": DEEP, "terms.html": TERMS, **recipes()}
    with Store(served_file) as store:
        store.load(MANUAL, name="handbook")
        for name, text in {**documents, **hostile_documents(bystander.address)}.items():
            store.load(text.encode(), name=name)
        yield store


@pytest.fixture(scope="session")
def roots(served):
    return {document.name: document.root for document in served.documents()}


@pytest.fixture(scope="session")
def address(served, served_file):
    with serving(served_file) as address:
        yield address


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def driver(require_tool, downloads):
    with chromium(require_tool("chromium"), require_tool("chromedriver"), downloads) as driver:
        yield driver


@pytest.fixture
def page(driver, address):
    page = Page(driver, address)
    yield page
    assert page.complaints() == []


@pytest.fixture
def download(page, downloads):
    """Click a download link, and give the file's text."""

    def download(label, name):
        page.click(".downloads a", label)
        file = downloads / name
        page.until(lambda: list(downloads.iterdir()) == [file])
        text = file.read_text("utf-8-sig")
        file.unlink()
        return text

    return download
