"""Boxes for the ranker, as rows of id, frame, run, state, score and corners."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, and_, select

from storage.queries.filters import Condition, Filter, unindexed
from storage.queries.models import is_learned
from storage.schema import CORNERS, boxes, one_of, runs, verdicts

Rows = Sequence[Row[Any]]
# A box's score and id, which is its place in the order of confidence.
Cursor = tuple[float, int]


def _select(*conditions: Condition) -> Select[Any]:
    return select(*boxes.c["id", "frame_id", "run_id", "state", "score"], *boxes.c[CORNERS]).where(*conditions)


def matching(db: Connection, wanted: Filter) -> Rows:
    return db.execute(_select(*wanted.on_both())).all()


def among(db: Connection, wanted: Filter, ids: Collection[int]) -> Rows:
    return db.execute(_select(one_of(boxes.c.id, ids), unindexed(and_(*wanted.on_both())))).all()


def highest_scoring(db: Connection, wanted: Filter, limit: int, after: Cursor | None = None) -> Rows:
    query = _select(*wanted.on_both()).order_by(boxes.c.score.desc(), boxes.c.id).limit(limit)
    if after:
        score, box_id = after
        query = query.where(boxes.c.score <= score, (boxes.c.score < score) | (boxes.c.id > box_id))
    return db.execute(query).all()


def latest_touched(db: Connection, limit: int) -> Sequence[Row[int, int]]:
    """Verdict id and box id of the newest entries about boxes, in any collection."""
    query = select(verdicts.c.id, verdicts.c.box_id).where(verdicts.c.box_id + 0 != 0)
    return db.execute(query.order_by(verdicts.c.id.desc()).limit(limit)).all()


def models_of_runs(db: Connection) -> dict[int, int]:
    """For each run of a model, the first with the same feature space: the same weights, or an earlier round's."""
    first: dict[str, int] = {}
    return {
        run_id: first.setdefault(name.rpartition("-")[0] if is_learned(name) else sha256, run_id)
        for run_id, name, sha256 in db.execute(
            select(*runs.c["id", "model_name", "model_sha256"]).filter_by(kind="model").order_by(runs.c.id)
        )
    }
