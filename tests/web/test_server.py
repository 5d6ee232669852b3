"""The server itself: where it listens, whom it answers, and what it refuses."""

import http.client
import json
import re
import socket
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from click.testing import CliRunner

from sgmlstore.cli.group import sgmlstore
from sgmlstore.web.server import serve
from tests.web.server import Server


@pytest.fixture
def address(server):
    return server.address


def ask(address, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    headers = {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
    if token := urlsplit(address).query.removeprefix("token="):
        headers["Authorization"] = f"token {token}"
    connection.request(method, path, body and json.dumps(body), headers)
    with connection.getresponse() as response:
        try:
            return response.status, response.read().decode()
        finally:
            connection.close()


def test_it_listens_on_loopback_alone(served, monkeypatch):
    listening = []
    monkeypatch.setattr(
        "waitress.server.BaseWSGIServer.run",
        lambda own: (listening.append(own.socket.getsockname()), own.close()),
    )
    serve(served, 0, 1, b"secret", listening.append)
    address, (host, port) = listening
    assert (host, address.partition("?")[0]) == ("127.0.0.1", f"http://127.0.0.1:{port}/")


@pytest.fixture
def static(address):
    """The path under which the page's files are served."""
    return "/" + re.search(r'"(static/\w+)/main.js"', ask(address, "/")[1])[1]


@pytest.mark.parametrize("path", ["/", "{}/main.js", "/api/documents"])
def test_only_its_own_host_names_are_answered(address, static, path):
    path = path.format(static)
    for host in ("localhost:1234", "127.0.0.1"):
        assert ask(address, path, Host=host)[0] == 200
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example:80", "example#@localhost", ""):
        assert ask(address, path, Host=host)[0] == 400, host


def test_other_origins_may_link_to_the_page_and_do_nothing_else(address, served):
    served.learn("soup.html", [{"name": "Tofu"}], name="guarded")
    delete = ("/api/rules", "DELETE", {"name": "guarded"})
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ):
        assert ask(address, *delete, **headers)[0] == 403
        assert ask(address, "/api/documents", **headers)[0] == 403
        assert ask(address, "/", **headers)[0] == 200
    assert ask(address, *delete, Content_Type="text/plain")[0] == 415
    assert served.rules.list() == ["guarded"]
    assert ask(address, *delete, Origin=address.partition("/?")[0])[0] == 200
    assert served.rules.list() == []


@pytest.mark.parametrize("path", ["/../app.py", "/%2e%2e/app.py", "/..%5capp.py"])
def test_only_the_pages_own_files_are_served(address, static, path):
    assert ask(address, static + path)[0] == 404


def test_a_browser_may_keep_the_pages_files_but_neither_the_page_nor_any_data(server, static):
    def caching(path):
        with urlopen(server.address.replace("/?", f"{path}?")) as response:
            return response.headers["Cache-Control"]

    assert "max-age=31536000" in caching(f"{static}/main.js")
    assert {caching(path) for path in ("/", "/api/documents")} == {"no-store"}


def test_a_taken_port_and_a_missing_store_are_explained(served, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        busy = CliRunner().invoke(sgmlstore, ["serve", "--db", served.database.name, "--port", port])
        missing = CliRunner().invoke(sgmlstore, ["serve", "--db", str(tmp_path / "none.db"), "--port", port])
    assert (busy.exit_code, missing.exit_code) == (1, 1)
    assert f"cannot listen on port {port}" in busy.stderr
    assert f"sgmlstore load --db {tmp_path / 'none.db'} PATH" in missing.stderr
    assert not (tmp_path / "none.db").exists()


def test_the_command_passes_on_its_time_limit(served, tmp_path, monkeypatch):
    limits = []
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr("sgmlstore.web.server.serve", lambda store, port, limit, *_: limits.append(limit))
    CliRunner().invoke(sgmlstore, ["serve", "--db", served.database.name, "--timeout", "7"])
    assert limits == [7]


def test_the_api_needs_the_token_or_a_cookie_that_outlives_a_restart(address, server):
    with urlopen(address) as response:
        cookie, *flags = response.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(flags) and any("Max-Age" in flag for flag in flags)
    assert (server.settings / "sgmlstore" / "workbench-secret").stat().st_mode & 0o077 == 0
    with Server(server.database, server.settings) as restarted:
        bare, old_token = restarted.bare_address, urlsplit(address).query
        for path in ("/api/overview", "/api/documents?token=", f"/api/documents?{old_token}", "/api/nothing"):
            assert ask(bare, path)[0] == 401
        assert ask(bare, "/api/documents", Cookie=cookie[:-1])[0] == 401
        assert ask(bare, "/api/documents", Cookie=cookie)[0] == 200
        with urlopen(bare) as response:
            assert "Set-Cookie" not in response.headers


def test_a_bookmark_works_once_the_printed_address_has_been_opened(page):
    page.open("query")
    page.driver.get(page.server.bare_address)
    page.find(".name", "wide")
