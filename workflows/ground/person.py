"""One find: where it is, the same ground in the other photos, and the reviewer's note for the ground team."""

from typing import Literal

import numpy as np

from base.errors import BadRequest
from detector.crops import context_window
from detector.ground.brief.sighting import grid_references
from detector.ground.camera import metres_a_degree
from detector.ground.projection import Position, in_picture, locate, on_ground
from storage.errors import NotFound
from storage.queries import ground, placements
from storage.queries.boxes import browse, views_of_people
from storage.schema import corners_of
from storage.schema.rows import FootageBoxRow
from storage.store import Store
from workflows.ground import placing
from workflows.names import checked_name
from workflows.review.views import JsonObject

Priority = Literal["high", "normal", "low"]
MAX_NOTE = 1000
# Each costs the decoding of a photo.
OTHER_PHOTOS = 4
_REACH_M, _NEAREST = 500, 40


def details(store: Store, collection_id: int | None, box_id: int) -> JsonObject:
    """For the map's panel."""
    with store.db.read() as db:
        if not (rows := browse.boxes_by_id(db, [box_id])):
            raise NotFound("That footage has been deleted.")
        note = ground.notes(db, [box_id]).get(box_id)
    position = placing.Placer(store, collection_id).place(rows).get(box_id)
    return {
        "place": str(position or "No position"),
        "grid": grid_references(position).get("MGRS"),
        "note": note.note if note else "",
        "priority": note.priority if note else "normal",
    }


def set_note(store: Store, box_id: int, reviewer: str, note: str | None, priority: Priority | None) -> None:
    """What is None stays as it is stored, which may be newer than what the reviewer's tab shows."""
    if note and len(note) > MAX_NOTE:
        raise BadRequest(f"A note holds up to {MAX_NOTE:,} characters.")
    with store.db.write() as db:
        if not browse.boxes_by_id(db, [box_id]):
            raise NotFound("That footage has been deleted.")
        last = ground.notes(db, [box_id]).get(box_id)
        kept_note, kept_priority = (last.note, last.priority) if last else ("", "normal")
        text = kept_note if note is None else note.replace("\0", "").strip()
        ground.add_note(db, box_id, checked_name(reviewer), text, priority or kept_priority)


def other_views(store: Store, collection_id: int | None, box_id: int) -> list[JsonObject]:
    """Crops: the same person's boxes in other photos, which have a `box`, and then the same ground in more.

    Where a photo is not `checked`, its crop is as wide as the position's error.
    """
    with store.db.read() as db:
        rows = browse.boxes_by_id(db, [box_id])
        if not rows or (box := rows[0]).kind != "photo":
            return []
        homes = placements.collections_of(db, [box.source_id])[box.source_id]
        home = collection_id if collection_id and collection_id in homes else max(homes, default=0)
        if not (own := placements.of_sources(db, home, [box.source_id])):
            return []
        grouped = views_of_people.of_tracks(db, [box.track] if box.track and box.carried_track else [], home)
        mates = browse.boxes_by_id(db, [row.id for row in grouped if row.id != box.id])
        offset_m, _ = placing.ground_of(store, db, home)
        camera, size_wh, xyxy = placing.camera_in(own[0]), (box.width, box.height), np.array([corners_of(box)])
        middle = np.tile((xyxy[:, :2] + xyxy[:, 2:]) / 2, 2)
        (position,) = locate(camera, size_wh, middle, offset_m)
        if position.radius_m is None:
            return [_view_of(mate) for mate in mates]
        place = np.array([[position.latitude, position.longitude]])
        north, east = np.divide(_REACH_M, metres_a_degree(position.latitude)).tolist()
        near = np.array(placements.places(db, home, place.tolist(), (north, east))).reshape(-1, 3)
        nearest = near[np.linalg.norm(camera.offsets_of(near[:, 1:]) - camera.offsets_of(place), axis=1).argsort()]
        others = set(nearest[:_NEAREST, 0].astype(int).tolist()) - {row.source_id for row in (box, *mates)}
        photos = placements.of_sources(db, home, others)
    size_m = box.size * float(on_ground(camera, size_wh, middle, offset_m)[1][0])
    crops = filter(None, (_crop(photo, position, size_m, offset_m) for photo in photos))
    return [*map(_view_of, mates), *sorted(crops, key=lambda crop: -crop["px_a_m"])[:OTHER_PHOTOS]]


def _view_of(box: FootageBoxRow) -> JsonObject:
    where = {"xyxy": corners_of(box), "window": context_window(corners_of(box), (box.width, box.height))}
    return where | {"frame": box.frame_id, "name": box.name, "box": box.id, "state": box.state, "checked": True}


def _crop(photo: placements.PlacementRow, position: Position, size_m: float, offset_m: float) -> JsonObject | None:
    camera, size_wh = placing.camera_in(photo), (photo.width, photo.height)
    x, y, px_a_m = in_picture(camera, size_wh, np.array([[position.latitude, position.longitude]]), offset_m)[
        0
    ].tolist()
    if np.isnan(x):
        return None
    checked = bool(position.checked and camera.overlap)
    reach_px = px_a_m * (size_m / 2 + (0.5 if checked else position.radius_m or 0))
    xyxy = x - reach_px, y - reach_px, x + reach_px, y + reach_px
    where = {"xyxy": xyxy, "window": context_window(xyxy, size_wh), "px_a_m": px_a_m}
    return where | {"frame": photo.frame_id, "name": photo.name, "checked": checked}
