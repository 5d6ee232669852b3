"""The server itself: where it listens, whom it answers, and what it refuses."""

import http.client
import json
import socket
from contextlib import suppress
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import pytest
from click.testing import CliRunner

from sgmlstore import Store
from sgmlstore.cli.group import sgmlstore
from sgmlstore.web import server
from tests.cli.slow import SLOW
from tests.web.browser import serving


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
    server.serve(served, 0, 1, b"secret", listening.append)
    address, (host, port) = listening
    assert (host, address.partition("?")[0]) == ("127.0.0.1", f"http://127.0.0.1:{port}/")


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/documents"])
def test_only_its_own_host_names_are_answered(address, path):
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


@pytest.mark.parametrize("path", ["/static/../app.py", "/static/%2e%2e/app.py", "/static/..%5capp.py"])
def test_only_the_pages_own_files_are_served(address, path):
    assert ask(address, path)[0] == 404


def test_the_time_limit_stops_a_query_and_breaks_a_download_off(tmp_path):
    with Store(tmp_path / "slow.db") as store:
        store.load(b"<r>" + b"<a>1</a><b>2</b><c>3</c>" * 2000 + b"</r>", name="slow.xml")
    with serving(tmp_path / "slow.db", "--timeout", "0.5") as address:
        status, text = ask(address, "/api/query/rows", "POST", {"dql": SLOW})
        assert (status, json.loads(text)) == (
            504,
            {"error": "the query was stopped at its time limit of 0.5 s"},
        )
        # The first rows come at once, and then no more.
        dql = "SELECT a FROM r WHERE ID(a) < 9900 OR LENGTH(b || c) = 0"
        with suppress(http.client.IncompleteRead):
            assert ask(address, "/api/query/download?" + urlencode({"dql": dql}))[0] == 504


def test_a_taken_port_and_a_missing_store_are_explained(served, served_file, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        busy = CliRunner().invoke(sgmlstore, ["serve", "--db", str(served_file), "--port", port])
        missing = CliRunner().invoke(sgmlstore, ["serve", "--db", str(tmp_path / "none.db"), "--port", port])
    assert (busy.exit_code, missing.exit_code) == (1, 1)
    assert f"cannot listen on port {port}" in busy.stderr
    assert "none.db" in missing.stderr
    assert not (tmp_path / "none.db").exists()


def test_the_api_needs_the_token_or_a_cookie_that_outlives_a_restart(address, served_file):
    with urlopen(address) as response:
        cookie, *flags = response.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(flags) and any("Max-Age" in flag for flag in flags)
    assert (served_file.parent / "sgmlstore" / "workbench-secret").stat().st_mode & 0o077 == 0
    with serving(served_file) as restarted:
        bare, old_token = restarted.partition("?")[0], urlsplit(address).query
        for path in ("/api/overview", "/api/documents?token=", f"/api/documents?{old_token}", "/api/nothing"):
            assert ask(bare, path)[0] == 401
        assert ask(bare, "/api/documents", Cookie=cookie[:-1])[0] == 401
        assert ask(bare, "/api/documents", Cookie=cookie)[0] == 200
        with urlopen(bare) as response:
            assert "Set-Cookie" not in response.headers
