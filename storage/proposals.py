"""Runs and what they found."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, select, true, update

from storage import tracks
from storage.schema import CORNERS, analyses, boxes, frames, proposals, runs, verdicts
from storage.sources import select_frames

_LABEL_RUNS = select(runs.c.id).filter_by(kind="labels")


def longer_side(xyxy: Sequence[float]) -> float:
    return max(xyxy[2] - xyxy[0], xyxy[3] - xyxy[1])


def first_state(ignore: bool | None) -> str:
    return "unsure" if ignore else "waiting"


def ensure_run(
    db: Connection, model_name: str, model_sha256: str, settings: Mapping[str, object], kind: str = "model"
) -> int:
    key = {"model_sha256": model_sha256, "settings": json.dumps(settings, sort_keys=True)}
    insert = runs.insert().values(model_name=model_name, kind=kind, **key).returning(runs.c.id)
    return db.scalar(select(runs.c.id).filter_by(**key)) or db.execute(insert).scalar_one()


def model_names(db: Connection) -> list[str]:
    return list(db.scalars(select(runs.c.model_name).distinct().order_by(runs.c.model_name)))


def analysis(db: Connection, frame_id: int, run_id: int | None) -> Row[str, str] | None:
    """The model and engine that made this run's proposals for this frame, if it has been analysed."""
    query = select(runs.c.model_name, analyses.c.engine).join_from(analyses, runs)
    return db.execute(query.where(analyses.c.frame_id == frame_id, analyses.c.run_id == run_id)).first()


def add(db: Connection, frame_id: int, run_id: int, engine: str, found: Sequence[Mapping[str, Any]]) -> list[int]:
    """Store a frame's proposals, and return their ids in order.

    Each has corners and a score, and may have `posture`, `facing`, `track` and `ignore`.
    """
    db.execute(analyses.insert().values(frame_id=frame_id, run_id=run_id, engine=engine))
    if not found:
        return []
    unset = {"posture": None, "facing": None, "track": None, "ignore": False}
    rows = [{**unset, **proposal, "frame_id": frame_id, "run_id": run_id} for proposal in found]
    db.execute(proposals.insert(), rows)
    ids = list(db.scalars(select(proposals.c.id).filter_by(frame_id=frame_id, run_id=run_id).order_by(proposals.c.id)))
    for box_id, row in zip(ids, rows, strict=True):
        row.update(
            id=box_id,
            state=first_state(row.pop("ignore")),
            lead=row["track"] is None,
            size=longer_side([row[corner] for corner in CORNERS]),
            read_posture=row["posture"],
            read_facing=row["facing"],
            posture=row["posture"] or "unknown",
            facing=row["facing"] or "unknown",
        )
    db.execute(boxes.insert(), rows)
    if any(row["track"] for row in rows):
        tracks.update_leads(db, frame_id)
    return ids


def of_run(db: Connection, frame_id: int, run_id: int) -> Sequence[Row[Any]]:
    return db.execute(select(proposals).filter_by(frame_id=frame_id, run_id=run_id).order_by(proposals.c.id)).all()


def _touched(frame_id: int) -> Select[Any]:
    return select(verdicts.c.box_id).where(verdicts.c.frame_id == frame_id, verdicts.c.box_id.is_not(None))


def untouched_of_run(db: Connection, frame_id: int, run_id: int) -> Sequence[Row[Any]]:
    query = select(proposals).filter_by(frame_id=frame_id, run_id=run_id)
    return db.execute(query.where(proposals.c.id.not_in(_touched(frame_id))).order_by(proposals.c.id)).all()


def settled_elsewhere(db: Connection, frame_id: int, run_id: int) -> Sequence[Row[Any]]:
    """The frame's boxes that stay on show beside this run's: imported labels, and judged ones not of this run."""
    staying = (boxes.c.state != "waiting") | boxes.c.run_id.in_(_LABEL_RUNS)
    others = boxes.c.frame_id == frame_id, boxes.c.shown == true(), boxes.c.run_id.is_distinct_from(run_id)
    return db.execute(select(boxes).where(*others, staying).order_by(boxes.c.id)).all()


def show_run(db: Connection, frame_id: int, run_id: int, repeats: Collection[int]) -> None:
    """Show this model run's proposals in place of earlier ones, except `repeats` of settled boxes.

    An imported label, and a box that someone has touched, stay as they are.
    """
    shown = (boxes.c.run_id == run_id) & boxes.c.id.not_in(repeats)
    free = boxes.c.id.not_in(_touched(frame_id)), boxes.c.run_id.not_in(_LABEL_RUNS)
    change = update(boxes).where(boxes.c.frame_id == frame_id, *free, boxes.c.shown != shown).values(shown=shown)
    if db.execute(change).rowcount:
        tracks.update_leads(db, frame_id)
    db.execute(update(frames).where(frames.c.id == frame_id).values(run_id=run_id))


def analysed_frames(db: Connection, source_id: int, run_id: int) -> Sequence[Row[Any]]:
    query = select_frames().join(analyses, analyses.c.frame_id == frames.c.id).where(analyses.c.run_id == run_id)
    return db.execute(query.where(frames.c.source_id == source_id).order_by(frames.c.number)).all()
