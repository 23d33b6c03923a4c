"""What is stored for each photo, so that the map only has to read it: its outline, and where its boxes are."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from detector.ground.camera import Camera
from detector.ground.projection import SMALLEST_PERSON_PX, TOO_FAR, Position, footprint, locate, why_not_projected
from detector.ground.terrain import Terrain
from storage.queries import placements
from storage.queries.boxes import views_of_people
from storage.queries.placements import PlacementRow
from storage.schema import Corners, corners_of
from storage.store import Store
from workflows.ground import placing
from workflows.review.views import JsonObject

# A radius of NaN marks the camera's own position.
_POSITION = np.dtype([("box", "<i8"), ("latitude", "<f8"), ("longitude", "<f8"), ("radius_m", "<f4"), ("checked", "?")])
# Further from straight down, a picture's footprint is too far from a parallelogram to draw it there.
_NADIR_DEG = 5


def worked_out(store: Store, db: Connection, photos: Sequence[PlacementRow]) -> dict[int, dict[str, Any]]:
    """The columns to store, by source. The photos are of one collection."""
    offset_m, terrain = placing.ground_of(store, db, photos[0].collection_id)
    in_frame: defaultdict[int, dict[int, Corners]] = defaultdict(dict)
    for box in views_of_people.in_frames(db, [photo.frame_id for photo in photos]):
        in_frame[box.frame_id][box.id] = corners_of(box)
    return {
        photo.source_id: {"run_id": photo.frame_run_id}
        | columns(placing.camera_in(photo), (photo.width, photo.height), in_frame[photo.frame_id], offset_m, terrain)
        for photo in photos
    }


def columns(
    camera: Camera, size_wh: tuple[int, int], boxes: Mapping[int, Corners], offset_m: float, terrain: Terrain | None
) -> dict[str, Any]:
    found = zip(boxes, locate(camera, size_wh, list(boxes.values()), offset_m, terrain), strict=True)
    rows = [(box, one.latitude, one.longitude, one.radius_m or np.nan, one.checked) for box, one in found]
    return {"positions": np.array(rows, _POSITION).tobytes(), "drawn": drawing(size_wh, camera, offset_m, terrain)}


def read(
    db: Connection, collection_id: int, source_ids: Collection[int], box_ids: Sequence[int]
) -> dict[int, Position]:
    """Of those boxes of these photos that have been placed. `camera_only` says no more than that it is so."""
    stored = np.frombuffer(b"".join(placements.positions(db, collection_id, source_ids)), _POSITION)
    return {
        box: Position(latitude, longitude, radius_m, None, checked)
        if radius_m > 0
        else Position(latitude, longitude, None, TOO_FAR)
        for box, latitude, longitude, radius_m, checked in stored[np.isin(stored["box"], box_ids)].tolist()
    }


def drawing(size_wh: tuple[int, int], camera: Camera, offset_m: float, terrain: Terrain | None) -> JsonObject:
    """A picture as the map draws it, less whatever does not apply. Places are (latitude, longitude).

    If it is `flat`, its `outline` starts with its top left, top right and bottom right corners. `sharp` is the part
    where a person is large enough to find, if that is not all of it.
    """
    width, height = size_wh
    if camera.overlap and not terrain:  # A tree at a corner must not bend the outline.
        camera = replace(camera, overlap=replace(camera.overlap, relief=()))
    outline, sharp = (footprint(camera, size_wh, offset_m, terrain, px) for px in (0, SMALLEST_PERSON_PX))
    drawn: JsonObject = {} if sharp == outline else {"sharp": _rounded(sharp)}
    if len(outline) == 4 and abs((camera.pitch_deg or 0) + 90) <= _NADIR_DEG:
        corners = np.tile([(0, 0), (width, 0), (width, height), (0, height)], 2)
        found = locate(camera, size_wh, corners, offset_m, terrain)
        if not any(one.camera_only for one in found):
            outline, drawn["flat"] = [(one.latitude, one.longitude) for one in found], True
    if not outline:
        drawn["camera_only"] = why_not_projected(camera, offset_m, terrain) or TOO_FAR
    if camera.overlap:
        drawn["corrected"] = list(camera.overlap.corrected)
    return drawn | {"at": _rounded([(camera.latitude, camera.longitude)])[0], "outline": _rounded(outline)}


def _rounded(places: Sequence[tuple[float, float]]) -> list[list[float]]:
    return [[round(latitude, 7), round(longitude, 7)] for latitude, longitude in places]
