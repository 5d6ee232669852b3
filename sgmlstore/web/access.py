"""Keeping the machine's other users out.

The printed address has a token, which is new at each start. The page exchanges it for a key, and sends that
with every request. The key is derived from a secret in the user's own folder, so it outlives a restart and
bookmarks keep working. It is not a cookie, because browsers send a cookie to every port of a host, and so
to other users' servers.
"""

import hmac
import os
import secrets
from pathlib import Path
from tempfile import mkstemp

from flask import Flask, request
from werkzeug.exceptions import Unauthorized

_SECRET_BYTES = 32
# The page's own files hold nothing of the store.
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


def require_token(app: Flask, secret: bytes, port: int) -> str:
    """Refuse requests that have neither the token nor the key. Returns the token."""
    token = secrets.token_hex(24)
    # A browser keeps each port's storage separately, so each port has a key of its own.
    key = hmac.new(secret, str(port).encode(), "sha256").hexdigest()

    @app.before_request
    def refuse_strangers() -> None:
        shown = (request.args.get("token"), request.authorization.token if request.authorization else None)
        is_admitted = any(_same(each, valid) for each in shown for valid in (token, key))
        if request.endpoint not in _PUBLIC and not is_admitted:
            raise Unauthorized("Open the address that `sgmlstore serve` printed, with its token.")

    app.add_url_rule("/api/key", "key", lambda: {"key": key})
    return token


def _same(given: str | None, expected: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), expected.encode())
