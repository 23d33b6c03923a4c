"""The zones drawn on a camera's view."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, delete, select, true, update

from storage.queries import summaries
from storage.queries.boxes import tracks
from storage.schema import CORNERS, boxes, one_of, zones
from storage.schema.rows import HasCorners, MaybeNone


class ZoneBoxRow(HasCorners, Protocol):
    id: int
    frame_id: int
    track: int | MaybeNone
    shown: bool
    left_out: bool
    state: str
    score: float
    lead: bool


def of_camera(db: Connection, camera_id: int) -> Sequence[Row[Any]]:
    return db.execute(select(zones).filter_by(camera_id=camera_id).order_by(zones.c.id)).all()


def add_zone(db: Connection, camera_id: int, **values: Any) -> None:
    db.execute(zones.insert().values(camera_id=camera_id, **values))


def change(db: Connection, zone_id: int, **values: Any) -> None:
    db.execute(update(zones).filter_by(id=zone_id).values(values))


def remove(db: Connection, zone_id: int) -> None:
    db.execute(delete(zones).filter_by(id=zone_id))


def boxes_in(db: Connection, frame_ids: Collection[int]) -> Sequence[ZoneBoxRow]:
    """Shown or not."""
    query = select(*boxes.c["id", "frame_id", "track", "shown", "left_out", "state", "score", "lead", *CORNERS])
    return db.execute(query.where(one_of(boxes.c.frame_id, frame_ids))).all()


def flip_left_out(db: Connection, changed: Sequence[ZoneBoxRow]) -> None:
    flipped = boxes.c.left_out != true()
    db.execute(update(boxes).where(one_of(boxes.c.id, [box.id for box in changed])).values(left_out=flipped))
    summaries.outdate_frames(db, {box.frame_id for box in changed})
    # An election reads a whole track, which can be a day long, so only a lead that goes or is outranked calls for one.
    unjudged = [box for box in changed if box.track and box.shown and box.state == "waiting"]
    best = tracks.best_scores(db, {box.track for box in unjudged})
    due = (box for box in unjudged if box.lead or (box.left_out and box.score > best.get((box.track, box.state), -1)))
    tracks.elect_leads(db, {box.track for box in due})
