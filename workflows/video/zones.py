"""Zones on a camera's view. A person is in one if their feet are."""

from collections.abc import Sequence
from itertools import count
from typing import Annotated

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from base.errors import BadRequest
from storage.errors import NotFound
from storage.queries import backlog, summaries
from storage.queries.video import recordings, zones
from storage.queries.video.zones import ZoneBoxRow
from storage.schema import corners_of
from storage.schema.rows import FrameTimeRow, RecordingRow
from storage.store import Store
from workflows.names import checked_name

MAX_ZONES = 50
LONGEST_STAY_S = 86_400
Share = Annotated[float, Field(ge=0, le=1)]


class Zone(BaseModel):
    """`points` are shares of the picture's width and height. A zone that is not watched is left out.

    A zone is known by its shape and kind, so a change that is sent twice is made once. Without a name it is numbered.
    A live camera alerts on someone who has been in a watched zone for `stay_s`.
    """

    name: str = ""
    watched: bool
    points: Annotated[list[tuple[Share, Share]], Field(min_length=3, max_length=200)]
    stay_s: Annotated[float, Field(ge=0, le=LONGEST_STAY_S)] = 0

    def holds(self, xyxy: ArrayLike, size_wh: tuple[int, int]) -> NDArray[np.bool_]:
        x1, _, x2, y2 = np.reshape(xyxy, (-1, 4)).T
        # Feet below the picture's edge are clipped onto it, where a zone drawn by hand seldom quite reaches.
        feet = (x1 + x2) / 2 / size_wh[0], np.minimum(y2 / size_wh[1], 0.98)
        return np.asarray(shapely.intersects_xy(shapely.Polygon(self.points), *feet))


WHOLE_VIEW = Zone(name="Whole view", watched=True, points=[(0, 0), (1, 0), (1, 1), (0, 1)])


def watched(drawn: Sequence[Zone]) -> list[Zone]:
    return [zone for zone in drawn if zone.watched] or [WHOLE_VIEW]


def of_camera(db: Connection, camera_id: int) -> list[Zone]:
    return [Zone.model_validate(row, from_attributes=True) for row in zones.of_camera(db, camera_id)]


def left_out(drawn: Sequence[Zone], xyxy: ArrayLike, size_wh: tuple[int, int]) -> NDArray[np.bool_]:
    outside = np.zeros(np.size(xyxy) // 4, np.bool_)
    for zone in drawn:
        if not zone.watched:
            outside |= zone.holds(xyxy, size_wh)
    return outside


def listed(store: Store, camera_id: int) -> list[Zone]:
    with store.db.read() as db:
        return of_camera(db, camera_id)


def _stored_as(db: Connection, camera_id: int, zone: Zone) -> list[int]:
    rows = zones.of_camera(db, camera_id)
    return [row.id for row in rows if (row.watched, list(map(tuple, row.points))) == (zone.watched, zone.points)]


def save(store: Store, camera_id: int, drawn: Sequence[Zone]) -> None:
    """Add these to the camera's zones."""
    with store.db.write() as db:
        if not recordings.has_camera(db, camera_id):
            raise NotFound("That camera's footage has been deleted.")
        for zone in drawn:
            if _stored_as(db, camera_id, zone):
                continue
            if len(names := [row.name for row in zones.of_camera(db, camera_id)]) >= MAX_ZONES:
                raise BadRequest(f"A camera has at most {MAX_ZONES} zones.")
            numbered = next(name for number in count(len(names) + 1) if (name := f"Zone {number}") not in names)
            zones.add_zone(db, camera_id, **zone.model_dump() | {"name": checked_name(zone.name or numbered)})
            _outdate(db, camera_id, zone)
    refresh(store)


def change(store: Store, camera_id: int, zone: Zone) -> None:
    """Give the stored zone of this shape this one's name and stay."""
    with store.db.write() as db:
        if not (found := _stored_as(db, camera_id, zone)):
            raise NotFound("That zone has been deleted.")
        zones.change(db, found[0], name=checked_name(zone.name), stay_s=zone.stay_s)


def remove(store: Store, camera_id: int, zone: Zone) -> None:
    with store.db.write() as db:
        for zone_id in _stored_as(db, camera_id, zone):
            zones.remove(db, zone_id)
            _outdate(db, camera_id, zone)
    refresh(store)


def _outdate(db: Connection, camera_id: int, zone: Zone) -> None:
    source_ids = [recording.id for recording in recordings.listed(db, None, camera_id)]
    summaries.outdate_sources(db, source_ids)
    if not zone.watched:
        backlog.mark_stale(db, source_ids, "zones")


def refresh(store: Store) -> None:
    """Bring every box in line with the zones as they now are."""

    def bring_up(db: Connection, source_id: int, frames: Sequence[FrameTimeRow]) -> None:
        apply(db, recordings.get(db, source_id), zones.boxes_in(db, [frame.id for frame in frames]))

    backlog.refresh(store, "zones", bring_up)


def apply(db: Connection, recording: RecordingRow, boxes: Sequence[ZoneBoxRow]) -> None:
    """Bring these boxes of a recording in line with its camera's zones."""
    size_wh = recording.width, recording.height
    outside = left_out(of_camera(db, recording.camera_id), [corners_of(box) for box in boxes], size_wh)
    if changed := [box for box, out in zip(boxes, outside, strict=True) if box.left_out != out]:
        zones.flip_left_out(db, changed)
