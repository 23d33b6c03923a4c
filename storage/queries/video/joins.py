"""What joining a recording's tracks reads and writes, and the links that a reviewer is asked about."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, and_, bindparam, delete, literal, select, true, tuple_, update

from storage.queries import summaries
from storage.queries.boxes.tracks import FIRST_TRACK
from storage.queries.filters import Filter, reaches, unindexed
from storage.schema import CORNERS, boxes, frames, memberships, one_of, proposals, tracks
from storage.schema.findings import track_links
from storage.schema.live import live_sightings
from storage.schema.rows import BoxRow

_IS_LEAD = boxes.c.track.is_not(None), boxes.c.lead == true()


class LinkRow(Protocol):
    earlier_id: int
    later_id: int
    earlier_track: int
    later_track: int


def sightings(db: Connection, source_id: int, from_s: float, to_s: float) -> Sequence[Row[Any]]:
    """Time, track, score and corners; then the id of a box on show, and that of a live sighting, of which one is 0."""
    pictured = select(frames.c.time_s, *boxes.c["track", "score", *CORNERS, "id"], literal(0)).join_from(frames, boxes)
    inside = frames.c.source_id == source_id, frames.c.time_s.between(from_s, to_s)
    seen = live_sightings.c
    others = select(*seen["time_s", "track", "score", *CORNERS], literal(0), seen.id).filter_by(source_id=source_id)
    return [
        *db.execute(pictured.where(*inside, boxes.c.shown == true(), (boxes.c.track + 0).is_not(None))),
        *db.execute(others.where(seen.time_s.between(from_s, to_s))),
    ]


def split_between(db: Connection, source_id: int, from_s: float, to_s: float) -> set[int]:
    """The tracks out of which a reviewer has moved boxes of this span."""
    query = select(FIRST_TRACK).select_from(frames).join(boxes).join(proposals, proposals.c.id == boxes.c.id)
    inside = frames.c.source_id == source_id, frames.c.time_s.between(from_s, to_s)
    return set(db.scalars(query.where(*inside, boxes.c.track != FIRST_TRACK).distinct()))


def collections_of(db: Connection, source_id: int) -> frozenset[int]:
    return frozenset(db.scalars(select(memberships.c.collection_id).filter_by(source_id=source_id)))


def leads(db: Connection, track_ids: Collection[int]) -> Sequence[BoxRow]:
    return db.execute(select(boxes).where(one_of(boxes.c.track, track_ids), *_IS_LEAD).order_by(boxes.c.id)).all()


def box_ids_outside(db: Connection, track: int, source_id: int | None, time_s: float, later: bool) -> Sequence[int]:
    """A track's boxes after a time of this recording, or before it. Without a recording, all."""
    query = select(boxes.c.id).join_from(boxes, frames).where(boxes.c.track == track)
    beyond = frames.c.time_s > time_s if later else frames.c.time_s < time_s
    return db.scalars(query.where(frames.c.source_id + 0 == source_id, beyond) if source_id else query).all()


def move_sightings(db: Connection, targets: Mapping[int, int]) -> None:
    """To a track, by their ids."""
    if rows := [{"moved": key, "track": track} for key, track in targets.items()]:
        old = set(db.scalars(select(live_sightings.c.track).where(one_of(live_sightings.c.id, targets))))
        summaries.outdate_tracks(db, old)
        db.execute(update(live_sightings).where(live_sightings.c.id == bindparam("moved")), rows)


def sighting_ids_before(db: Connection, track: int, time_s: float) -> Sequence[int]:
    return db.scalars(select(live_sightings.c.id).filter_by(track=track).where(live_sightings.c.time_s < time_s)).all()


def hand_over(db: Connection, track: int, target: int) -> None:
    """The two swap their tracker's numbers, so that boxes still to come for `track` go to `target`."""
    one, other = (db.execute(select(tracks).filter_by(id=each)).first() for each in (track, target))
    if one and other and one.stretch_id and one.stretch_id == other.stretch_id:
        for key, number in ((track, None), (target, one.number), (track, other.number)):
            db.execute(update(tracks).filter_by(id=key).values(number=number))


def keep_links(db: Connection, costs: Mapping[tuple[int, int], float]) -> None:
    """By the ids of an earlier box and a later one. Boxes that have gone meanwhile are passed over."""
    stored = set(db.scalars(select(boxes.c.id).where(one_of(boxes.c.id, {each for pair in costs for each in pair}))))
    if pairs := [pair for pair in costs if stored.issuperset(pair)]:
        db.execute(delete(track_links).where(tuple_(*track_links.c["earlier_id", "later_id"]).in_(pairs)))
        db.execute(track_links.insert(), [{"earlier_id": a, "later_id": b, "cost": costs[a, b]} for a, b in pairs])


def links(db: Connection, collection_id: int | None, min_score: float, only_doubts: bool = False) -> Sequence[LinkRow]:
    """Between boxes on show whose tracks are people, or likely to be. The likeliest first."""
    ends = earlier, later = boxes.alias(), boxes.alias()
    query = select(*track_links.c["earlier_id", "later_id"])
    query = query.add_columns(earlier.c.track.label("earlier_track"), later.c.track.label("later_track"))
    is_person = (boxes.c.state == "confirmed") | ((boxes.c.state == "waiting") & reaches(boxes.c.score, min_score))
    on_show = []
    for end, key in zip(ends, track_links.c["earlier_id", "later_id"], strict=True):
        frame = select(frames.c.id).where(frames.c.id == end.c.frame_id, *Filter(collection_id).on_frames())
        lead = select(boxes.c.id).where(boxes.c.track == end.c.track, *_IS_LEAD, is_person)
        query = query.join_from(track_links, end, end.c.id == key)
        on_show += [end.c.shown == true(), end.c.state != "rejected", frame.exists(), lead.exists()]
    # By an index on `shown`, SQLite would try every pair of boxes.
    query = query.where(earlier.c.track != later.c.track if only_doubts else true(), unindexed(and_(*on_show)))
    return db.execute(query.order_by(track_links.c.cost, track_links.c.later_id)).all()
