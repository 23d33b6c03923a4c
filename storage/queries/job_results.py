"""What a job's files came to."""

from collections.abc import Sequence
from typing import Any, cast

from sqlalchemy import Connection, Row, Select, and_, desc, false, func, select, true

from storage.queries.boxes.browse import capped_count
from storage.queries.filters import Condition, reaches, unindexed
from storage.queries.sources import members
from storage.schema import boxes, corners_of, frames, job_files, jobs, memberships, proposals, sources
from storage.schema.rows import Corners

TimeRange = tuple[float, float | None]
SourceIds = Sequence[int] | Select[Any]

MANY_FRAMES = 50_000


def sources_read(job_id: int) -> Select[Any]:
    """Those that the job analysed, and that are still in its collection."""
    kept = select(memberships.c.source_id).join(jobs, jobs.c.collection_id == memberships.c.collection_id)
    read = select(job_files.c.source_id).filter_by(job_id=job_id).where(job_files.c.state.in_(["done", "known"]))
    return read.where(job_files.c.source_id.in_(kept.where(jobs.c.id == job_id)))


def count_kinds(db: Connection, source_ids: SourceIds) -> dict[str, int]:
    query = select(sources.c.kind, func.count()).where(sources.c.id.in_(source_ids)).group_by(sources.c.kind)
    return dict(db.execute(query).all())


def frames_of(source_ids: SourceIds, within_s: TimeRange) -> Select[Any]:
    """A photo is within any range."""
    start_s, end_s = within_s
    inside = frames.c.time_s >= start_s if end_s is None else frames.c.time_s.between(start_s, end_s)
    return select(frames.c.id).where(frames.c.source_id.in_(source_ids), frames.c.time_s.is_(None) | inside)


def worth_reading(db: Connection, frame_ids: Select[Any]) -> Select[Any]:
    """All of these frames or, as days of video have millions, only those that hold a track's best box."""
    if db.scalar(frame_ids.offset(MANY_FRAMES).limit(1)) is None:
        return frame_ids
    with_card = select(boxes.c.frame_id).filter_by(shown=True, lead=True).correlate(None)
    wanted = cast(Condition, frame_ids.whereclause)
    return select(frames.c.id).where(frames.c.id.in_(with_card), unindexed(wanted))


def _is_person(min_score: float) -> Condition:
    """The first tests need only the index, and pass few boxes."""
    confirmed = boxes.c.state == "confirmed"
    asked = (boxes.c.state == "waiting") & (boxes.c.left_out == false()) & (boxes.c.part == false())
    return and_(boxes.c.shown == true(), confirmed | reaches(boxes.c.score, min_score), confirmed | asked)


def count_people(db: Connection, frame_ids: Select[Any], min_score: float) -> int:
    """A track counts once."""
    query = select(func.count(boxes.c.track.distinct()) + func.count().filter(boxes.c.track.is_(None)))
    return db.execute(query.where(boxes.c.frame_id.in_(frame_ids), _is_person(min_score))).scalar_one()


def count_fainter(db: Connection, frame_ids: Select[Any], min_score: float) -> int:
    """The unjudged cards below this score, up to `browse.COUNT_CAP`."""
    cards = select(boxes.c.id).filter_by(shown=True, lead=True, state="waiting")
    return capped_count(db, cards.where(boxes.c.frame_id.in_(frame_ids), ~reaches(boxes.c.score, min_score)))


def people_on(db: Connection, frame_id: int, min_score: float) -> list[Corners]:
    return [
        corners_of(box) for box in db.execute(select(boxes).filter_by(frame_id=frame_id).where(_is_person(min_score)))
    ]


def busiest_frames(db: Connection, frame_ids: Select[Any], min_score: float, most: int) -> list[int]:
    """The frames with the most people, one for each source."""
    people = select(func.count()).where(boxes.c.frame_id == frames.c.id, _is_person(min_score)).scalar_subquery()
    counted = frame_ids.add_columns(frames.c.source_id, people.label("people"))
    best: dict[int, int] = {}
    for frame_id, source_id, _ in db.execute(counted.order_by(desc("people"), frames.c.id)).all():
        best.setdefault(source_id, frame_id)
    return list(best.values())[:most]


def count_proposals(db: Connection, source_id: int, within_s: TimeRange, run_id: int) -> int:
    inside = proposals.c.frame_id.in_(frames_of([source_id], within_s))
    return db.execute(select(func.count()).where(inside, proposals.c.run_id == run_id)).scalar_one()


def stored_as(db: Connection, collection_id: int, names: Sequence[str]) -> dict[str, Row[Any]]:
    """The id, hash and size of the collection's source that each of these paths was last added as."""
    query = select(job_files.c.name, *sources.c["id", "sha256", "bytes"]).join_from(job_files, sources)
    query = query.where(job_files.c.name.in_(names), sources.c.id.in_(members(collection_id)))
    return {row.name: row for row in db.execute(query.order_by(job_files.c.id))}
