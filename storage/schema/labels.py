"""Imported data sets, as they were read, so that they can be written again."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, String, UniqueConstraint

from storage.schema.base import Id, numbered, owner

label_sets = numbered(
    "label_sets",
    owner("collection_id", "collections"),
    Column("run_id", Id, ForeignKey("runs.id"), nullable=False),
    Column("format", String, nullable=False),
    # Its classes, which of them are people, and what else a writer must know in advance.
    Column("details", JSON, nullable=False),
    UniqueConstraint("collection_id", "run_id"),
)

# A frame's latest row counts.
labelled_pictures = numbered(
    "labelled_pictures",
    owner("set_id", "label_sets", index=True),
    owner("frame_id", "frames", index=True),
    Column("name", String, nullable=False),
    Column("capture", String, nullable=False),
    Column("split", String, nullable=False),
    Column("frame_index", Id),
    # False where labels were missing, or could not all be read.
    Column("complete", Boolean, nullable=False),
    Column("extra", JSON, nullable=False),
    # Of every class, in the file's order: each label, after the id of its box if it has one.
    Column("labels", JSON, nullable=False),
)
