"""Imported labels: storing them, and setting them beside what a frame already has."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, bindparam, delete, select, update

from storage.queries.boxes.tracks import update_leads
from storage.schema import boxes, frames, one_of, runs, sources, tracks, verdicts
from storage.schema.labels import label_sets, labelled_pictures
from storage.schema.rows import BoxRow, VerdictRow


class RunBoxRow(BoxRow, Protocol):
    """With its run's `kind` and `model_name`, and its track's number in a label file."""

    kind: str | None
    model_name: str | None
    imported_track: int | None


def ensure_set(db: Connection, collection_id: int, run_id: int, format_name: str, details: dict[str, Any]) -> int:
    key = {"collection_id": collection_id, "run_id": run_id}
    insert = label_sets.insert().values(format=format_name, details=details, **key).returning(label_sets.c.id)
    return db.scalar(select(label_sets.c.id).filter_by(**key)) or db.execute(insert).scalar_one()


def sets_of(db: Connection, collection_id: int | None) -> Sequence[Row[Any]]:
    """Oldest first."""
    query = select(label_sets).order_by(label_sets.c.id)
    return db.execute(query.filter_by(collection_id=collection_id) if collection_id else query).all()


def put_picture(db: Connection, set_id: int, frame_id: int, name: str, **values: Any) -> None:
    key = {"set_id": set_id, "frame_id": frame_id, "name": name}
    db.execute(delete(labelled_pictures).filter_by(**key))
    db.execute(labelled_pictures.insert().values(**key, **values))


def stored_sizes(db: Connection) -> set[tuple[int, int]]:
    return {(width, height) for width, height in db.execute(select(sources.c.width, sources.c.height).distinct())}


def frame_by_hash(db: Connection, sha256: str, number: int) -> int | None:
    return db.scalar(select(frames.c.id).join(sources).where(sources.c.sha256 == sha256, frames.c.number == number))


def new_track(db: Connection, number: int) -> int:
    """With no stretch, a track's number is the one in its label file."""
    return db.execute(tracks.insert().values(number=number).returning(tracks.c.id)).scalar_one()


# Built once, as they run for every frame of an import or an export.
_IMPORTED_TRACK = select(tracks.c.number).where(tracks.c.id == boxes.c.track, tracks.c.stretch_id.is_(None))
_BOXES = (
    select(boxes, *runs.c["kind", "model_name"], _IMPORTED_TRACK.scalar_subquery().label("imported_track"))
    .outerjoin_from(boxes, runs)
    .where(boxes.c.frame_id == bindparam("frame"))
    .order_by(boxes.c.id)
)
_VERDICTS = select(verdicts).filter_by(frame_id=bindparam("frame")).order_by(verdicts.c.id)


def boxes_of(db: Connection, frame_id: int) -> Sequence[RunBoxRow]:
    """Shown or not."""
    return db.execute(_BOXES, {"frame": frame_id}).all()


def verdicts_of(db: Connection, frame_id: int) -> Sequence[VerdictRow]:
    return db.execute(_VERDICTS, {"frame": frame_id}).all()


def set_shown(db: Connection, frame_id: int, box_ids: Collection[int], shown: bool) -> None:
    if db.execute(
        update(boxes).where(one_of(boxes.c.id, box_ids), boxes.c.shown != shown).values(shown=shown)
    ).rowcount:
        update_leads(db, frame_id)
