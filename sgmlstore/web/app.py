"""The workbench as a WSGI application."""

import mimetypes
from copy import copy

from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException

from sgmlstore.errors import Error, NotFound, QueryError, QueryTimeout, StoreError
from sgmlstore.store import Store
from sgmlstore.web import documents, extraction, query, search, structure
from sgmlstore.web.drafts import Drafts
from sgmlstore.web.guard import guard

_STATUS = {NotFound: 404, QueryTimeout: 504, StoreError: 503}


def create_app(store: Store, timeout: float) -> Flask:
    """`timeout` is the seconds that a query, a search, or learning or showing a rule's records may take."""
    # Windows' registry may say otherwise, and browsers run a module under no other type.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__)
    limited = copy(store)  # the same database; the caller's own limit stays as it is
    limited.timeout = timeout
    app.extensions.update(store=limited, drafts=Drafts())
    guard(app)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    for view in (structure, query, search, documents, extraction):
        app.register_blueprint(view.routes, url_prefix="/api")
    app.register_error_handler(Error, _failure)
    app.register_error_handler(HTTPException, _refusal)
    return app


def _failure(error: Error) -> tuple[Response, int]:
    if isinstance(error, QueryError):
        return jsonify(error=error.cause, offset=error.offset, length=error.length), 400
    return jsonify(error=str(error)), _STATUS.get(type(error), 400)


def _refusal(error: HTTPException) -> tuple[Response, int]:
    return jsonify(error=error.description), error.code or 500
