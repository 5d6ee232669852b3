"""Cancelling the work for a request whose client has gone.

The Stop button, a newer query, a reload and a closed tab all close the request's connection, so this one
mechanism serves them all.
"""

from collections.abc import Callable, Iterable
from threading import Event, Thread
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from sgmlstore.storage.connections.cancellation import Cancellation

_POLL_SECONDS = 0.1


def cancelling_abandoned(application: WSGIApplication) -> WSGIApplication:
    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_gone = environ.get("waitress.client_disconnected", lambda: False)
        finished = Event()
        with Cancellation() as cancellation:
            Thread(target=_watch, args=(is_gone, finished, cancellation), daemon=True).start()
            try:
                return application(environ, start_response)
            finally:
                finished.set()

    return answer


def _watch(is_gone: Callable[[], bool], finished: Event, cancellation: Cancellation) -> None:
    # Cancelling is repeated, because an interrupt that falls between two statements is lost.
    while not finished.wait(_POLL_SECONDS):
        if is_gone():
            cancellation.cancel()
