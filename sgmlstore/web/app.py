"""The workbench as a WSGI application."""

import mimetypes
from copy import copy
from hashlib import sha256
from pathlib import Path

from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException

from sgmlstore.errors import Error, NotFound, QueryError, QueryTimeout, StoreError
from sgmlstore.storage.database import NoStore
from sgmlstore.store import Store
from sgmlstore.web.abandoned import cancelling_abandoned
from sgmlstore.web.advice import missing_store_message
from sgmlstore.web.api import documents, extraction, query, search, structure
from sgmlstore.web.guard import guard
from sgmlstore.web.inputs import current_store

_STATUS = {NotFound: 404, QueryTimeout: 504, StoreError: 503}
_STATIC = Path(__file__).with_name("static")
_YEAR = 365 * 24 * 3600


def create_app(store: Store, timeout: float) -> Flask:
    """`timeout` is the seconds that a query, a search, or learning or showing a rule's records may take."""
    # Windows' registry may say otherwise, and browsers run a module under no other type.
    mimetypes.add_type("text/javascript", ".js")
    # The page has some 45 files. Under an address that changes when they do, a browser can keep them all.
    static_path = f"static/{_digest_of(_STATIC)}"
    page = (_STATIC / "index.html").read_text("utf-8").replace('"static/', f'"{static_path}/')
    app = Flask(__name__, static_url_path=f"/{static_path}")
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = _YEAR
    limited = copy(store)  # the same database; the caller's own limit stays as it is
    limited.timeout = timeout
    app.extensions["store"] = limited
    guard(app)
    app.add_url_rule("/", "page", lambda: page)
    for view in (structure, query, search, documents, extraction):
        app.register_blueprint(view.routes, url_prefix="/api")
    app.register_error_handler(Error, _failure)
    app.register_error_handler(HTTPException, _refusal)
    app.wsgi_app = cancelling_abandoned(app.wsgi_app)  # type: ignore[method-assign, assignment]
    return app


def _digest_of(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def _failure(error: Error) -> tuple[Response, int]:
    if isinstance(error, QueryError):
        place = {"query": error.query, "offset": error.offset, "length": error.length}
        return jsonify(error=error.cause, rewrites=error.rewrites, **place), 400
    if isinstance(error, NoStore):
        return jsonify(error=missing_store_message(current_store().database)), 503
    return jsonify(error=str(error)), _STATUS.get(type(error), 400)


def _refusal(error: HTTPException) -> tuple[Response, int]:
    return jsonify(error=error.description), error.code or 500
