"""Who is in a recording, and when."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from sqlalchemy import ColumnElement, Connection, Row, case, exists, false, func, select, true

from storage.queries.boxes.tracks import FIRST_TRACK
from storage.queries.filters import reaches, unindexed
from storage.queries.video.live import STATE_ORDER
from storage.schema import CORNERS, Corners, boxes, frames, one_of, proposals, verdicts
from storage.schema.live import live_sightings
from storage.schema.rows import BoxRow

# A later one outranks an earlier.
PRESENT_STATES = ("waiting", "unsure", "confirmed")


class TimedBoxRow(BoxRow, Protocol):
    time_s: float


class Unpictured(NamedTuple):
    """A live sighting with no frame. `lead_id` is a box that shows the same person, or 0 if none is left."""

    time_s: float
    track: int
    state: str
    score: float
    xyxy: Corners
    trimmed: bool
    lead_id: int


def _likely(min_score: float) -> ColumnElement[bool]:
    """Unjudged, and inside the confidence slider by its own score or its track's."""
    lead = boxes.alias()
    of_track = (
        lead.c.track == boxes.c.track,
        lead.c.track.is_not(None),
        lead.c.lead == true(),
        lead.c.state == "waiting",
    )
    clear = reaches(boxes.c.score, min_score) | exists().where(*of_track, reaches(lead.c.score, min_score))
    # The picture with the track's best score may have been trimmed.
    clear |= exists().where(live_sightings.c.track == boxes.c.track, reaches(live_sightings.c.score, min_score))
    return (boxes.c.state == "waiting") & (boxes.c.part == false()) & clear


def _between(source_id: int, from_s: float, to_s: float) -> list[ColumnElement[bool]]:
    return [frames.c.source_id == source_id, frames.c.time_s.between(from_s, to_s)]


def _present(min_score: float) -> ColumnElement[bool]:
    person = boxes.c.state.in_(("confirmed", "unsure")) | (_likely(min_score) & (boxes.c.left_out == false()))
    return (boxes.c.frame_id == frames.c.id) & (boxes.c.shown == true()) & person


def people(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[TimedBoxRow]:
    """The boxes that are or may be people, in time order."""
    query = select(boxes, frames.c.time_s).join_from(frames, boxes, _present(min_score))
    return db.execute(query.where(*_between(source_id, from_s, to_s)).order_by(frames.c.time_s, boxes.c.id)).all()


def _period(source_id: int, from_s: float, to_s: float) -> list[ColumnElement[bool]]:
    return [frames.c.source_id == source_id, frames.c.time_s >= from_s, frames.c.time_s < to_s]


def progress(db: Connection, source_id: int, from_s: float, to_s: float) -> Iterable[Row[Any]]:
    """Each frame's time, in order, and whether it is complete."""
    query = select(frames.c.time_s, frames.c.state == "complete").where(*_period(source_id, from_s, to_s))
    return db.execute(query.order_by(frames.c.time_s))


def sightings(
    db: Connection, source_id: int, from_s: float, to_s: float, postures: Sequence[str]
) -> Iterable[Row[Any]]:
    """The boxes that may be people at any confidence: time, track, id, state, score, posture and corners.

    A state is its place in PRESENT_STATES. A posture is its place in `postures`, or -1 where it was not read.
    """
    state = case({name: code for code, name in enumerate(PRESENT_STATES)}, value=boxes.c.state)
    read = case({name: code for code, name in enumerate(postures)}, value=boxes.c.posture, else_=-1)
    posture = case((boxes.c.read_posture.is_(None) & (boxes.c.posture == "unknown"), -1), else_=read)
    track = func.coalesce(boxes.c.track, -func.abs(boxes.c.id))
    columns: list[Any] = [frames.c.time_s, track, boxes.c.id, state, boxes.c.score, posture, *boxes.c[*CORNERS]]
    unjudged = (boxes.c.state == "waiting") & (boxes.c.left_out == false()) & (boxes.c.part == false())
    person = unindexed(unjudged | boxes.c.state.in_(PRESENT_STATES[1:])), boxes.c.shown == true()
    return db.execute(select(*columns).join_from(frames, boxes).where(*_period(source_id, from_s, to_s), *person))


class UnpicturedReader:
    """A live recording's sightings with no frame. Each takes the verdict on its track's boxes."""

    def __init__(self, db: Connection, source_id: int) -> None:
        self._db, self._source_id = db, source_id

    @cached_property
    def _edited(self) -> dict[int, tuple[list[float], list[int]]]:
        return _edited_tracks(self._db, self._source_id)

    def _track_now(self, first_track: int, time_s: float) -> int:
        times, tracks = self._edited.get(first_track, ([], [first_track]))
        return tracks[max(bisect_right(times, time_s) - 1, 0)]

    def between(self, from_s: float, to_s: float) -> list[Unpictured]:
        """All but the rejected. Zones that are left out are not applied."""
        seen = live_sightings.c
        query = select(*seen["time_s", "track", "score", "trimmed", *CORNERS]).filter_by(source_id=self._source_id)
        rows = self._db.execute(query.where(seen.time_s >= from_s, seen.time_s < to_s)).all()
        tracks = [self._track_now(row.track, row.time_s) for row in rows]
        leads, found = _leads(self._db, set(tracks)), []
        for (time_s, _, score, trimmed, x1, y1, x2, y2), track in zip(rows, tracks, strict=True):
            lead_id, state = leads.get(track, (0, "waiting"))
            if state != "rejected":
                found.append(Unpictured(time_s, track, state, score, (x1, y1, x2, y2), trimmed, lead_id))
        return found


def _edited_tracks(db: Connection, source_id: int) -> dict[int, tuple[list[float], list[int]]]:
    """For each of the tracker's tracks that was split or joined: its boxes' times, and the tracks they are in now."""
    inside = frames.c.source_id == source_id
    moved = select(FIRST_TRACK).select_from(frames).join(verdicts)
    moved = moved.join(boxes, boxes.c.id == verdicts.c.box_id).join(proposals, proposals.c.id == boxes.c.id)
    moved = moved.where(inside, verdicts.c.kind == "track")
    edited: dict[int, tuple[list[float], list[int]]] = defaultdict(lambda: ([], []))
    if firsts := set(db.scalars(moved.distinct())):
        query = select(FIRST_TRACK, frames.c.time_s, boxes.c.track).select_from(frames).join(boxes)
        query = query.join(proposals, proposals.c.id == boxes.c.id).where(inside, one_of(FIRST_TRACK, firsts))
        for first_track, time_s, track in db.execute(query.order_by(frames.c.time_s)):
            edited[first_track][0].append(time_s)
            edited[first_track][1].append(track)
    return dict(edited)


def _leads(db: Connection, track_ids: set[int]) -> dict[int, tuple[int, str]]:
    query = select(*boxes.c["track", "id", "state"])
    query = query.where(one_of(boxes.c.track, track_ids), boxes.c.track.is_not(None), boxes.c.lead == true())
    ranked = sorted(db.execute(query), key=lambda box: -STATE_ORDER.index(box.state))
    return {track: (box_id, state) for track, box_id, state in ranked}


def unjudged(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[BoxRow]:
    """The likely boxes of incomplete frames, those in zones that are left out too."""
    query = (
        select(boxes).join_from(frames, boxes).where(*_between(source_id, from_s, to_s), frames.c.state != "complete")
    )
    likely = unindexed((boxes.c.shown == true()) & _likely(min_score))
    return db.execute(query.where(likely).order_by(frames.c.number)).all()


def frame_beside(db: Connection, source_id: int, time_s: float, later: bool) -> Row[Any] | None:
    query = select(*frames.c["id", "time_s"]).filter_by(source_id=source_id).limit(1)
    if later:
        return db.execute(query.where(frames.c.time_s >= time_s).order_by(frames.c.time_s)).first()
    return db.execute(query.where(frames.c.time_s <= time_s).order_by(frames.c.time_s.desc())).first()


def first_frame(db: Connection, source_id: int, incomplete: bool) -> int | None:
    query = select(frames.c.id).filter_by(source_id=source_id).order_by(frames.c.number).limit(1)
    return db.scalar(query.where(frames.c.state != "complete") if incomplete else query)
