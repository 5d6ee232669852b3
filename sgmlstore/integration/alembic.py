"""Keeps an application's Alembic autogenerate away from the store's tables, which migrate themselves."""

from collections.abc import Mapping

from sgmlstore.storage.tables import PREFIX


def include_name(name: str | None, type_: str, parent_names: Mapping[str, str | None]) -> bool:
    """Pass this to `context.configure(include_name=...)`, or call it from your own filter."""
    return not (type_ == "table" and name is not None and name.startswith(PREFIX))
