"""A request's values, checked. They stand in its JSON body, or else in its query string."""

import re
from collections.abc import Collection, Mapping
from typing import Any, TypeVar, cast

from flask import current_app, request

from sgmlstore.errors import Error
from sgmlstore.storage.constants import UNSTORABLE
from sgmlstore.store import Store

T = TypeVar("T")

_WHOLE_NUMBER = re.compile("[0-9]{1,18}")
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}


def current_store() -> Store:
    return cast(Store, current_app.extensions["store"])


def checked(value: object, kind: type[T], name: str) -> T:
    if type(value) is not kind:
        raise Error(f"{name} must be {_KINDS[kind]}")
    if isinstance(value, str) and UNSTORABLE.search(value):
        raise Error(f"{name} holds a NUL character or is not valid Unicode")
    return value


def _values() -> Mapping[str, Any]:
    if request.method in ("GET", "HEAD"):
        return request.args
    try:
        # Only the JSON media type is read, and no form on another site can send that.
        return checked(request.get_json(), dict, "the request")
    except RecursionError:
        raise Error("the request nests too deeply") from None


def text(name: str, default: str | None = None) -> str:
    return checked(_values().get(name, default), str, name)


def number(name: str, default: int | None = None) -> int:
    written = str(_values().get(name, default))
    if not _WHOLE_NUMBER.fullmatch(written):
        raise Error(f"{name} must be a whole number that is not negative")
    return int(written)


def flag(name: str) -> bool:
    return bool(_values().get(name))


def choice(name: str, choices: Collection[str]) -> str:
    """The first of the choices is the default."""
    chosen = text(name, next(iter(choices)))
    if chosen not in choices:
        raise Error(f"{name} must be one of {', '.join(choices)}")
    return chosen


def items(name: str, kind: type[T]) -> list[T]:
    return [checked(each, kind, f"each of {name}") for each in checked(_values().get(name, []), list, name)]
