"""Runs and what they found."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from sqlalchemy import Connection, Row, Select, exists, func, select, true, update

from storage.queries import summaries
from storage.queries.boxes import tracks
from storage.queries.sources import select_frames
from storage.schema import CORNERS, analyses, boxes, frames, one_of, proposals, runs, verdicts
from storage.schema.rows import BoxRow, HasCorners, MaybeNone, VideoFrameRow

LABEL_RUNS = select(runs.c.id).filter_by(kind="labels")


class ProposalRow(HasCorners, Protocol):
    id: int
    score: float
    posture: str | None
    facing: str | None
    track: int | MaybeNone


class OriginBoxRow(BoxRow, Protocol):
    is_label: bool
    frame_run_id: int | None
    touched: int | None  # The id of its last verdict.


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


def analysed_among(db: Connection, frame_ids: Collection[int], run_id: int) -> set[int]:
    query = select(analyses.c.frame_id).filter_by(run_id=run_id)
    return set(db.scalars(query.where(one_of(analyses.c.frame_id, frame_ids))))


def add(db: Connection, frame_id: int, run_id: int, engine: str, found: Sequence[Mapping[str, Any]]) -> list[int]:
    """Store a frame's proposals, and return their ids in order.

    Each has corners and a score, and may have `posture`, `facing`, `track` and `ignore`.
    """
    return add_all(db, {frame_id: found}, run_id, engine)[frame_id]


def add_all(
    db: Connection, found: Mapping[int, Sequence[Mapping[str, Any]]], run_id: int, engine: str
) -> dict[int, list[int]]:
    """As `add`, for several frames by their ids."""
    ids: dict[int, list[int]] = {frame_id: [] for frame_id in found}
    if found:
        db.execute(analyses.insert(), [{"frame_id": each, "run_id": run_id, "engine": engine} for each in found])
    unset = {"posture": None, "facing": None, "track": None, "ignore": False, "run_id": run_id}
    if not (rows := [{**unset, **proposal, "frame_id": each} for each in found for proposal in found[each]]):
        return ids
    db.execute(proposals.insert(), rows)
    added = select(proposals.c.id).filter_by(run_id=run_id).where(one_of(proposals.c.frame_id, found))
    for box_id, row in zip(sorted(db.scalars(added)), rows, strict=True):
        ids[row["frame_id"]].append(box_id)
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
    if tracked := {row["frame_id"] for row in rows if row["track"]}:
        tracks.update_leads(db, *tracked)
    return ids


def of_run(db: Connection, frame_id: int, run_id: int | None) -> Sequence[ProposalRow]:
    return db.execute(select(proposals).filter_by(frame_id=frame_id, run_id=run_id).order_by(proposals.c.id)).all()


def scored(db: Connection, frame_ids: Collection[int], run_id: int) -> Sequence[Row[Any]]:
    """The frame, the score and the corners of each of a run's proposals, frame by frame."""
    query = select(*proposals.c["frame_id", "score", *CORNERS]).filter_by(run_id=run_id)
    query = query.where(one_of(proposals.c.frame_id, frame_ids))
    return db.execute(query.order_by(proposals.c.frame_id, proposals.c.id)).all()


def frames_numbered(db: Connection, source_id: int, numbers: Collection[int]) -> Sequence[Row[int, int]]:
    """The number and the id of each."""
    query = select(frames.c.number, frames.c.id).filter_by(source_id=source_id).where(one_of(frames.c.number, numbers))
    return db.execute(query).all()


def corners_in(db: Connection, frame_ids: Collection[int], run_id: int) -> Sequence[Row[Any]]:
    """The id, the frame and the corners of each of a run's proposals."""
    query = select(*proposals.c["id", "frame_id", *CORNERS]).filter_by(run_id=run_id)
    return db.execute(query.where(one_of(proposals.c.frame_id, frame_ids))).all()


def select_with_origin() -> Select[Any]:
    touched = select(func.max(verdicts.c.id)).where(verdicts.c.box_id == boxes.c.id).scalar_subquery()
    more = boxes.c.run_id.in_(LABEL_RUNS).label("is_label"), frames.c.run_id.label("frame_run_id")
    return select(boxes, *more, touched.label("touched")).join_from(frames, boxes)


def of_frames(db: Connection, frame_ids: Collection[int]) -> Sequence[OriginBoxRow]:
    """Shown or not, frame by frame."""
    return db.execute(
        select_with_origin().where(one_of(frames.c.id, frame_ids)).order_by(frames.c.id, boxes.c.id)
    ).all()


def frames_with_rivals(db: Connection, box_ids: Collection[int]) -> Sequence[int]:
    """The frames where one of these boxes is not of the run on show, and that run has boxes."""
    rival = boxes.alias()
    contested = exists().where(rival.c.frame_id == frames.c.id, rival.c.run_id == frames.c.run_id)
    query = select(frames.c.id).join_from(boxes, frames).where(one_of(boxes.c.id, box_ids))
    return db.scalars(query.where(boxes.c.run_id.is_distinct_from(frames.c.run_id), contested)).all()


def flip_shown(db: Connection, changed: Sequence[BoxRow]) -> None:
    if changed:
        flipped = boxes.c.shown != true()
        db.execute(update(boxes).where(one_of(boxes.c.id, [box.id for box in changed])).values(shown=flipped))
    frame_ids = {box.frame_id for box in changed if box.track}
    tracks.mark_parts(db, frame_ids)
    for frame_id in frame_ids:
        tracks.update_leads(db, frame_id)


def set_run(db: Connection, frame_id: int, run_id: int) -> None:
    db.execute(update(frames).where(frames.c.id == frame_id).values(run_id=run_id))
    summaries.outdate_frame(db, frame_id)


def analysed_frames(db: Connection, source_id: int, run_id: int) -> Sequence[VideoFrameRow]:
    query = select_frames().join(analyses, analyses.c.frame_id == frames.c.id).where(analyses.c.run_id == run_id)
    return db.execute(query.where(frames.c.source_id == source_id).order_by(frames.c.number)).all()
