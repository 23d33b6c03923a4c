"""What the size cap on live frames goes by, and what outlasts it."""

from sqlalchemy import Boolean, Column, Float, Index, Integer, Table

from storage.schema.base import Id, corners, metadata, numbered, owner

live_frames = Table(
    "live_frames", metadata, owner("frame_id", "frames", primary_key=True), Column("bytes", Integer, nullable=False)
)

# Where someone was at a moment that has no frame: it was `trimmed` to the cap, or never stored.
live_sightings = numbered(
    "live_sightings",
    owner("source_id", "sources"),
    Column("time_s", Float, nullable=False),
    Column("track", Id, nullable=False),
    *corners(),
    Column("score", Float, nullable=False),
    Column("trimmed", Boolean, nullable=False),
    Index(None, "source_id", "time_s"),
    Index(None, "track", "score"),
)
