"""The changes to the tables since 0.2.0."""

import re

import sqlalchemy as sa
from alembic import op

from storage import clock

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_backlog()
    _add_live_sightings()
    _mark_wall_clocks()
    for table in ("job_files", "tasks"):
        op.add_column(table, sa.Column("begun_by", sa.String()))


def _add_backlog() -> None:
    for table, columns in {
        "deletions": [sa.Column("sha256", sa.String(), nullable=False)],
        "stale_frames": [sa.Column("aspect", sa.String(), primary_key=True), sa.Column("number", ID, nullable=False)],
    }.items():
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
