"""Making the tag, attribute and text tables, the word index and all counts again from the pages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sgmlstore.errors import StoreError
from sgmlstore.storage.maintenance.stored_pages import DAMAGE, PagedDocument, in_groups, shred_again
from sgmlstore.storage.writing.placement import Placement
from sgmlstore.storage.writing.writer import Writer

if TYPE_CHECKING:
    from sgmlstore.storage.session import Session


def rebuild(
    session: Session, documents: Sequence[PagedDocument], on_progress: Callable[[int, int], object]
) -> None:
    """Those tables must be empty and the counts zero. Progress is told in ids: so many done, of so many."""
    done, total = 0, sum(document.last_id - document.first_id + 1 for document in documents)
    with Writer(session) as writer:
        writer.upkeep.earlier = 0  # whatever ids have been given out, the tables are empty
        for group in in_groups(documents):
            placement = Placement(group[0].id, group[0].first_id)
            try:
                for batch in shred_again(session, group):
                    writer.restore(batch, placement)
                    done += batch.ids
                    on_progress(done, total)
            except DAMAGE as error:
                names = group[0].name + (f" to {group[-1].name}" if len(group) > 1 else "")
                raise StoreError(
                    f"the pages of {names} are damaged ({error}); find the document with `sgmlstore check` "
                    "and delete it, with the release that wrote the store"
                ) from None
