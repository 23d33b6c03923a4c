"""What complete frames teach, and how they are split."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select, true

from storage.schema import CORNERS, boxes, captures, frames, one_of, recordings, sources
from storage.schema.models import split_blocks


def judged_boxes(db: Connection, frame_ids: Collection[int]) -> Sequence[Row[Any]]:
    query = select(*boxes.c[("frame_id", "run_id", "state", "interpolated", *CORNERS)]).order_by(boxes.c.id)
    judged = boxes.c.shown == true(), boxes.c.state != "waiting"
    return db.execute(query.where(one_of(boxes.c.frame_id, frame_ids), *judged)).all()


def origins(db: Connection, frame_ids: Collection[int]) -> dict[int, Row[Any]]:
    """Each frame's `capture_id`, its `capture`'s name, and for a recording its `camera_id`."""
    query = select(frames.c.id, sources.c.capture_id, captures.c.name.label("capture"), recordings.c.camera_id)
    query = query.select_from(frames.join(sources).join(captures).outerjoin(recordings))
    return {row.id: row for row in db.execute(query.where(one_of(frames.c.id, frame_ids)))}


def blocks(db: Connection, capture_ids: Collection[int]) -> list[dict[str, Any]]:
    """Oldest first."""
    query = select(split_blocks.c.block).where(one_of(split_blocks.c.capture_id, capture_ids))
    return list(db.scalars(query.order_by(split_blocks.c.id)))


def add_blocks(db: Connection, by_capture: Iterable[tuple[int, dict[str, Any]]]) -> None:
    if rows := [{"capture_id": capture_id, "block": block} for capture_id, block in by_capture]:
        db.execute(split_blocks.insert(), rows)
