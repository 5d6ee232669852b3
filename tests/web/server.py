"""A real `sgmlstore serve`."""

import os
import re
import subprocess
import sys
from urllib.parse import urlsplit


class Server:
    """`address` is the printed one, with its token. `settings` stands for the user's own folder."""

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
