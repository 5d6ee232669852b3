"""A BaseX server of our own on loopback, and a client for its socket protocol."""

import os
import re
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager
from hashlib import md5

from benchmarks.questions.question import with_literals

_ROW_END, _CELL_END = "␞", "␟"
_PROLOG = (
    f"declare option output:item-separator '{_ROW_END}'; declare option output:indent 'no';"
    "declare function local:row($cells) "
    f"{{ string-join(array:for-each($cells, string#1)?*, '{_CELL_END}') }};"
)
_WARMING_CALLS = 2000
# Without white space, mixed content would lose the spaces between words.
_SETTINGS = ["FTINDEX true", "CHOP false", "STRIPNS true", "XINCLUDE false", "CREATEFILTER *.page"]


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
    home.mkdir(exist_ok=True)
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
    title = "BaseX"

    def __init__(self, corpus, client, home):
        self.corpus, self.client, self.home = corpus, client, home

    def exists(self):
        return (self.home / "data" / self.corpus.name).exists()

    def clear(self):
        self.client.execute("CLOSE")
        self.client.execute(f"DROP DB {self.corpus.name}")
        for setting in _SETTINGS:
            self.client.execute(f"SET {setting}")

    def load(self):
        self.client.execute(f"CREATE DB {self.corpus.name} {self.corpus.xml}")

    def size(self):
        return sum(path.stat().st_size for path in (self.home / "data" / self.corpus.name).iterdir())

    def open(self):
        """Open the database, and give the JVM time to compile what the questions run."""
        self.client.execute(f"OPEN {self.corpus.name}")
        calls = [self.call(question, question.values[0]) for question in self.corpus.questions]
        for call in calls * 2:
            call()
        for _ in range(_WARMING_CALLS):
            calls[0]()

    def close(self):
        self.client.execute("CLOSE")

    def _xquery(self, question, value):
        return _PROLOG + re.sub(r"\$db\b", repr(self.corpus.name), with_literals(question.xquery, value))

    def call(self, question, value):
        command = f"XQUERY {self._xquery(question, value)}"

        def ask():
            result = self.client.execute(command)
            return [row.split(_CELL_END) for row in result.split(_ROW_END)] if result else []

        return ask

    def command(self, question, value):
        return ["basex", f"-i{self.corpus.name}", f"-q{self._xquery(question, value)}"], _environment(
            self.home
        )
