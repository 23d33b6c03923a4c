"""What is worked out from the boxes, so that a page need not read them all. A missing row is made again."""

from sqlalchemy import Column, Index, Integer, LargeBinary, String, Table, UniqueConstraint

from storage.schema.base import Id, metadata, numbered, owner

# Who was where in one period of a recording. `content` is null while it is being worked out.
presence_summaries = numbered(
    "presence_summaries",
    owner("source_id", "sources"),
    Column("period", Integer, nullable=False),
    Column("content", LargeBinary),
    UniqueConstraint("source_id", "period"),
)

# What the person on a card wears.
clothing = Table(
    "clothing",
    metadata,
    owner("box_id", "boxes", primary_key=True, autoincrement=False),
    Column("track", Id, index=True),
    Column("upper_colour", String),
    Column("lower_colour", String),
    Column("description", LargeBinary),
    Index("ix_clothing_colours", "upper_colour", "lower_colour", "box_id"),
)
