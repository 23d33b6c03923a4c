"""Tracks: their ids, their boxes, and the box that leads each."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Protocol

from sqlalchemy import Connection, Select, bindparam, exists, false, func, select, true, tuple_, update

from storage.queries import summaries
from storage.queries.filters import unindexed
from storage.schema import CORNERS, boxes, frames, memberships, one_of, proposals, sources, tracks
from storage.schema.rows import BoxPlaceRow, BoxRow, FootageBoxRow, HasCorners

# An unjudged box gets no card if it is in a zone that is left out, or is a second box on its person.
_UNASKED = (boxes.c.left_out == true()) | (boxes.c.part == true())
_MAY_LEAD = (boxes.c.shown == true()) & ((boxes.c.state != "waiting") | ~_UNASKED)
# As the partial index words it.
_LEADS = boxes.c.track.is_not(None) & (boxes.c.lead == true())
# A proposal's track before any split or join.
FIRST_TRACK = func.coalesce(boxes.c.carried_track, proposals.c.track)


class PreviewBoxRow(HasCorners, Protocol):
    id: int
    frame_id: int
    score: float
    time_s: float | None
    taken_at: datetime


def new_id(db: Connection) -> int:
    return db.execute(tracks.insert().values(number=None).returning(tracks.c.id)).scalar_one()


def ids_for(db: Connection, stretch_id: int, numbers: Sequence[int]) -> list[int]:
    """The id for each of a tracker's numbers."""
    query = select(tracks.c.number, tracks.c.id).where(
        tracks.c.stretch_id == stretch_id, one_of(tracks.c.number, numbers)
    )
    known = dict(db.execute(query).all())
    if fresh := sorted(set(numbers) - set(known)):
        db.execute(tracks.insert().values(stretch_id=stretch_id), [{"number": number} for number in fresh])
        known = dict(db.execute(query).all())
    return [known[number] for number in numbers]


def elect_leads(db: Connection, track_ids: Collection[int]) -> None:
    """After any change to these tracks' boxes."""
    if track_ids:
        summaries.outdate_tracks(db, track_ids)
        _elect(db, track_ids)


def _elect(db: Connection, track_ids: Collection[int]) -> None:
    """The highest-scoring box of each state leads."""
    if not track_ids:
        return
    inside = one_of(boxes.c.track, track_ids), boxes.c.track.is_not(None)
    db.execute(update(boxes).where(*inside, boxes.c.lead == true()).values(lead=False))
    alike, may_lead = boxes.c["track", "state"], (*inside, _MAY_LEAD)
    top = select(*alike, func.max(boxes.c.score)).where(*may_lead).group_by(*alike).correlate(None)
    # Not as a join, for which SQLite reads every box that is shown.
    on_top = unindexed(tuple_(*alike, boxes.c.score).in_(top))
    best = select(func.min(boxes.c.id)).where(*may_lead, on_top).group_by(*alike)
    db.execute(update(boxes).where(one_of(boxes.c.id, db.scalars(best).all())).values(lead=True))
    _lead_from_shared_photos(db, track_ids)


def _lead_from_shared_photos(db: Connection, track_ids: Collection[int]) -> None:
    """Of a confirmed person's views, one in the most collections leads, so that each of them counts that person."""
    unfilmed = select(tracks.c.id).where(one_of(tracks.c.id, track_ids), (tracks.c.stretch_id + 0).is_(None))
    if not (groups := db.scalars(unfilmed).all()):
        return
    homes = select(func.count()).where(memberships.c.source_id == frames.c.source_id).scalar_subquery()
    views = select(*boxes.c["id", "track", "state", "shown", "lead", "score"], homes.label("homes"))
    views = views.join_from(boxes, frames).where(one_of(boxes.c.track, groups), boxes.c.track.is_not(None))
    rows = db.execute(views.where((frames.c.time_s + 0).is_(None), (boxes.c.carried_track + 0).is_not(None)))
    confirmed = [row for row in rows if row.shown and row.state == "confirmed"]
    widest = {row.track: row for row in sorted(confirmed, key=lambda row: (row.homes, row.lead, row.score))}
    for row in confirmed:
        if row.lead and row is not widest[row.track]:
            both = one_of(boxes.c.id, [row.id, widest[row.track].id])
            db.execute(update(boxes).where(both).values(lead=boxes.c.id != row.id))


def update_leads(db: Connection, *frame_ids: int) -> None:
    """After frames' boxes have changed. An election reads a whole track, so only those that need one get it."""
    other = boxes.alias()
    same = other.c.track == boxes.c.track, other.c.track.is_not(None), other.c.state == boxes.c.state
    outranked = exists().where(*same, other.c.lead == true(), other.c.score >= boxes.c.score)
    stale = (_MAY_LEAD & ~outranked) | (~_MAY_LEAD & (boxes.c.lead == true()))
    query = select(boxes.c.track).where(one_of(boxes.c.frame_id, frame_ids), (boxes.c.track + 0).is_not(None), stale)
    _elect(db, set(db.scalars(query)))
    for frame_id in frame_ids:
        summaries.outdate_frame(db, frame_id)


def mark_parts(db: Connection, frame_ids: Collection[int]) -> set[int]:
    """After boxes of these frames have changed track or state. Returns the tracks whose leads may now be wrong."""
    if not frame_ids:
        return set()
    other = boxes.alias()
    # `+ 0` keeps SQLite on the frame's own boxes.
    same = other.c.frame_id == boxes.c.frame_id, other.c.track + 0 == boxes.c.track, other.c.shown == true()
    higher = (other.c.score > boxes.c.score) | ((other.c.score == boxes.c.score) & (other.c.id < boxes.c.id))
    better = (other.c.state != "rejected") & ((other.c.state != "waiting") | higher)
    is_part = (boxes.c.state == "waiting") & boxes.c.track.is_not(None) & exists().where(*same, better)
    stale = select(*boxes.c["id", "track"]).where(one_of(boxes.c.frame_id, frame_ids), boxes.c.part != is_part)
    changed: dict[int, int] = dict(db.execute(stale).all())
    if changed:
        db.execute(update(boxes).where(one_of(boxes.c.id, changed)).values(part=boxes.c.part != true()))
    return set(filter(None, changed.values()))


def select_boxes() -> Select[Any]:
    """Boxes with their frame's place in time, and its size."""
    when = frames.c["source_id", "time_s", "taken_at"]
    return (
        select(boxes, *when, *sources.c["kind", "name", "sha256", "width", "height"])
        .join_from(boxes, frames)
        .join(sources)
    )


def _of(track: int, state: str | None = None) -> list[Any]:
    return [boxes.c.track == track, boxes.c.shown == true(), *([boxes.c.state == state] if state else [])]


def members(db: Connection, track: int, state: str | None = None) -> Sequence[BoxPlaceRow]:
    """In time order, with its parts."""
    columns = boxes.c["id", "frame_id", "state", "score", "part", *CORNERS]
    query = select(*columns).join_from(boxes, frames).where(*_of(track, state))
    return db.execute(query.order_by(frames.c.taken_at, frames.c.id)).all()


def brought_with(db: Connection, box: BoxRow) -> set[int]:
    """The boxes that joining put in this one's track, from the same piece as it."""
    piece = select(proposals.c.track).filter_by(id=box.id).scalar_subquery()
    query = select(boxes.c.id).join_from(boxes, proposals, proposals.c.id == boxes.c.id)
    return set(db.scalars(query.where(*_of(box.track), proposals.c.track == piece, proposals.c.track != FIRST_TRACK)))


def first_tracks(db: Connection, frame_id: int, run_id: int | None) -> dict[int, int | None]:
    """For each of a run's proposals, the track that it is in but for reviewers' edits."""
    query = select(boxes.c.id, FIRST_TRACK).join_from(proposals, boxes, proposals.c.id == boxes.c.id)
    return dict(db.execute(query.where(proposals.c.frame_id == frame_id, proposals.c.run_id == run_id)).all())


# Built once, as they run for every card.
_IN_STATE = boxes.c.track == bindparam("track"), boxes.c.shown == true(), boxes.c.state == bindparam("state")
_COUNT_ALIKE = select(func.count(boxes.c.frame_id.distinct())).where(*_IN_STATE)
_ALIKE = (
    select(*boxes.c["id", "frame_id", "score", *CORNERS], *frames.c["time_s", "taken_at"])
    .join_from(boxes, frames)
    .where(*_IN_STATE, boxes.c.part == false())
    .limit(bindparam("limit"))
)
_ONWARD = _ALIKE.order_by(boxes.c.frame_id)
_PREVIEW = _ONWARD, _ONWARD.where(boxes.c.frame_id >= bindparam("frame")), _ALIKE.order_by(boxes.c.frame_id.desc())


def count_alike(db: Connection, box: BoxRow) -> int:
    """How many boxes a verdict on this one's whole track would cover."""
    return db.execute(_COUNT_ALIKE, {"track": box.track, "state": box.state}).scalar_one()


def beside(db: Connection, box: FootageBoxRow, later: bool, limit: int) -> Sequence[PreviewBoxRow]:
    """Of those boxes: a few from this one on, or back."""
    when = frames.c.taken_at
    query = _ALIKE.where(when >= box.taken_at if later else when <= box.taken_at)
    asked = {"track": box.track, "state": box.state, "limit": limit}
    return db.execute(query.order_by(when if later else when.desc()), asked).all()


def for_preview(db: Connection, box: BoxRow, each: int) -> list[Sequence[PreviewBoxRow]]:
    """Of those boxes: the first few, a few from this one on, and the last few backwards."""
    asked = {"track": box.track, "state": box.state, "frame": box.frame_id, "limit": each}
    return [db.execute(part, asked).all() for part in _PREVIEW]


def _leading(track_ids: Collection[int]) -> list[Any]:
    return [one_of(boxes.c.track, track_ids), _LEADS]


def select_lead_ids(track_ids: Select[Any]) -> Select[Any]:
    return select(boxes.c.id).where(boxes.c.track.in_(track_ids), _LEADS).correlate(None)


def best_scores(db: Connection, track_ids: Collection[int]) -> dict[tuple[int, str], float]:
    """The score of each track's lead, by track and state."""
    rows = db.execute(select(*boxes.c["track", "state", "score"]).where(*_leading(track_ids)))
    return {(track, state): score for track, state, score in rows}


def frames_of_leads(db: Connection, frame_ids: Collection[int]) -> Sequence[int]:
    """Where the leads are of the tracks that pass through these frames."""
    passing = set(db.scalars(select(boxes.c.track).where(one_of(boxes.c.frame_id, frame_ids)).distinct())) - {None}
    return db.scalars(select(boxes.c.frame_id).where(*_leading(passing))).all() if passing else []


def leads_of_boxes(db: Connection, box_ids: Collection[int]) -> Sequence[int]:
    """The boxes that stand for these ones' tracks."""
    return db.scalars(select_lead_ids(select(boxes.c.track).where(one_of(boxes.c.id, box_ids)).correlate(None))).all()
