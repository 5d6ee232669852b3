"""Keeping the machine's other users out: a token in the printed address, and then a cookie.

The token is new at each start. The cookie is derived from a secret in the user's own folder, so it
outlives a restart and bookmarks keep working.
"""

import hmac
import os
import secrets
from pathlib import Path
from tempfile import mkstemp

from flask import Flask, Response, request
from werkzeug.exceptions import Unauthorized

_SECRET_BYTES = 32
_COOKIE_SECONDS = 365 * 24 * 3600
# The page's own files hold nothing of the store. Without a cookie, the page says how to get one.
_PUBLIC = ("page", "static")


def new_secret() -> bytes:
    return secrets.token_bytes(_SECRET_BYTES)


def kept_secret(file: Path) -> bytes:
    """The secret in a file that only this user can read. The first call makes it."""
    if not file.exists() or file.stat().st_size != _SECRET_BYTES:
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor, temporary = mkstemp(dir=file.parent)  # with mode 0600
        with open(descriptor, "wb") as opened:
            opened.write(new_secret())
        os.replace(temporary, file)
    return file.read_bytes()


def require_token(app: Flask, secret: bytes, store_name: str) -> str:
    """Refuse requests that have neither the token nor the cookie. Gives the token."""
    token = secrets.token_hex(24)
    # Browsers share cookies between ports, so each store has its own, under a name of its own.
    digest = hmac.new(secret, os.fsencode(store_name), "sha512").hexdigest()
    cookie_name, cookie_value = f"sgmlstore-{digest[:12]}", digest[-64:]

    def has_token() -> bool:
        in_header = request.authorization.token if request.authorization else None
        return _same(request.args.get("token") or in_header, token)

    def is_admitted() -> bool:
        return has_token() or _same(request.cookies.get(cookie_name), cookie_value)

    @app.before_request
    def refuse_strangers() -> None:
        if request.endpoint not in _PUBLIC and not is_admitted():
            raise Unauthorized("Open the address that `sgmlstore serve` printed, with its token.")

    @app.after_request
    def set_cookie(response: Response) -> Response:
        if has_token() or (request.endpoint == "page" and is_admitted()):
            response.set_cookie(cookie_name, cookie_value, _COOKIE_SECONDS, httponly=True, samesite="Strict")
        return response

    return token


def _same(given: str | None, expected: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), expected.encode())
