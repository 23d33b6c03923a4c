"""Who is in a recording, and when."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from sqlalchemy import ColumnElement, Connection, Row, exists, false, func, select, true

from storage.queries.filters import reaches
from storage.queries.video.live import STATE_ORDER
from storage.schema import CORNERS, Corners, boxes, frames, one_of, proposals, verdicts
from storage.schema.live import live_sightings
from storage.schema.rows import BoxRow


class TimedBoxRow(BoxRow, Protocol):
    time_s: float


class Unpictured(NamedTuple):
    """A live sighting with no frame. `lead` is a box that shows the same person, if any is left."""

    time_s: float
    track: int
    state: str
    xyxy: Corners
    trimmed: bool
    lead: BoxRow | None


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
    return (boxes.c.state == "waiting") & clear


def _between(source_id: int, from_s: float, to_s: float) -> list[ColumnElement[bool]]:
    return [frames.c.source_id == source_id, frames.c.time_s.between(from_s, to_s)]


def _present(min_score: float) -> ColumnElement[bool]:
    person = boxes.c.state.in_(("confirmed", "unsure")) | (_likely(min_score) & (boxes.c.left_out == false()))
    return (boxes.c.frame_id == frames.c.id) & (boxes.c.shown == true()) & person


def people(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[TimedBoxRow]:
    """The boxes that are or may be people, in time order."""
    query = select(boxes, frames.c.time_s).join_from(frames, boxes, _present(min_score))
    return db.execute(query.where(*_between(source_id, from_s, to_s)).order_by(frames.c.time_s, boxes.c.id)).all()


def unpictured(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> list[Unpictured]:
    """As `people`, but zones that are left out are not applied. Each takes the verdict on its track's boxes."""
    seen = live_sightings.c
    own = seen.source_id == source_id
    by_track = select(seen.track, reaches(func.max(seen.score), min_score)).where(own).group_by(seen.track)
    if not (likely := dict(db.execute(by_track).all())):
        return []
    edited = _edited_tracks(db, source_id)
    leads = _leads(db, {*likely, *(track for _, tracks in edited.values() for track in tracks)}, min_score)

    def is_present(first_track: int, track: int) -> bool:
        if not (lead := leads.get(track)):
            return bool(likely[first_track])
        return bool(likely[first_track] or lead.likely if lead.state == "waiting" else lead.state != "rejected")

    wanted = one_of(seen.track, [track for track in likely if track in edited or is_present(track, track)])
    query = select(*seen["time_s", "track", "trimmed", *CORNERS]).where(own, wanted, seen.time_s.between(from_s, to_s))
    found = []
    for time_s, first_track, trimmed, x1, y1, x2, y2 in db.execute(query.order_by(seen.time_s)):
        track = first_track
        if first_track in edited:
            times, tracks = edited[first_track]
            track = tracks[max(bisect_right(times, time_s) - 1, 0)]
            if not is_present(first_track, track):
                continue
        lead = leads.get(track)
        found.append(Unpictured(time_s, track, lead.state if lead else "waiting", (x1, y1, x2, y2), trimmed, lead))
    return found


def _edited_tracks(db: Connection, source_id: int) -> dict[int, tuple[list[float], list[int]]]:
    """For each of the tracker's tracks that was split or joined: its boxes' times, and the tracks they are in now."""
    inside = frames.c.source_id == source_id
    moved = select(proposals.c.track).select_from(frames).join(verdicts)
    moved = moved.join(proposals, proposals.c.id == verdicts.c.box_id).where(inside, verdicts.c.kind == "track")
    edited: dict[int, tuple[list[float], list[int]]] = defaultdict(lambda: ([], []))
    if firsts := set(db.scalars(moved.distinct())):
        query = select(proposals.c.track, frames.c.time_s, boxes.c.track).select_from(frames).join(boxes)
        query = query.join(proposals, proposals.c.id == boxes.c.id).where(inside, one_of(proposals.c.track, firsts))
        for first_track, time_s, track in db.execute(query.order_by(frames.c.time_s)):
            edited[first_track][0].append(time_s)
            edited[first_track][1].append(track)
    return dict(edited)


def _leads(db: Connection, track_ids: set[int], min_score: float) -> dict[int, Row[Any]]:
    query = select(boxes, reaches(boxes.c.score, min_score).label("likely"))
    query = query.where(one_of(boxes.c.track, track_ids), boxes.c.track.is_not(None), boxes.c.lead == true())
    return {box.track: box for box in sorted(db.execute(query), key=lambda box: -STATE_ORDER.index(box.state))}


def counts(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[Row[Any]]:
    """For each frame: its time, whether it is complete, its people, and the confirmed among them."""
    tallies: list[Any] = [func.count(boxes.c.id), func.count().filter(boxes.c.state == "confirmed")]
    query = select(*[frames.c.time_s, frames.c.state == "complete", *tallies])
    query = query.outerjoin_from(frames, boxes, _present(min_score)).where(*_between(source_id, from_s, to_s))
    return db.execute(query.group_by(frames.c.time_s, frames.c.state).order_by(frames.c.time_s)).all()


def unjudged(db: Connection, source_id: int, from_s: float, to_s: float, min_score: float) -> Sequence[BoxRow]:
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
