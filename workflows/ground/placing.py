"""Stored boxes to positions. Nothing is kept, so a moved box or a new ground offset shows at once."""

import getpass
from collections.abc import Sequence
from datetime import UTC
from itertools import groupby

from base.errors import BadRequest
from detector.ground.camera import Camera
from detector.ground.photo_camera import read_camera
from detector.ground.projection import Position, locate
from detector.ground.spots import group
from detector.ground.telemetry import Telemetry
from storage.queries import ground
from storage.queries.video import recordings
from storage.schema import corners_of
from storage.schema.rows import FootageBoxRow, InFootage
from storage.store import Store

MAX_OFFSET_M = 3000.0


def checked_offset(metres: float) -> float:
    if not abs(metres) <= MAX_OFFSET_M:
        raise BadRequest(f"The ground offset must be between -{MAX_OFFSET_M:g} and {MAX_OFFSET_M:g} metres.")
    return metres


def offset(store: Store, collection_id: int) -> float:
    with store.db.read() as db:
        return saved.metres if (saved := ground.offset(db, collection_id)) else 0.0


def offset_origin(store: Store, collection_id: int) -> str | None:
    """Who set it and when, as a sentence, if that is known."""
    with store.db.read() as db:
        saved = ground.offset(db, collection_id)
    if not (saved and saved.set_at):
        return None
    return f"Set by {saved.set_by} on {saved.set_at.replace(tzinfo=UTC).astimezone():%Y-%m-%d at %H:%M %Z}."


def set_offset(store: Store, collection_id: int, metres: float, by: str | None = None) -> None:
    """`by` is who is signed in. With no sign-in, it is this machine's user."""
    with store.db.write() as db:
        ground.set_offset(db, collection_id, checked_offset(metres), by or getpass.getuser())


class Placer:
    """For one map or export."""

    def __init__(self, store: Store, collection_id: int | None, offset_m: float | None = None) -> None:
        self._store = store
        self._offset_m = None if offset_m is None else checked_offset(offset_m)
        with store.db.read() as db:
            self._offsets = ground.offsets_by_source(db, collection_id)
        self._cameras: dict[tuple[int, float | None], Camera | None] = {}
        self._flight: dict[int, Telemetry] = {}

    def offset_m(self, row: InFootage) -> float:
        return self._offsets.get(row.source_id, 0.0) if self._offset_m is None else self._offset_m

    def telemetry(self, source_id: int) -> Telemetry:
        """Only the last is kept, since one can be tens of megabytes."""
        if source_id not in self._flight:
            with self._store.db.read() as db:
                content = recordings.telemetry(db, source_id) or b""
            self._flight = {source_id: Telemetry(content.decode("utf-8", "replace"))}
        return self._flight[source_id]

    def camera(self, row: InFootage) -> Camera | None:
        if (key := (row.source_id, row.time_s)) not in self._cameras:
            if row.kind == "photo":
                self._cameras[key] = read_camera(self._store.media.path(row.sha256))
            else:
                self._cameras[key] = self.telemetry(row.source_id).camera_at(row.time_s or 0, (row.width, row.height))
        return self._cameras[key]

    def place(self, boxes: Sequence[FootageBoxRow]) -> tuple[list[Position | None], list[int | None]]:
        """Each box's position and spot."""
        found: dict[int, Position] = {}
        by_frame = sorted(boxes, key=lambda box: (box.source_id, box.frame_id))
        for _, in_frame in groupby(by_frame, lambda box: box.frame_id):
            rows = list(in_frame)
            first, xyxy = rows[0], [corners_of(row) for row in rows]
            if camera := self.camera(first):
                positions = locate(camera, (first.width, first.height), xyxy, self.offset_m(first))
                found.update(zip((row.id for row in rows), positions, strict=True))
        placed = [found.get(box.id) for box in boxes]
        # Two tracks of one video may be two people side by side, so a video counts as one picture.
        return placed, group(placed, [box.source_id for box in boxes])
