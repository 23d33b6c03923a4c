"""The fields of the rows that queries return, for the type checker. The rows themselves are SQLAlchemy's.

A row that only one query gives is described beside that query.
"""

from datetime import datetime
from typing import Any, Protocol

Corners = tuple[float, float, float, float]
# As in typeshed: null in some rows, which their other fields tell apart, so a reader is not made to check.
MaybeNone = Any


class HasCorners(Protocol):
    x1: float
    y1: float
    x2: float
    y2: float


def corners_of(row: HasCorners) -> Corners:
    return row.x1, row.y1, row.x2, row.y2


class SourceRow(Protocol):
    id: int
    kind: str
    sha256: str
    name: str
    format: str
    bytes: int
    width: int
    height: int
    created_at: datetime


class RecordingRow(SourceRow, Protocol):
    camera_id: int
    camera: str
    duration_s: float
    started_at: datetime
    time_zone: str
    stated_at: datetime
    stated_by: str
    wall_clock: bool
    lost: list[list[float]] | None
    path: bytes | None
    modified_ns: int | None


class InFootage(Protocol):
    """A frame or a box: when it was, and its source's name and size."""

    source_id: int
    time_s: float | None
    taken_at: datetime
    kind: str
    name: str
    sha256: str
    width: int
    height: int


class FrameRow(InFootage, Protocol):
    id: int
    number: int
    state: str
    run_id: int | None
    kept: bool


class VideoFrameRow(FrameRow, Protocol):
    time_s: float


class FrameTimeRow(Protocol):
    id: int
    number: int
    time_s: float


class BoxPlaceRow(HasCorners, Protocol):
    id: int
    frame_id: int
    state: str
    score: float
    part: bool


class BoxRow(BoxPlaceRow, Protocol):
    run_id: int | None
    size: float
    posture: str
    facing: str
    loose: bool
    disputed: bool
    shown: bool
    track: int | MaybeNone
    carried_track: int | None
    lead: bool
    left_out: bool
    interpolated: bool


class FootageBoxRow(BoxRow, InFootage, Protocol):
    time_s: float | MaybeNone


class VerdictRow(HasCorners, Protocol):
    """Only an entry that draws or moves a box has corners."""

    id: int
    action_id: str
    reviewer: str
    kind: str
    frame_id: int
    box_id: int | None
    value: str | MaybeNone
    track: int | MaybeNone
    created_at: datetime


class StretchRow(Protocol):
    id: int
    source_id: int
    run_id: int
    start_s: float
    end_s: float | None
    reached_s: float
    last_number: int
    tracker: bytes | None
    finished: bool
    broke_off_s: float | None
    joined_s: float | None


class JobRow(Protocol):
    id: int
    collection_id: int
    collection: str
    model_name: str
    model_path: str
    pose_path: str | None
    detail: Any  # A `detector.detail.Detail`, which storage does not import.
    rate: float | None
    start_s: float
    end_s: float | None
    engine: str | None
    note: str | None
    error: str | None
    skipped: str | None
    cancelled: bool
    background: bool
    created_at: datetime


class JobFileRow(Protocol):
    id: int
    job_id: int
    name: str
    path: bytes
    machine: str | None
    state: str
    attempts: int
    begun_by: str | None
    cause: str | None
    share: float
    seconds_left: float | None
    source_id: int | None
    run_id: int | None


class TaskRow(Protocol):
    id: int
    kind: str
    collection_id: int | None
    title: str
    asked: Any
    machine: str | None
    state: str
    attempts: int
    begun_by: str | None
    share: float
    note: str | None
    result: Any
    error: str | None
    created_at: datetime


class ModelRow(Protocol):
    id: int
    name: str
    stem: str
    sha256: str
    record: Any
    created_at: datetime
