"""Who may ask, and what the browser may do with the answer."""

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 2_000_000

# The page never turns stored text into markup. Should it ever, the browser still runs and fetches nothing.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask) -> None:
    # A site that points its own name at this machine sends that name as the Host.
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=LARGEST_REQUEST)
    app.before_request(_refuse_other_origins)
    app.after_request(_with_headers)


def _refuse_other_origins() -> None:
    """Another site may link to the page, and that is all. Even a read could be timed."""
    own = f"{request.scheme}://{request.host}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.endpoint != "page" and (
        request.origin not in (None, own) or site not in ("none", "same-origin")
    ):
        raise Forbidden("the workbench answers only its own page")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
