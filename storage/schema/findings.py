"""What models and label files propose, and what reviewers make of it."""

from sqlalchemy import (
    Boolean,
    Column,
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

from storage.schema.base import Id, constant, corners, created, metadata, numbered, owner, partial_index

runs = numbered(
    "runs",
    # "model", or "labels" for an imported set, whose name and hash stand in for a model's.
    Column("kind", String, nullable=False, default="model"),
    Column("model_name", String, nullable=False),
    Column("model_sha256", String, nullable=False),
    Column("settings", String, nullable=False),
    created(),
    UniqueConstraint("model_sha256", "settings"),
)

analyses = Table(
    "analyses",
    metadata,
    owner("frame_id", "frames", primary_key=True),
    owner("run_id", "runs", primary_key=True),
    Column("engine", String, nullable=False),
)

# A part of a recording that one run has gone through without a gap.
stretches = numbered(
    "stretches",
    owner("source_id", "sources", index=True),
    Column("run_id", Id, ForeignKey("runs.id"), nullable=False),
    # The time range asked for. It has been analysed up to `reached_s`, the frame `last_number`.
    Column("start_s", Float, nullable=False),
    Column("end_s", Float),
    Column("reached_s", Float, nullable=False),
    Column("last_number", Id, nullable=False, default=-1),
    Column("tracker", LargeBinary),
    Column("finished", Boolean, nullable=False, default=False),
    Column("broke_off_s", Float),
    # How far the pieces of its tracks have been joined.
    Column("joined_s", Float),
)

# Hands out track ids. `number` is the tracker's own, within a stretch.
tracks = numbered(
    "tracks",
    Column("stretch_id", Id, ForeignKey("stretches.id", ondelete="CASCADE")),
    Column("number", Id),
    UniqueConstraint("stretch_id", "number"),
)

proposals = numbered(
    "proposals",
    owner("frame_id", "frames"),
    Column("run_id", Id, ForeignKey("runs.id"), nullable=False),
    *corners(),
    Column("score", Float, nullable=False),
    # Null where posture was not read, "unknown" where it could not be told.
    Column("posture", String),
    Column("facing", String),
    Column("track", Id),
    # An ignore region from a label file. Its box is unsure until a reviewer says otherwise.
    Column("ignore", Boolean, nullable=False, default=False),
    Index(None, "frame_id", "run_id"),
)

# Each box as it stands now: its proposal, if any, with the verdicts played over it.
boxes = Table(
    "boxes",
    metadata,
    # The proposal's id; negative for a drawn box, so that a browser can choose it.
    Column("id", Id, primary_key=True, autoincrement=False),
    owner("frame_id", "frames"),
    Column("run_id", Id, ForeignKey("runs.id")),
    *corners(),
    Column("size", Float, nullable=False),
    Column("score", Float, nullable=False),
    Column("posture", String, nullable=False, default="unknown"),
    Column("facing", String, nullable=False, default="unknown"),
    Column("read_posture", String),
    Column("read_facing", String),
    Column("state", String, nullable=False, default="waiting"),
    Column("loose", Boolean, nullable=False, default=False),
    Column("disputed", Boolean, nullable=False, default=False),
    Column("shown", Boolean, nullable=False, default=True),
    Column("track", Id),
    # Stands in for the proposal's track, where that is a piece of another, or another run had the same person.
    Column("carried_track", Id),
    # The one box that stands for those of its track in the same state. A box with no track stands for itself.
    Column("lead", Boolean, nullable=False, default=True),
    # In a zone that is left out.
    Column("left_out", Boolean, nullable=False, default=False),
    Column("interpolated", Boolean, nullable=False, default=False),
    # Unjudged, and its track has a better box on this frame. It gets no card, and counts as nobody.
    Column("part", Boolean, nullable=False, server_default=false()),
    # It fixes every column that the others do, and one more, so SQLite prefers it whenever the frame is known.
    Index("ix_boxes_frame", "frame_id", "shown", "lead", "state", "score", "size"),
    Index("ix_boxes_size", "shown", "lead", "state", "size", "score", "frame_id"),
)
# Holds every column that a filter reads, so even a filter that matches nothing never touches the table.
Index(
    "ix_boxes_browse",
    *boxes.c["shown", "lead", "state"],
    boxes.c.score.desc(),
    *boxes.c["id", "frame_id", "size", "posture", "facing", "run_id", "loose", "disputed", "read_posture", "track"],
)
_tracked = boxes.c.track.is_not(None)
# Holds all that an election of a lead reads, as a track can be a day long.
partial_index("ix_boxes_track", _tracked, *boxes.c["track", "shown", "state", "frame_id", "score", "left_out", "part"])
partial_index("ix_boxes_lead", _tracked & (boxes.c.lead == true()), *boxes.c["track", "state", "score"])
MARKED = (boxes.c.posture != constant("unknown")) | (boxes.c.facing != constant("unknown"))
partial_index("ix_boxes_marked", MARKED, *boxes.c["posture", "facing", "track"])

# The end of one track and the start of another, which are or may be one person. A lower `cost` is likelier.
track_links = Table(
    "track_links",
    metadata,
    owner("earlier_id", "boxes", primary_key=True),
    owner("later_id", "boxes", primary_key=True, index=True),
    Column("cost", Float, nullable=False),
)

verdicts = numbered(
    "verdicts",
    Column("action_id", String, nullable=False),
    Column("position", Integer, nullable=False),
    Column("reviewer", String, nullable=False, index=True),
    Column("kind", String, nullable=False),
    owner("frame_id", "frames", index=True),
    owner("box_id", "boxes", nullable=True, index=True),
    *corners(nullable=True),
    # A posture, a facing, "interpolated", the box that this one is "apart" from, or the action that an undo takes back.
    Column("value", String),
    # The track that a box is drawn in or moved to, or that an opinion was given on as a whole.
    Column("track", Id),
    created(),
    UniqueConstraint("action_id", "position"),
)
partial_index("ix_verdicts_track", verdicts.c.track.is_not(None), verdicts.c.track)

spot_checks = numbered(
    "spot_checks",
    owner("collection_id", "collections"),
    # The collection as it stood when the cells were drawn.
    Column("cells", Integer, nullable=False),
    Column("frames", Integer, nullable=False),
    Column("last_frame_id", Id, nullable=False),
    Column("confirmed", Integer, nullable=False),
    created(),
)

spot_cells = numbered(
    "spot_cells",
    owner("check_id", "spot_checks", index=True),
    owner("frame_id", "frames", index=True),
    *corners(),
    Column("confirmed", Integer, nullable=False),
    # The cell was drawn with a chance of min(1, its weight * the reach of the last cell checked).
    Column("weight", Float, nullable=False),
    Column("reach", Float, nullable=False),
    Column("checked", Boolean, nullable=False, default=False),
)
