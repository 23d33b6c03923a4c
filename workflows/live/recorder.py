"""Store what a live camera saw: one source a day, and a stretch for each unbroken spell of analysis."""

import math
import secrets
from collections.abc import Collection
from datetime import UTC, datetime

from sqlalchemy import Connection

from detector.tracking.botsort import LOST_S
from storage import clock
from storage.queries import sources
from storage.queries.video import live, recordings, stretches
from storage.schema.rows import StretchRow
from storage.store import Store
from workflows.detection import joining
from workflows.detection.analysed_frames import AnalysedFrame, store_frame
from workflows.footage import ingest
from workflows.live import cap
from workflows.live.trail import Trail
from workflows.video import zones

JOIN_EVERY_S = 3.0


class Recorder:
    """One source, which starts at `began`. Raises NotFound once a user has deleted it."""

    def __init__(
        self, store: Store, camera: str, collection: str, run_id: int, size_wh: tuple[int, int], began: float
    ) -> None:
        self._store, self._run_id, self.size_wh, self.began = store, run_id, size_wh, began
        self._sha256, self._cap = secrets.token_hex(32), cap.cap_bytes()
        self._unchecked = self._cap
        self.count = 0
        self._joined_s = self._kept_s = 0.0
        self.trimmed = False
        self.trail = Trail(size_wh)
        self.zones: list[zones.Zone] = []
        started_at = clock.as_stored(datetime.fromtimestamp(began, UTC))
        name = f"{camera}, {datetime.fromtimestamp(began):%Y-%m-%d %H.%M.%S}"
        source = {"kind": "live", "sha256": self._sha256, "name": name, "format": "JPEG", "bytes": 0}
        with store.db.write() as db:
            self.source_id = recordings.add(
                db, source, size_wh, camera, started_at, ingest.local_zone(), duration_s=0, stated_by="user"
            )
            sources.join_collection(db, self.source_id, sources.ensure_collection(db, collection), name)
            self.camera_id = recordings.get(db, self.source_id).camera_id
            self.zones = zones.of_camera(db, self.camera_id)
            self._stretch = self._new_stretch(db, began)

    def suits(self, size_wh: tuple[int, int], at: float) -> bool:
        return (
            size_wh == self.size_wh and datetime.fromtimestamp(at).date() == datetime.fromtimestamp(self.began).date()
        )

    def _new_stretch(self, db: Connection, at: float) -> StretchRow:
        self._covered_at = at
        return stretches.ensure(db, self.source_id, self._run_id, at - self.began)

    def start_stretch(self, at: float) -> None:
        self.account(at)
        with self._store.db.write() as db:
            self._stretch = self._new_stretch(db, at)

    def cover(self, at: float) -> None:
        """The stretch has been analysed up to here. It moves back once a picture turns out to have been dead."""
        self._covered_at = max(at, self.began + self._stretch.start_s)

    def account(self, now: float) -> None:
        """Write down how far the recording has come and where everyone was last, and read the zones again."""
        with self._store.db.write() as db:
            self.zones = zones.of_camera(db, recordings.get(db, self.source_id).camera_id)
            recordings.change(db, self.source_id, duration_s=now - self.began)
            stretches.change(db, self._stretch.id, reached_s=self._covered_at - self.began)
            live.add_sightings(db, self.source_id, self.trail.take(now - self.began))

    def join_pieces(self, now: float, last: bool = False) -> None:
        """After `account`. A piece waits until the tracker has given up on whoever it may belong to."""
        seen_s = now - self.began
        to_s = seen_s if last else seen_s - LOST_S
        if last or to_s - self._joined_s >= JOIN_EVERY_S:
            if self._kept_s >= self._joined_s - joining.AGAIN_S:
                joining.join_between(self._store, self.source_id, self._joined_s, to_s, math.inf if last else seen_s)
            self._joined_s = to_s

    def track_states(self, numbers: Collection[int]) -> dict[int, tuple[int, str]]:
        with self._store.db.read() as db:
            return live.track_states(db, self._stretch.id, numbers)

    def keep(self, seen: AnalysedFrame, jpeg: bytes, engine: str) -> list[int]:
        """Returns each person's track. Raises StorageError if the disk is nearly full."""
        self._store.media.require_space(len(jpeg))
        with self._store.db.write() as db:
            frame_id, track_ids = store_frame(self._store, db, self._stretch, engine, seen, kept=True)
            live.count_frame(db, self.source_id, frame_id, len(jpeg))
            recordings.change(db, self.source_id, duration_s=seen.time_s + 0.1)
            self._store.media.keep_frame(self._sha256, seen.number, jpeg)
        self.count, self._kept_s = self.count + 1, seen.time_s
        self._unchecked += len(jpeg)
        if self._unchecked + len(jpeg) > self._cap * cap.CHECK_SHARE:
            self._unchecked = 0
            self.trimmed |= cap.trim(self._store, self._cap)
        return track_ids
