"""What the user says about the ground, and what overlapping photos say."""

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    Float,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
)

from storage.schema.base import Id, created, metadata, numbered, owner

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

# The part of the user's terrain model that lies around a collection's photos.
terrains = numbered(
    "terrains",
    owner("collection_id", "collections", unique=True),
    Column("name", String, nullable=False),
    Column("take_off_m", Float),
    Column("grid", LargeBinary, nullable=False),
)

# The features that two photos share. None at all records that they were compared.
ties = Table(
    "ties",
    metadata,
    owner("first_id", "sources", primary_key=True),
    owner("second_id", "sources", primary_key=True, index=True),
    Column("points", LargeBinary, nullable=False),
)

# A photo on its collection's map. All of it can be worked out again.
placements = Table(
    "placements",
    metadata,
    Column("collection_id", Id, primary_key=True, autoincrement=False),
    Column("source_id", Id, primary_key=True, autoincrement=False, index=True),
    # The work that is left. `revision` rises whenever more is asked for, so that work under way is not taken for it.
    Column("stage", Integer, nullable=False),
    Column("revision", Integer, nullable=False, default=0),
    # The camera's. Null where the photo does not say.
    Column("latitude", Float),
    Column("longitude", Float),
    # The run whose boxes were on show when they were placed.
    Column("run_id", Id),
    # What the map draws for the photo.
    Column("drawn", JSON(none_as_null=True)),
    # The camera as its tags have it, and as the overlap has it.
    Column("recorded", JSON(none_as_null=True)),
    Column("adjusted", JSON(none_as_null=True)),
    # Where its boxes are.
    Column("positions", LargeBinary),
    ForeignKeyConstraint(
        ["collection_id", "source_id"], ["memberships.collection_id", "memberships.source_id"], ondelete="CASCADE"
    ),
    Index("ix_placements_stage", "stage", "collection_id", "source_id", "run_id"),
    Index("ix_placements_place", "collection_id", "latitude", "longitude", "source_id"),
)

# The ground that a collection's photos left out, and what their overlap showed. No row while that is being worked out.
map_summaries = Table(
    "map_summaries",
    metadata,
    owner("collection_id", "collections", primary_key=True),
    Column("gaps", JSON, nullable=False),
    Column("checks", JSON, nullable=False),
)

# For the ground team. A person's note is the newest on any of their boxes.
person_notes = numbered(
    "person_notes",
    owner("box_id", "boxes", index=True),
    Column("reviewer", String, nullable=False),
    Column("note", String, nullable=False),
    Column("priority", String, nullable=False),
    created(),
)
