"""Finish the changes that reach a source's frames in steps, such as one that a kill interrupted."""

from storage.store import Store
from workflows import library
from workflows.video import recording_details, zones


def finish(store: Store) -> None:
    library.purge(store)
    recording_details.refresh(store)
    zones.refresh(store)
