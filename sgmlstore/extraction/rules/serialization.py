"""Converting frozen dataclasses to JSON values and back, checked against their annotations."""

from dataclasses import MISSING, fields, is_dataclass
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

T = TypeVar("T")


def to_plain(value: Any) -> Any:
    """Members that have their default are left out."""
    if is_dataclass(value):
        members = ((member, getattr(value, member.name)) for member in fields(value))
        return {member.name: to_plain(held) for member, held in members if held != member.default}
    return list(map(to_plain, value)) if isinstance(value, tuple) else value


def from_plain(kind: type[T], plain: Any, place: str) -> T:
    """Raises ValueError, naming the place. A tuple that has no default may not be empty."""
    if not isinstance(plain, dict):
        raise ValueError(f"{place} should be an object")
    hints = get_type_hints(kind)
    if unknown := plain.keys() - hints.keys():
        raise ValueError(f"{place} has the unknown member {min(unknown)!r}")
    for member in fields(kind):  # type: ignore[arg-type]
        if member.default is member.default_factory is MISSING and plain.get(member.name, []) == []:
            raise ValueError(f"{place} lacks {member.name!r}")
    return kind(**{name: _member(hints[name], held, f"{place}.{name}") for name, held in plain.items()})


def _member(hint: Any, plain: Any, place: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return None if plain is None else _member(arguments[0], plain, place)
    if is_dataclass(hint):
        return from_plain(hint, plain, place)  # type: ignore[arg-type]
    if origin is tuple and isinstance(plain, list):
        return tuple(_member(arguments[0], each, f"{place}[{index}]") for index, each in enumerate(plain))
    if type(plain) is str:
        plain.encode()  # a lone surrogate could be neither stored nor printed
    is_of_type = type(plain) is hint and (hint is not int or abs(plain) < 2**62)
    if plain in arguments if origin is Literal else is_of_type:
        return plain
    raise ValueError(f"{place} cannot be {str(plain)[:40]!r}")
