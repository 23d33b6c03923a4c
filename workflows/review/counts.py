"""Counts that may go through millions of rows, and that several parts of a page ask for."""

from collections.abc import Mapping

from storage.queries.boxes import browse
from storage.queries.filters import Filter
from storage.store import Store
from storage.unchanged import while_unchanged


@while_unchanged
def of_boxes(store: Store, wanted: Filter) -> int:
    with store.db.read() as db:
        return browse.count_exactly(db, wanted)


@while_unchanged
def of_frames(store: Store, wanted: Filter) -> Mapping[str, int]:
    """By state, for the states that any frame is in."""
    with store.db.read() as db:
        return browse.frame_states(db, wanted)
