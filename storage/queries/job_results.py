"""What a job's files came to."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, false, func, select, true

from storage.queries.filters import reaches
from storage.queries.sources import members
from storage.schema import boxes, frames, job_files, proposals, sources

TimeRange = tuple[float, float | None]


def _frames_of(source_id: int, within_s: TimeRange) -> Select[Any]:
    """A photo is within any range."""
    start_s, end_s = within_s
    inside = frames.c.time_s >= start_s if end_s is None else frames.c.time_s.between(start_s, end_s)
    return select(frames.c.id).where(frames.c.source_id == source_id, frames.c.time_s.is_(None) | inside)


def count_people(db: Connection, source_id: int, within_s: TimeRange, min_score: float) -> int:
    """A track counts once."""
    asked = (boxes.c.left_out == false()) & (boxes.c.part == false())
    likely = (boxes.c.state == "waiting") & asked & reaches(boxes.c.score, min_score)
    query = select(func.count(boxes.c.track.distinct()) + func.count().filter(boxes.c.track.is_(None)))
    inside = boxes.c.frame_id.in_(_frames_of(source_id, within_s)), boxes.c.shown == true()
    return db.execute(query.where(*inside, (boxes.c.state == "confirmed") | likely)).scalar_one()


def count_proposals(db: Connection, source_id: int, within_s: TimeRange, run_id: int) -> int:
    inside = proposals.c.frame_id.in_(_frames_of(source_id, within_s))
    return db.execute(select(func.count()).where(inside, proposals.c.run_id == run_id)).scalar_one()


def stored_as(db: Connection, collection_id: int, names: Sequence[str]) -> dict[str, Row[Any]]:
    """The id, hash and size of the collection's source that each of these paths was last added as."""
    query = select(job_files.c.name, *sources.c["id", "sha256", "bytes"]).join_from(job_files, sources)
    query = query.where(job_files.c.name.in_(names), sources.c.id.in_(members(collection_id)))
    return {row.name: row for row in db.execute(query.order_by(job_files.c.id))}
