"""The settings that ranking and snippets share."""

from dataclasses import dataclass

from sgmlstore.errors import Error
from sgmlstore.ranking.cache import cache_of
from sgmlstore.ranking.languages import DEFAULT_LANGUAGE
from sgmlstore.storage.session import Session
from sgmlstore.storage.settings import get_setting

_HEAVIEST = 100


@dataclass(frozen=True)
class Weights:
    """How much a word of the search, a synonym and an entity count. Only `related` affects ranking."""

    query: float = 1.0
    related: float = 0.5
    entity: float = 1.0

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if not (isinstance(weight, int | float) and 0 <= weight <= _HEAVIEST):
                raise Error(f"the {name} weight must be a number from 0 to {_HEAVIEST}, not {weight!r}")


def language_of(session: Session) -> str:
    return cache_of(session).keep("language", lambda: str(get_setting(session, "language", DEFAULT_LANGUAGE)))


def weights_of(session: Session) -> Weights:
    return cache_of(session).keep("weights", lambda: Weights(**get_setting(session, "snippet_weights", {})))
