"""The changes to the tables since 0.2.0."""

import re
from typing import Any

import numpy as np
import scipy
import sqlalchemy as sa
from alembic import op

from storage import clock

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("ground_offsets", sa.Column("set_by", sa.String()))
    op.add_column("ground_offsets", sa.Column("set_at", sa.DateTime()))
    _add_backlog()
    _add_live_sightings()
    _mark_wall_clocks()
    op.add_column("boxes", sa.Column("carried_track", ID))
    _hide_unjudged_twins()
    for table in ("job_files", "tasks"):
        op.add_column(table, sa.Column("begun_by", sa.String()))


def _add_backlog() -> None:
    tables: dict[str, list[sa.Column[Any]]] = {
        "deletions": [sa.Column("sha256", sa.String(), nullable=False)],
        "stale_frames": [sa.Column("aspect", sa.String(), primary_key=True), sa.Column("number", ID, nullable=False)],
    }
    for table, columns in tables.items():
        source = sa.ForeignKey("sources.id", name=f"fk_{table}_source_id", ondelete="CASCADE")
        op.create_table(table, sa.Column("source_id", ID, source, primary_key=True), *columns)


def _add_live_sightings() -> None:
    source = sa.ForeignKey("sources.id", name="fk_live_sightings_source_id", ondelete="CASCADE")
    op.create_table(
        "live_sightings",
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", ID, source, nullable=False),
        sa.Column("track", ID, nullable=False),
        *(sa.Column(name, sa.Float(), nullable=False) for name in ("time_s", "x1", "y1", "x2", "y2", "score")),
        sa.Column("trimmed", sa.Boolean(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_live_sightings_source_id", "live_sightings", ["source_id", "time_s"])
    op.create_index("ix_live_sightings_track", "live_sightings", ["track", "score"])


def _mark_wall_clocks() -> None:
    """A start was read from a wall clock if the user typed it, an AVI file states it, or the file's name does."""
    op.add_column("recordings", sa.Column("wall_clock", sa.Boolean(), nullable=False, server_default=sa.false()))
    db = op.get_bind()
    query = sa.text(
        "SELECT id, format, source_names.name, time_zone, stated_by, stated_at FROM recordings"
        " JOIN sources ON id = recordings.source_id JOIN source_names ON id = source_names.source_id"
        " WHERE stated_by = 'user' OR stated_by = 'file' AND kind = 'video'"
    )
    for row in db.execute(query.columns(stated_at=sa.DateTime)).all():
        named = f"{clock.local(row.stated_at, row.time_zone):%Y%m%d%H%M%S}" in re.sub(r"\D", "", row.name)
        if named or row.stated_by == "user" or row.format == "AVI":
            db.execute(sa.text("UPDATE recordings SET wall_clock = true WHERE source_id = :id"), {"id": row.id})


def _hide_unjudged_twins() -> None:
    """A box that was touched but not judged stayed on show beside a later run's box of the same person."""
    db = op.get_bind()
    rerun = sa.text(
        "SELECT DISTINCT frames.id, frames.run_id FROM verdicts JOIN boxes ON boxes.id = box_id"
        " JOIN frames ON frames.id = boxes.frame_id JOIN runs ON runs.id = boxes.run_id"
        " WHERE shown AND runs.kind = 'model' AND runs.id != frames.run_id"
    )
    of_frame = sa.text(
        "SELECT boxes.*, EXISTS (SELECT 1 FROM verdicts WHERE box_id = boxes.id) AS touched FROM boxes"
        " JOIN runs ON runs.id = run_id WHERE frame_id = :frame AND kind = 'model' ORDER BY boxes.id"
    )
    twins = []
    for frame_id, run_id in db.execute(rerun).all():
        boxes = db.execute(of_frame, {"frame": frame_id}).all()
        shown = [box for box in boxes if box.shown and box.state != "waiting"]
        touched = [box for box in boxes if box.shown and box.state == "waiting" and box.touched]
        turns = [[box for box in touched if box.run_id == run] for run in sorted({box.run_id for box in touched})]
        # With those that are hidden already, or a judged box would take a neighbour for its twin.
        for turn in filter(None, [*turns, [box for box in boxes if box.run_id == run_id and not box.touched]]):
            repeats = _repeats(turn, [box for box in shown if box.run_id != turn[0].run_id])
            twins += [box for box in repeats if box.shown]
            shown += [box for box in turn if box not in repeats]
    for box in twins:
        db.execute(sa.text("UPDATE boxes SET shown = false, lead = track IS NULL WHERE id = :id"), {"id": box.id})
    elect = sa.text(
        "UPDATE boxes SET lead = true WHERE id = (SELECT id FROM boxes WHERE track = :track AND shown"
        " AND state = 'waiting' AND NOT left_out ORDER BY score DESC, id LIMIT 1)"
    )
    for track in {box.track for box in twins if box.track and box.lead}:
        db.execute(elect, {"track": track})


def _repeats(these: list[sa.Row[Any]], shown: list[sa.Row[Any]]) -> list[sa.Row[Any]]:
    if not shown:
        return []
    a, b = (np.array([(box.x1, box.y1, box.x2, box.y2) for box in boxes]) for boxes in (shown, these))
    a = a[:, None]
    shared = (np.minimum(a[..., 2:], b[:, 2:]) - np.maximum(a[..., :2], b[:, :2])).clip(0).prod(-1)
    iou = shared / ((a[..., 2:] - a[..., :2]).prod(-1) + (b[:, 2:] - b[:, :2]).prod(-1) - shared).clip(1e-9)
    iou[iou < [[0.5 if box.state == "rejected" else 0.3] for box in shown]] = 0
    pairs = scipy.optimize.linear_sum_assignment(iou * [1 + box.score for box in these], maximize=True)
    return [these[column] for row, column in zip(*pairs, strict=True) if iou[row, column]]
