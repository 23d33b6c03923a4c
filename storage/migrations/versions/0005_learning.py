"""The tables for learning from verdicts, for joined tracks, and for positions that overlapping photos checked."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("collections", sa.Column("learns", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("jobs", sa.Column("background", sa.Boolean(), nullable=False, server_default=sa.false()))
    _add_ground()
    _add_reading_notes()
    _add_joins()
    _add_summaries()
    _index_touched_frames()
    _add_purpose()


def _owner(table: str, column: str, other: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{other}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, ID, key, nullable=False)


def _add_ground() -> None:
    op.create_table(
        "terrains",
        sa.Column("id", ID, nullable=False),
        _owner("terrains", "collection_id", "collections"),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("take_off_m", sa.Float()),
        sa.Column("grid", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_terrains"),
        sa.UniqueConstraint("collection_id", name="uq_terrains_collection_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "ties",
        _owner("ties", "first_id", "sources"),
        _owner("ties", "second_id", "sources"),
        sa.Column("points", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("first_id", "second_id", name="pk_ties"),
    )
    op.create_index("ix_ties_second_id", "ties", ["second_id"])
    op.create_table(
        "placements",
        sa.Column("collection_id", ID, nullable=False),
        sa.Column("source_id", ID, nullable=False),
        sa.Column("stage", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("latitude", sa.Float()),
        sa.Column("longitude", sa.Float()),
        sa.Column("run_id", ID),
        sa.Column("drawn", sa.JSON()),
        sa.Column("recorded", sa.JSON()),
        sa.Column("adjusted", sa.JSON()),
        sa.Column("positions", sa.LargeBinary()),
        sa.ForeignKeyConstraint(
            ["collection_id", "source_id"],
            ["memberships.collection_id", "memberships.source_id"],
            name="fk_placements_collection_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("collection_id", "source_id", name="pk_placements"),
    )
    op.create_index("ix_placements_source_id", "placements", ["source_id"])
    op.create_index("ix_placements_stage", "placements", ["stage", "collection_id", "source_id", "run_id"])
    op.create_index("ix_placements_place", "placements", ["collection_id", "latitude", "longitude", "source_id"])
    op.create_table(
        "map_summaries",
        _owner("map_summaries", "collection_id", "collections"),
        sa.Column("gaps", sa.JSON(), nullable=False),
        sa.Column("checks", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("collection_id", name="pk_map_summaries"),
    )
    op.create_table(
        "person_notes",
        sa.Column("id", ID, nullable=False),
        _owner("person_notes", "box_id", "boxes"),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=False),
        sa.Column("priority", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_person_notes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_person_notes_box_id", "person_notes", ["box_id"])


def _add_summaries() -> None:
    op.add_column("zones", sa.Column("stay_s", sa.Float(), nullable=False, server_default="0"))
    op.create_table(
        "presence_summaries",
        sa.Column("id", ID, nullable=False),
        _owner("presence_summaries", "source_id", "sources"),
        sa.Column("period", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name="pk_presence_summaries"),
        sa.UniqueConstraint("source_id", "period", name="uq_presence_summaries_source_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "clothing",
        _owner("clothing", "box_id", "boxes"),
        sa.Column("track", ID),
        sa.Column("upper_colour", sa.String()),
        sa.Column("lower_colour", sa.String()),
        sa.Column("description", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("box_id", name="pk_clothing"),
    )
    op.create_index("ix_clothing_track", "clothing", ["track"])
    op.create_index("ix_clothing_colours", "clothing", ["upper_colour", "lower_colour", "box_id"])


def _index_touched_frames() -> None:
    touched, columns = sa.text("state != 'untouched'"), ["source_id", "state", "time_s"]
    op.create_index("ix_frames_touched", "frames", columns, sqlite_where=touched, postgresql_where=touched)


def _add_purpose() -> None:
    """Whoever imported labels or completed a frame was making labels."""
    op.add_column("collections", sa.Column("purpose", sa.String(), nullable=False, server_default="people"))
    op.execute(
        "UPDATE collections SET purpose = 'labels' WHERE id IN (SELECT collection_id FROM label_sets UNION"
        " SELECT collection_id FROM memberships JOIN frames USING (source_id) WHERE state = 'complete')"
    )


def _add_joins() -> None:
    op.add_column("boxes", sa.Column("part", sa.Boolean(), nullable=False, server_default=sa.false()))
    tracked = sa.text("track IS NOT NULL")
    columns = ["track", "shown", "state", "frame_id", "score", "left_out", "part"]
    op.drop_index("ix_boxes_track", "boxes")
    op.create_index("ix_boxes_track", "boxes", columns, sqlite_where=tracked, postgresql_where=tracked)
    op.add_column("stretches", sa.Column("joined_s", sa.Float()))
    op.create_table(
        "track_links",
        _owner("track_links", "earlier_id", "boxes"),
        _owner("track_links", "later_id", "boxes"),
        sa.Column("cost", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("earlier_id", "later_id", name="pk_track_links"),
    )
    op.create_index("ix_track_links_later_id", "track_links", ["later_id"])


def _add_reading_notes() -> None:
    op.add_column("jobs", sa.Column("skipped", sa.String()))
    op.add_column("job_files", sa.Column("note", sa.String()))
    op.add_column("recordings", sa.Column("lost", sa.JSON()))
