"""Bring the map's stored positions up to date, in steps that are short and can be repeated.

A photo's tags are read, it is matched with its neighbours and adjusted, and its boxes are placed and grouped.
The worker does this unasked. A map or an export does whatever is left.
"""

import time
from dataclasses import asdict

from detector.ground.overlap.adjustment import can_adjust
from detector.ground.photo_camera import read_camera
from storage.queries import backlog, placements
from storage.queries.placements import Work
from storage.store import Store
from workflows.ground import grouping, overlap, searched, stored_positions
from workflows.tasks import Report

READ_AT_ONCE = 200
PLACED_AT_ONCE = 20


def catch_up(
    store: Store,
    collection_id: int | None = None,
    seconds: float = float("inf"),
    checking: bool = True,
    report: Report | None = None,
) -> None:
    """It stops after the first step that ends past `seconds`.

    Without `checking`, it leaves the slow steps: comparing photos, and finding the gaps.
    """
    deadline = time.monotonic() + seconds
    slow = [overlap.match_some, overlap.adjust_some] if checking else []
    for step in [_read_some, _note_changes, *slow, _place_some, *([searched.summarise] if checking else [])]:
        while True:
            with store.db.lock("ground"):
                if not step(store, collection_id):
                    break
            if time.monotonic() > deadline:
                return
            if report:
                report(0, f"Checking positions: {photos_left(store, collection_id):,} photos to go")
            backlog.give_way()


def photos_left(store: Store, collection_id: int | None) -> int:
    with store.db.read() as db:
        return placements.count_left(db, collection_id)


def _note_changes(store: Store, _: int | None) -> bool:
    """In every collection, and in one step."""
    with store.db.read() as db:
        source_ids, marks = placements.changed(db)
    if marks:
        with store.db.write() as db:
            placements.ask(db, Work.PLACE, None, source_ids)
            placements.set_marks(db, marks)
    return False


def _read_some(store: Store, collection_id: int | None) -> bool:
    with store.db.read() as db:
        unread = placements.unread(db, collection_id, READ_AT_ONCE)
    rows = []
    for photo in unread:
        row = {"collection_id": photo.collection_id, "source_id": photo.source_id, "stage": 0}
        row |= dict.fromkeys(("latitude", "longitude", "recorded"))
        if camera := read_camera(store.media.path(photo.sha256)):
            row |= {"latitude": camera.latitude, "longitude": camera.longitude, "recorded": asdict(camera)}
            row["stage"] = int(Work.PLACE | Work.MATCH if can_adjust(camera) else Work.PLACE)
        rows.append(row)
    if rows:
        with store.db.write() as db:
            placements.add(db, rows)
            for key in {photo.collection_id for photo in unread}:
                placements.drop_summary(db, key)
    return bool(rows)


def _place_some(store: Store, collection_id: int | None) -> bool:
    with store.db.read() as db:
        if not (photos := placements.next_for(db, Work.PLACE, collection_id, PLACED_AT_ONCE)):
            return False
        values, regrouping = stored_positions.worked_out(store, db, photos), grouping.plan(db, photos)
    with store.db.write() as db:
        if regrouping.apply(db):
            placements.change(db, photos[0].collection_id, values)
            placements.finish(db, Work.PLACE, photos)
            if any(photo.drawn != values[photo.source_id]["drawn"] for photo in photos):
                placements.drop_summary(db, photos[0].collection_id)
    return True
