"""The footage, and how it is filed."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    UniqueConstraint,
    false,
    true,
)

from storage.schema.base import Id, constant, created, metadata, numbered, owner, partial_index

settings = Table(
    "settings", metadata, Column("name", String, primary_key=True), Column("value", String, nullable=False)
)

collections = numbered(
    "collections",
    Column("name", String, nullable=False, unique=True),
    # Whether its verdicts train its model, in the background.
    Column("learns", Boolean, nullable=False, server_default=true()),
    # "people" or "labels": whether it is for finding people or for making labels.
    Column("purpose", String, nullable=False, server_default="people"),
    created(),
)

captures = numbered("captures", Column("name", String, nullable=False, unique=True))

cameras = numbered("cameras", Column("name", String, nullable=False, unique=True))

zones = numbered(
    "zones",
    owner("camera_id", "cameras", index=True),
    Column("name", String, nullable=False),
    # Watched, or else left out.
    Column("watched", Boolean, nullable=False),
    # [x, y] pairs, as shares of the picture's width and height.
    Column("points", JSON, nullable=False),
    # How long someone must stay to raise an alert.
    Column("stay_s", Float, nullable=False, server_default="0"),
)

sources = numbered(
    "sources",
    # "photo", "video" or "live". A live recording has no file, and a random hash.
    Column("kind", String, nullable=False, default="photo"),
    Column("sha256", String, nullable=False, unique=True),
    Column("name", String, nullable=False),
    Column("format", String, nullable=False),
    Column("bytes", BigInteger, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("capture_id", Id, ForeignKey("captures.id"), nullable=False),
    created(),
)

# What a video or a live source has besides.
recordings = Table(
    "recordings",
    metadata,
    owner("source_id", "sources", primary_key=True),
    Column("camera_id", Id, ForeignKey("cameras.id"), nullable=False, index=True),
    Column("duration_s", Float, nullable=False),
    Column("started_at", DateTime, nullable=False),
    Column("time_zone", String, nullable=False),
    # The start before consecutive files were laid end to end, and who says so: "file", "guess" or "user".
    Column("stated_at", DateTime, nullable=False),
    Column("stated_by", String, nullable=False),
    # The start was read off a clock that names no time zone, so it is the time of day that is known, not the moment.
    Column("wall_clock", Boolean, nullable=False, server_default=false()),
    # [from_s, to_s] pairs, in order: the spans in its middle that have no frames.
    Column("lost", JSON),
    # The user's own file, for as long as the store has no copy.
    Column("path", LargeBinary),
    Column("modified_ns", BigInteger),
    # The bytes of the drone's .SRT file.
    Column("telemetry", LargeBinary),
)

source_names = Table(
    "source_names", metadata, owner("source_id", "sources", primary_key=True), Column("name", String, primary_key=True)
)

# The same content may belong to several collections, and has one set of verdicts.
memberships = Table(
    "memberships",
    metadata,
    owner("collection_id", "collections", primary_key=True),
    owner("source_id", "sources", primary_key=True, index=True),
)

frames = numbered(
    "frames",
    owner("source_id", "sources"),
    # From 0, in display order.
    Column("number", Id, nullable=False, default=0),
    # From the recording's first frame. Null for a photo.
    Column("time_s", Float),
    # The time of day where it was taken; when a photo was added, if it has none.
    Column("taken_at", DateTime, nullable=False, index=True),
    Column("state", String, nullable=False, default="untouched"),
    # The model's run whose proposals are on show.
    Column("run_id", Id, ForeignKey("runs.id")),
    # Whether this frame of a recording has a picture file of its own.
    Column("kept", Boolean, nullable=False, default=False),
    UniqueConstraint("source_id", "number"),
    Index("ix_frames_time", "source_id", "time_s", "state"),
)
TOUCHED = frames.c.state != constant("untouched")
partial_index("ix_frames_touched", TOUCHED, *frames.c["source_id", "state", "time_s"])
# A judged frame of a recording, with no picture of its own.
UNKEPT = TOUCHED & (frames.c.kept == false()) & frames.c.time_s.is_not(None)
partial_index("ix_frames_unkept", UNKEPT, frames.c.source_id)
