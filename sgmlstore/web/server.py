"""The workbench on a port of the loopback interface."""

import logging
import os
import socket
from collections.abc import Callable

from waitress.server import create_server

from sgmlstore.errors import Error
from sgmlstore.storage.database import NoStore
from sgmlstore.store import Store
from sgmlstore.web.access import require_token
from sgmlstore.web.advice import missing_store_message
from sgmlstore.web.app import create_app
from sgmlstore.web.guard import LARGEST_REQUEST, LOOPBACK

# A browser opens six connections to a host, and each may be waiting for a slow query.
_THREADS = 8


def serve(
    store: Store, port: int, timeout: float, secret: bytes, on_listening: Callable[[str], object]
) -> None:
    """Answer until interrupted. `on_listening` is given the page's address; port 0 is any free one."""
    try:
        store.database.read().close()
    except NoStore:
        raise NoStore(missing_store_message(store.database)) from None
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise Error(f"cannot listen on port {port}: {cause}; choose another with --port") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a request that waits its turn is no news
    with listener:
        app = create_app(store, timeout)
        token = require_token(app, secret, store.database.name)
        server = create_server(
            app,
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=LARGEST_REQUEST,
            channel_request_lookahead=1,  # or waitress does not notice a client that has gone
        )
        on_listening(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        server.run()
