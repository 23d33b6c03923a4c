"""What the worker has to do."""

from sqlalchemy import JSON, Boolean, Column, DateTime, Float, ForeignKey, Integer, LargeBinary, String, Table, false

from storage.schema.base import Id, created, metadata, numbered, owner

jobs = numbered(
    "jobs",
    owner("collection_id", "collections"),
    Column("model_name", String, nullable=False),
    Column("model_path", String, nullable=False),
    Column("pose_path", String),
    Column("detail", String, nullable=False),
    # For video: frames a second, or null for every frame; and the time range.
    Column("rate", Float),
    Column("start_s", Float, nullable=False, default=0),
    Column("end_s", Float),
    Column("engine", String),
    Column("note", String),
    Column("error", String),
    # What to say of the files in its folders that are not photos or videos by their suffix.
    Column("skipped", String),
    Column("cancelled", Boolean, nullable=False, default=False),
    # Nobody asked for it: it searches footage again with a model that was learned from verdicts.
    Column("background", Boolean, nullable=False, server_default=false()),
    created(),
)

job_files = numbered(
    "job_files",
    owner("job_id", "jobs", index=True),
    Column("name", String, nullable=False),
    # Bytes, because a path need not be valid text. Like the weights', it is relative if it is in the data folder.
    Column("path", LargeBinary, nullable=False),
    # With several machines: the one that has the file, until it is in the data folder.
    Column("machine", String),
    Column("state", String, nullable=False, default="waiting", index=True),
    Column("attempts", Integer, nullable=False, default=0),
    # The machine and process that began the last attempt.
    Column("begun_by", String),
    # Why it was refused, or where an analysed video broke off.
    Column("cause", String),
    # What the file itself lacks, though all that it has was read.
    Column("note", String),
    # For a video under way: how much of it is done, and how long the rest may take.
    Column("share", Float, nullable=False, default=0),
    Column("seconds_left", Float),
    Column("source_id", Id, ForeignKey("sources.id", ondelete="SET NULL"), index=True),
    Column("run_id", Id, ForeignKey("runs.id")),
    Column("finished_at", DateTime),
)

# Uploaded .SRT files, named as their videos are, less the suffix.
sidecars = Table(
    "sidecars",
    metadata,
    owner("job_id", "jobs", primary_key=True),
    Column("stem", String, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# Long work other than detection: `waiting`, then `done` or `failed`.
tasks = numbered(
    "tasks",
    Column("kind", String, nullable=False),
    owner("collection_id", "collections", nullable=True),
    Column("title", String, nullable=False),
    Column("asked", JSON, nullable=False),
    # With several machines: the only one that can do it.
    Column("machine", String),
    Column("state", String, nullable=False, default="waiting", index=True),
    Column("attempts", Integer, nullable=False, default=0),
    Column("begun_by", String),
    Column("share", Float, nullable=False, default=0),
    Column("note", String),
    Column("result", JSON),
    Column("error", String),
    created(),
)
