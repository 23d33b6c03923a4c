"""The boxes of a recording that several runs have gone over, and moving them from track to track."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

from sqlalchemy import Connection, Select, bindparam, exists, func, select, true, update

from storage.queries.boxes.proposals import OriginBoxRow, select_with_origin
from storage.queries.boxes.tracks import FIRST_TRACK, elect_leads, mark_parts
from storage.schema import analyses, boxes, frames, one_of, proposals, stretches, tracks, verdicts
from storage.schema.rows import MaybeNone, StretchRow


class RerunBoxRow(OriginBoxRow, Protocol):
    """`own_track` is the one that its tracker gave the box, in the stretch `stretch_id`."""

    track: int
    own_track: int | MaybeNone
    stretch_id: int | None
    first_track: int | None
    time_s: float
    taken_at: datetime
    frame_state: str


def has_others(db: Connection, stretch: StretchRow) -> bool:
    """Whether another stretch, or a label file, covers any of this stretch's recording."""
    other = exists().where(stretches.c.source_id == stretch.source_id, stretches.c.id != stretch.id)
    analysed = frames.c.source_id == stretch.source_id, analyses.c.frame_id == frames.c.id
    return bool(db.scalar(select(other | exists().where(*analysed, analyses.c.run_id != stretch.run_id))))


def _select() -> Select[Any]:
    own = proposals.c.track.label("own_track"), tracks.c.stretch_id, FIRST_TRACK.label("first_track")
    query = select_with_origin().add_columns(*own, *frames.c["time_s", "taken_at"], frames.c.state.label("frame_state"))
    return query.outerjoin(proposals, proposals.c.id == boxes.c.id).outerjoin(tracks, tracks.c.id == proposals.c.track)


def boxes_by_id(db: Connection, ids: Collection[int]) -> Sequence[RerunBoxRow]:
    return db.execute(_select().where(one_of(boxes.c.id, ids)).order_by(boxes.c.id)).all()


def boxes_between(db: Connection, source_id: int, from_s: float, to_s: float) -> Sequence[RerunBoxRow]:
    """Those that have a track, shown or not, in time order."""
    inside = frames.c.source_id == source_id, frames.c.time_s.between(from_s, to_s), (boxes.c.track + 0).is_not(None)
    return db.execute(_select().where(*inside).order_by(frames.c.time_s, boxes.c.id)).all()


def judged(db: Connection, track_ids: Collection[int]) -> set[int]:
    """Those that have a verdict, or that a reviewer has drawn, judged whole or moved boxes into."""
    lead = boxes.c.track == tracks.c.id, boxes.c.track.is_not(None), boxes.c.lead == true()
    worked_on = exists().where(verdicts.c.track == tracks.c.id) | exists().where(*lead, boxes.c.state != "waiting")
    return set(db.scalars(select(tracks.c.id).where(one_of(tracks.c.id, track_ids), worked_on)))


def split_from(db: Connection, source_id: int) -> set[int]:
    """The tracks that a reviewer has moved boxes out of."""
    query = select(FIRST_TRACK).select_from(frames).join(boxes)
    moved = frames.c.source_id == source_id, boxes.c.track != FIRST_TRACK
    return set(db.scalars(query.join(proposals, proposals.c.id == boxes.c.id).where(*moved).distinct()))


def carry(db: Connection, moves: Sequence[tuple[RerunBoxRow, int]]) -> None:
    """Put each box in a track, as if the tracker had."""
    if moves:
        rows = [{"box_id": box.id, "track": track, "carried_track": track, "lead": False} for box, track in moves]
        db.execute(update(boxes).where(boxes.c.id == bindparam("box_id")), rows)
        mark_parts(db, {box.frame_id for box, _ in moves})
        elect_leads(db, {each for box, track in moves for each in (box.track, track)})


def carry_beginnings(db: Connection, targets: Mapping[int, int]) -> None:
    """Put what is left of each track in its target, if all of that comes before the target's first box."""
    query = select(boxes.c.track, func.min(frames.c.time_s), func.max(frames.c.time_s)).join_from(boxes, frames)

    def spans(track_ids: Collection[int]) -> dict[int, tuple[float, float]]:
        inside = one_of(boxes.c.track, track_ids), boxes.c.track.is_not(None), boxes.c.shown == true()
        return {track: (first, last) for track, first, last in db.execute(query.where(*inside).group_by(boxes.c.track))}

    left = spans(targets)
    taken = spans({targets[track] for track in left})
    for track, (first_s, last_s) in left.items():
        if (target := targets[track]) in taken and last_s < taken[target][0]:
            db.execute(update(boxes).filter_by(track=track).values(track=target, carried_track=target))
            elect_leads(db, [target])
            taken[target] = first_s, taken[target][1]
