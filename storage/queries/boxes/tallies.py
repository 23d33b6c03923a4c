"""Counts over a whole collection, for its overview."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Connection, Row, case, func, select

from storage.queries.filters import SCORE_SLACK, SIZE_SLACK, Filter
from storage.schema import boxes, frames, runs

_MODEL_RUNS = select(runs.c.id).filter_by(kind="model")


def judged_by(
    db: Connection, collection_id: int, column: Literal["score", "size"], edges: Sequence[float]
) -> list[tuple[int, int, int]]:
    """For each band between the edges: its index, the model's proposals confirmed or rejected, and those confirmed."""
    value = boxes.c[column] + (SCORE_SLACK if column == "score" else SIZE_SLACK)
    band = case(*((value < edge, index) for index, edge in enumerate(edges)), else_=len(edges)).label("band")
    judged = *Filter(collection_id, verdict="judged", leads=True).on_both(), boxes.c.state != "unsure"
    query = select(band, func.count(), func.count().filter(boxes.c.state == "confirmed")).where(
        *judged, boxes.c.run_id.in_(_MODEL_RUNS)
    )
    return list(db.execute(query.group_by(band).order_by(band)))


def complete_frames(db: Connection, collection_id: int) -> Sequence[Row[int, int]]:
    """Id and run of the complete frames that show the commonest model run among them: runs' scores do not compare."""
    complete = *Filter(collection_id, frame_states=("complete",)).on_frames(), frames.c.run_id.in_(_MODEL_RUNS)
    by_use = select(frames.c.run_id).where(*complete).group_by(frames.c.run_id)
    run_id = db.scalar(by_use.order_by(func.count().desc(), frames.c.run_id.desc()).limit(1))
    query = select(frames.c.id, frames.c.run_id).where(*complete, frames.c.run_id == run_id)
    return db.execute(query.order_by(frames.c.id)).all()
