"""Boxes of one person in overlapping photos. They share a track that no run or label file gave them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, bindparam, select, true, update

from storage.queries.boxes import tracks
from storage.queries.sources import members
from storage.schema import CORNERS, boxes, frames, one_of
from storage.schema.rows import BoxPlaceRow


class ViewRow(BoxPlaceRow, Protocol):
    score: float
    shown: bool
    track: int | None
    carried_track: int | None


def in_frames(db: Connection, frame_ids: Collection[int]) -> Sequence[ViewRow]:
    """Those on show, and the hidden ones that are still in a group."""
    query = select(*boxes.c["id", "frame_id", "state", "score", "shown", "track", "carried_track", *CORNERS])
    query = query.where(
        one_of(boxes.c.frame_id, frame_ids), (boxes.c.shown == true()) | boxes.c.carried_track.is_not(None)
    )
    return db.execute(query.order_by(boxes.c.id)).all()


def of_tracks(db: Connection, track_ids: Collection[int], collection_id: int | None = None) -> Sequence[Row[Any]]:
    """The boxes on show, with their source and their time in it."""
    query = select(
        *boxes.c["id", "frame_id", "state", "track", "carried_track"], *frames.c["source_id", "time_s"]
    ).join_from(boxes, frames)
    if collection_id:
        query = query.where((frames.c.source_id + 0).in_(members(collection_id)))
    return db.execute(
        query.where(one_of(boxes.c.track, track_ids), boxes.c.track.is_not(None), boxes.c.shown == true())
    ).all()


def groups_of(db: Connection, box_ids: Collection[int]) -> dict[int, int | None]:
    return dict(db.execute(select(boxes.c.id, boxes.c.carried_track).where(one_of(boxes.c.id, box_ids))).all())


def regroup(db: Connection, groups: Mapping[int, int | None]) -> None:
    """Put each box in a track, or in none. Where a reviewer has moved a box, that stands."""
    if not groups:
        return
    before = set(groups_of(db, groups).values())
    rows = [{"box_id": box_id, "group": track, "alone": track is None} for box_id, track in groups.items()]
    own = update(boxes).where(boxes.c.id == bindparam("box_id"))
    unmoved = own.where(boxes.c.track.is_not_distinct_from(boxes.c.carried_track))
    db.execute(unmoved.values(track=bindparam("group"), lead=bindparam("alone")), rows)
    db.execute(own.values(carried_track=bindparam("group")), rows)
    tracks.elect_leads(db, {track for track in (*before, *groups.values()) if track})


def release(db: Connection, source_id: int) -> None:
    """Before a photo leaves a collection, so that it takes nobody's card with it."""
    photo = select(frames.c.id).where(frames.c.source_id == source_id, frames.c.time_s.is_(None))
    grouped = select(boxes.c.id).where(boxes.c.frame_id.in_(photo), boxes.c.carried_track.is_not(None))
    regroup(db, dict.fromkeys(db.scalars(grouped)))
