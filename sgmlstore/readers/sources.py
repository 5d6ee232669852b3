"""Moved to `sgmlstore.sources`."""

from collections.abc import Iterator
from typing import Any

from sgmlstore.sources.source import Source
from sgmlstore.sources.streams import BLOCK_BYTES

__all__ = ["BLOCK_BYTES", "Source", "find_sources"]


def find_sources(target: Any, name: str | None = None) -> Iterator[Source]:
    from sgmlstore.sources import finding

    return iter(finding.find_sources([target], name).sources.values())
