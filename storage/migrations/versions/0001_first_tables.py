"""The first tables."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "cameras",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_cameras"),
        sa.UniqueConstraint("name", name="uq_cameras_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "captures",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_captures"),
        sa.UniqueConstraint("name", name="uq_captures_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "collections",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_collections"),
        sa.UniqueConstraint("name", name="uq_collections_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "models",
        sa.Column("id", Id, nullable=False),
        sa.Column("stem", sa.String(), nullable=False),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("record", sa.JSON(none_as_null=True)),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
        sa.UniqueConstraint("sha256", name="uq_models_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        sa.Column("id", Id, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("model_name", sa.String(), nullable=False),
        sa.Column("model_sha256", sa.String(), nullable=False),
        sa.Column("settings", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.UniqueConstraint("model_sha256", "settings", name="uq_runs_model_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_settings"),
    )
    op.create_table(
        "audits",
        sa.Column("id", Id, nullable=False),
        sa.Column("collection_id", Id, nullable=False),
        sa.Column("last_picture_id", Id, nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_audits_collection_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_audits"),
        sa.UniqueConstraint("collection_id", name="uq_audits_collection_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "ground_offsets",
        sa.Column("collection_id", Id, nullable=False),
        sa.Column("metres", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_ground_offsets_collection_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("collection_id", name="pk_ground_offsets"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", Id, nullable=False),
        sa.Column("collection_id", Id, nullable=False),
        sa.Column("model_name", sa.String(), nullable=False),
        sa.Column("model_path", sa.String(), nullable=False),
        sa.Column("pose_path", sa.String()),
        sa.Column("detail", sa.String(), nullable=False),
        sa.Column("rate", sa.Float()),
        sa.Column("start_s", sa.Float(), nullable=False),
        sa.Column("end_s", sa.Float()),
        sa.Column("engine", sa.String()),
        sa.Column("note", sa.String()),
        sa.Column("error", sa.String()),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_jobs_collection_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "label_sets",
        sa.Column("id", Id, nullable=False),
        sa.Column("collection_id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("format", sa.String(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_label_sets_collection_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_label_sets_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_label_sets"),
        sa.UniqueConstraint("collection_id", "run_id", name="uq_label_sets_collection_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "model_choices",
        sa.Column("id", Id, nullable=False),
        sa.Column("collection_id", Id),
        sa.Column("model", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_model_choices_collection_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_model_choices"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_model_choices_collection_id", "model_choices", ["collection_id"])
    op.create_table(
        "model_pictures",
        sa.Column("model_id", Id, nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_model_pictures_model_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model_id", "key", name="pk_model_pictures"),
    )
    op.create_table(
        "sources",
        sa.Column("id", Id, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("format", sa.String(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("capture_id", Id, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_sources_capture_id"),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
        sa.UniqueConstraint("sha256", name="uq_sources_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "split_blocks",
        sa.Column("id", Id, nullable=False),
        sa.Column("capture_id", Id, nullable=False),
        sa.Column("block", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_split_blocks_capture_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_split_blocks"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_split_blocks_capture_id", "split_blocks", ["capture_id"])
    op.create_table(
        "spot_checks",
        sa.Column("id", Id, nullable=False),
        sa.Column("collection_id", Id, nullable=False),
        sa.Column("cells", sa.Integer(), nullable=False),
        sa.Column("frames", sa.Integer(), nullable=False),
        sa.Column("last_frame_id", Id, nullable=False),
        sa.Column("confirmed", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_spot_checks_collection_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_spot_checks"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tasks",
        sa.Column("id", Id, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("collection_id", Id),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("asked", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("share", sa.Float(), nullable=False),
        sa.Column("note", sa.String()),
        sa.Column("result", sa.JSON()),
        sa.Column("error", sa.String()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_tasks_collection_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tasks"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tasks_state", "tasks", ["state"])
    op.create_table(
        "zones",
        sa.Column("id", Id, nullable=False),
        sa.Column("camera_id", Id, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("watched", sa.Boolean(), nullable=False),
        sa.Column("points", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_zones_camera_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_zones"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_zones_camera_id", "zones", ["camera_id"])
    op.create_table(
        "frames",
        sa.Column("id", Id, nullable=False),
        sa.Column("source_id", Id, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("time_s", sa.Float()),
        sa.Column("taken_at", sa.DateTime(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("run_id", Id),
        sa.Column("kept", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_frames_run_id"),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_frames_source_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_frames"),
        sa.UniqueConstraint("source_id", "number", name="uq_frames_source_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_frames_taken_at", "frames", ["taken_at"])
    op.create_index("ix_frames_time", "frames", ["source_id", "time_s", "state"])
    op.create_index(
        "ix_frames_unkept",
        "frames",
        ["source_id"],
        sqlite_where=sa.text("frames.state != 'untouched' AND frames.kept = 0 AND frames.time_s IS NOT NULL"),
        postgresql_where=sa.text("state != 'untouched' AND NOT kept AND time_s IS NOT NULL"),
    )
    op.create_table(
        "job_files",
        sa.Column("id", Id, nullable=False),
        sa.Column("job_id", Id, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("cause", sa.String()),
        sa.Column("share", sa.Float(), nullable=False),
        sa.Column("seconds_left", sa.Float()),
        sa.Column("source_id", Id),
        sa.Column("run_id", Id),
        sa.Column("finished_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_job_files_job_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_job_files_run_id"),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_job_files_source_id", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_job_files"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_job_files_job_id", "job_files", ["job_id"])
    op.create_index("ix_job_files_source_id", "job_files", ["source_id"])
    op.create_index("ix_job_files_state", "job_files", ["state"])
    op.create_table(
        "memberships",
        sa.Column("collection_id", Id, nullable=False),
        sa.Column("source_id", Id, nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_memberships_collection_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_memberships_source_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("collection_id", "source_id", name="pk_memberships"),
    )
    op.create_index("ix_memberships_source_id", "memberships", ["source_id"])
    op.create_table(
        "recordings",
        sa.Column("source_id", Id, nullable=False),
        sa.Column("camera_id", Id, nullable=False),
        sa.Column("duration_s", sa.Float(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("time_zone", sa.String(), nullable=False),
        sa.Column("stated_at", sa.DateTime(), nullable=False),
        sa.Column("stated_by", sa.String(), nullable=False),
        sa.Column("path", sa.LargeBinary()),
        sa.Column("modified_ns", sa.BigInteger()),
        sa.Column("telemetry", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["camera_id"], ["cameras.id"], name="fk_recordings_camera_id"),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_recordings_source_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("source_id", name="pk_recordings"),
    )
    op.create_index("ix_recordings_camera_id", "recordings", ["camera_id"])
    op.create_table(
        "sidecars",
        sa.Column("job_id", Id, nullable=False),
        sa.Column("stem", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_sidecars_job_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "stem", name="pk_sidecars"),
    )
    op.create_table(
        "source_names",
        sa.Column("source_id", Id, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_source_names_source_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("source_id", "name", name="pk_source_names"),
    )
    op.create_table(
        "stretches",
        sa.Column("id", Id, nullable=False),
        sa.Column("source_id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("start_s", sa.Float(), nullable=False),
        sa.Column("end_s", sa.Float()),
        sa.Column("reached_s", sa.Float(), nullable=False),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("tracker", sa.LargeBinary()),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("broke_off_s", sa.Float()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_stretches_run_id"),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_stretches_source_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_stretches"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_stretches_source_id", "stretches", ["source_id"])
    op.create_table(
        "analyses",
        sa.Column("frame_id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("engine", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_analyses_frame_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_analyses_run_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("frame_id", "run_id", name="pk_analyses"),
    )
    op.create_table(
        "boxes",
        sa.Column("id", Id, autoincrement=False, nullable=False),
        sa.Column("frame_id", Id, nullable=False),
        sa.Column("run_id", Id),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.Column("size", sa.Float(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("posture", sa.String(), nullable=False),
        sa.Column("facing", sa.String(), nullable=False),
        sa.Column("read_posture", sa.String()),
        sa.Column("read_facing", sa.String()),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("loose", sa.Boolean(), nullable=False),
        sa.Column("disputed", sa.Boolean(), nullable=False),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.Column("track", Id),
        sa.Column("lead", sa.Boolean(), nullable=False),
        sa.Column("left_out", sa.Boolean(), nullable=False),
        sa.Column("interpolated", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_boxes_frame_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_boxes_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_boxes"),
    )
    op.create_index(
        "ix_boxes_browse",
        "boxes",
        [
            "shown",
            "lead",
            "state",
            sa.literal_column("score DESC"),
            "id",
            "frame_id",
            "size",
            "posture",
            "facing",
            "run_id",
            "loose",
            "disputed",
            "read_posture",
            "track",
        ],
    )
    op.create_index("ix_boxes_frame", "boxes", ["frame_id", "shown", "lead", "state", "score", "size"])
    op.create_index(
        "ix_boxes_lead",
        "boxes",
        ["track", "state", "score"],
        sqlite_where=sa.text("track IS NOT NULL AND lead = 1"),
        postgresql_where=sa.text("track IS NOT NULL AND lead"),
    )
    op.create_index("ix_boxes_size", "boxes", ["shown", "lead", "state", "size", "score", "frame_id"])
    op.create_index(
        "ix_boxes_track",
        "boxes",
        ["track", "shown", "state", "frame_id", "score", "left_out"],
        sqlite_where=sa.text("track IS NOT NULL"),
        postgresql_where=sa.text("track IS NOT NULL"),
    )
    op.create_table(
        "labelled_pictures",
        sa.Column("id", Id, nullable=False),
        sa.Column("set_id", Id, nullable=False),
        sa.Column("frame_id", Id, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("capture", sa.String(), nullable=False),
        sa.Column("split", sa.String(), nullable=False),
        sa.Column("frame_index", sa.Integer()),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("extra", sa.JSON(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_labelled_pictures_frame_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["set_id"], ["label_sets.id"], name="fk_labelled_pictures_set_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_labelled_pictures"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_labelled_pictures_frame_id", "labelled_pictures", ["frame_id"])
    op.create_index("ix_labelled_pictures_set_id", "labelled_pictures", ["set_id"])
    op.create_table(
        "live_frames",
        sa.Column("frame_id", Id, nullable=False),
        sa.Column("bytes", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_live_frames_frame_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("frame_id", name="pk_live_frames"),
    )
    op.create_table(
        "model_changes",
        sa.Column("id", Id, nullable=False),
        sa.Column("model_id", Id, nullable=False),
        sa.Column("frame_id", Id),
        sa.Column("gained", sa.Boolean(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.Column("outline", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_model_changes_frame_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_model_changes_model_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_model_changes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_model_changes_frame_id", "model_changes", ["frame_id"])
    op.create_index("ix_model_changes_model_id", "model_changes", ["model_id"])
    op.create_table(
        "proposals",
        sa.Column("id", Id, nullable=False),
        sa.Column("frame_id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("posture", sa.String()),
        sa.Column("facing", sa.String()),
        sa.Column("track", Id),
        sa.Column("ignore", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_proposals_frame_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_proposals_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_proposals"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_proposals_frame_id", "proposals", ["frame_id", "run_id"])
    op.create_table(
        "spot_cells",
        sa.Column("id", Id, nullable=False),
        sa.Column("check_id", Id, nullable=False),
        sa.Column("frame_id", Id, nullable=False),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.Column("confirmed", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Float(), nullable=False),
        sa.Column("reach", sa.Float(), nullable=False),
        sa.Column("checked", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["check_id"], ["spot_checks.id"], name="fk_spot_cells_check_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_spot_cells_frame_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_spot_cells"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_spot_cells_check_id", "spot_cells", ["check_id"])
    op.create_index("ix_spot_cells_frame_id", "spot_cells", ["frame_id"])
    op.create_table(
        "tracks",
        sa.Column("id", Id, nullable=False),
        sa.Column("stretch_id", Id),
        sa.Column("number", sa.Integer()),
        sa.ForeignKeyConstraint(["stretch_id"], ["stretches.id"], name="fk_tracks_stretch_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_tracks"),
        sa.UniqueConstraint("stretch_id", "number", name="uq_tracks_stretch_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "suspects",
        sa.Column("id", Id, nullable=False),
        sa.Column("collection_id", Id, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.Column("capture", sa.String(), nullable=False),
        sa.Column("box_id", Id, nullable=False),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.Column("other_id", Id),
        sa.ForeignKeyConstraint(["box_id"], ["boxes.id"], name="fk_suspects_box_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name="fk_suspects_collection_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["other_id"], ["boxes.id"], name="fk_suspects_other_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_suspects"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_suspects_box_id", "suspects", ["box_id"])
    op.create_index("ix_suspects_collection_id", "suspects", ["collection_id", "score"])
    op.create_index("ix_suspects_other_id", "suspects", ["other_id"])
    op.create_table(
        "verdicts",
        sa.Column("id", Id, nullable=False),
        sa.Column("action_id", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("frame_id", Id, nullable=False),
        sa.Column("box_id", Id),
        sa.Column("x1", sa.Float()),
        sa.Column("y1", sa.Float()),
        sa.Column("x2", sa.Float()),
        sa.Column("y2", sa.Float()),
        sa.Column("value", sa.String()),
        sa.Column("track", Id),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["box_id"], ["boxes.id"], name="fk_verdicts_box_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["frame_id"], ["frames.id"], name="fk_verdicts_frame_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_verdicts"),
        sa.UniqueConstraint("action_id", "position", name="uq_verdicts_action_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_verdicts_box_id", "verdicts", ["box_id"])
    op.create_index("ix_verdicts_frame_id", "verdicts", ["frame_id"])
    op.create_index("ix_verdicts_reviewer", "verdicts", ["reviewer"])
    op.create_index(
        "ix_verdicts_track",
        "verdicts",
        ["track"],
        sqlite_where=sa.text("track IS NOT NULL"),
        postgresql_where=sa.text("track IS NOT NULL"),
    )
    op.execute(sa.text("INSERT INTO settings VALUES ('id', :id)").bindparams(id=uuid.uuid4().hex))
    refuse = "BEGIN SELECT RAISE(ABORT, '{} never change'); END"
    if op.get_context().dialect.name == "postgresql":
        refuse = "FOR EACH ROW EXECUTE FUNCTION never_change()"
        op.execute(
            "CREATE FUNCTION never_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
            " RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' never change'; END $$"
        )
    for table in ("proposals", "verdicts"):
        op.execute(f"CREATE TRIGGER {table}_never_change BEFORE UPDATE ON {table} {refuse.format(table)}")
