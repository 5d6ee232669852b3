"""The workbench on a port of the loopback interface."""

import logging
import os
import socket
from collections.abc import Callable

from waitress.server import create_server

from sgmlstore.errors import Error
from sgmlstore.store import Store
from sgmlstore.web.access import require_token
from sgmlstore.web.app import create_app
from sgmlstore.web.guard import LARGEST_REQUEST, LOOPBACK

# A browser opens six connections to a host, and each may be waiting for a slow query.
_THREADS = 8


def serve(
    store: Store, port: int, timeout: float, secret: bytes, on_listening: Callable[[str], object]
) -> None:
    """Answer until interrupted. `on_listening` is given the page's address; port 0 is any free one."""
    store.database.read().close()  # a missing store is reported now, not on the page
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise Error(f"cannot listen on port {port}: {cause}; choose another with --port") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a request that waits its turn is no news
    logging.getLogger("waitress").addFilter(_without_traceback)
    with listener:
        app = create_app(store, timeout)
        token = require_token(app, secret, store.database.name)
        server = create_server(
            app,
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=LARGEST_REQUEST,
        )
        on_listening(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        server.run()


def _without_traceback(record: logging.LogRecord) -> bool:
    """An Error reaches the server only from a download that has begun."""
    if record.exc_info and isinstance(error := record.exc_info[1], Error):
        record.msg, record.args, record.exc_info = "A download was broken off: %s", (error,), None
    return True
