"""Who is in a recording, and when."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, false, func, select, true

from storage.schema import boxes, frames


def _likely(min_score: float) -> ColumnElement[bool]:
    """Unjudged, and inside the confidence slider by its own score or its track's."""
    lead = boxes.alias()
    of_track = (
        lead.c.track == boxes.c.track,
        lead.c.track.is_not(None),
        lead.c.lead == true(),
        lead.c.state == "waiting",
    )
    clear = (boxes.c.score >= min_score) | exists().where(*of_track, lead.c.score >= min_score)
    return (boxes.c.state == "waiting") & clear


def _between(source_id: int, from_s: float, to_s: float) -> list[ColumnElement[bool]]:
    return [frames.c.source_id == source_id, frames.c.time_s.between(from_s, to_s)]


def _present(min_score: float) -> ColumnElement[bool]:
    person = boxes.c.state.in_(("confirmed", "unsure")) | (_likely(min_score) & (boxes.c.left_out == false()))
    return (boxes.c.frame_id == frames.c.id) & (boxes.c.shown == true()) & person


def people(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[Row[Any]]:
    """The boxes that are or may be people, each with `time_s`, in time order."""
    query = select(boxes, frames.c.time_s).join_from(frames, boxes, _present(min_score))
    return db.execute(query.where(*_between(source_id, from_s, to_s)).order_by(frames.c.time_s, boxes.c.id)).all()


def counts(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[Row[Any]]:
    """For each frame: its time, whether it is complete, its people, and the confirmed among them."""
    tallies: list[Any] = [func.count(boxes.c.id), func.count().filter(boxes.c.state == "confirmed")]
    query = select(*[frames.c.time_s, frames.c.state == "complete", *tallies])
    query = query.outerjoin_from(frames, boxes, _present(min_score)).where(*_between(source_id, from_s, to_s))
    return db.execute(query.group_by(frames.c.time_s, frames.c.state).order_by(frames.c.time_s)).all()


def unjudged(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[Row[Any]]:
    """The likely boxes of incomplete frames, those in zones that are left out too."""
    query = (
        select(boxes).join_from(frames, boxes).where(*_between(source_id, from_s, to_s), frames.c.state != "complete")
    )
    return db.execute(query.where(boxes.c.shown == true(), _likely(min_score)).order_by(frames.c.number)).all()


def frame_beside(db: Connection, source_id: int, time_s: float, later: bool) -> Row[Any] | None:
    query = select(*frames.c["id", "time_s"]).filter_by(source_id=source_id).limit(1)
    if later:
        return db.execute(query.where(frames.c.time_s >= time_s).order_by(frames.c.time_s)).first()
    return db.execute(query.where(frames.c.time_s <= time_s).order_by(frames.c.time_s.desc())).first()


def first_frame(db: Connection, source_id: int, incomplete: bool) -> int | None:
    query = select(frames.c.id).filter_by(source_id=source_id).order_by(frames.c.number).limit(1)
    return db.scalar(query.where(frames.c.state != "complete") if incomplete else query)
