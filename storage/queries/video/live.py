"""Live recordings: their newest people, the frames that the size cap may remove, and sightings with no picture."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Select, case, delete, exists, select, true, update

from storage.queries import summaries
from storage.queries.boxes.tracks import elect_leads
from storage.queries.filters import SIZE_SLACK, reaches
from storage.queries.sources import DELETED
from storage.schema import CORNERS, boxes, frames, one_of, recordings, sources, stretches, tracks, verdicts
from storage.schema.live import live_frames, live_sightings
from storage.schema.rows import FrameTimeRow

# Where a track's boxes differ, the first of these stands for it.
STATE_ORDER = ("waiting", "confirmed", "unsure", "rejected")
_UNJUDGED = ~exists().where(verdicts.c.frame_id == frames.c.id) & frames.c.source_id.not_in(DELETED)
_IS_LEAD = boxes.c.track.is_not(None), boxes.c.lead == true()


class LiveFrameRow(FrameTimeRow, Protocol):
    source_id: int
    sha256: str
    bytes: int
    leads: bool


def count_frame(db: Connection, source_id: int, frame_id: int, size: int) -> None:
    db.execute(live_frames.insert().values(frame_id=frame_id, bytes=size))
    _add_bytes(db, source_id, size)


def add_sightings(db: Connection, source_id: int, seen: Sequence[Mapping[str, float]]) -> None:
    """Each has `time_s`, `track`, corners and `score`."""
    if seen:
        db.execute(live_sightings.insert().values(source_id=source_id, trimmed=False), list(seen))
        summaries.outdate_times(db, source_id, [each["time_s"] for each in seen])


def _add_bytes(db: Connection, source_id: int, size: int) -> None:
    db.execute(update(sources).filter_by(id=source_id).values(bytes=sources.c.bytes + size))


def newest_people(db: Connection, camera_id: int, min_score: float, min_size: float, limit: int) -> list[int]:
    """The leading boxes of a camera's latest tracks."""
    query = select(boxes.c.id).select_from(tracks).join(stretches).join(boxes, boxes.c.track == tracks.c.id)
    query = query.join(recordings, recordings.c.source_id == stretches.c.source_id)
    wanted = (
        recordings.c.camera_id == camera_id,
        reaches(boxes.c.score, min_score),
        boxes.c.size >= min_size - SIZE_SLACK,
    )
    return list(db.scalars(query.where(*_IS_LEAD, *wanted).order_by(tracks.c.id.desc()).limit(limit)))


def track_states(db: Connection, stretch_id: int, numbers: Collection[int]) -> dict[int, tuple[int, str]]:
    """By the tracker's number: the track's id, and its verdict if one was given on the whole of it."""
    whole = exists().where(verdicts.c.track == tracks.c.id)
    query = select(tracks.c.number, tracks.c.id, case((whole, boxes.c.state), else_="waiting"))
    query = query.join(boxes, boxes.c.track == tracks.c.id)
    states = defaultdict(set)
    for number, track, state in db.execute(
        query.where(*_IS_LEAD, tracks.c.stretch_id == stretch_id, one_of(tracks.c.number, numbers))
    ):
        states[number, track].add(state)
    return {number: (track, min(found, key=STATE_ORDER.index)) for (number, track), found in states.items()}


def unjudged_frames(db: Connection, min_score: float) -> Sequence[LiveFrameRow]:
    """Oldest first. `leads` says that the frame holds the best box of a track that reaches this score."""
    leads = exists().where(boxes.c.frame_id == frames.c.id, boxes.c.lead == true(), boxes.c.score >= min_score)
    columns = *frames.c["id", "source_id", "number", "time_s"], sources.c.sha256, live_frames.c.bytes
    query: Select[Any] = select(*columns).add_columns(leads.label("leads"))
    query = query.select_from(live_frames).join(frames).join(sources)
    return db.execute(query.where(_UNJUDGED).order_by(frames.c.id)).all()


def remove_frames(db: Connection, chosen: Sequence[LiveFrameRow]) -> list[LiveFrameRow]:
    """Returns those that were still unjudged. Their boxes stay, as sightings."""
    ids = set(db.scalars(select(frames.c.id).where(one_of(frames.c.id, [frame.id for frame in chosen]), _UNJUDGED)))
    doomed = [frame for frame in chosen if frame.id in ids]
    columns = *frames.c["source_id", "time_s"], *boxes.c["track", "score", *CORNERS], true().label("trimmed")
    seen = select(*columns).join_from(frames, boxes).where(one_of(frames.c.id, ids), boxes.c.track.is_not(None))
    db.execute(live_sightings.insert().from_select([column.name for column in columns], seen))
    touched = set(db.scalars(select(boxes.c.track).where(one_of(boxes.c.frame_id, ids), *_IS_LEAD)))
    summaries.outdate_frames(db, ids)
    db.execute(delete(frames).where(one_of(frames.c.id, ids)))
    elect_leads(db, touched)
    for source_id in {frame.source_id for frame in doomed}:
        _add_bytes(db, source_id, -sum(frame.bytes for frame in doomed if frame.source_id == source_id))
    return doomed
