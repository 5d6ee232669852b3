"""BaseX: a server of our own on loopback, a client for its socket protocol, and its kept results."""

import gzip
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from functools import cached_property
from hashlib import md5

from benchmarks.answers import CELL_SEPARATOR, LIST_SEPARATOR, normalized
from benchmarks.timing import typical

_ROW_SEPARATOR = "␞"
_PROLOG = (
    f"declare option output:item-separator '{_ROW_SEPARATOR}'; declare option output:indent 'no';"
    "declare function local:row($cells) "
    f"{{ string-join(array:for-each($cells, string#1)?*, '{CELL_SEPARATOR}') }};"
    f"declare function local:list($items) {{ string-join($items, '{LIST_SEPARATOR}') }};"
)
_WARMING_CALLS = 2000
# Without white space, mixed content would lose the spaces between words.
_SETTINGS = ["FTINDEX true", "CHOP false", "STRIPNS true", "XINCLUDE false"]


class Client:
    def __init__(self, port, password):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = bytearray()
        realm, nonce = self._string().split(":")
        self._send("admin", _md5(_md5(f"admin:{realm}:{password}") + nonce))
        self._check("the login was refused")

    def execute(self, command):
        self._send(command)
        result, information = self._string(), self._string()
        self._check(f"{information}\n{command}")
        return result

    def _send(self, *strings):
        self.socket.sendall("".join(f"{string}\0" for string in strings).encode())

    def _receive(self):
        received = self.socket.recv(1 << 20)
        if not received:
            raise ConnectionError("BaseX closed the connection")
        self.buffer += received

    def _string(self):
        searched = 0
        while (end := self.buffer.find(0, searched)) < 0:
            searched = len(self.buffer)
            self._receive()
        string = self.buffer[:end].decode()
        del self.buffer[: end + 1]
        return string

    def _check(self, failure):
        if not self.buffer:
            self._receive()
        if self.buffer.pop(0):
            raise RuntimeError(f"BaseX: {failure}")


def _md5(text):
    return md5(text.encode()).hexdigest()


def _environment(home):
    return os.environ | {"JAVA_ARGS": f"-Dorg.basex.path={home}/"}


@contextmanager
def running_basex(home):
    """Yields a client of a server that keeps its settings and databases in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    password = secrets.token_hex()
    command = ["basexserver", "-n127.0.0.1", f"-p{port}", "-z", f"-cALTER PASSWORD admin {password}"]
    with (
        (home / "server.log").open("w") as log,
        subprocess.Popen(command, env=_environment(home), stdout=log, stderr=log) as server,
    ):
        try:
            client = _connected(server, port, password)
            with client.socket:
                yield client
        finally:
            server.terminate()


def _connected(server, port, password):
    for _ in range(300):
        time.sleep(0.1)
        if server.poll() is not None:
            break
        try:
            return Client(port, password)
        except (ConnectionRefusedError, RuntimeError):  # it listens before it sets the password
            continue
    raise RuntimeError("basexserver did not start")


class BaseX:
    """One corpus in BaseX. Times and answers are kept in `home`, and the server starts only for new ones."""

    title = "BaseX"

    def __init__(self, corpus, home, get_client):
        self.corpus, self.home, self.get_client = corpus, home, get_client
        self.data, self.results = home / "data" / corpus.name, home / "results" / corpus.name

    def exists(self):
        return self.data.exists()

    def clear(self):
        """Also gets ready all that a load needs, so that only the load is timed."""
        shutil.rmtree(self.results, ignore_errors=True)
        self.xml = self.corpus.xml()
        client = self.get_client()
        client.execute("CLOSE")
        client.execute(f"DROP DB {self.corpus.name}")
        for setting in [*_SETTINGS, f"CREATEFILTER *{self.corpus.xml_suffix}"]:
            client.execute(f"SET {setting}")

    def load(self):
        self.get_client().execute(f"CREATE DB {self.corpus.name} {self.xml}")

    def size(self):
        return sum(path.stat().st_size for path in self.data.iterdir())

    def ask(self, question, budget):
        """The seconds that a question takes, and its answer for each value."""
        xqueries = [self._xquery(question, value) for value in question.values]
        kept = self.results / f"{_md5(repr(xqueries))}.json.gz"
        if not kept.exists():
            calls = [self._call(self._warm_client, xquery) for xquery in xqueries]
            answers = [normalized(call(), question.form) for call in calls]
            result = {"seconds": typical(calls, budget), "answers": answers}
            self.results.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(gzip.compress(json.dumps(result).encode(), compresslevel=1))
        result = json.loads(gzip.decompress(kept.read_bytes()))
        return result["seconds"], [Counter(answer) for answer in result["answers"]]

    def command(self, question, value):
        """A command line that asks the question, and its environment."""
        command = ["basex", f"-i{self.corpus.name}", f"-q{self._xquery(question, value)}"]
        return command, _environment(self.home)

    @cached_property
    def _warm_client(self):
        """The database is open, and the JVM has had time to compile what the questions run."""
        client = self.get_client()
        client.execute(f"OPEN {self.corpus.name}")
        calls = [self._call(client, self._xquery(each, each.values[0])) for each in self.corpus.questions]
        for call in calls * 2 + calls[:1] * _WARMING_CALLS:
            call()
        return client

    def _xquery(self, question, value):
        return _PROLOG + re.sub(r"\$db\b", repr(self.corpus.name), question.xquery_with(value))

    @staticmethod
    def _call(client, xquery):
        def call():
            result = client.execute(f"XQUERY {xquery}")
            return [row.split(CELL_SEPARATOR) for row in result.split(_ROW_SEPARATOR)] if result else []

        return call
