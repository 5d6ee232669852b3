"""Servers for the browser to talk to."""

import os
import re
import subprocess
import sys
from threading import Thread
from urllib.parse import urlsplit

from werkzeug.serving import make_server

from sgmlstore.web.access import require_token
from sgmlstore.web.app import create_app


class ThreadServer:
    """The application in this process, which starts at once. A test can change its `store`'s time limit."""

    def __init__(self, store):
        app = create_app(store, 300)
        self.store, self._server = app.extensions["store"], make_server("127.0.0.1", 0, app, threaded=True)
        self.bare_address = f"http://127.0.0.1:{self._server.port}/"
        self.address = f"{self.bare_address}?token={require_token(app, b'secret', store.database.name)}"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()


class Server:
    """A real `sgmlstore serve`. `address` has the token, and `settings` stands for the user's own folder."""

    def __init__(self, database, settings, *options):
        self.database, self.settings = str(database), settings
        self._command = [sys.executable, "-m", "sgmlstore", "serve", "--db", self.database, *options]
        self.port = 0

    def start(self):
        """A second start takes the same port again."""
        self._process = subprocess.Popen(
            [*self._command, "--port", str(self.port)],
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "XDG_CONFIG_HOME": str(self.settings)},
        )
        greeting = self._process.stderr.readline()
        address = re.search(r"http://\S+", greeting)
        assert address, greeting + self._process.stderr.read()
        self.address, self.port = address[0], urlsplit(address[0]).port
        self.bare_address = self.address.partition("?")[0]

    def stop(self):
        self._process.terminate()
        said = "" if self._process.stderr.closed else self._process.communicate()[1]
        assert "Traceback" not in said, said

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
