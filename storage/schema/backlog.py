"""Changes that have been made, and have still to reach each frame of a source."""

from sqlalchemy import Column, String, Table

from storage.schema.base import Id, metadata, owner

# A deleted source is out of sight, and has given up its hash, so the same content can be added again at once.
deletions = Table(
    "deletions", metadata, owner("source_id", "sources", primary_key=True), Column("sha256", String, nullable=False)
)

# From the frame `number` on, a recording's "times" of day or "zones" are out of date.
stale_frames = Table(
    "stale_frames",
    metadata,
    owner("source_id", "sources", primary_key=True),
    Column("aspect", String, primary_key=True),
    Column("number", Id, nullable=False),
)
