"""What the user says about the ground."""

from sqlalchemy import Column, DateTime, Float, String, Table

from storage.schema.base import metadata, owner

# How far the ground lies above the take-off point.
ground_offsets = Table(
    "ground_offsets",
    metadata,
    owner("collection_id", "collections", primary_key=True),
    Column("metres", Float, nullable=False),
    # Null for one that 0.2.0 saved.
    Column("set_by", String),
    Column("set_at", DateTime),
)
