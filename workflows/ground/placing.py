"""What the user has said about the ground, and the positions of boxes on it."""

import getpass
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection

from base.errors import BadRequest
from detector.ground.camera import Camera
from detector.ground.photo_camera import read_camera, why_no_camera
from detector.ground.projection import Position, locate
from detector.ground.telemetry import Telemetry
from detector.ground.terrain import Terrain, read_terrain
from storage.queries import ground, placements
from storage.queries.placements import Work
from storage.queries.video import recordings
from storage.schema import corners_of
from storage.schema.rows import FootageBoxRow, InFootage
from storage.store import Store
from workflows.names import printable

MAX_OFFSET_M = 3000.0
FLIGHT_POINTS = 100

_terrains: LRUCache[tuple[str, int], Terrain] = LRUCache(2)


@dataclass(frozen=True)
class SavedTerrain:
    name: str
    take_off_m: float | None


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
        placements.ask(db, Work.ADJUST | Work.PLACE, collection_id)


def saved_terrain(store: Store, collection_id: int) -> SavedTerrain | None:
    with store.db.read() as db:
        return SavedTerrain(saved.name, saved.take_off_m) if (saved := ground.terrain(db, collection_id)) else None


def set_terrain(store: Store, collection_id: int, name: str, file: BinaryIO | None) -> None:
    """Keep the part of a GeoTIFF that lies around the collection's footage. Without a file, remove what was kept."""
    grid = Placer(store, collection_id).terrain_in(file).packed() if file else None
    with store.db.write() as db:
        ground.set_terrain(db, collection_id, printable(name), grid)
        placements.ask(db, Work.PLACE, collection_id)


def set_take_off(store: Store, collection_id: int, metres: float | None) -> None:
    """The take-off point's height in the terrain model."""
    with store.db.write() as db:
        ground.set_take_off(db, collection_id, metres)
        placements.ask(db, Work.PLACE, collection_id)


def ground_of(store: Store, db: Connection, collection_id: int) -> tuple[float, Terrain | None]:
    """The collection's offset and terrain model."""
    offset_m = saved.metres if (saved := ground.offset(db, collection_id)) else 0.0
    if not (row := ground.terrain(db, collection_id)):
        return offset_m, None
    if not (terrain := _terrains.get((store.id, row.id))):
        terrain = _terrains[store.id, row.id] = Terrain.unpacked(ground.terrain_grid(db, row.id))
    return offset_m, replace(terrain, take_off_m=row.take_off_m)


def camera_in(placement: Any) -> Camera:
    """As the overlap has it, or else as recorded."""
    return Camera.from_json(placement.adjusted["camera"] if placement.adjusted else placement.recorded)


class Placer:
    """For one map or export. The offset and the GeoTIFF stand in for what is saved with the collections."""

    def __init__(
        self, store: Store, collection_id: int | None, offset_m: float | None = None, terrain: Path | None = None
    ) -> None:
        self._store, self._collection_id = store, collection_id
        self._offset_m = None if offset_m is None else checked_offset(offset_m)
        with store.db.read() as db:
            self._homes = ground.homes_by_source(db, collection_id)
            self._grounds = {home: ground_of(store, db, home) for home in set(self._homes.values())}
        self._flight: dict[int, Telemetry] = {}
        self._terrain = None
        if terrain:
            try:
                with terrain.open("rb") as file:
                    self._terrain = self.terrain_in(file)
            except OSError as error:
                raise BadRequest(f"{printable(str(terrain))} cannot be read: {error.strerror}.") from error

    def terrain_in(self, file: BinaryIO) -> Terrain:
        """The part of a GeoTIFF that lies around the footage."""
        with self._store.db.read() as db:
            places = [(row.latitude, row.longitude) for row in placements.places(db, self._collection_id)]
        if not (places := places + self.flights()):
            raise BadRequest("Add footage with a GPS position first: only the terrain around it is used.")
        return read_terrain(file, np.array(places))

    def ground(self, row: InFootage) -> tuple[float, Terrain | None]:
        offset_m, terrain = self._grounds.get(self._homes.get(row.source_id, 0), (0.0, None))
        return offset_m if self._offset_m is None else self._offset_m, self._terrain or terrain

    def offset_origin(self) -> str | None:
        return (
            offset_origin(self._store, self._collection_id) if self._collection_id and self._offset_m is None else None
        )

    def flights(self) -> list[tuple[float, float]]:
        """Places along the way of each video that has telemetry."""
        with self._store.db.read() as db:
            videos = recordings.listed(db, self._collection_id)
        cameras = (
            self._telemetry(video.id).camera_at(time_s, (video.width, video.height))
            for video in videos
            for time_s in np.linspace(0, video.duration_s, FLIGHT_POINTS, endpoint=False)
        )
        return [(camera.latitude, camera.longitude) for camera in cameras if camera]

    def _telemetry(self, source_id: int) -> Telemetry:
        """Only the last is kept, since one can be tens of megabytes."""
        if source_id not in self._flight:
            with self._store.db.read() as db:
                content = recordings.telemetry(db, source_id) or b""
            self._flight = {source_id: Telemetry(content.decode("utf-8", "replace"))}
        return self._flight[source_id]

    def camera(self, row: InFootage) -> Camera | None:
        if row.kind != "photo":
            return self._telemetry(row.source_id).camera_at(row.time_s or 0, (row.width, row.height))
        with self._store.db.read() as db:
            stored = placements.cameras(db, self._collection_id, row.source_id)
        return camera_in(stored) if stored and stored.recorded else read_camera(self._store.media.path(row.sha256))

    def why_no_camera(self, row: InFootage) -> str:
        if row.kind == "photo":
            return why_no_camera(self._store.media.path(row.sha256))
        return (
            "the telemetry has no fix for that moment"
            if self._telemetry(row.source_id)
            else "no telemetry that can be read"
        )

    def place(self, boxes: Sequence[FootageBoxRow]) -> dict[int, Position]:
        """By box, for those that have a position."""
        found: dict[int, Position] = {}
        by_frame = sorted(boxes, key=lambda box: (box.source_id, box.frame_id))
        for _, in_frame in groupby(by_frame, lambda box: box.frame_id):
            rows = list(in_frame)
            first, xyxy = rows[0], [corners_of(row) for row in rows]
            if camera := self.camera(first):
                positions = locate(camera, (first.width, first.height), xyxy, *self.ground(first))
                found.update(zip((row.id for row in rows), positions, strict=True))
        return found
