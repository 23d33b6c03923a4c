"""What the map and its exports read: ground offsets, people with their footage, and who confirmed them."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, delete, select

from storage.queries.boxes import replay, verdicts
from storage.queries.filters import Filter
from storage.queries.sources import select_frames
from storage.schema import boxes, collections, frames, memberships, now, one_of, recordings, runs, sources
from storage.schema.ground import ground_offsets
from storage.schema.rows import FootageBoxRow, FrameRow


class MapBoxRow(FootageBoxRow, Protocol):
    stated_by: str | None
    run_kind: str | None
    model_name: str | None


def offset(db: Connection, collection_id: int) -> Row[Any] | None:
    return db.execute(select(ground_offsets).filter_by(collection_id=collection_id)).first()


def set_offset(db: Connection, collection_id: int, metres: float, by: str) -> None:
    db.execute(delete(ground_offsets).filter_by(collection_id=collection_id))
    if db.scalar(select(collections.c.id).filter_by(id=collection_id)):
        db.execute(ground_offsets.insert().values(collection_id=collection_id, metres=metres, set_by=by, set_at=now()))


def offsets_by_source(db: Connection, collection_id: int | None) -> dict[int, float]:
    """Without a collection, each source has the offset of the newest collection that holds it and has one."""
    query = select(memberships.c.source_id, ground_offsets.c.metres).join_from(memberships, collections)
    query = query.join(ground_offsets).where(ground_offsets.c.metres != 0).order_by(collections.c.id)
    return dict(db.execute(query.where(collections.c.id == collection_id) if collection_id else query).all())


def people(db: Connection, wanted: Filter, states: Collection[str], limit: int | None = None) -> list[MapBoxRow]:
    """Boxes with their footage and run, in time order. A limit keeps the highest-scoring."""
    footage = *frames.c["source_id", "time_s", "taken_at"], *sources.c["kind", "name", "sha256", "width", "height"]
    query = select(boxes, *footage, recordings.c.stated_by, runs.c.kind.label("run_kind"), runs.c.model_name)
    query = query.join_from(boxes, frames).join(sources).outerjoin(recordings)
    query = query.outerjoin(runs, runs.c.id == boxes.c.run_id)
    chosen = select(boxes.c.id).where(*wanted.on_both(), boxes.c.state.in_(states))
    ids = db.scalars(chosen.order_by(boxes.c.state, boxes.c.score.desc(), boxes.c.id).limit(limit)).all()
    in_order = frames.c.taken_at, frames.c.id, boxes.c.y1, boxes.c.x1, boxes.c.id
    return list(db.execute(query.where(one_of(boxes.c.id, ids)).order_by(*in_order)))


def photos(db: Connection, wanted: Filter) -> Sequence[FrameRow]:
    query = select_frames().where(*wanted.on_frames(), sources.c.kind == "photo")
    return db.execute(query.order_by(frames.c.taken_at, frames.c.id)).all()


def confirmers(db: Connection, box_ids: Collection[int]) -> dict[int, list[str]]:
    """For each box, the reviewers whose latest word is that it is a person."""
    result = {}
    for box_id, entries in verdicts.histories(db, box_ids).items():
        opinions = {
            e.reviewer: replay.STATE_AFTER[e.kind] for e in replay.standing(entries) if e.kind in replay.STATE_AFTER
        }
        result[box_id] = [reviewer for reviewer, state in opinions.items() if state == "confirmed"]
    return result


def models(db: Connection, wanted: Filter, also_run_ids: Collection[int]) -> Sequence[Row[str, str]]:
    """Name and hash of the models whose proposals are on show in these frames, and of some other runs."""
    used = runs.c.id.in_(select(frames.c.run_id).where(*wanted.on_frames())) | one_of(runs.c.id, also_run_ids)
    query = select(runs.c.model_name, runs.c.model_sha256).where(used, runs.c.kind == "model")
    return db.execute(query.distinct().order_by(runs.c.model_name)).all()
