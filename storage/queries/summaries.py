"""Stored summaries of who was present, and the changes that outdate them.

A reader reserves a row, works out its content, and fills it in. A change deletes the row, so content that was worked
out before the change is never stored after it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, Select, bindparam, case, cast, delete, func, select, tuple_

from storage.queries.sources import DELETED
from storage.schema import boxes, frames, one_of, proposals, recordings, sources
from storage.schema.live import live_sightings
from storage.schema.summaries import clothing, presence_summaries

PERIOD_S = 600

# A recording's id, and which of its periods.
Period = tuple[int, int]

_PERIOD = presence_summaries.c.source_id, presence_summaries.c.period


def _period_of(time_s: ColumnElement[float]) -> ColumnElement[int]:
    """SQLite may lack `floor`, and PostgreSQL's cast rounds."""
    whole = cast(time_s / PERIOD_S, Integer)
    return whole - case((whole > time_s / PERIOD_S, 1), else_=0)


def _outdate(db: Connection, periods: Select[Any, int]) -> None:
    db.execute(delete(presence_summaries).where(tuple_(*_PERIOD).in_(periods)))


_FRAME_PERIODS = select(frames.c.source_id, _period_of(frames.c.time_s))
# Built once, as it runs for every analysed frame.
_OUTDATE_FRAME = delete(presence_summaries).where(tuple_(*_PERIOD).in_(_FRAME_PERIODS.filter_by(id=bindparam("frame"))))


def outdate_frame(db: Connection, frame_id: int) -> None:
    db.execute(_OUTDATE_FRAME, {"frame": frame_id})


def outdate_frames(db: Connection, frame_ids: Collection[int]) -> None:
    _outdate(db, _FRAME_PERIODS.where(one_of(frames.c.id, frame_ids)))


def outdate_tracks(db: Connection, track_ids: Collection[int]) -> None:
    """A live sighting keeps the track that its person had at first."""
    inside, seen = (one_of(boxes.c.track, track_ids), boxes.c.track.is_not(None)), live_sightings.c
    first_track = func.coalesce(boxes.c.carried_track, proposals.c.track)
    at_first = select(first_track).join_from(proposals, boxes, boxes.c.id == proposals.c.id).where(*inside)
    _outdate(db, _FRAME_PERIODS.join_from(boxes, frames).where(*inside))
    sighted = select(seen.source_id, _period_of(seen.time_s))
    _outdate(db, sighted.where(one_of(seen.track, track_ids) | seen.track.in_(at_first)))
    db.execute(delete(clothing).where(one_of(clothing.c.track, track_ids)))


def outdate_times(db: Connection, source_id: int, times_s: Collection[float]) -> None:
    periods = one_of(presence_summaries.c.period, {int(time_s // PERIOD_S) for time_s in times_s})
    db.execute(delete(presence_summaries).filter_by(source_id=source_id).where(periods))


def outdate_sources(db: Connection, source_ids: Collection[int]) -> None:
    db.execute(delete(presence_summaries).where(one_of(presence_summaries.c.source_id, source_ids)))


def stored(db: Connection, source_ids: Collection[int]) -> Iterator[tuple[Period, bytes]]:
    wanted = one_of(presence_summaries.c.source_id, source_ids), presence_summaries.c.content.is_not(None)
    rows = db.execute(select(*_PERIOD, presence_summaries.c.content).where(*wanted))
    return (((source_id, period), content) for source_id, period, content in rows)


def reserve(db: Connection, periods: Sequence[Period]) -> dict[Period, int]:
    """The row for each, unless its recording has gone."""
    source_ids = set(db.scalars(select(sources.c.id).where(one_of(sources.c.id, {key for key, _ in periods}))))
    query = select(*_PERIOD, presence_summaries.c.id).where(one_of(presence_summaries.c.source_id, source_ids))
    known = {(source_id, period) for source_id, period, _ in db.execute(query)}
    if new := [{"source_id": key, "period": n} for key, n in periods if key in source_ids and (key, n) not in known]:
        db.execute(presence_summaries.insert(), new)
    return {(source_id, period): row_id for source_id, period, row_id in db.execute(query)}


def fill(db: Connection, contents: Mapping[int, bytes]) -> None:
    if rows := [{"reserved": row_id, "content": content} for row_id, content in contents.items()]:
        db.execute(presence_summaries.update().where(presence_summaries.c.id == bindparam("reserved")), rows)


def lacking(db: Connection, limit: int) -> Sequence[int]:
    """Recordings with a period that has no summary. A live one's last period may still be growing, and is let be."""
    last = _period_of(recordings.c.duration_s) - case((sources.c.kind == "live", 1), else_=0)
    own = presence_summaries.c.source_id == sources.c.id, presence_summaries.c.period <= last
    held = select(func.count()).where(*own, presence_summaries.c.content.is_not(None)).scalar_subquery()
    query = select(sources.c.id).join_from(recordings, sources).where(held <= last, sources.c.id.not_in(DELETED))
    return db.scalars(query.order_by(sources.c.id.desc()).limit(limit)).all()
