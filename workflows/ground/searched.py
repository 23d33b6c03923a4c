"""What ground a collection's photos cover, how much of it was reviewed, and the gaps."""

from collections.abc import Sequence

from detector.ground.coverage import Coverage
from storage.queries import placements, sources
from storage.queries.placements import DrawnRow
from storage.store import Store
from workflows.ground import summary


def coverage(photos: Sequence[DrawnRow]) -> Coverage | None:
    """None where no photo has a footprint."""
    if not (shown := [(row.state, row.drawn) for row in photos if row.drawn and row.drawn["outline"]]):
        return None
    outlines, sharp = zip(
        *((drawn["outline"], drawn.get("sharp", drawn["outline"])) for _, drawn in shown), strict=True
    )
    return Coverage(outlines, sharp, [state == "complete" for state, _ in shown])


def summarise(store: Store, collection_id: int | None) -> bool:
    """Store the gaps, and what was checked, for one collection that lacks them. False if there was nothing to do."""
    with store.db.read() as db:
        if not (
            due := placements.without_summary(db, [collection_id] if collection_id else sources.collection_names(db))
        ):
            return False
        photos = placements.drawn(db, due[0])
    covered = coverage(photos)
    outlines = [covered.in_degrees(gap) for gap in covered.gaps] if covered else []
    with store.db.write() as db:
        placements.set_summary(db, due[0], outlines, summary.of_checks([row.drawn for row in photos]))
    # Looked at afterwards, and not under the lock: from here on, whoever moves a photo also drops the summary.
    with store.db.read() as db:
        has_moved = [row.drawn for row in placements.drawn(db, due[0])] != [row.drawn for row in photos]
    if has_moved:
        with store.db.write() as db:
            placements.drop_summary(db, due[0])
    return True
